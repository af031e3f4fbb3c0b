//! What ring and perf buffers have in common.

use super::handle::{Extra, Handle};
use crate::ebpf::error::{Error, Result};
use crate::ebpf::sys::{self, AsFd};
use bytemuck::Pod;
use std::ops::Deref;
use std::time::Duration;

/// What a record is read as: plain data from its start, or all its [`Bytes`].
pub trait Record: Sized {
    /// A record of `shortest` bytes or more may end before its type does.
    #[doc(hidden)]
    fn parse(map: &'static str, shortest: usize, bytes: &[u8]) -> Result<Self>;
}

impl<T: Pod> Record for T {
    #[inline]
    fn parse(map: &'static str, shortest: usize, bytes: &[u8]) -> Result<Self> {
        match bytes.get(..size_of::<T>()) {
            Some(bytes) => Ok(bytemuck::pod_read_unaligned(bytes)),
            None => padded(map, shortest, bytes),
        }
    }
}

fn padded<T: Pod>(map: &'static str, shortest: usize, bytes: &[u8]) -> Result<T> {
    let (mut record, length) = (T::zeroed(), bytes.len());
    if length < shortest {
        return Err(Error::ShortRecord {
            map,
            length,
            expected: size_of::<T>(),
            bytes: bytes.to_vec(),
        });
    }
    bytemuck::bytes_of_mut(&mut record)[..length].copy_from_slice(bytes);
    Ok(record)
}

impl Handle {
    #[inline]
    pub(super) fn shortest_record(&self) -> usize {
        if let Extra::Records { shortest, .. } = self.extra { shortest } else { usize::MAX }
    }
}

/// Waits until one of `buffers` has a record, or any other descriptor among them is readable.
///
/// False if `timeout` passes or a signal comes first.
pub fn wait_for_any(buffers: &[&dyn AsFd], timeout: Duration) -> Result<bool> {
    let descriptors: Vec<i32> = buffers.iter().map(|buffer| sys::number_of(*buffer)).collect();
    sys::wait(&descriptors, timeout)
        .map_err(|cause| Error::during("wait for records".into(), cause))
}

/// A whole record. The kernel pads a perf buffer's with up to 7 bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bytes(pub Vec<u8>);

impl Record for Bytes {
    fn parse(_: &'static str, _: usize, bytes: &[u8]) -> Result<Self> {
        Ok(Self(bytes.to_vec()))
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

/// Adds the ways to read to a buffer that has `read` and `descriptor`.
macro_rules! reader {
    ($name:ident) => {
        impl<T: Record> $name<T> {
            /// The next record, or none if there is none yet.
            ///
            /// One that ends within the last array of its type has zeros for the rest.
            /// After an error for a lost or short record, reading goes on with the next.
            #[inline]
            pub fn try_next(&mut self) -> Result<Option<T>> {
                self.read(self.handle.shortest_record())
            }

            /// The next record, or none if `timeout` passes or a signal comes first.
            pub fn next_timeout(&mut self, timeout: std::time::Duration) -> Result<Option<T>> {
                self.read_within(self.handle.shortest_record(), timeout)
            }
        }

        impl<T> $name<T> {
            /// The next record as another type: [`Bytes`](crate::ebpf::Bytes) for all of one with a
            /// flexible array, or the type of a buffer that declares none.
            #[inline]
            pub fn try_next_as<R: Record>(&mut self) -> Result<Option<R>> {
                self.read(usize::MAX)
            }

            /// The same, with the wait of `next_timeout`.
            pub fn next_timeout_as<R: Record>(
                &mut self,
                timeout: std::time::Duration,
            ) -> Result<Option<R>> {
                self.read_within(usize::MAX, timeout)
            }

            fn read_within<R: Record>(
                &mut self,
                shortest: usize,
                timeout: std::time::Duration,
            ) -> Result<Option<R>> {
                let (start, mut may_wait) = (std::time::Instant::now(), true);
                loop {
                    let record = self.read(shortest)?;
                    let left = timeout.saturating_sub(start.elapsed());
                    if record.is_some() || left.is_zero() || !may_wait {
                        return Ok(record);
                    }
                    let waited = crate::ebpf::sys::wait(&[self.descriptor().number()], left);
                    may_wait = waited.map_err(self.handle.failure("wait for"))?;
                }
            }
        }

        crate::ebpf::sys::descriptor!($name<T>, |buffer| buffer.descriptor());

        impl<T> std::fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.handle.name).finish()
            }
        }
    };
}
pub(super) use reader;
