//! Ring buffers.
//!
//! The kernel maps a page with the consumer's position, a page with the producers', and then the
//! data twice in a row, so that no record wraps.

use super::handle::{FromHandle, Handle};
use super::records::{Bytes, Record, reader};
use crate::PassesFor;
use crate::ebpf::error::Result;
use crate::ebpf::sys::{self, Fd, Mapping, commands};
use std::io;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering, fence};
use std::sync::{Mutex, PoisonError};

/// A record's header: its length with two flags, and a word of the kernel's.
const HEADER: usize = 8;
const BUSY: u32 = 1 << 31;
const DISCARDED: u32 = 1 << 30;

/// `BPF_F_RB_OVERWRITE`, with which the kernel reuses records that have not been read.
const OVERWRITES: u32 = 1 << 19;

/// Records from eBPF programs, in the order of their reservation. It must have one reader,
/// among all processes; a second `RingBuffer` in this one gets an error.
///
/// A program that finds the ring full gets null from `bpf_ringbuf_reserve`; only it can count that.
///
/// Its descriptor is readable while there are records. Take all before waiting on it again.
///
/// ```
/// use port_rt::ebpf::{Result, RingBuffer};
/// use std::time::Duration;
///
/// // From `PORT_RINGBUF(exits, __u32, 1 << 16);`.
/// fn print_until_quiet(exits: &mut RingBuffer<u32>) -> Result<()> {
///     while let Some(process) = exits.next_timeout(Duration::from_secs(1))? {
///         println!("{process} has ended");
///     }
///     Ok(())
/// }
/// ```
pub struct RingBuffer<T> {
    handle: Handle,
    /// Mapped at the first read.
    pages: Option<Pages>,
    /// Where the records end that were there at the last look.
    known_end: usize,
    position: usize,
    record: PhantomData<fn() -> T>,
}

struct Pages {
    consumer: Mapping,
    /// The producer's page, and the data.
    producer: Mapping,
    page: usize,
    _claim: Claim,
}

impl Pages {
    /// Each side may write only its own.
    fn map(ring: &Handle, as_producer: bool) -> io::Result<Self> {
        let (page, size) = (sys::page_size(), ring.shape.max_entries as usize);
        Ok(Self {
            _claim: Claim::new(ring, if as_producer { "writer" } else { "reader" })?,
            consumer: Mapping::new(&ring.fd, 0, page, !as_producer)?,
            producer: Mapping::new(&ring.fd, page, page + 2 * size, as_producer)?,
            page,
        })
    }
}

impl<T> FromHandle for RingBuffer<T> {
    fn from_handle(handle: Handle) -> Result<Self> {
        Ok(Self { handle, pages: None, known_end: 0, position: 0, record: PhantomData })
    }

    fn handle(&self) -> &Handle {
        &self.handle
    }
}

/// The right to read one ring. A second reader would free records that the first still reads.
struct Claim(u32);

/// The ids of the rings that this process reads.
static CLAIMED: Mutex<Vec<u32>> = Mutex::new(Vec::new());

impl Claim {
    fn new(ring: &Handle, role: &str) -> io::Result<Self> {
        if ring.shape.flags & OVERWRITES != 0 {
            let reason = "with `BPF_F_RB_OVERWRITE`, a record may change while it is read";
            return Err(io::Error::new(io::ErrorKind::Unsupported, reason));
        }
        let id = commands::map_info(&ring.fd)?.id;
        let mut claimed = CLAIMED.lock().unwrap_or_else(PoisonError::into_inner);
        if claimed.contains(&id) {
            let reason = format!("it has a {role} already");
            return Err(io::Error::new(io::ErrorKind::ResourceBusy, reason));
        }
        claimed.push(id);
        Ok(Self(id))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        CLAIMED.lock().unwrap_or_else(PoisonError::into_inner).retain(|id| *id != self.0);
    }
}

/// The position at the start of a mapping.
#[inline]
fn counter(mapping: &Mapping) -> &AtomicUsize {
    // SAFETY: the mapping is at least a page long, and the kernel treats its first word as atomic.
    unsafe { &*mapping.start().cast() }
}

/// Loads with acquire ordering. Of the atomic loads, only a relaxed one may read a read-only page.
#[inline]
fn acquire<V>(load: impl FnOnce(Ordering) -> V) -> V {
    let value = load(Ordering::Relaxed);
    fence(Ordering::Acquire);
    value
}

