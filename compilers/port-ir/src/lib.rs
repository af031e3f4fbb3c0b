//! Code for the CPU device, and what clang 14 and later print of a C file. Text or SPIR-V goes in, and
//! values or diagnostics come out: `port-build` runs clang and `rustc`.
//!
//! | Module | Job |
//! |---|---|
//! | [`unit`](mod@unit), by the default feature `c` | a translation unit's symbols and debug information, read on demand |
//! | [`c`] | the C types, constants and link faults that those describe |
//! | `cpu`, by the feature of that name | from OpenCL C's IR to LLVM's for the CPU device |
//! | `shader`, by the feature of that name | from SPIR-V to Rust for the CPU device |
//! | `ir`, `passes`, `level`, `checks` | what those two share: the SSA, barriers and widening |
//!
//! ```
//! use port_ir::unit::{Files, Module};
//!
//! /// Takes every file for the user's, under the name that clang printed.
//! struct AsPrinted;
//!
//! impl Files for AsPrinted {
//!     fn name(&self, path: &str) -> Option<String> { Some(path.to_owned()) }
//!     fn is_users(&self, _: &str) -> bool { true }
//!     fn qualifier(&self, name: &str) -> String { name.to_owned() }
//! }
//!
//! let module = Module::parse("@total = global i32 0, section \".data\"\n", &AsPrinted);
//! let symbol = module.symbols().next().unwrap();
//! assert_eq!((symbol.name(), symbol.section()), ("total".to_owned(), Some(".data".to_owned())));
//! ```
#![forbid(unsafe_code)]
#![cfg_attr(
    not(all(feature = "cpu", feature = "shader")),
    allow(dead_code, unused_imports, reason = "each language uses a part of what they share")
)]

#[cfg(feature = "c")]
pub mod c;
#[cfg(any(feature = "cpu", feature = "shader"))]
pub mod checks;
#[cfg(feature = "cpu")]
pub mod cpu;
#[cfg(any(feature = "cpu", feature = "shader"))]
mod ir;
#[cfg(any(feature = "cpu", feature = "shader"))]
pub mod level;
#[cfg(feature = "c")]
pub mod limits;
#[cfg(any(feature = "cpu", feature = "shader"))]
mod passes;
#[cfg(feature = "shader")]
pub mod shader;
#[cfg(feature = "c")]
pub mod syntax;
#[cfg(feature = "c")]
pub mod unit;

/// The folder of this crate's sources, which `port-build` fingerprints for its cache.
#[doc(hidden)]
pub const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
