//! An enum for each buffer whose records are told apart by a tag.

use crate::names::{self, Namer};
use crate::types::Types;
use port_model::{Body, Interface, Map, Type};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

/// The name of each map's enum, if it has one: the map's own.
pub(super) fn names(interface: &Interface) -> Vec<Option<Ident>> {
    let idents = Namer::new(&["types"]).all(interface.maps.iter().map(|map| map.name.as_str()));
    interface
        .maps
        .iter()
        .zip(idents)
        .map(|(map, ident)| (!map.cases.is_empty()).then_some(ident))
        .collect()
}

/// The bytes that a record of `ty` must have: all but those of an array that ends it.
pub(super) fn shortest(interface: &Interface, ty: &Type) -> usize {
    before_last_array(interface, ty).unwrap_or_else(|| interface.size_of(ty)) as usize
}

fn before_last_array(interface: &Interface, ty: &Type) -> Option<u64> {
    match interface.resolve(ty) {
        Type::Array(..) | Type::OpenArray(_) => Some(0),
        Type::Defined(id) => {
            let Body::Record(record) = &interface.definition(*id).body else { return None };
            let last = record.fields.last().filter(|field| !field.in_union)?;
            Some(last.offset + before_last_array(interface, &last.ty)?)
        }
        _ => None,
    }
}

/// The module `records`, if any buffer needs it.
pub(super) fn generate(interface: &Interface, types: &Types<'_>) -> Option<TokenStream> {
    let enums = interface.maps.iter().zip(names(interface));
    let enums: Vec<_> =
        enums.filter_map(|(map, name)| Some(one(interface, map, &name?, types))).collect();
    (!enums.is_empty()).then(|| {
        quote! {
            /// The records of the buffers that have several types of them.
            pub mod records {
                use super::types;
                #(#enums)*
            }
        }
    })
}

fn one(interface: &Interface, map: &Map, name: &Ident, types: &Types<'_>) -> TokenStream {
    let variants = Namer::new(&[]).all(map.cases.iter().map(|case| case.name.as_str()));
    let held = map.cases.iter().map(|case| types.tokens(&case.ty));
    let docs = map.cases.iter().map(|case| format!("A record whose tag is {}.", case.tag));
    let tags = map.cases.iter().map(|case| case.tag);
    let lengths = map.cases.iter().map(|case| shortest(interface, &case.ty));
    let (offset, size) = (map.cases[0].offset as usize, map.cases[0].size as usize);
    let doc = format!("A record of `{}`.", names::text(name));
    quote! {
        #[doc = #doc]
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug)]
        #[allow(clippy::large_enum_variant)]
        pub enum #name {
            #(#[doc = #docs] #variants(#held),)*
        }

        impl ::port_rt::ebpf::Record for #name {
            fn parse(
                map: &'static ::core::primitive::str,
                _: ::core::primitive::usize,
                bytes: &[::core::primitive::u8],
            ) -> ::port_rt::ebpf::Result<Self> {
                match ::port_rt::ebpf::raw::tag(bytes, #offset, #size) {
                    #(::core::option::Option::Some(#tags) => {
                        ::port_rt::ebpf::Record::parse(map, #lengths, bytes).map(Self::#variants)
                    })*
                    _ => ::core::result::Result::Err(::port_rt::ebpf::Error::UnknownRecord { map, bytes: bytes.to_vec() }),
                }
            }
        }
    }
}
