//! The plain data between Port's stages.
//!
//! `port-build` describes what it compiled as an [`Interface`] and stores it with the code in an
//! [`Artifact`]; `port-macros` generates Rust from that alone. This crate knows no compiler and
//! no device.
//!
//! ```no_run
//! let artifact = port_model::Artifact::from_bytes(&std::fs::read("blur.port")?)?;
//! for entry in &artifact.interface.entry_points {
//!     println!("{} takes {} arguments", entry.name, entry.parameters.len());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![forbid(unsafe_code)]

mod artifact;
mod compare;
mod compute;
mod diagnostic;
mod ebpf;
mod file;
mod interface;
mod needs;
mod recipe;
mod target;
mod tunable;
mod types;

pub use artifact::*;
pub use compare::{Comparison, Difference};
pub use compute::*;
pub use diagnostic::*;
pub use ebpf::*;
pub use file::*;
pub use interface::*;
pub use recipe::*;
pub use target::*;
pub use tunable::*;
pub use types::*;

/// The folder of this crate's sources, which `port-build` fingerprints for its cache.
#[doc(hidden)]
pub const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
