//! Ring buffers.
//!
//! The kernel maps a page with the consumer's position, a page with the producers', and then the
//! data twice in a row, so that no record wraps.

use super::records::reader;
use super::{FromHandle, Handle, Record};
use crate::ebpf::Result;
use crate::ebpf::sys::{self, Fd, Mapping};
use std::collections::BTreeSet;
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
pub struct RingBuffer<T> {
    handle: Handle,
    consumer: Mapping,
    producer: Mapping,
    /// Taken at the first read.
    claim: Option<Claim>,
    page: usize,
    /// Where the records end that were there at the last look.
    known_end: usize,
    position: usize,
    record: PhantomData<fn() -> T>,
}

impl<T> FromHandle for RingBuffer<T> {
    fn from_handle(handle: Handle) -> Result<Self> {
        let (page, size) = (sys::page_size(), handle.shape.max_entries as usize);
        let consumer = Mapping::new(&handle.fd, 0, page, true).map_err(handle.failure("map"))?;
        let producer = Mapping::new(&handle.fd, page, page + 2 * size, false)
            .map_err(handle.failure("map"))?;
        let position = counter(&consumer).load(Ordering::Acquire);
        Ok(Self {
            handle,
            consumer,
            producer,
            claim: None,
            page,
            known_end: position,
            position,
            record: PhantomData,
        })
    }

    fn handle(&self) -> &Handle {
        &self.handle
    }
}

/// The right to read one ring. A second reader would free records that the first still reads.
struct Claim(u32);

/// The ids of the rings that this process reads.
static CLAIMED: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());

impl Claim {
    fn new(ring: &Handle) -> io::Result<Self> {
        if ring.shape.flags & OVERWRITES != 0 {
            let reason = "with `BPF_F_RB_OVERWRITE`, a record may change while it is read";
            return Err(io::Error::new(io::ErrorKind::Unsupported, reason));
        }
        let id = sys::map_id(&ring.fd)?;
        match CLAIMED.lock().unwrap_or_else(PoisonError::into_inner).insert(id) {
            true => Ok(Self(id)),
            false => Err(io::Error::new(io::ErrorKind::ResourceBusy, "it has a reader already")),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        CLAIMED.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.0);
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
    /// The next record as another type: [`Bytes`](super::Bytes) for all of one with a flexible
    /// array, or the type of a ring that declares none.
    #[inline]
    pub fn try_next_as<R: Record>(&mut self) -> Result<Option<R>> {
        let size = self.handle.shape.max_entries as usize;
        loop {
            if self.position == self.known_end && !self.look_again()? {
                return Ok(None);
            }
            let offset = self.page + (self.position & (size - 1) & !(HEADER - 1));
            // SAFETY: the offset is within the first copy of the data, and aligned.
            let header: &AtomicU32 = unsafe { &*self.producer.start().add(offset).cast() };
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
                std::slice::from_raw_parts(self.producer.start().add(offset + HEADER), length)
            };
            let record = (word & DISCARDED == 0).then(|| R::parse(self.handle.name, bytes));
            self.position = self.position.wrapping_add((HEADER + length).next_multiple_of(HEADER));
            counter(&self.consumer).store(self.position, Ordering::Release);
            if let Some(record) = record {
                return record.map(Some);
            }
        }
    }

    /// Whether more records have come.
    fn look_again(&mut self) -> Result<bool> {
        if self.claim.is_none() {
            self.claim = Some(Claim::new(&self.handle).map_err(self.handle.failure("read"))?);
        }
        // The kernel wakes only a reader that it sees has caught up, so the position must be
        // visible before the ring is found empty.
        fence(Ordering::SeqCst);
        self.position = counter(&self.consumer).load(Ordering::Relaxed);
        self.known_end = acquire(|order| counter(&self.producer).load(order));
        Ok(self.position != self.known_end)
    }

    fn descriptor(&self) -> &Fd {
        &self.handle.fd
    }
}

reader!(RingBuffer);
