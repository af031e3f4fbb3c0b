//! Whether bytes that one version of a program wrote mean the same to another, and how to convert them.

mod convert;
mod tree;

pub use convert::Conversion;
pub use tree::Layout;
