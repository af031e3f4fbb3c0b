//! Work that is recorded once and replayed.

use super::backend::{Argument, Command, Error, Handle, Kind, Launch, Result, Role, Text, lock};
use super::capture::{PROFILING, RECORDING};
use super::device::Device;
use super::launch::check_size;
use super::outcome::Outcome;
use bytemuck::Pod;
use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

/// Launches, copies and fills that can be submitted again and again, for less than each would cost.
///
/// It keeps its buffers and modules alive, and its values as they were until they are
/// [`set`](Self::set).
///
/// ```
/// # let device = port_rt::Device::cpu();
/// let mut counts = device.zeroed::<u32>(2)?;
/// let clear = device.record(|| counts.fill(0))?;
/// counts.write(&[7, 9])?;
/// clear.run()?;
/// assert_eq!(counts.to_vec()?, [0, 0]);
/// # Ok::<(), port_rt::Error>(())
/// ```
pub struct Sequence {
    commands: Vec<Command>,
    prepared: OnceLock<Handle>,
    /// Whether a value was set since the last replay. Then the next may well differ again.
    is_changing: AtomicBool,
    may_log: bool,
    /// An entry point among its launches that is not guarded.
    unguarded: Option<Text>,
    device: Device,
}

impl Device {
    /// Records, instead of running, what `work` submits to this device from this thread.
    ///
    /// A buffer or an image that is made inside it gets its first contents again at each replay.
    /// Reading, writing and waiting are errors there. If `work` returns a value, this gives
    /// `(value, sequence)`.
    pub fn record<R: Outcome>(
        &self,
        work: impl FnOnce() -> Result<R>,
    ) -> Result<R::With<Sequence>> {
        let nested = || Error::NotRecordable("recording another one");
        let (value, commands) = RECORDING.gather(self.0.id, nested, work)?;
        let (prepared, is_changing) = (self.backend().prepare(&commands)?.into(), false.into());
        let unguarded = commands.iter().find_map(|command| match command {
            Command::Launch(Launch { pipeline, .. }) if !pipeline.entry.is_safe => {
                Some(pipeline.entry.name.clone())
            }
            _ => None,
        });
        let (may_log, device) = (commands.iter().any(Command::may_log), self.clone());
        Ok(value.with(Sequence { commands, prepared, is_changing, may_log, unguarded, device }))
    }
}

impl Sequence {
    /// Submits the recorded work, whose launches must all be safe methods. Any other is an error.
    pub fn run(&self) -> Result<()> {
        self.check_safe()?;
        // SAFETY: guarded launches are sound with any values and contents.
        unsafe { self.replay() }
    }

    /// Submits the recorded work, whatever its launches are.
    ///
    /// # Safety
    /// As for each recorded launch, given its values and what its buffers hold by then.
    pub unsafe fn replay(&self) -> Result<()> {
        let device = &self.device;
        let _gate = lock(&device.0.mapping_gate);
        self.check_unmapped()?;
        let is_captured = RECORDING.is_on(device.0.id) || PROFILING.is_on(device.0.id);
        if is_captured || self.is_changing.swap(false, Ordering::Relaxed) {
            return self.commands.iter().try_for_each(|it| device.submit(it.clone()));
        }
        let prepared = self.prepared()?;
        device.logging(self.may_log, || device.backend().replay(&self.commands, prepared))
    }

    /// Changes the value `name` in every launch that has one, for later replays.
    pub fn set<T: Pod>(&mut self, name: &str, value: T) -> Result<()> {
        self.change(None, name, bytemuck::bytes_of(&value))
    }

    /// Like [`set`](Self::set), in one launch. They count from 0, without those of empty grids.
    pub fn set_in<T: Pod>(&mut self, launch: usize, name: &str, value: T) -> Result<()> {
        self.change(Some(launch), name, bytemuck::bytes_of(&value))
    }

    fn change(&mut self, only: Option<usize>, name: &str, value: &[u8]) -> Result<()> {
        let launches = self.commands.iter_mut().filter_map(|command| match command {
            Command::Launch(launch) if launch.pipeline.role != Role::Limits => Some(launch),
            _ => None,
        });
        let mut launches: Vec<_> = launches.collect();
        let len = launches.len();
        let (start, end) = only.map_or((0, len), |index| (index, index.saturating_add(1)));
        let chosen = launches.get_mut(start..end).ok_or(Error::OutOfRange { start, end, len })?;

        // All are checked before any is changed.
        let mut places = Vec::new();
        for Launch { pipeline, arguments, .. } in chosen.iter_mut().map(|it| &mut **it) {
            for (parameter, argument) in pipeline.entry.parameters.iter().zip(arguments) {
                if parameter.name == name
                    && let (Kind::Value { size, unpadded }, Argument::Value(bytes)) =
                        (parameter.kind, argument)
                {
                    check_size(name, value.len(), unpadded, size)?;
                    places.push(bytes);
                }
            }
        }
        if places.is_empty() {
            return Err(Error::Invalid(format!("no such recorded launch takes a value `{name}`")));
        }
        places
            .into_iter()
            .flat_map(|bytes| bytes.iter_mut().zip(value))
            .for_each(|(old, new)| *old = *new);
        (self.prepared, self.is_changing) = (OnceLock::new(), true.into());
        Ok(())
    }

    /// The device that it was recorded for.
    pub fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn check_safe(&self) -> Result<()> {
        let Some(name) = &self.unguarded else { return Ok(()) };
        Err(Error::Invalid(format!(
            "the launch of `{name}` is `unsafe`, so this sequence needs `replay`"
        )))
    }

    /// What the back end has made of the commands, for the caller's own command buffer.
    #[cfg(any(feature = "vulkan", feature = "wgpu"))]
    pub(crate) fn lend(&self) -> Result<&Handle> {
        self.check_unmapped()?;
        self.device.0.log.get().filter(|_| self.may_log).inspect(|log| log.lend());
        self.prepared()
    }

    fn check_unmapped(&self) -> Result<()> {
        if self.commands.iter().any(Command::uses_mapped_buffer) {
            Err(Error::Mapped)
        } else {
            Ok(())
        }
    }

    /// What the back end has made of the commands as they now are.
    fn prepared(&self) -> Result<&Handle> {
        if let Some(prepared) = self.prepared.get() {
            return Ok(prepared);
        }
        let prepared = self.device.backend().prepare(&self.commands)?;
        Ok(self.prepared.get_or_init(|| prepared))
    }
}

impl fmt::Debug for Sequence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sequence({} commands on {})", self.commands.len(), self.device)
    }
}
