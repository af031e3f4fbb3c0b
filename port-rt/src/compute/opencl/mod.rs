//! OpenCL's own objects: Port's going out, and those of a running program coming in.
//!
//! They are those of [`opencl3`], or the C API's pointers, as `ocl` also gives and takes them.

mod adapter;
#[cfg(any(test, target_os = "android"))]
mod android;
mod context;
mod hardware;
mod image;
mod interop;
mod launch;
mod log;
mod memory;
mod program;
mod queue;
mod sys;
mod transfer;

pub(super) use adapter::adapters;
pub use interop::Handles;
pub use opencl3;
