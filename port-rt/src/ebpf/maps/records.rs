//! What ring and perf buffers have in common.

use crate::ebpf::{Error, Result};
use bytemuck::Pod;
use std::ops::Deref;

/// What a record is read as: plain data from its start, or all its [`Bytes`].
pub trait Record: Sized {
    #[doc(hidden)]
    fn parse(map: &'static str, bytes: &[u8]) -> Result<Self>;
}

impl<T: Pod> Record for T {
    #[inline]
    fn parse(map: &'static str, bytes: &[u8]) -> Result<Self> {
        match bytes.get(..size_of::<T>()) {
            Some(bytes) => Ok(bytemuck::pod_read_unaligned(bytes)),
            None => Err(Error::ShortRecord { map, length: bytes.len(), expected: size_of::<T>() }),
        }
    }
}

/// A whole record. The kernel pads a perf buffer's with up to 7 bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bytes(pub Vec<u8>);

impl Record for Bytes {
    fn parse(_: &'static str, bytes: &[u8]) -> Result<Self> {
        Ok(Self(bytes.to_vec()))
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

/// Adds the ways to read to a buffer that has `try_next_as` and `descriptor`.
macro_rules! reader {
    ($name:ident) => {
        impl<T: Record> $name<T> {
            /// The next record, or none if there is none yet.
            ///
            /// After an error for a lost or short record, reading goes on with the next.
            #[inline]
            pub fn try_next(&mut self) -> Result<Option<T>> {
                self.try_next_as()
            }

            /// The next record, or none if none comes within `timeout`.
            pub fn next_timeout(&mut self, timeout: std::time::Duration) -> Result<Option<T>> {
                let start = std::time::Instant::now();
                loop {
                    let record = self.try_next()?;
                    let left = timeout.saturating_sub(start.elapsed());
                    if record.is_some() || left.is_zero() {
                        return Ok(record);
                    }
                    self.descriptor().wait(left).map_err(self.handle.failure("wait for"))?;
                }
            }
        }

        /// For async runtimes: it is readable while there are records. Take all before waiting again.
        #[cfg(target_os = "linux")]
        impl<T> std::os::fd::AsFd for $name<T> {
            fn as_fd(&self) -> std::os::fd::BorrowedFd<'_> {
                self.descriptor().as_fd()
            }
        }

        #[cfg(target_os = "linux")]
        impl<T> std::os::fd::AsRawFd for $name<T> {
            fn as_raw_fd(&self) -> std::os::fd::RawFd {
                self.descriptor().number()
            }
        }

        impl<T> std::fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.handle.name).finish()
            }
        }
    };
}
pub(super) use reader;
