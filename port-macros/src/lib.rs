//! The macros of Port. Use them through `port-rt`, which their output refers to.
//!
//! They read the artifact that `port-build` left in `OUT_DIR`, and never run a compiler.
//!
//! ```ignore (needs a build script)
//! port_rt::include_kernel!("fall");
//!
//! #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, port_rt::Layout)]
//! #[port(matches = fall::Particle)]
//! #[repr(C)]
//! struct Particle {
//!     position: [f32; 3],
//!     speed: f32,
//! }
//! ```
#![forbid(unsafe_code)]

mod derive;
mod include;

use proc_macro::TokenStream;

/// Embeds kernels that build.rs compiled, each as a module of its name.
///
/// | Item | For |
/// |---|---|
/// | `types::*`, `constants::*` | every language; both are re-exported |
/// | `Module`, `args::<entry>` | HLSL and OpenCL C |
/// | `spirv::<entry>` | HLSL: the linked module |
/// | `Module`, `Config`, `OBJECT` | eBPF |
///
/// `include_kernel!("a", "b")` gives both kernels one Rust type for each struct that they share,
/// and is an error where two structs of one name differ.
#[proc_macro]
pub fn include_kernel(input: TokenStream) -> TokenStream {
    include::expand(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Describes a struct's layout, and holds it against a kernel's at compile time.
///
/// | Attribute | On | Meaning |
/// |---|---|---|
/// | `#[port(matches = k::Body)]` | the struct | it must have this type's fields, offsets and size |
/// | `#[port(rename = "maxLen")]` | a field | the kernel's name for it |
///
/// A field that the kernel lacks is padding if its name starts with `_` or `pad`.
#[proc_macro_derive(Layout, attributes(port))]
pub fn derive_layout(input: TokenStream) -> TokenStream {
    derive::expand(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
