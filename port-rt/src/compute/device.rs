//! An open device and its queue.

use super::backend::{
    Api, Backend, Command, DeviceId, DeviceKind, Error, Info, Limits, Place, Region, Result, Role,
};
use super::capture::{PROFILING, RECORDING};
use super::staging::Staging;
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

/// After so many bytes of allocations the queue is drained, so that a loop which makes and drops
/// buffers cannot run ahead of the work that keeps them alive.
const ALLOCATION_AHEAD: usize = 512 << 20;

/// A GPU or a CPU that runs kernels, through one in-order queue.
///
/// Launches, copies and fills may return before they run. Reads see all work submitted before
/// them, and the queue keeps whatever it uses alive. Clones share the queue, on any thread.
///
/// ```
/// let device = port_rt::Device::cpu(); // `best_for` picks a GPU that can run a module.
/// let mut copy = device.zeroed::<u32>(3)?;
/// copy.copy_from(&device.upload(&[1, 2, 3])?)?;
/// assert_eq!(copy.to_vec()?, [1, 2, 3]);
/// # Ok::<(), port_rt::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub id: DeviceId,
    pub info: Info,
    pub staging: Staging,
    /// Held to map a buffer and to replay a sequence, which uses buffers without borrowing them.
    pub mapping_gate: Mutex<()>,
    /// Made when a shader first needs it.
    #[cfg(any(feature = "vulkan", feature = "wgpu"))]
    pub log: std::sync::OnceLock<super::log::Log>,
    #[cfg(any(feature = "vulkan", feature = "wgpu"))]
    pub limiter: std::sync::OnceLock<Arc<super::backend::Pipeline>>,
    allocated_ahead: AtomicUsize,
    backend: Box<dyn Backend>,
}

impl Device {
    pub(crate) fn new(info: Info, backend: Box<dyn Backend>) -> Self {
        Self(Arc::new(Shared {
            id: DeviceId::next(),
            info,
            staging: Staging::default(),
            mapping_gate: Mutex::new(()),
            #[cfg(any(feature = "vulkan", feature = "wgpu"))]
            log: Default::default(),
            #[cfg(any(feature = "vulkan", feature = "wgpu"))]
            limiter: Default::default(),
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
        self.limits().buffer_size
    }

    /// How much it allows.
    pub fn limits(&self) -> &Limits {
        &self.0.info.limits
    }

    /// Whether its driver offers an extension, such as `cl_khr_fp16` or `VK_KHR_shader_clock`.
    pub fn has_extension(&self, name: &str) -> bool {
        self.0.info.extensions.iter().any(|it| it == name)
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
        self.forbid_recording("waiting")?;
        self.drain().and_then(|()| self.0.report())
    }

    /// Runs `submit`, whose work `may_log`.
    pub(crate) fn logging<R>(&self, may_log: bool, submit: impl FnOnce() -> R) -> R {
        #[cfg(any(feature = "vulkan", feature = "wgpu"))]
        let _turn = self.0.log.get().filter(|_| may_log).map(super::log::Log::enter);
        _ = may_log;
        submit()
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
        if self.is_recording() {
            RECORDING.add(command);
            return Ok(());
        }
        self.logging(command.may_log(), || match command {
            Command::Launch(launch)
                if PROFILING.is_on(self.0.id) && launch.pipeline.role != Role::Limits =>
            {
                let name = launch.pipeline.entry.name.clone();
                self.backend().submit_timed(launch).map(|time| PROFILING.add((name, time)))
            }
            command => self.backend().submit(command),
        })
    }

    /// Gives a new resource its first contents: now, since it can outlive a recording, and again at
    /// each replay of one.
    pub(crate) fn initialize(&self, command: Command) -> Result<()> {
        let recorded = self.is_recording().then(|| command.clone());
        self.backend().submit(command)?;
        recorded.map_or(Ok(()), |command| self.submit(command))
    }

    pub(crate) fn is_recording(&self) -> bool {
        RECORDING.is_on(self.0.id)
    }

    /// Fails if this thread is recording for it.
    pub(crate) fn forbid_recording(&self, what: &'static str) -> Result<()> {
        if self.is_recording() { Err(Error::NotRecordable(what)) } else { Ok(()) }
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
    pub(crate) fn temporary(&self, size: usize) -> Result<Region> {
        Ok(self.allocate(size, 4, Place::Device)?.part(0, size))
    }
}

impl Shared {
    /// Prints what shaders have logged, and fails if an indirect grid was too large.
    pub fn report(&self) -> Result<()> {
        #[cfg(any(feature = "vulkan", feature = "wgpu"))]
        if let Some(log) = self.log.get() {
            return log.report(&*self.backend);
        }
        Ok(())
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        _ = self.report();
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
