//! Work that is recorded once and replayed.

use super::backend::{Command, Handle};
use super::device::DeviceId;
use super::error::{Error, Result};
use super::{Device, lock};
use std::cell::RefCell;
use std::fmt;

thread_local! {
    static RECORDING: RefCell<Option<(DeviceId, Vec<Command>)>> = const { RefCell::new(None) };
}

/// Launches, copies and fills that can be submitted again and again, for less than each would cost.
///
/// It keeps its buffers and modules alive, and the values of its other arguments as they were.
pub struct Sequence {
    commands: Vec<Command>,
    prepared: Handle,
    device: Device,
}

impl Device {
    /// Records, instead of running, what `work` submits to this device from this thread.
    ///
    /// Buffers may be made inside it, but reading, writing and waiting are errors there.
    pub fn record(&self, work: impl FnOnce() -> Result<()>) -> Result<Sequence> {
        /// Ends the recording even if `work` fails or panics.
        struct End;
        impl Drop for End {
            fn drop(&mut self) {
                RECORDING.take();
            }
        }

        if RECORDING.with_borrow(Option::is_some) {
            return Err(Error::NotRecordable("recording another one"));
        }
        RECORDING.set(Some((self.0.id, Vec::new())));
        let _end = End;
        work()?;
        let commands = RECORDING.take().map(|(_, commands)| commands).unwrap_or_default();
        let prepared = self.backend().prepare(&commands)?;
        Ok(Sequence { commands, prepared, device: self.clone() })
    }
}

impl Sequence {
    /// Submits the recorded work.
    ///
    /// # Safety
    /// As for each recorded launch, given what its buffers hold by then.
    pub unsafe fn replay(&self) -> Result<()> {
        if is_recording(&self.device) {
            return self.commands.iter().try_for_each(|it| self.device.submit(it.clone()));
        }
        let _gate = lock(&self.device.0.mapping_gate);
        if self.commands.iter().any(Command::uses_mapped_buffer) {
            return Err(Error::Mapped);
        }
        self.device.backend().replay(&self.commands, &self.prepared)
    }
}

impl fmt::Debug for Sequence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sequence({} commands on {})", self.commands.len(), self.device)
    }
}

fn is_recording(device: &Device) -> bool {
    // A thread that is already destroying its locals records nothing.
    RECORDING.try_with(|it| matches!(*it.borrow(), Some((id, _)) if id == device.0.id)) == Ok(true)
}

/// Records `command`, or gives it back if this thread is not recording for `device`.
pub(crate) fn intercept(device: &Device, command: Command) -> Option<Command> {
    if !is_recording(device) {
        return Some(command);
    }
    RECORDING.with_borrow_mut(|state| state.as_mut().map(|(_, commands)| commands.push(command)));
    None
}

/// Fails if this thread is recording for `device`.
pub(crate) fn forbid(device: &Device, what: &'static str) -> Result<()> {
    if is_recording(device) { Err(Error::NotRecordable(what)) } else { Ok(()) }
}
