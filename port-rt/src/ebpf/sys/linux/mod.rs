//! eBPF on Linux. aya loads and attaches; single entries, batches and test runs are system calls.

mod attach;
mod descriptor;
mod lines;
mod maps;
mod object;
mod perf;
mod syscall;

pub(crate) use attach::Attachment;
pub(crate) use descriptor::{Fd, Mapping, page_size};
pub(crate) use maps::*;
pub(crate) use object::Object;
pub(crate) use perf::PerfRings;
pub(crate) use syscall::{batch, create_map, entry, has_lock, is_unsupported, pin, test_run};

use std::error::Error;
use std::io;

/// One of aya's errors with all its causes, of the kind of the system's error behind it.
fn flatten(error: impl Error + 'static) -> io::Error {
    let causes = || std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    let kind = causes().find_map(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind);
    let mut text = String::new();
    // Some of aya's messages repeat their cause.
    for cause in causes().map(ToString::to_string) {
        if !text.contains(&cause) {
            text += if text.is_empty() { "" } else { ": " };
            text += &cause;
        }
    }
    io::Error::new(kind.unwrap_or(io::ErrorKind::Other), text)
}
