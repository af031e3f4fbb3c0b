//! The plain data between Port's stages.
//!
//! `port-build` describes what it compiled as an [`Interface`] and stores it with the code in an
//! [`Artifact`]; `port-macros` generates Rust from that alone. This crate knows no compiler and
//! no device.
#![forbid(unsafe_code)]

mod artifact;
mod compute;
mod diagnostic;
mod ebpf;
mod interface;
mod recipe;
mod types;
mod validate;

pub use artifact::*;
pub use compute::*;
pub use diagnostic::*;
pub use ebpf::*;
pub use interface::*;
pub use recipe::*;
pub use types::*;
