//! Devices, buffers and launches.
//!
//! The typed API turns every request into a checked [`backend::Command`]. The back ends below it
//! (`vulkan`, `opencl` and `cpu`) see only bytes, and only what has been checked.

// What the back ends share is fully used only when all of them are built.
#![cfg_attr(not(all(feature = "vulkan", feature = "opencl")), allow(dead_code))]

mod backend;
mod buffer;
mod cache;
mod cpu;
mod device;
#[cfg(feature = "dynamic")]
pub mod dynamic;
mod error;
mod grid;
pub mod image;
mod launch;
mod mapping;
mod module;
#[cfg(feature = "opencl")]
pub mod opencl;
mod pinned;
mod pool;
#[doc(hidden)]
pub mod raw;
mod region;
mod select;
mod sequence;
mod slice;
mod slot;
mod transfer;
#[cfg(feature = "vulkan")]
pub mod vulkan;

pub use buffer::{Buffer, Local};
pub use device::{Api, Device, DeviceKind};
pub use error::Error;
pub use grid::{Grid, Indirect, Threads};
pub use image::{Image, Sampler};
pub use mapping::Mapping;
pub use module::ComputeModule;
pub use pinned::{Pinned, ReadBack};
pub use sequence::Sequence;
pub use slice::{Slice, View, ViewMut};
pub use slot::Slot;

use std::ffi::CString;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex` even after a panic: no state here is left half-changed across a user's code.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A name or options, as a driver takes them.
fn c_string(text: &str) -> Result<CString, Error> {
    CString::new(text).map_err(|_| Error::Invalid(format!("{text:?} contains a zero byte")))
}
