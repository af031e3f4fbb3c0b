//! What generated types have to do with the portable memory model.

use super::number;
use port_model::Record;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

/// The type of `port-rt` that stands for a struct of `<port/storage.h>`, so that one upload serves
/// every kernel.
pub(super) fn stand_in(name: &str, record: &Record) -> Option<TokenStream> {
    match (name, record.size) {
        ("port_storage", 4) => Some(quote!(::port_rt::memory::Stored)),
        ("port_page", 4096) => Some(quote!(::port_rt::memory::Page)),
        _ => None,
    }
}

/// The conversions to and from an array of units, if the struct fills whole ones.
pub(super) fn conversions(ident: &Ident, record: &Record) -> Option<TokenStream> {
    let count = record.size.is_multiple_of(4).then(|| number(record.size / 4))?;
    Some(quote!(::port_rt::unit_conversions!(#ident, #count);))
}
