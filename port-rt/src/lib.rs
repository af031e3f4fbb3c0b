//! Runs kernels that `port-build` compiled.

mod compute;

pub use compute::*;
pub use {bytemuck, half::f16};
