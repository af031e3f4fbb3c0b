//! An HLSL 2021 compiler for Vulkan: compute, vertex and fragment shaders, from text to SPIR-V.
//!
//! ```
//! # #[cfg(feature = "compiler")]
//! # fn main() -> Result<(), Vec<port_model::Diagnostic>> {
//! let source = "
//!     RWStructuredBuffer<float> values;
//!     template <typename T> T square(T x) { return x * x; }
//!     [numthreads(64, 1, 1)]
//!     void main(uint id : SV_DispatchThreadID) { values[id] = square(values[id]); }";
//! let mut files = [("square.hlsl", source)];
//! let compiled = port_hlsl::compile("square.hlsl", &mut files, &port_hlsl::Options::default())?;
//!
//! // A module may import and export functions. Linking makes it ready for a driver.
//! let linked = port_spirv::link(&[("square.hlsl", &compiled.words)])?;
//! assert_eq!(linked.interface()?.entry_points[0].group_size, Some([64, 1, 1]));
//! let words: &[u32] = &linked.parts(port_spirv::Debug::Strip)["main"];
//! # Ok(())
//! # }
//! # #[cfg(not(feature = "compiler"))] fn main() {}
//! ```
//!
//! Nothing here touches a file, a process or the environment: [`Files`] gives the text.
//! [`dxc`] makes modules of the same form with Microsoft's compiler.
#![forbid(unsafe_code)]

// `text` gives tokens, `syntax` parses them, `check` resolves that into a `typed` tree, and `emit`
// writes SPIR-V from it.
#[cfg(feature = "compiler")]
mod check;
#[cfg(feature = "compiler")]
mod compile;
mod compiled;
pub mod dxc;
#[cfg(feature = "compiler")]
mod emit;
mod files;
mod options;
#[cfg(feature = "compiler")]
mod problem;
#[cfg(feature = "compiler")]
mod settings;
#[cfg(feature = "compiler")]
mod syntax;
mod text;
#[cfg(feature = "compiler")]
mod typed;

#[cfg(feature = "compiler")]
pub use compile::compile;
pub use compiled::Compiled;
pub use files::Files;
pub use options::Options;

/// The folder of this crate's sources, which `port-build` fingerprints for its cache.
#[doc(hidden)]
pub const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
