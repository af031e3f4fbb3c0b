//! What a thread's submissions are gathered into while it records or profiles.

use super::backend::{Command, DeviceId, Error, Result, Stopwatch, Text};
use std::cell::RefCell;
use std::thread::LocalKey;

type State<T> = RefCell<Option<(DeviceId, Vec<T>)>>;

thread_local! {
    static COMMANDS: State<Command> = const { RefCell::new(None) };
    static TIMINGS: State<(Text, Stopwatch)> = const { RefCell::new(None) };
}

/// The commands of the sequence that is being recorded.
pub(crate) static RECORDING: Capture<Command> = Capture(&COMMANDS);
/// The launches that are being profiled, by name.
pub(crate) static PROFILING: Capture<(Text, Stopwatch)> = Capture(&TIMINGS);

/// A list that each thread may be gathering, for one device at a time.
pub(crate) struct Capture<T: 'static>(&'static LocalKey<State<T>>);

impl<T> Capture<T> {
    /// Runs `work`, and gives what it added. Fails with `nested` inside another such call.
    pub fn gather<R>(
        &self,
        device: DeviceId,
        nested: impl FnOnce() -> Error,
        work: impl FnOnce() -> Result<R>,
    ) -> Result<(R, Vec<T>)> {
        /// Ends the capture even if `work` fails or panics.
        struct End<T: 'static>(&'static LocalKey<State<T>>);
        impl<T> Drop for End<T> {
            fn drop(&mut self) {
                self.0.take();
            }
        }

        if self.0.with_borrow(Option::is_some) {
            return Err(nested());
        }
        self.0.set(Some((device, Vec::new())));
        let _end = End(self.0);
        Ok((work()?, self.0.take().map(|(_, items)| items).unwrap_or_default()))
    }

    pub fn is_on(&self, device: DeviceId) -> bool {
        // A thread that is already destroying its locals gathers nothing.
        self.0.try_with(|it| matches!(*it.borrow(), Some((id, _)) if id == device)) == Ok(true)
    }

    pub fn add(&self, item: T) {
        self.0.with_borrow_mut(|state| state.as_mut().map(|(_, items)| items.push(item)));
    }
}
