//! The handle of a reloading thread, and what that reports.

use std::sync::mpsc;
use std::{fmt, thread};

/// What became of a saved change.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Later launches run the new code.
    Reloaded,
    /// The old code stays, for this reason.
    Refused(String),
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reloaded => f.write_str("reloaded"),
            Self::Refused(reason) => write!(f, "not reloaded: {reason}"),
        }
    }
}

/// Reloads a module on a thread of its own, until it is dropped. Get one from [`watch!`](crate::watch).
#[derive(Debug, Default)]
#[must_use = "dropping a watcher stops it"]
pub struct Watcher(pub(super) Option<(mpsc::Sender<()>, thread::JoinHandle<()>)>);

impl Drop for Watcher {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
