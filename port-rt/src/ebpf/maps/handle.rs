//! A map without its types.

use super::value::Value;
use crate::ebpf::blueprint::Blueprint;
use crate::ebpf::error::{Error, Result};
use crate::ebpf::shared::Section;
use crate::ebpf::sys::commands::{self, Command};
use crate::ebpf::sys::{self, Fd};
use port_bpf::abi::Shape;
use std::sync::Arc;
use std::{fmt, io};

/// Values up to this size are read without allocating.
const SMALL: usize = 256;

/// A map's descriptor, with the sizes that the kernel reports for it.
#[derive(Clone)]
pub struct Handle {
    pub(in crate::ebpf) name: &'static str,
    pub(in crate::ebpf) fd: Arc<Fd>,
    pub(in crate::ebpf) shape: Shape,
    /// The bytes that the kernel copies for one value, for all CPUs together in a per-CPU map.
    pub(in crate::ebpf) value_bytes: usize,
    /// The flag with which the kernel takes a value's spin lock, if it has one.
    pub(super) lock: u64,
    pub(in crate::ebpf) extra: Extra,
}

/// What one kind of map needs besides.
#[derive(Clone)]
pub(in crate::ebpf) enum Extra {
    None,
    /// It was not created, and the descriptor is a stand-in.
    Skipped,
    /// What the source says of the maps inside it.
    Inner(Arc<Blueprint>),
    Records {
        /// The bytes that a record must have.
        shortest: usize,
        /// The pages for each CPU of a perf buffer.
        pages: usize,
        /// Whether it existed before, and so may have a reader.
        is_reused: bool,
    },
    Arena(Section),
    /// The value that registers a table of operations, and the programs that it names.
    Table(Arc<(Vec<u8>, Vec<Arc<Fd>>)>),
}

/// A typed map.
pub trait FromHandle: Sized {
    #[doc(hidden)]
    fn from_handle(handle: Handle) -> Result<Self>;

    #[doc(hidden)]
    fn handle(&self) -> &Handle;
}

impl Handle {
    pub(in crate::ebpf) fn new(name: &'static str, fd: Arc<Fd>) -> io::Result<Self> {
        let shape = commands::map_info(&fd)?.shape;
        let size = shape.value_size as usize;
        let value_bytes = if shape.is_per_cpu() {
            size.next_multiple_of(8) * sys::possible_cpus()?
        } else {
            size
        };
        let lock = if commands::has_lock(&fd) { commands::LOCK } else { 0 };
        Ok(Self { name, fd, shape, value_bytes, lock, extra: Extra::None })
    }

    /// Every use of it fails, since the kernel refuses `stand_in` as a map.
    pub(in crate::ebpf) fn skipped(name: &'static str, stand_in: Arc<Fd>, shape: Shape) -> Self {
        Self {
            name,
            fd: stand_in,
            shape,
            value_bytes: shape.value_size as usize,
            lock: 0,
            extra: Extra::Skipped,
        }
    }

    /// Describes the failure of an operation, given as in "insert into".
    pub(in crate::ebpf) fn failure(
        &self,
        verb: &'static str,
    ) -> impl Fn(io::Error) -> Error + use<> {
        let (name, capacity) = (self.name, self.shape.max_entries);
        let is_skipped = matches!(self.extra, Extra::Skipped);
        move |cause| {
            let cause = match cause.kind() {
                _ if is_skipped => {
                    sys::invalid("it was skipped, or needs the builder's `enable_map`")
                }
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
        match unsafe { commands::entry(&self.fd, command, key, value.0, flags) } {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == io::ErrorKind::NotFound && command != Command::Update => {
                Ok(false)
            }
            Err(error) => Err(self.failure(verb)(error)),
        }
    }

    /// Runs a command that fills `output`. False if there is no such entry.
    #[inline]
    pub(in crate::ebpf) fn fetch(
        &self,
        command: Command,
        key: &[u8],
        output: &mut [u8],
    ) -> Result<bool> {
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

    /// Adds or replaces `count` entries, in one system call where the map has batches.
    pub(in crate::ebpf) fn update_all(
        &self,
        keys: &[u8],
        values: &[u8],
        count: usize,
    ) -> Result<()> {
        let (key, value) = (self.shape.key_size as usize, self.value_bytes);
        let fits = (keys.len(), values.len()) == (count * key, count * value);
        let count = u32::try_from(count).ok().filter(|_| fits);
        let count = count.ok_or_else(|| {
            self.failure("write")(sys::invalid(format!("it takes {value} bytes of value")))
        })?;
        // SAFETY: both buffers hold `count` entries of the sizes that the kernel reported.
        match unsafe { commands::write_batch(&self.fd, keys, values, count, self.lock) } {
            Err(error) if sys::is_unsupported(&error) => (0..count as usize).try_for_each(|at| {
                self.update("write", &keys[at * key..][..key], &values[at * value..][..value], 0)
            }),
            result => result.map_err(self.failure("write")),
        }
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

/// Implements `FromHandle` and `AsFd` for a map that is a handle and its types.
macro_rules! plain_map {
    ($name:ident $(<$($parameter:ident),*>)? $(, $marker:expr)?) => {
        impl$(<$($parameter),*>)? super::handle::FromHandle for $name$(<$($parameter),*>)? {
            fn from_handle(handle: Handle) -> Result<Self> {
                Ok(Self(handle $(, $marker)?))
            }

            fn handle(&self) -> &Handle {
                &self.0
            }
        }

        crate::ebpf::sys::descriptor!($name$(<$($parameter),*>)?, |map| map.0.fd);
    };
}
pub(super) use plain_map;
