//! As much of a translation unit as reflection needs: symbols and metadata.
//!
//! A line is parsed only when asked for, since a `vmlinux.h` gives a hundred thousand of them.

mod module;
mod node;

pub use crate::syntax;
pub use module::{Linkage, Module, Symbol};
pub use node::{Files, Node};
