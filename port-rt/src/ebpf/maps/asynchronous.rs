//! Ring and perf buffers on tokio.

use super::perf::PerfBuffer;
use super::records::Record;
use super::ring::RingBuffer;
use crate::ebpf::error::{Error, Result};
use std::os::fd::AsRawFd;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// A ring or perf buffer whose records are awaited. `tokio::select!` waits on several.
#[derive(Debug)]
pub struct AsyncBuffer<B: AsRawFd>(AsyncFd<B>);

fn failure(cause: std::io::Error) -> Error {
    Error::during("wait for records".into(), cause)
}

impl<B: AsRawFd> AsyncBuffer<B> {
    /// The buffer, to read without tokio again.
    pub fn into_inner(self) -> B {
        self.0.into_inner()
    }
}

macro_rules! awaited {
    ($($name:ident)*) => {$(
        impl<T: Record> $name<T> {
            /// Hands it to the current tokio runtime.
            ///
            /// # Panics
            /// Outside a runtime that has I/O enabled.
            pub fn into_async(self) -> Result<AsyncBuffer<Self>> {
                // SAFETY: a buffer has one descriptor for all its life, and only `next` borrows it mutably.
                let registered = unsafe { AsyncFd::register_with_interest(self, Interest::READABLE) };
                registered.map(AsyncBuffer).map_err(|error| failure(error.into()))
            }
        }

        impl<T: Record> AsyncBuffer<$name<T>> {
            /// The next record. To drop the future loses none.
            pub async fn next(&mut self) -> Result<T> {
                loop {
                    if let Some(record) = self.0.get_mut().try_next()? {
                        return Ok(record);
                    }
                    self.0.readable().await.map_err(failure)?.clear_ready();
                }
            }
        }
    )*};
}

awaited!(RingBuffer PerfBuffer);
