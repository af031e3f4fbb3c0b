//! An open device and its queue.

use super::backend::{Backend, Command, Info, Place};
use super::error::{Error, Result};
use super::region::Region;
use super::sequence;
use super::transfer::Staging;
use std::fmt;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// After so many bytes of allocations the queue is drained, so that a loop which makes and drops
/// buffers cannot run ahead of the work that keeps them alive.
const ALLOCATION_AHEAD: usize = 512 << 20;

/// A GPU or a CPU that runs kernels, through one in-order queue.
///
/// Launches, copies and fills may return before they run. Reads see all work submitted before
/// them, and the queue keeps whatever it uses alive. Clones share the queue, on any thread.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub id: DeviceId,
    pub info: Info,
    pub staging: Staging,
    /// Held to map a buffer and to replay a sequence, which uses buffers without borrowing them.
    pub mapping_gate: Mutex<()>,
    allocated_ahead: AtomicUsize,
    backend: Box<dyn Backend>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DeviceId(u64);

/// How a device is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Api {
    /// A Vulkan driver, which runs HLSL.
    Vulkan,
    /// An OpenCL driver, which runs OpenCL C.
    OpenCl,
    /// No driver: OpenCL C that was compiled into this program.
    Cpu,
}

/// What a device is, from the most to the least preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU with memory of its own.
    DiscreteGpu,
    /// A GPU that shares the host's memory.
    IntegratedGpu,
    /// An accelerator, or a virtual GPU.
    Other,
    /// The host's processor.
    Cpu,
}

impl DeviceKind {
    /// Whether it is a GPU of either kind.
    pub fn is_gpu(self) -> bool {
        matches!(self, Self::DiscreteGpu | Self::IntegratedGpu)
    }
}

impl Device {
    pub(crate) fn new(info: Info, backend: Box<dyn Backend>) -> Self {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        Self(Arc::new(Shared {
            id: DeviceId(OPENED.fetch_add(1, Ordering::Relaxed)),
            info,
            staging: Staging::default(),
            mapping_gate: Mutex::new(()),
            allocated_ahead: AtomicUsize::new(0),
            backend,
        }))
    }

    /// The name that its driver gives it.
    pub fn name(&self) -> &str {
        &self.0.info.name
    }

    /// How it is reached.
    pub fn api(&self) -> Api {
        self.0.info.api
    }

    /// What it is.
    pub fn kind(&self) -> DeviceKind {
        self.0.info.kind
    }

    /// The bytes of the largest buffer that it can make.
    pub fn max_buffer_size(&self) -> u64 {
        self.0.info.max_allocation
    }

    /// Whether it can make [`shared`](Self::shared) buffers.
    pub fn has_shared_memory(&self) -> bool {
        self.0.info.shares_memory
    }

    /// Starts all submitted work without waiting for it.
    ///
    /// Launches are gathered into batches, so call this before the host turns to something else
    /// for long.
    pub fn flush(&self) -> Result<()> {
        self.backend().flush()
    }

    /// Waits until all submitted work has ended.
    pub fn wait(&self) -> Result<()> {
        sequence::forbid(self, "waiting")?;
        self.drain()
    }

    /// Runs `work`, waits for what it submitted, and gives the time that took on the device's clock.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        sequence::forbid(self, "timing")?;
        let stop = self.backend().start_timer()?;
        work()?;
        stop()
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    fn drain(&self) -> Result<()> {
        self.0.allocated_ahead.store(0, Ordering::Relaxed);
        self.backend().finish()
    }

    /// Queues `command`, or adds it to the sequence that this thread is recording.
    pub(crate) fn submit(&self, command: Command) -> Result<()> {
        if command.uses_mapped_buffer() {
            return Err(Error::Mapped);
        }
        sequence::intercept(self, command).map_or(Ok(()), |command| self.backend().submit(command))
    }

    pub(crate) fn check_owns(&self, owner: DeviceId, what: impl fmt::Display) -> Result<()> {
        if owner == self.0.id { Ok(()) } else { Err(Error::WrongDevice { what: what.to_string() }) }
    }

    /// Allocates at least `size` bytes with any contents, as a region of whole words.
    pub(crate) fn allocate(&self, size: usize, align: usize, place: Place) -> Result<Region> {
        if !align.is_power_of_two() {
            return Err(Error::Invalid(format!("the alignment {align} is no power of two")));
        }
        // Where the address shows, slack gives any alignment whatever the driver promises.
        let (slack, asked) = if place == Place::Device { (0, align) } else { (align.max(128), 4) };
        let needed = size.saturating_add(slack) as u64;
        Error::check_limit("the bytes of a buffer", needed, self.max_buffer_size())?;
        let size = size.max(1).checked_next_multiple_of(4).ok_or(Error::OutOfMemory)?;
        let total = size.checked_add(slack).ok_or(Error::OutOfMemory)?;

        if self.0.allocated_ahead.fetch_add(total, Ordering::Relaxed) > ALLOCATION_AHEAD {
            self.drain()?;
        }
        let memory = match self.backend().allocate(total, asked, place) {
            Err(Error::OutOfMemory) => {
                self.drain()?;
                self.backend().allocate(total, asked, place)?
            }
            other => other?,
        };
        let skip = match memory.address {
            Some(address) if slack > 0 => address.next_multiple_of(slack) - address,
            _ => 0,
        };
        Ok(Region::new(self.0.id, memory, total).part(skip, size))
    }

    /// Allocates exactly `size` bytes of device memory with any contents.
    pub(crate) fn scratch(&self, size: usize) -> Result<Region> {
        Ok(self.allocate(size, 4, Place::Device)?.part(0, size))
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Info { name, api, kind, .. } = &self.0.info;
        f.debug_struct("Device").field("name", name).field("api", api).field("kind", kind).finish()
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.api() {
            Api::Cpu => f.write_str(self.name()),
            api => write!(f, "{} ({api})", self.name()),
        }
    }
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Vulkan => "Vulkan",
            Self::OpenCl => "OpenCL",
            Self::Cpu => "CPU",
        })
    }
}
