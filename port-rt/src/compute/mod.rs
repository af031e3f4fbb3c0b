//! Devices, buffers and launches.
//!
//! The typed API turns every request into a checked [`backend::Command`]. The back ends (`vulkan`,
//! `wgpu`, `opencl` and `cpu`) stand on `backend` alone, and so see only bytes that have been checked. Their
//! `interop` files belong to the typed API.

// What the back ends share is fully used only when all of them are built.
#![cfg_attr(
    not(all(feature = "vulkan", feature = "opencl", feature = "wgpu")),
    allow(dead_code, unused_imports)
)]

#[allow(missing_docs, reason = "only generated code uses what it leaves undescribed")]
mod backend;
mod buffer;
mod capture;
mod cpu;
mod device;
#[cfg(feature = "dynamic")]
pub mod dynamic;
mod grid;
pub mod image;
mod launch;
#[cfg(any(feature = "vulkan", feature = "wgpu"))]
mod log;
#[cfg(any(feature = "vulkan", feature = "wgpu"))]
mod logging;
mod mapping;
mod module;
#[cfg(feature = "opencl")]
pub mod opencl;
mod outcome;
mod pinned;
mod profile;
#[doc(hidden)]
pub mod raw;
mod read_back;
mod resource;
mod select;
mod sequence;
mod slice;
mod staging;
mod transfer;
mod tuning;
#[cfg(feature = "vulkan")]
pub mod vulkan;
#[cfg(feature = "wgpu")]
pub mod wgpu;

pub use backend::{Api, ComparisonSampler, DeviceKind, Error, Limits, Sampler, Slot};
pub use buffer::{Buffer, Local};
pub use device::Device;
pub use grid::{Grid, Indirect, Threads};
pub use image::Image;
pub use mapping::Mapping;
pub use module::ComputeModule;
pub use outcome::Outcome;
pub use pinned::Pinned;
pub use profile::Profile;
pub use read_back::ReadBack;
pub use resource::{Resource, ResourceKind};
pub use sequence::Sequence;
pub use slice::{Slice, View, ViewMut};
pub use tuning::{Tunable, Tuned};
