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
