//! Typed SPIR-V for Vulkan: read, link, legalise, verify, reflect and guard.
//!
//! ```no_run
//! # fn example(main: &[u32], library: &[u32]) -> Result<(), Vec<port_model::Diagnostic>> {
//! let linked = port_spirv::link(&[("main.spv", main), ("library.spv", library)])?;
//! let interface = linked.interface()?;
//! for (name, words) in linked.parts(port_spirv::Debug::Strip) {
//!     println!("{name} has {} words", words.len());
//! }
//! # Ok(())
//! # }
//! ```
//!
//! Nothing here touches a file, a process or the environment.
#![forbid(unsafe_code)]

mod binary;
mod grammar;
mod guard;
pub mod ir;
pub mod launch;
mod link;
pub mod portable;
mod reflect;
mod rewrite;
#[cfg(test)]
mod snapshots;
mod verify;

pub use binary::{read::words_of, write::write};
pub use guard::{Assumption, Robustness, guard};
pub use link::{Debug, Linked, link, load::invalid, load::load, merge::merge};
pub use reflect::interface_of;
pub use spirv as spec;
pub use verify::verify;

/// The folder of this crate's sources, which `port-build` fingerprints for its cache.
#[doc(hidden)]
pub const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
