//! Runs kernels that `port-build` compiled.

mod compute;
#[cfg(feature = "ebpf")]
pub mod ebpf;
mod layout;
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
