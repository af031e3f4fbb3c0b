//! Enums, as open structs: a kernel may store any number in one.

use super::table::{plain_data, scalar};
use crate::names::{self, Namer};
use port_model::Scalar;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use std::collections::HashSet;

pub(super) fn generate(
    ident: &Ident,
    kind: Scalar,
    values: &[(String, i128)],
    doc: &str,
) -> TokenStream {
    let (ty, name) = (scalar(kind), names::text(ident));
    let constants = Namer::new(&["new"]).all(values.iter().map(|(name, _)| name.as_str()));
    let numbers: Vec<Literal> =
        values.iter().map(|(_, it)| Literal::i128_unsuffixed(*it)).collect();
    let docs = values.iter().map(|(_, value)| format!("The value {value}."));
    // Of several names for one value, the first is printed.
    let mut seen = HashSet::new();
    let distinct = values.iter().zip(&numbers).filter(|((_, value), _)| seen.insert(value));
    let arms = distinct.map(|((name, _), number)| quote!(#number => f.write_str(#name),));
    let plain_data = plain_data(ident, &quote!(<#ty as ::port_rt::Layout>::SHAPE));
    quote! {
        #[doc = #doc]
        #[repr(C)]
        #[derive(
            ::core::clone::Clone, ::core::marker::Copy, ::core::cmp::PartialEq, ::core::cmp::Eq,
            ::core::hash::Hash,
        )]
        pub struct #ident {
            /// The number, which need not be one that has a name.
            pub value: #ty,
        }
        impl #ident {
            #(#[doc = #docs] pub const #constants: Self = Self { value: #numbers };)*

            /// Any number.
            pub const fn new(value: #ty) -> Self {
                Self { value }
            }
        }
        impl ::core::fmt::Debug for #ident {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                match self.value {
                    #(#arms)*
                    #[allow(unreachable_patterns)]
                    other => f.debug_tuple(#name).field(&other).finish(),
                }
            }
        }
        #plain_data
    }
}
