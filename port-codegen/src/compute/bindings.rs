//! Where a shader's resources, inputs and outputs lie, for those who make their own pipelines.

use super::super::names::{self, Namer};
use super::args::{Entry, slot};
use port_model::Varying;
use proc_macro2::TokenStream;
use quote::quote;

pub(super) fn generate(entries: &[Entry<'_>]) -> TokenStream {
    let modules = entries.iter().map(|Entry { model, ident, .. }| {
        let doc = format!("The interface of `{}`.", names::text(ident));
        let idents = Namer::new(&[]).all(model.parameters.iter().map(|it| it.name.as_str()));
        let slots = model.parameters.iter().zip(idents).filter_map(|(parameter, ident)| {
            let (slot, doc) =
                (slot(parameter.slot)?, format!("Where `{}` is bound.", names::text(&ident)));
            Some(quote!(#[doc = #doc] pub const #ident: ::port_rt::Slot = #slot;))
        });
        let inputs = locations(quote!(inputs), "The location of each input.", &model.inputs);
        let outputs = locations(quote!(outputs), "The location of each output.", &model.outputs);
        quote!(#[doc = #doc] pub mod #ident { #(#slots)* #inputs #outputs })
    });
    quote! {
        /// Where each entry point expects its resources, for a pipeline of your own.
        pub mod bindings {
            #(#modules)*
        }
    }
}

fn locations(module: TokenStream, doc: &str, varyings: &[Varying]) -> Option<TokenStream> {
    let idents = Namer::new(&[]).all(varyings.iter().map(|it| it.name.as_str()));
    let items = varyings.iter().zip(idents).map(|(Varying { location, .. }, ident)| {
        let doc = format!("The first location of `{}`.", names::text(&ident));
        quote!(#[doc = #doc] pub const #ident: ::core::primitive::u32 = #location;)
    });
    (!varyings.is_empty()).then(|| quote!(#[doc = #doc] pub mod #module { #(#items)* }))
}
