//! Structs and unions.
//!
//! Ordinary members are fields. Every byte between them is a hidden array, which holds padding,
//! bitfields and the members of unions; accessors reach the last two.

mod member;
mod repr;

pub(super) use member::{members, position};

use super::table::{Rust, Traits, Types, number, plain_data};
use super::units;
use crate::names::{self, Namer};
use member::{Member, Storage};
use port_model::{Record, TypeId};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use repr::{Repr, repr};

pub(super) fn traits(types: &Types<'_>, record: &Record, align: u64) -> Traits {
    let held = || record.fields.iter().map(|field| types.traits(&types.lower(&field.ty)));
    let aligned = repr(types, record, align) == Repr::Aligned || held().any(|it| it.aligned);
    Traits { align, aligned, float: held().any(|it| it.float) }
}

pub(super) fn generate(types: &Types<'_>, id: TypeId, record: &Record, doc: &str) -> TokenStream {
    let (ident, traits) = (&types.idents[id.0], types.traits[id.0]);
    let (size, align) = (number(record.size), number(traits.align));
    let members = members(types, id, record);
    let repr = match repr(types, record, traits.align) {
        Repr::Natural => quote!(C),
        Repr::Packed => quote!(C, packed),
        Repr::Aligned => quote!(C, align(#align)),
    };
    let doc = format!("{doc}\n\n{}", table(types, record, traits, &members));
    let fields = fields(types, record, &members);
    let offsets = members.iter().filter(|member| member.is_field()).map(|member| {
        let (field, offset) = (&member.ident, number(member.field.offset));
        quote!(::core::mem::offset_of!(#ident, #field) == #offset)
    });
    let constructor = constructor(types, &members);
    let accessors = members.iter().map(|member| member.accessors(types));
    let (name, shapes) = (names::text(ident), members.iter().map(|member| member.shape(types)));
    let shape = quote!(&::port_rt::Shape::record::<Self>(#name, &[#(#shapes),*]));
    let (plain_data, by_member) = (plain_data(ident, &shape), by_member(ident, traits, &members));
    let units = units::conversions(ident, record);
    quote! {
        #[doc = #doc]
        #[repr(#repr)]
        #[derive(::core::clone::Clone, ::core::marker::Copy)]
        pub struct #ident { #fields }
        const _: () = ::core::assert!(
            (::core::mem::size_of::<#ident>() == #size)
                & (::core::mem::align_of::<#ident>() == #align)
                #(& (#offsets))*
        );
        impl #ident {
            #constructor
            #(#accessors)*
        }
        #by_member
        #plain_data
        #units
    }
}

fn fields(types: &Types<'_>, record: &Record, members: &[Member<'_>]) -> TokenStream {
    let mut fields: Vec<&Member<'_>> = members.iter().filter(|member| member.is_field()).collect();
    fields.sort_by_key(|member| member.field.offset);
    let taken: Vec<String> = fields.iter().map(|member| names::text(&member.ident)).collect();
    let mut namer = Namer::new(&taken.iter().map(String::as_str).collect::<Vec<_>>());
    let mut gaps = 0..;
    // It is public, or `..Default::default()` would not compile.
    let mut gap = |length: u64| {
        let index = gaps.next().filter(|_| length > 0)?;
        let (ident, length) = (namer.one(&format!("_pad{index}")), number(length));
        Some(quote!(#[doc(hidden)] pub #ident: [::core::primitive::u8; #length],))
    };
    let (mut tokens, mut end) = (TokenStream::new(), 0);
    for member in fields {
        let (ident, ty, offset) = (&member.ident, member.field_type(types), member.field.offset);
        let doc = format!("At byte {offset}.");
        tokens.extend(gap(offset.saturating_sub(end)));
        tokens.extend(quote!(#[doc = #doc] pub #ident: #ty,));
        end = offset + types.interface.size_of(&member.field.ty);
    }
    tokens.extend(gap(record.size.saturating_sub(end)));
    tokens
}

fn constructor(types: &Types<'_>, members: &[Member<'_>]) -> TokenStream {
    let members: Vec<&Member<'_>> = members.iter().filter(|member| member.is_parameter()).collect();
    // A parameter is a pattern, in which these would be the prelude's.
    let mut namer = Namer::new(&["None", "Some", "Ok", "Err"]);
    let parameters = namer.all(members.iter().map(|member| member.field.name.as_str()));
    let this = namer.one("this");
    let parameter_types = members.iter().map(|member| member.value_type(types));
    let stores = members.iter().zip(&parameters).map(|(member, value)| {
        let field = &member.ident;
        match &member.storage {
            Storage::Field => quote!(#this.#field = #value;),
            Storage::Unaligned => quote!(#this.#field.set(#value);),
            Storage::Bytes { setter } => quote!(#this.#setter(#value);),
        }
    });
    quote! {
        /// A value with these members. Padding and unions are zero.
        #[allow(unused_mut)]
        pub const fn new(#(#parameters: #parameter_types),*) -> Self {
            let mut #this: Self = ::port_rt::support::zeroed();
            #(#stores)*
            #this
        }
    }
}

/// The traits that a derive would apply to the padding too.
fn by_member(ident: &Ident, traits: Traits, members: &[Member<'_>]) -> TokenStream {
    let members: Vec<&Member<'_>> = members.iter().filter(|member| !member.is_open()).collect();
    let read = |from: TokenStream| members.iter().map(|it| it.read(&from)).collect::<Vec<_>>();
    let (ours, theirs) = (read(quote!(self)), read(quote!(other)));
    let (name, labels) = (names::text(ident), members.iter().map(|member| &member.field.name));
    let shown = members.iter().zip(&ours).map(|(member, value)| match &member.ty {
        Rust::Array(element, _) if **element == Rust::Scalar(port_model::Scalar::Char) => {
            quote!(::port_rt::support::Text(&#value))
        }
        _ => value.clone(),
    });
    let keys = (!traits.float).then(|| {
        quote! {
            impl ::core::cmp::Eq for #ident {}
            impl ::core::hash::Hash for #ident {
                #[allow(unused_variables)]
                fn hash<__H: ::core::hash::Hasher>(&self, state: &mut __H) {
                    #(::core::hash::Hash::hash(&#ours, state);)*
                }
            }
        }
    });
    quote! {
        impl ::core::fmt::Debug for #ident {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                ::port_rt::support::debug(f, #name, &[#((#labels, &#shown)),*])
            }
        }
        impl ::core::cmp::PartialEq for #ident {
            #[allow(unused_variables)]
            fn eq(&self, other: &Self) -> ::core::primitive::bool {
                #(if ::core::cmp::PartialEq::ne(&#ours, &#theirs) { return false; })*
                true
            }
        }
        #keys
    }
}

fn table(types: &Types<'_>, record: &Record, traits: Traits, members: &[Member<'_>]) -> String {
    let (size, align) = (record.size, traits.align);
    let head =
        format!("{size} bytes, aligned to {align}.\n\n| Byte | Member | Type |\n|--:|---|---|");
    members.iter().fold(head, |table, member| {
        let (name, ty) = (names::text(&member.ident), types.describe(&member.ty));
        format!(
            "{table}\n| {} | `{name}` | `{ty}`{} |",
            position(member.field),
            member.remark(types)
        )
    })
}
