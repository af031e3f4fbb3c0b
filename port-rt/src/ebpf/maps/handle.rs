//! A map without its types.

use super::Value;
use crate::ebpf::raw::Shape;
use crate::ebpf::sys::{self, Command, Fd};
use crate::ebpf::{Error, Result};
use std::sync::Arc;
use std::{fmt, io};

/// Values up to this size are read without allocating.
const SMALL: usize = 256;

/// A map's descriptor, with the sizes that the kernel reports for it.
#[derive(Clone)]
pub struct Handle {
    pub(in crate::ebpf) name: &'static str,
    pub(in crate::ebpf) fd: Arc<Fd>,
    pub(super) shape: Shape,
    /// The bytes that the kernel copies for one value, for all CPUs together in a per-CPU map.
    pub(super) value_bytes: usize,
    /// The flag with which the kernel takes a value's spin lock, if it has one.
    pub(super) lock: u64,
    /// What the source says of the maps inside it.
    pub(super) inner: Option<Shape>,
    pub(super) perf_pages: usize,
}

/// A typed map.
pub trait FromHandle: Sized {
    #[doc(hidden)]
    fn from_handle(handle: Handle) -> Result<Self>;

    #[doc(hidden)]
    fn handle(&self) -> &Handle;
}

impl Handle {
    pub(in crate::ebpf) fn new(
        name: &'static str,
        fd: Fd,
        inner: Option<Shape>,
        perf_pages: usize,
    ) -> io::Result<Self> {
        let shape = sys::shape(&fd)?;
        Ok(Self {
            name,
            lock: if sys::has_lock(&fd) { sys::LOCK } else { 0 },
            fd: Arc::new(fd),
            value_bytes: sys::value_bytes(&shape)?,
            shape,
            inner,
            perf_pages,
        })
    }

    /// Describes the failure of an operation, given as in "insert into".
    pub(in crate::ebpf) fn failure(
        &self,
        verb: &'static str,
    ) -> impl Fn(io::Error) -> Error + use<> {
        let (name, capacity) = (self.name, self.shape.max_entries);
        move |cause| {
            let cause = match cause.kind() {
                io::ErrorKind::ArgumentListTooLong => io::Error::new(
                    io::ErrorKind::StorageFull,
                    format!("it is full at {capacity} entries"),
                ),
                _ => cause,
            };
            Error::System { action: format!("{verb} the map `{name}`"), cause }
        }
    }

    /// Refuses an index past the end, which the kernel would report as a missing key.
    pub(super) fn key_of(&self, index: u32) -> Result<[u8; 4]> {
        match self.shape.max_entries {
            length if index >= length => Err(Error::OutOfRange { map: self.name, index, length }),
            _ => Ok(index.to_ne_bytes()),
        }
    }

    /// Runs a command on one entry. False if there is none.
    #[inline]
    fn entry(
        &self,
        verb: &'static str,
        command: Command,
        key: &[u8],
        value: (*mut u8, usize),
        flags: u64,
    ) -> Result<bool> {
        let (expected, flags) = match command {
            Command::Delete => (0, flags),
            Command::NextKey => (self.shape.key_size as usize, flags),
            _ => (self.value_bytes, flags | self.lock),
        };
        let key_fits = key.len() == self.shape.key_size as usize
            || (command == Command::NextKey && key.is_empty());
        if !key_fits || value.1 != expected {
            let (key_size, given) = (self.shape.key_size, (key.len(), value.1));
            let reason = format!(
                "it takes {key_size} bytes of key and {expected} of value, not {} and {}",
                given.0, given.1
            );
            return Err(self.failure(verb)(io::Error::new(io::ErrorKind::InvalidInput, reason)));
        }
        // SAFETY: both buffers have the sizes that the kernel reported for this map, and callers
        // pass a writable value to the commands that write one.
        match unsafe { sys::entry(&self.fd, command, key, value.0, flags) } {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == io::ErrorKind::NotFound && command != Command::Update => {
                Ok(false)
            }
            Err(error) => Err(self.failure(verb)(error)),
        }
    }

    /// Runs a command that fills `output`. False if there is no such entry.
    #[inline]
    pub(super) fn fetch(&self, command: Command, key: &[u8], output: &mut [u8]) -> Result<bool> {
        self.entry("read", command, key, (output.as_mut_ptr(), output.len()), 0)
    }

    /// The value that `Lookup` or `Take` gives.
    #[inline]
    pub(super) fn value<V: Value>(&self, command: Command, key: &[u8]) -> Result<Option<V>> {
        let (mut small, mut large);
        let bytes = if self.value_bytes <= SMALL {
            small = [0; SMALL];
            &mut small[..self.value_bytes]
        } else {
            large = vec![0; self.value_bytes];
            &mut large[..]
        };
        Ok(self.fetch(command, key, bytes)?.then(|| V::decode(bytes)))
    }

    #[inline]
    pub(in crate::ebpf) fn update(
        &self,
        verb: &'static str,
        key: &[u8],
        value: &[u8],
        flags: u64,
    ) -> Result<()> {
        self.entry(verb, Command::Update, key, (value.as_ptr().cast_mut(), value.len()), flags)
            .map(drop)
    }

    /// False if there was no such entry.
    pub(super) fn delete(&self, key: &[u8]) -> Result<bool> {
        self.entry("remove from", Command::Delete, key, (std::ptr::null_mut(), 0), 0)
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` of {} entries", self.name, self.shape.max_entries)
    }
}
