//! Compiles and links HLSL, OpenCL C and eBPF C in a build script.
//!
//! ```no_run
//! port_build::Kernel::new("nbody")
//!     .file("kernels/nbody.hlsl")
//!     .file("kernels/gravity.hlsl") // compiled alone, then linked
//!     .include("kernels/include")
//!     .define("TILE", "64")
//!     .compile();
//! ```
//!
//! The crate then writes `port_rt::include_kernel!("nbody")` to get the code and its Rust types.
//! Start at [`Kernel`]; [`Library`] shares sources between crates.
//!
//! # Features
//!
//! OpenCL C and eBPF C need `clang` 14 or later.
//!
//! | Feature | Adds |
//! |---|---|
//! | `opencl`, a default | OpenCL C, for drivers and for the CPU device |
//! | `ebpf`, a default | eBPF C |
//! | `spirv` | the SPIR-V linker, `.spv` inputs, and HLSL through your own `dxc` |
//! | `hlsl` | that, and HLSL through Port's own compiler |
//! | `spirv-gpu`, `hlsl-gpu` | the same two without code for the CPU device, for a faster first build |
//! | `spirv-opt` | the optimiser and validator of the bundled SPIRV-Tools |
//!
//! # Environment
//!
//! | Variable | Meaning |
//! |---|---|
//! | `PORT_CLANG`, `PORT_DXC` | the compilers, if not those on the path |
//! | `PORT_CACHE_DIR` | a cache to share between checkouts and CI jobs |
//! | `PORT_CACHE_MIB` | the bound on the cache's size; 512 by default |
//! | `PORT_UPDATE_PREBUILT=1` | refreshes the output kept by [`Kernel::prebuilt`] |
// What the languages share is whole only with all of them.
#![cfg_attr(
    not(all(feature = "ebpf", feature = "opencl")),
    allow(unused, irrefutable_let_patterns)
)]

mod archive;
mod build;
mod cache;
mod cargo;
#[cfg(any(feature = "ebpf", feature = "opencl"))]
mod clang;
mod compiler;
#[cfg(feature = "ebpf")]
mod ebpf;
mod error;
mod files;
#[cfg(feature = "spirv-gpu")]
mod hlsl;
mod inspect;
mod jobs;
mod kernel;
mod library;
mod limits;
#[cfg(any(feature = "opencl", feature = "spirv"))]
mod machine_code;
#[cfg(feature = "opencl")]
mod opencl;
mod pipeline;
mod prebuilt;
mod program;
#[cfg(feature = "spirv-gpu")]
pub mod spirv;
mod target;
mod trace;
mod tree;
mod tuning;
mod watch;

pub use error::Error;
#[doc(hidden)]
pub use include_dir;
pub use inspect::inspect;
pub use kernel::{Cpu, Frontend, Kernel};
pub use library::Library;
pub use port_model::{self as model, Artifact, Language, Stage};
