//! Runs kernels that `port-build` compiled.

mod compute;
mod layout;

pub use compute::*;
pub use layout::{Layout, Matches, Padded, PassesFor, Shape, Unaligned};
pub use port_macros::{Layout, include_kernel};
pub use {bytemuck, half::f16};

#[doc(hidden)]
pub use layout::support;
