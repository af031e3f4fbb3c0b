//! A kernel's code, embedded.

use super::super::names;
use super::args::Entry;
use port_model::{Artifact, CpuCode};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

pub(super) fn spirv(artifact: &Artifact, entries: &[Entry<'_>]) -> TokenStream {
    let modules = entries.iter().map(|entry| {
        let (ident, words) = (&entry.ident, words(artifact, entry));
        let doc = format!("The module whose entry point is `{}`.", names::text(ident));
        quote!(#[doc = #doc] pub static #ident: &[::core::primitive::u32] = #words;)
    });
    quote! {
        /// The linked SPIR-V of each entry point.
        pub mod spirv {
            #(#modules)*
        }
    }
}

fn words(artifact: &Artifact, entry: &Entry<'_>) -> TokenStream {
    let words = artifact.spirv(&entry.model.name).unwrap_or_default();
    let words = words.into_iter().map(Literal::u32_unsuffixed);
    quote!(&[#(#words),*])
}

/// The `raw::Code` for the entry points that can be launched.
pub(super) fn description<'a>(
    artifact: &Artifact,
    variant: usize,
    launchable: impl Iterator<Item = &'a Entry<'a>>,
) -> TokenStream {
    let Some(code) = artifact.opencl() else {
        let modules = launchable.map(|entry| match (variant, &entry.ident) {
            (0, ident) => quote!(super::spirv::#ident),
            _ => words(artifact, entry),
        });
        return quote!(raw::Code::Spirv(::std::vec![#(::std::borrow::Cow::Borrowed(#modules)),*]));
    };
    let file = |name: &String| {
        let text = Literal::byte_string(artifact.part(name));
        quote!(raw::File { name: raw::Text::Borrowed(#name), text: #text.as_slice().into() })
    };
    let (sources, headers, options) =
        (code.sources.iter().map(file), code.headers.iter().map(file), &code.options);
    quote!(raw::Code::OpenCl(raw::OpenClCode {
        sources: ::std::vec![#(#sources),*],
        headers: ::std::vec![#(#headers),*],
        options: raw::Text::Borrowed(#options),
    }))
}

/// The table of the CPU device's code, or the reason why there is none.
pub(super) fn cpu(artifact: &Artifact) -> TokenStream {
    match artifact.cpu() {
        // `port-build` archives the code under the name of its symbol, on the linker's search path.
        Ok(CpuCode { symbol, .. }) => quote!({
            #[link(name = #symbol, kind = "static")]
            unsafe extern "C" {
                #[link_name = #symbol]
                safe static TABLE: raw::CpuTable;
            }
            Ok(&TABLE)
        }),
        Err(reason) => quote!(Err(raw::Text::Borrowed(#reason))),
    }
}
