//! From SPIR-V to Rust, which `rustc` compiles for the CPU device. So HLSL needs no clang.
//!
//! A wave is one SIMD vector.
//!
//! 1. `read` inlines every call, splits every value into scalars, and guards every access, which
//!    gives `code`. `tidy` drops what is dead, and for the checked device `unwritten` adds to it.
//! 2. `lower` makes a function of `ir` of that, and `entry` sends it through `passes`.
//! 3. `write` spells the result, and `unit` puts all entry points in one crate with the files of
//!    `runtime` and the table that `port-rt` reads.

mod code;
mod entry;
mod lower;
mod read;
mod tidy;
mod unit;
mod unwritten;
mod write;

pub use unit::{Request, Unit, unit};
