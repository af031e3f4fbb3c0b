//! From SPIR-V to Rust, which `rustc` compiles for the CPU device. So HLSL needs no clang.
//!
//! A wave is one SIMD vector. Rust has no `goto`, and a wave's operations depend on where its lanes
//! meet again, so unlike `cpu` this keeps the shader's structured control flow throughout:
//!
//! 1. `read` inlines every call, splits every value into scalars, and guards every access. Its
//!    result is the data of `code`, made of `operations`.
//! 2. `tidy` drops what is dead, and for the checked device `unwritten` adds to it.
//! 3. `lanes` finds what all lanes agree on, `write` spells each entry point, and `unit` puts those
//!    in one crate with the files of `runtime` and the table that `port-rt` reads.

mod code;
mod lanes;
mod operations;
mod read;
mod tidy;
mod unit;
mod unwritten;
mod write;

pub use unit::{Request, Unit, unit};
