//! HLSL and SPIR-V files, as a step of the build. `port-hlsl` and `port-spirv` do the work.

#[cfg(feature = "spirv")]
mod cpu;
mod dxc;
mod headers;
mod link;
#[cfg(feature = "spirv-opt")]
mod optimise;
mod step;

pub(crate) use dxc::find_dxc;
pub(crate) use step::{compile, compile_each, words_of};