impl<T> RingBuffer<T> {
    #[inline]
    fn read<R: Record>(&mut self, shortest: usize) -> Result<Option<R>> {
        let size = self.handle.shape.max_entries as usize;
        loop {
            if self.position == self.known_end && !self.look_again()? {
                return Ok(None);
            }
            let Some(pages) = &self.pages else { return Ok(None) };
            let offset = pages.page + (self.position & (size - 1) & !(HEADER - 1));
            // SAFETY: the offset is within the first copy of the data, and aligned.
            let header: &AtomicU32 = unsafe { &*pages.producer.start().add(offset).cast() };
            let mut word = acquire(|order| header.load(order));
            if word & BUSY != 0 {
                // As in `look_again`.
                fence(Ordering::SeqCst);
                word = acquire(|order| header.load(order));
                if word & BUSY != 0 {
                    return Ok(None);
                }
            }
            let length = ((word & !DISCARDED) as usize).min(size - HEADER);
            // SAFETY: the second copy of the data covers the rest of the record. The kernel does
            // not reuse its bytes before the store below, which by the claim no other `RingBuffer`
            // of this process makes. Other readers of the ring are excluded by its documentation.
            let bytes = unsafe {
                std::slice::from_raw_parts(pages.producer.start().add(offset + HEADER), length)
            };
            let record =
                (word & DISCARDED == 0).then(|| R::parse(self.handle.name, shortest, bytes));
            self.position = self.position.wrapping_add((HEADER + length).next_multiple_of(HEADER));
            counter(&pages.consumer).store(self.position, Ordering::Release);
            if let Some(record) = record {
                return record.map(Some);
            }
        }
    }

    /// Whether more records have come.
    fn look_again(&mut self) -> Result<bool> {
        let pages = match &mut self.pages {
            Some(pages) => pages,
            none => {
                none.insert(Pages::map(&self.handle, false).map_err(self.handle.failure("read"))?)
            }
        };
        // The kernel wakes only a reader that it sees has caught up, so the position must be
        // visible before the ring is found empty.
        fence(Ordering::SeqCst);
        self.position = counter(&pages.consumer).load(Ordering::Relaxed);
        self.known_end = acquire(|order| counter(&pages.producer).load(order));
        Ok(self.position != self.known_end)
    }

    fn descriptor(&self) -> &Fd {
        &self.handle.fd
    }
}

reader!(RingBuffer);

/// Records for eBPF programs, which take them with `bpf_user_ringbuf_drain`. It must have one
/// writer, among all processes; a second `UserRing` in this one gets an error.
pub struct UserRing<T> {
    handle: Handle,
    /// Mapped at the first write.
    pages: Option<Pages>,
    record: PhantomData<fn(T)>,
}

impl<T> FromHandle for UserRing<T> {
    fn from_handle(handle: Handle) -> Result<Self> {
        Ok(Self { handle, pages: None, record: PhantomData })
    }

    fn handle(&self) -> &Handle {
        &self.handle
    }
}

sys::descriptor!(UserRing<T>, |ring| ring.handle.fd);

impl<T: bytemuck::Pod> UserRing<T> {
    /// Adds a record, unless there is no room for it yet.
    pub fn try_send(&mut self, record: impl PassesFor<T>) -> Result<bool> {
        self.try_send_bytes(&record.bytes())
    }
}

impl UserRing<Bytes> {
    /// Adds a record, unless there is no room for it yet.
    pub fn try_send(&mut self, record: &[u8]) -> Result<bool> {
        self.try_send_bytes(record)
    }
}

impl<T> UserRing<T> {
    /// The same for a record of any length.
    pub fn try_send_bytes(&mut self, record: &[u8]) -> Result<bool> {
        let (size, needed) = (
            self.handle.shape.max_entries as usize,
            (HEADER + record.len()).next_multiple_of(HEADER),
        );
        let failure = self.handle.failure("write");
        if needed > size || record.len() >= DISCARDED as usize {
            return Err(failure(sys::invalid(format!(
                "a record of {} bytes can never fit",
                record.len()
            ))));
        }
        let pages = match &mut self.pages {
            Some(pages) => pages,
            none => none.insert(Pages::map(&self.handle, true).map_err(failure)?),
        };
        let position = counter(&pages.producer).load(Ordering::Relaxed);
        if position.wrapping_sub(acquire(|order| counter(&pages.consumer).load(order)))
            > size - needed
        {
            return Ok(false);
        }
        // SAFETY: the header is aligned and within the first copy of the data, and the second copy
        // covers the rest. The kernel reads these bytes only after the store below, and by the
        // claim nothing else in this process writes them.
        unsafe {
            let header =
                pages.producer.start().add(pages.page + (position & (size - 1) & !(HEADER - 1)));
            header.cast::<[u32; 2]>().write([record.len() as u32, 0]);
            header.add(HEADER).copy_from_nonoverlapping(record.as_ptr(), record.len());
        }
        counter(&pages.producer).store(position.wrapping_add(needed), Ordering::Release);
        Ok(true)
    }
}

impl<T> std::fmt::Debug for UserRing<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("UserRing").field(&self.handle.name).finish()
    }
}
