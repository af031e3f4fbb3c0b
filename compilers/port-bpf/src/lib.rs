//! eBPF objects, up to the system calls. Bytes go in, and values or errors come out.
//!
//! | Module | Job |
//! |---|---|
//! | [`elf`], [`strip`] | an object's sections and symbols, and the object without its DWARF |
//! | [`btf`] | the types of an object, a kernel or a map |
//! | [`section`] | what each section name means |
//! | [`plan`] | the maps to create, and each program with its calls linked and its holes listed |
//! | [`co_re`], [`kconfig`], [`struct_ops`] | what fills those holes, from what a kernel tells |
//! | [`layout`] | whether two versions of a type agree, and how to convert one to the other |
//! | [`binary`], [`usdt`] | where probes go in a program or a library |
//!
//! It has no features, so that cargo builds it once for a build script and its program.
//!
//! ```
//! use port_bpf::{abi::ProgramType, section::Section};
//!
//! let (section, target) = Section::find("kprobe/vfs_read").unwrap();
//! assert_eq!((section.program_type, target), (ProgramType::Kprobe, Some("vfs_read")));
//! assert!(port_bpf::plan::Plan::new(b"not an object").is_err());
//! ```
#![forbid(unsafe_code)]

pub mod abi;
pub mod binary;
pub mod btf;
pub mod co_re;
pub mod elf;
mod error;
pub mod instruction;
pub mod kconfig;
pub mod layout;
pub mod plan;
pub mod section;
pub mod strip;
pub mod struct_ops;
pub mod usdt;

pub use error::{Error, Fault, Result};

/// The folder of this crate's sources, which `port-build` fingerprints for its cache.
#[doc(hidden)]
pub const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
