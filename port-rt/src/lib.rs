//! Runs kernels that `port-build` compiled: on a GPU, on the CPU, or in the Linux kernel.
//!
//! ```ignore
//! port_rt::include_kernel!("nbody");
//!
//! let device = port_rt::Device::best_for::<nbody::Module>()?;
//! let module = nbody::Module::load(&device)?;
//! let mut bodies = device.upload(&start)?;
//! // SAFETY: `step` stays below `count`.
//! unsafe { module.step(n, nbody::args::step { bodies: &mut bodies, count: n as u32, dt: 0.01 })? };
//! let end: Vec<nbody::Body> = bodies.to_vec()?;
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | embed a kernel and get its types | [`include_kernel!`] |
//! | run HLSL or OpenCL C | [`Device`], [`Buffer`], [`Grid`] |
//! | hold your own struct against a kernel's | [`Layout`](derive@Layout) |
//! | load eBPF | the `ebpf` module |
//! | share trees and graphs with any device | the `memory` module |
//!
//! # Features
//!
//! None is on by default, and the CPU device needs none. Drivers are loaded at run time.
//!
//! | Feature | Adds |
//! |---|---|
//! | `vulkan` | devices for HLSL |
//! | `opencl` | drivers for OpenCL C |
//! | `ebpf` | loading eBPF |
//! | `glam`, `mint` | their vectors and matrices in matching structs |
//! | `dynamic` | artifacts that are read at run time |
//! | `reload` | hot reload, in debug builds |
//!
//! `PORT_DEVICE` (`cpu`, `opencl`, `vulkan`, or part of a name) narrows the choice of device.

mod compute;
#[cfg(feature = "ebpf")]
pub mod ebpf;
mod layout;
pub mod memory;
#[cfg(feature = "reload")]
pub mod reload;

pub use compute::*;
pub use layout::{Layout, Matches, Padded, PassesFor, Shape, Unaligned};
pub use port_macros::{Layout, include_kernel};
pub use {bytemuck, half::f16};

#[doc(hidden)]
pub use layout::support;

/// Passes on the generated items that need the `ebpf` feature.
#[cfg(feature = "ebpf")]
#[doc(hidden)]
#[macro_export]
macro_rules! with_ebpf_feature {
    ($($items:tt)*) => { $($items)* };
}

/// Stands in for the generated items that need the `ebpf` feature.
#[cfg(not(feature = "ebpf"))]
#[doc(hidden)]
#[macro_export]
macro_rules! with_ebpf_feature {
    ($($items:tt)*) => {
        ::core::compile_error!(
            "loading eBPF needs port-rt's `ebpf` feature: run `cargo add port-rt --features ebpf`, \
             or call `.object_only()` in build.rs to use another loader"
        );
    };
}
