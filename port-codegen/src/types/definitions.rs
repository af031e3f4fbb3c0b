//! The items of a kernel's `types` module.

use super::share::Written;
use super::table::{Types, number};
use super::{convert, enumeration, record, units};
use crate::names;
use port_model::{Body, TypeId};
use proc_macro2::TokenStream;
use quote::quote;

impl Types<'_> {
    /// The items of the `types` module. Call it last, when every `Padded` has been named.
    pub(crate) fn definitions(&self, written: &mut Written) -> TokenStream {
        let ids = (0..self.idents.len()).map(TypeId);
        let mut items: TokenStream = ids.map(|id| self.definition(id)).collect();
        items.extend(convert::generate(self, written));
        for &(id, stride) in self.padded.borrow().iter() {
            let (ident, stride) = (&self.idents[id.0], number(stride));
            if !written.claim(format!("AlignsTo<{stride}> for {ident}")) {
                continue;
            }
            items.extend(quote! {
                const _: () = ::core::assert!(#stride % ::core::mem::align_of::<#ident>() == 0);
                // SAFETY: asserted above.
                unsafe impl ::port_rt::support::AlignsTo<#stride> for #ident {}
            });
        }
        items
    }

    fn definition(&self, id: TypeId) -> TokenStream {
        let (definition, ident) = (self.interface.definition(id), &self.idents[id.0]);
        if let Some(owner) = &self.owners[id.0] {
            return quote!(pub use super::super::#owner::types::#ident;);
        }
        let place = names::declared_at(definition.location.as_ref());
        let doc =
            format!("The source's `{}`.{place}", names::text(&names::ident(&definition.name)));
        match &definition.body {
            Body::Record(record) => match units::stand_in(&definition.name, record) {
                Some(target) => quote!(#[doc = #doc] pub type #ident = #target;),
                None => record::generate(self, id, record, &doc),
            },
            Body::Enum(scalar, values) => enumeration::generate(ident, *scalar, values, &doc),
            Body::Alias(target) => {
                let target = self.tokens(target);
                quote!(#[doc = #doc] pub type #ident = #target;)
            }
            _ => unknown(),
        }
    }
}

fn unknown() -> TokenStream {
    quote!(::core::compile_error!("this type needs a later release of port-rt");)
}
