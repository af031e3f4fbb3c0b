//! LLVM's textual IR, as clang 14 and later print it. Text goes in, and values or diagnostics come
//! out: `port-build` runs clang.
//!
//! | Module | Job |
//! |---|---|
//! | [`unit`](mod@unit) | a translation unit's symbols and debug information, read on demand |
//! | [`c`] | the C types, constants and link faults that those describe |
//! | `cpu`, by the feature of that name | the passes from OpenCL C's IR to the CPU device's |
//! | `shader`, by the feature of that name | from SPIR-V to Rust for the CPU device |
//! | `level`, `checks` | what those two share |
#![forbid(unsafe_code)]

pub mod c;
#[cfg(any(feature = "cpu", feature = "shader"))]
pub mod checks;
#[cfg(feature = "cpu")]
pub mod cpu;
#[cfg(any(feature = "cpu", feature = "shader"))]
pub mod level;
pub mod limits;
#[cfg(feature = "shader")]
pub mod shader;
pub mod syntax;
pub mod unit;

/// The folder of this crate's sources, which `port-build` fingerprints for its cache.
#[doc(hidden)]
pub const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
