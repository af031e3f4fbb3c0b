//! Perf buffers: a ring for each CPU, behind one descriptor.

use super::handle::{Extra, FromHandle, Handle};
use super::records::{Record, reader};
use crate::ebpf::error::{Error, Result};
use crate::ebpf::sys::{self, Fd, Mapping, events};
use std::io;
use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// Where a ring's first page has the kernel's position, and then the reader's.
const HEAD: usize = 1024;
const TAIL: usize = 1032;

const LOST: u32 = 2;
const SAMPLE: u32 = 9;

/// Records from `bpf_perf_event_output`, in order within each CPU.
///
/// The newest reader gets all records. So one whose map is reused from a pin, or shared, becomes
/// a reader only when it first reads or gives its descriptor.
///
/// That descriptor is not the map's: it is readable when records come. Take all before waiting on it again.
///
/// ```
/// use port_rt::ebpf::{Error, PerfBuffer, Result};
///
/// fn print_all(exits: &mut PerfBuffer<u32>) -> Result<()> {
///     loop {
///         match exits.try_next() {
///             Ok(Some(process)) => println!("{process} has ended"),
///             Err(Error::Lost { records, .. }) => println!("and {records} others"),
///             other => return other.map(drop),
///         }
///     }
/// }
/// ```
pub struct PerfBuffer<T> {
    handle: Handle,
    rings: OnceLock<Vec<Ring>>,
    epoll: Fd,
    /// The ring that was read last. Taking turns lets no busy CPU starve the others.
    turn: usize,
    /// The record that is being read, which may have wrapped around its ring's end.
    record: Vec<u8>,
    types: PhantomData<fn() -> T>,
}

struct Ring {
    mapping: Mapping,
    /// The bytes of data, which follow one page.
    size: usize,
    _event: Fd,
}

impl Ring {
    fn counter(&self, offset: usize) -> &AtomicU64 {
        // SAFETY: both counters are aligned and in the first page, and the kernel treats them as atomic.
        unsafe { &*self.mapping.start().add(offset).cast() }
    }

    /// Appends `length` bytes from `position`, which the reader has not given back yet.
    fn copy(&self, position: u64, length: usize, output: &mut Vec<u8>) {
        let (start, length) = (position as usize & (self.size - 1), length.min(self.size));
        let first = length.min(self.size - start);
        for (start, length) in [(start, first), (0, length - first)] {
            let offset = self.mapping.length() - self.size + start;
            // SAFETY: the range is within the data, and the kernel writes nothing between the two counters.
            output.extend_from_slice(unsafe {
                std::slice::from_raw_parts(self.mapping.start().add(offset), length)
            });
        }
    }

    /// Moves the next record into `record`, without its header, and gives its kind.
    fn take(&self, record: &mut Vec<u8>) -> Option<u32> {
        let tail = self.counter(TAIL).load(Ordering::Relaxed);
        if self.counter(HEAD).load(Ordering::Acquire) == tail {
            return None;
        }
        record.clear();
        self.copy(tail, 8, record);
        let (kind, size) = (
            bytemuck::pod_read_unaligned(&record[..4]),
            u16::from_ne_bytes([record[6], record[7]]).max(8),
        );
        record.clear();
        self.copy(tail + 8, usize::from(size) - 8, record);
        self.counter(TAIL).store(tail + u64::from(size), Ordering::Release);
        Some(kind)
    }
}

impl<T> FromHandle for PerfBuffer<T> {
    fn from_handle(handle: Handle) -> Result<Self> {
        let epoll = Fd::epoll().map_err(handle.failure("open"))?;
        let buffer = Self {
            handle,
            rings: OnceLock::new(),
            epoll,
            turn: 0,
            record: Vec::new(),
            types: PhantomData,
        };
        if !matches!(buffer.handle.extra, Extra::Skipped | Extra::Records { is_reused: true, .. }) {
            buffer.open()?;
        }
        Ok(buffer)
    }

    fn handle(&self) -> &Handle {
        &self.handle
    }
}

impl<T> PerfBuffer<T> {
    fn open(&self) -> Result<()> {
        // Of two threads that ask for the descriptor, one must not fill the map and the other keep its rings.
        static OPENING: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _alone = OPENING.lock();
        if self.rings.get().is_none() {
            let action = || format!("open the perf buffer `{}`", self.handle.name);
            let rings = self.open_rings().map_err(|cause| Error::during(action(), cause))?;
            self.rings.get_or_init(|| rings);
        }
        Ok(())
    }

    fn open_rings(&self) -> io::Result<Vec<Ring>> {
        let pages = if let Extra::Records { pages, .. } = self.handle.extra { pages } else { 64 };
        let size = pages.checked_mul(sys::page_size()).filter(|size| size.is_power_of_two());
        let size =
            size.ok_or_else(|| sys::invalid(format!("{pages} pages are no power of two")))?;
        let ring = |cpu: u32| {
            let event = events::output(cpu)?;
            let mapping = Mapping::new(&event, 0, sys::page_size() + size, true)?;
            self.epoll.watch(&event)?;
            self.handle
                .update("fill", &cpu.to_ne_bytes(), &event.number().to_ne_bytes(), 0)
                .map_err(io::Error::other)?;
            Ok(Ring { mapping, size, _event: event })
        };
        sys::online_cpus()?
            .into_iter()
            .filter(|cpu| *cpu < self.handle.shape.max_entries)
            .map(ring)
            .collect()
    }

    fn read<R: Record>(&mut self, shortest: usize) -> Result<Option<R>> {
        if self.rings.get().is_none() {
            self.open()?;
        }
        let (map, rings) = (self.handle.name, self.rings.get().map_or(&[][..], Vec::as_slice));
        for _ in rings {
            self.turn = (self.turn + 1) % rings.len();
            while let Some(kind) = rings[self.turn].take(&mut self.record) {
                match (kind, self.record.split_first_chunk(), self.record.get(8..16)) {
                    (SAMPLE, Some((length, rest)), _) => {
                        let bytes =
                            rest.get(..u32::from_ne_bytes(*length) as usize).unwrap_or(rest);
                        return R::parse(map, shortest, bytes).map(Some);
                    }
                    (LOST, _, Some(count)) => {
                        return Err(Error::Lost {
                            map,
                            records: bytemuck::pod_read_unaligned(count),
                        });
                    }
                    _ => {}
                }
            }
        }
        Ok(None)
    }

    fn descriptor(&self) -> &Fd {
        // The next read tries again, and reports any failure.
        let _ = self.open();
        &self.epoll
    }
}

reader!(PerfBuffer);
