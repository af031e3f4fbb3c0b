//! `Module`, `args` and `spirv`, for HLSL and OpenCL C.
//!
//! `port-build` archives the CPU code as the static library that is named after
//! `CpuCode::symbol`, and adds its folder to the search path. The extern block that declares the
//! symbol links it, with `#[link(name = .., kind = "static")]`.

use super::types::Types;
use port_model::{Artifact, ParameterKind};
use proc_macro2::TokenStream;
use quote::quote;

/// The items of a compute kernel's module, beside `types` and `constants`.
pub(super) fn generate(artifact: &Artifact, types: &Types<'_>) -> TokenStream {
    let parameters = artifact.interface.entry_points.iter().flat_map(|entry| &entry.parameters);
    let used = parameters.filter_map(|parameter| match &parameter.kind {
        ParameterKind::Value(element) => Some(types.tokens(&element.ty)),
        ParameterKind::Buffer(element, _) => Some(types.element(element)),
        _ => None,
    });
    quote!(#(const _: ::core::option::Option<#used> = ::core::option::Option::None;)*)
}
