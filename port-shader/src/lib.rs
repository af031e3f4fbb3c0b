//! HLSL front ends, and the SPIR-V linker and reflection behind them.
#![cfg(feature = "spirv")]

pub mod hlsl;
pub mod spirv;
