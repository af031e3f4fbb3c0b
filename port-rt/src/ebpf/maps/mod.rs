//! Typed maps.

mod arena;
mod array;
#[cfg(all(feature = "tokio", target_os = "linux"))]
mod asynchronous;
mod descriptors;
mod entries;
mod handle;
mod hash;
mod nested;
mod perf;
mod queue;
mod records;
mod ring;
mod stack_traces;
mod storage;
mod table;
mod trie;
mod untyped;
mod value;

pub use arena::Arena;
pub use array::{Array, MappedArray, PerCpuArray};
#[cfg(all(feature = "tokio", target_os = "linux"))]
pub use asynchronous::AsyncBuffer;
pub use descriptors::{CpuMap, DeviceMap, ProgramArray, SocketMap};
pub use entries::Entries;
pub use hash::{HashMap, PerCpuHashMap, Update};
pub use nested::MapOfMaps;
pub use perf::PerfBuffer;
pub use queue::{BloomFilter, Queue, Stack};
pub use records::{Bytes, Record, wait_for_any};
pub use ring::{RingBuffer, UserRing};
pub use stack_traces::StackTraces;
pub use storage::{CgroupStorage, InodeStorage, SocketStorage, Storage, TaskStorage};
pub use table::StructOps;
pub use trie::LpmTrie;
pub use untyped::{Map, OtherMap};
pub use value::{PerCpu, Value};

pub(super) use handle::{Extra, FromHandle, Handle};
