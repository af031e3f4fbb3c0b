//! Rust source for built kernels: what `include_kernel!` expands to, and what `portc` writes.
//!
//! A source type may be called `Result` or `u32`, so the output spells every path from `::core`
//! or `::port_rt`. It reaches source types as `types::Name`: a nested module needs
//! `use super::types;`.
//!
//! ```no_run
//! let artifact = port_model::Artifact::from_bytes(&std::fs::read("blur.port")?)?;
//! if let Ok(tokens) = port_codegen::modules(&[artifact]) {
//!     println!("{tokens}");
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![forbid(unsafe_code)]
#![cfg_attr(not(feature = "compute"), allow(dead_code))]

#[cfg(feature = "compute")]
mod compute;
mod constants;
mod ebpf;
mod names;
mod types;

pub use types::Clash;

use port_model::{Artifact, Language};
use proc_macro2::TokenStream;
use quote::quote;
use types::{Types, Written};

/// A module for each kernel, with one Rust type for each struct that they share.
pub fn modules(artifacts: &[Artifact]) -> Result<TokenStream, Clash> {
    let mut kernels: Vec<Types<'_>> = artifacts.iter().map(Types::new).collect();
    types::share(&mut kernels)?;
    let mut written = Written::default();
    let module = |(artifact, types)| module(artifact, types, &mut written);
    Ok(artifacts.iter().zip(&kernels).map(module).collect())
}

fn module(artifact: &Artifact, types: &Types<'_>, written: &mut Written) -> TokenStream {
    let name = names::ident(&artifact.name);
    let doc = format!("The kernel `{}`, and the types that it shares.", artifact.name);
    let code = match (artifact.language, artifact.ebpf()) {
        #[cfg(feature = "compute")]
        (Language::Hlsl | Language::OpenCl, _) => compute::generate(artifact, types),
        #[cfg(not(feature = "compute"))]
        (Language::Hlsl | Language::OpenCl, _) => quote!(::core::compile_error!(
            "HLSL and OpenCL C need port-rt's `compute` feature: run `cargo add port-rt --features compute`"
        );),
        (_, Some(code)) => ebpf::generate(artifact, code, types),
        _ => quote!(::core::compile_error!("this kernel needs a later release of port-rt");),
    };
    let (definitions, constants) = (types.definitions(written), constants::generate(artifact));
    quote! {
        #[doc = #doc]
        #[allow(
            dead_code, unused_imports, unused_qualifications, unreachable_pub, non_camel_case_types,
            non_snake_case, non_upper_case_globals, clippy::all, clippy::pedantic, clippy::nursery
        )]
        pub mod #name {
            pub use self::{constants::*, types::*};

            /// The source's types, as the compiler laid them out.
            pub mod types {
                // Only the module: a constant of that name would capture a parameter.
                use super::types::{self};
                #definitions
            }

            /// The source's numeric macros and constants.
            pub mod constants {
                #constants
            }

            #code
        }
    }
}
