//! The structs and enums that list a kernel's programs or maps.

use crate::names::{self, Namer};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

/// `Programs` with `ProgramId`, or `Maps` with `MapId`, from each member's name, type and place.
pub(super) fn roster(noun: &str, members: Vec<(&str, TokenStream, String)>) -> TokenStream {
    let lower = noun.to_lowercase();
    let [all, id, take] =
        [format!("{noun}s"), format!("{noun}Id"), lower.clone()].map(|it| names::ident(&it));
    let idents = Namer::new(&[]).all(members.iter().map(|member| member.0));
    let types = members.iter().map(|member| &member.1);
    let docs: Vec<String> = (idents.iter().zip(&members))
        .map(|(ident, member)| format!("The {lower} `{}`.{}", names::text(ident), member.2))
        .collect();
    let indices: Vec<Literal> = (0..members.len()).map(Literal::usize_unsuffixed).collect();
    let (all_doc, id_doc) =
        (format!("The kernel's {lower}s."), format!("Names a {lower} to the builder."));
    quote! {
        #[doc = #all_doc]
        #[derive(::core::fmt::Debug)]
        pub struct #all {
            #(#[doc = #docs] pub #idents: #types,)*
        }

        impl #all {
            #[allow(unused_variables)]
            fn new(loaded: &::port_rt::ebpf::raw::Loaded) -> ::port_rt::ebpf::Result<Self> {
                ::core::result::Result::Ok(Self { #(#idents: loaded.#take(#indices)?,)* })
            }
        }

        #[doc = #id_doc]
        #[derive(
            ::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug, ::core::cmp::PartialEq,
            ::core::cmp::Eq,
        )]
        pub enum #id {
            #(#[doc = #docs] #idents,)*
        }

        impl ::port_rt::ebpf::raw::Id for #id {
            fn index(self) -> ::core::primitive::usize {
                match self { #(Self::#idents => #indices,)* }
            }
        }
    }
}
