//! Typed maps.

mod array;
mod descriptors;
mod handle;
mod hash;
mod nested;
mod perf;
mod queue;
mod records;
mod ring;
mod stack_traces;
mod value;

pub use array::{Array, MappedArray, PerCpuArray};
pub use descriptors::{CpuMap, DeviceMap, ProgramArray, SocketMap};
pub use hash::{Entries, HashMap, LpmTrie, PerCpuHashMap, Update};
pub use nested::MapOfMaps;
pub use perf::PerfBuffer;
pub use queue::{BloomFilter, Queue, Stack};
pub use records::{Bytes, Record};
pub use ring::RingBuffer;
pub use stack_traces::StackTraces;
pub use value::{PerCpu, Value};

pub(super) use handle::{FromHandle, Handle};

use super::Result;
use std::path::Path;

/// What every map can do.
pub trait Map: FromHandle {
    /// Its name in the source.
    fn name(&self) -> &'static str {
        self.handle().name
    }

    /// Its number of entries when full; for a ring buffer, its bytes.
    fn capacity(&self) -> u32 {
        self.handle().shape.max_entries
    }

    /// Keeps it under `path`, in a BPF file system.
    fn pin(&self, path: impl AsRef<Path>) -> Result<()> {
        super::sys::pin(&self.handle().fd, path.as_ref()).map_err(self.handle().failure("pin"))
    }

    /// aya's handle to the same map, for whatever Port has no method for.
    #[cfg(target_os = "linux")]
    fn to_aya(&self) -> Result<aya::maps::Map> {
        if self.handle().shape.kind == super::sys::RING {
            let action = format!("lend the ring `{}`", self.name());
            return Err(super::Error::invalid(action, "it must have one reader"));
        }
        super::sys::to_aya(&self.handle().fd).map_err(self.handle().failure("open"))
    }
}

impl<M: FromHandle> Map for M {}

/// A kind of map that Port has no type for. [`Map::to_aya`] gives aya's handle.
#[derive(Debug)]
pub struct OtherMap(Handle);

/// Implements `FromHandle` for a map that is a handle and its types.
macro_rules! plain_map {
    ($name:ident $(<$($parameter:ident),*>)? $(, $marker:expr)?) => {
        impl$(<$($parameter),*>)? $crate::ebpf::maps::FromHandle for $name$(<$($parameter),*>)? {
            fn from_handle(handle: Handle) -> Result<Self> {
                Ok(Self(handle $(, $marker)?))
            }

            fn handle(&self) -> &Handle {
                &self.0
            }
        }
    };
}
use plain_map;

plain_map!(OtherMap);
