//! The layer on which the back ends stand: what they are given, and what each must provide.
//!
//! It knows nothing of the back ends, nor of the typed API above them.

pub(crate) mod block;
pub(crate) mod cache;
mod checks;
mod command;
mod contract;
mod error;
mod format;
mod handle;
mod image;
mod info;
mod kernel;
mod lock;
pub(crate) mod pool;
mod region;
mod sampler;
#[cfg(any(feature = "vulkan", feature = "wgpu"))]
pub(crate) mod shader;
mod slot;

pub(crate) use checks::{c_string, check_group, check_local, volume};
pub use command::Argument;
pub(crate) use command::{Command, Extent, Launch, Pipeline, Role, Shape};
pub(crate) use contract::{Adapter, Backend, Fence, Stopwatch, Timer};
pub use error::Error;
pub(crate) use error::Result;
pub(crate) use format::{Channel, Format};
pub(crate) use handle::{DeviceId, Handle, downcast};
pub use image::{Dimension, RawImage};
pub(crate) use image::{ImageLayout, Patch};
pub(crate) use info::Info;
pub use info::{Api, DeviceKind, Limits};
pub use kernel::{
    Code, Constant, Count, CpuTable, EntryPoint, File, Kernel, Kind, OpenClCode, Parameter, Text,
};
pub(crate) use lock::lock;
pub(crate) use region::{Memory, Place, Region};
pub use sampler::{Address, Compare, ComparisonSampler, Filter, Sampler};
pub use slot::Slot;
