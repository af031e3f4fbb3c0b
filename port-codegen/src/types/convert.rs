//! Conversions between the layouts of one HLSL struct.

use super::table::{Rust, Types};
use super::{Written, record};
use port_model::{Body, Field, Language, TypeId};
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::{HashMap, HashSet};

pub(super) fn generate(types: &Types<'_>, written: &mut Written) -> TokenStream {
    if types.artifact.language != Language::Hlsl {
        return TokenStream::new();
    }
    let mut converter = Converter { types, known: HashSet::new() };
    let mut earlier: HashMap<&str, Vec<TypeId>> = HashMap::new();
    let mut items = TokenStream::new();
    for (index, definition) in types.interface.definitions.iter().enumerate() {
        let (id, namesakes) = (TypeId(index), earlier.entry(&definition.name).or_default());
        for (from, to) in namesakes.iter().flat_map(|&other| [(id, other), (other, id)]) {
            let Some(item) = converter.record(from, to) else { continue };
            converter.known.insert((from, to));
            if written.claim(format!("From<{}> for {}", types.idents[from.0], types.idents[to.0])) {
                items.extend(item);
            }
        }
        namesakes.push(id);
    }
    items
}

struct Converter<'a> {
    types: &'a Types<'a>,
    known: HashSet<(TypeId, TypeId)>,
}

impl Converter<'_> {
    /// None if the two are different structs that only share a name.
    fn record(&self, from: TypeId, to: TypeId) -> Option<TokenStream> {
        let types = self.types;
        let [Body::Record(source), Body::Record(target)] =
            [from, to].map(|id| &types.interface.definition(id).body)
        else {
            return None;
        };
        let name = |field: &Field| field.name.clone();
        if !source.fields.iter().map(name).eq(target.fields.iter().map(name)) {
            return None;
        }
        let members = record::members(types, from, source).into_iter().zip(&target.fields);
        let arguments =
            members.filter(|(member, _)| member.is_parameter()).map(|(member, target)| {
                self.value(member.read(&quote!(value)), &member.ty, &types.lower(&target.ty))
            });
        let arguments: Vec<TokenStream> = arguments.collect::<Option<_>>()?;
        let (from, to) = (&types.idents[from.0], &types.idents[to.0]);
        Some(quote! {
            impl ::core::convert::From<#from> for #to {
                fn from(value: #from) -> Self {
                    Self::new(#(#arguments),*)
                }
            }
        })
    }

    fn value(&self, value: TokenStream, from: &Rust, to: &Rust) -> Option<TokenStream> {
        match (self.types.resolve(from), self.types.resolve(to)) {
            (from, to) if from == to => Some(value),
            (Rust::Padded(from, _), to) => self.value(quote!(#value.get()), &from, &to),
            (from, Rust::Padded(to, _)) => {
                self.value(value, &from, &to).map(|value| quote!(::port_rt::Padded::new(#value)))
            }
            (Rust::Array(from, length), Rust::Array(to, count)) if length == count => {
                let element = self.value(quote!(element), &from, &to)?;
                Some(quote!(#value.map(|element| #element)))
            }
            (Rust::Named(from), Rust::Named(to)) if self.known.contains(&(from, to)) => {
                Some(quote!(::core::convert::From::from(#value)))
            }
            _ => None,
        }
    }
}
