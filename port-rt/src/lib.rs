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
//! The first three are on by default. Drivers are loaded at run time.
//!
//! | Feature | Adds |
//! |---|---|
//! | `compute` | devices, buffers and the CPU device; each driver's feature turns it on |
//! | `half` | [`f16`](struct@f16), for kernels that share 16-bit floats |
//! | `memory` | the `memory` module |
//! | `vulkan` | devices for HLSL |
//! | `wgpu` | devices for HLSL through wgpu, and what your own wgpu pipelines are made from |
//! | `opencl` | drivers for OpenCL C |
//! | `ebpf` | loading eBPF |
//! | `tokio` | awaiting eBPF's records |
//! | `glam`, `mint` | their vectors and matrices in matching structs |
//! | `dynamic` | artifacts that are read at run time |
//! | `reload` | hot reload, in debug builds |
//!
//! `PORT_DEVICE` (`cpu`, `opencl`, `vulkan`, `wgpu`, or part of a name) narrows the choice of device.

#[cfg(feature = "compute")]
mod compute;
#[cfg(feature = "ebpf")]
pub mod ebpf;
mod layout;
#[cfg(feature = "memory")]
pub mod memory;
#[cfg(feature = "reload")]
pub mod reload;

pub use bytemuck;
#[cfg(feature = "compute")]
pub use compute::*;
#[cfg(feature = "half")]
pub use half::f16;
pub use layout::{Be16, Be32, Be64, Layout, Matches, Padded, PassesFor, Unaligned};
pub use port_macros::{Layout, include_kernel};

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

/// Converts a generated struct to and from its `$count` units.
#[cfg(feature = "memory")]
#[doc(hidden)]
#[macro_export]
macro_rules! unit_conversions {
    ($record:ty, $count:literal) => {
        impl ::core::convert::From<$record> for [$crate::memory::Unit; $count] {
            #[inline]
            fn from(value: $record) -> Self {
                $crate::bytemuck::cast(value)
            }
        }
        impl ::core::convert::From<[$crate::memory::Unit; $count]> for $record {
            #[inline]
            fn from(units: [$crate::memory::Unit; $count]) -> Self {
                $crate::bytemuck::cast(units)
            }
        }
    };
}

/// Without the `memory` feature there are no units.
#[cfg(not(feature = "memory"))]
#[doc(hidden)]
#[macro_export]
macro_rules! unit_conversions {
    ($record:ty, $count:literal) => {};
}

/// Passes on the generated items that need the `wgpu` feature.
#[cfg(feature = "wgpu")]
#[doc(hidden)]
#[macro_export]
macro_rules! with_wgpu_feature {
    ($($items:tt)*) => { $($items)* };
}

/// Drops the generated items that need the `wgpu` feature.
#[cfg(not(feature = "wgpu"))]
#[doc(hidden)]
#[macro_export]
macro_rules! with_wgpu_feature {
    ($($items:tt)*) => {};
}
