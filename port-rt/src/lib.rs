//! Runs kernels that `port-build` compiled: on a GPU, on the CPU, or in the Linux kernel.
//!
//! [`include_kernel!`] gives each kernel a `Module`, with a method for each entry point. The manual's
//! guides to HLSL, OpenCL C and eBPF each start with a whole program. Their arguments are buffers:
//!
//! ```
//! let device = port_rt::Device::cpu(); // or `Device::best_for::<Module>()`
//! let mut buffer = device.upload(&[1, 2, 3])?;
//! buffer.slice_mut(1..)?.fill(7)?;
//! assert_eq!(buffer.to_vec()?, [1, 7, 7]);
//! # Ok::<(), port_rt::Error>(())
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
//! | `tokio` | awaiting eBPF's records |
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
pub use layout::{Be16, Be32, Be64, Layout, Matches, Padded, PassesFor, Unaligned};
pub use port_macros::{Layout, include_kernel};
pub use {bytemuck, half::f16};

#[doc(hidden)]
pub use layout::{Shape, support};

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
