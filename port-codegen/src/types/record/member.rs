//! One member of a struct or a union, and how Rust reaches it.

use super::repr::{Repr, repr};
use crate::names::{self, Namer};
use crate::types::table::{Rust, Types, number};
use port_model::{Field, Record, Scalar, Type, TypeId};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

pub(crate) struct Member<'a> {
    pub(crate) field: &'a Field,
    pub(super) ident: Ident,
    pub(in crate::types) ty: Rust,
    pub(super) storage: Storage,
    in_packed: bool,
    open: bool,
}

pub(super) enum Storage {
    Field,
    /// A field that Rust would align further than the kernel does.
    Unaligned,
    /// Hidden bytes behind accessors: a bitfield, or a member of a union.
    Bytes {
        setter: Ident,
    },
}

pub(crate) fn members<'a>(types: &Types<'_>, id: TypeId, record: &'a Record) -> Vec<Member<'a>> {
    let align = types.traits[id.0].align;
    let in_packed = repr(types, record, align) == Repr::Packed;
    let is_hidden = |field: &Field| field.bits.is_some() || field.in_union;
    // Fields and methods have a namespace each.
    let mut namers = [Namer::new(&[]), Namer::new(&["new"])];
    let mut idents = [false, true].map(|hidden| {
        let fields = record.fields.iter().filter(|field| is_hidden(field) == hidden);
        namers[usize::from(hidden)].all(fields.map(|field| field.name.as_str())).into_iter()
    });
    let member = |field: &'a Field| {
        let ty = types.lower(&field.ty);
        let natural = types.traits(&ty).align;
        let storage = if is_hidden(field) {
            Storage::Bytes { setter: namers[1].one(&format!("set_{}", field.name)) }
        } else if in_packed || (natural <= align && field.offset.is_multiple_of(natural)) {
            Storage::Field
        } else {
            Storage::Unaligned
        };
        let open = matches!(types.interface.resolve(&field.ty), Type::OpenArray(_));
        let ident = idents[usize::from(is_hidden(field))].next()?;
        Some(Member { field, ident, ty, storage, in_packed, open })
    };
    record.fields.iter().filter_map(member).collect()
}

/// A field's byte, and a bitfield's bits.
pub(crate) fn position(field: &Field) -> String {
    match field.bits {
        Some(bits) => format!("{}, bits {}..{}", field.offset, bits.skip, bits.skip + bits.width),
        None => field.offset.to_string(),
    }
}

impl Member<'_> {
    pub(super) fn is_field(&self) -> bool {
        !matches!(self.storage, Storage::Bytes { .. })
    }

    /// Whether it is an array whose elements follow the struct.
    pub(super) fn is_open(&self) -> bool {
        self.open
    }

    /// Whether `new` takes it.
    pub(crate) fn is_parameter(&self) -> bool {
        !self.field.in_union && !self.open
    }

    /// An expression for its value in the struct `from`.
    pub(crate) fn read(&self, from: &TokenStream) -> TokenStream {
        let ident = &self.ident;
        match self.storage {
            // The braces copy it, as a packed field cannot be borrowed.
            Storage::Field if self.in_packed => quote!(({ #from.#ident })),
            Storage::Field => quote!(#from.#ident),
            Storage::Unaligned => quote!(#from.#ident.get()),
            Storage::Bytes { .. } => quote!(Self::#ident(#from)),
        }
    }

    pub(super) fn field_type(&self, types: &Types<'_>) -> TokenStream {
        let ty = types.render(&self.ty);
        if matches!(self.storage, Storage::Unaligned) {
            quote!(::port_rt::Unaligned<#ty>)
        } else {
            ty
        }
    }

    pub(super) fn value_type(&self, types: &Types<'_>) -> TokenStream {
        match self.field.bits.is_some() && types.resolve(&self.ty) == Rust::Scalar(Scalar::Bool) {
            true => quote!(::core::primitive::bool),
            false => types.render(&self.ty),
        }
    }

    pub(super) fn accessors(&self, types: &Types<'_>) -> TokenStream {
        let (Storage::Bytes { setter }, false) = (&self.storage, self.open) else {
            return TokenStream::new();
        };
        let (getter, ty, offset) = (&self.ident, self.value_type(types), number(self.field.offset));
        let (get, set, caveat) = match self.field.bits {
            None => (
                quote!(::port_rt::support::read(self, #offset)),
                quote!(::port_rt::support::write(self, #offset, value)),
                "It overlaps the other members of its union.",
            ),
            Some(bits) => {
                let (skip, width) = (number(bits.skip.into()), number(bits.width.into()));
                let place = quote!(::port_rt::support::Bits::new(#offset, #skip, #width));
                let (get, value) = self.bits_conversions(types, &place);
                let set = quote!(#place.set(self, #value as ::core::primitive::u128));
                (get, set, "As in C, bits that do not fit are dropped.")
            }
        };
        let place = position(self.field);
        let docs = [format!("Reads byte {place}."), format!("Writes byte {place}. {caveat}")];
        let [get_doc, set_doc] = &docs;
        quote! {
            #[doc = #get_doc]
            pub const fn #getter(&self) -> #ty { #get }
            #[doc = #set_doc]
            pub const fn #setter(&mut self, value: #ty) { #set }
        }
    }

    /// A bitfield's value from its bits, and an integer from the setter's `value`.
    fn bits_conversions(
        &self,
        types: &Types<'_>,
        place: &TokenStream,
    ) -> (TokenStream, TokenStream) {
        let integer = |scalar: Scalar| match scalar.is_signed() {
            true => quote!(#place.signed(self) as _),
            false => quote!(#place.unsigned(self) as _),
        };
        match types.resolve(&self.ty) {
            Rust::Scalar(Scalar::Bool) => (quote!(#place.unsigned(self) != 0), quote!(value)),
            Rust::Scalar(scalar) => (integer(scalar), quote!(value)),
            Rust::Named(id) => match types.interface.definition(id).body {
                port_model::Body::Enum(scalar, _) => {
                    let (ty, value) = (types.render(&self.ty), integer(scalar));
                    (quote!(#ty::new(#value)), quote!(value.value))
                }
                _ => (integer(Scalar::U8), quote!(value)),
            },
            _ => (integer(Scalar::U8), quote!(value)),
        }
    }

    /// Its entry in the struct's `Layout`.
    pub(super) fn shape(&self, types: &Types<'_>) -> TokenStream {
        let (name, offset) = (names::text(&self.ident), number(self.field.offset));
        if let Some(bits) = self.field.bits {
            let length = number((bits.skip + bits.width).div_ceil(8).into());
            return quote!(::port_rt::support::Member::bitfield(#name, #offset, #length));
        }
        let ty = types.render(&self.ty);
        let optional = (self.field.in_union || self.open).then(|| quote!(.optional()));
        quote!(::port_rt::support::Member::new(#name, #offset, <#ty as ::port_rt::Layout>::SHAPE) #optional)
    }

    /// What its Rust type leaves unsaid.
    pub(super) fn remark(&self, types: &Types<'_>) -> &'static str {
        match types.interface.resolve(&self.field.ty) {
            Type::Matrix { row_major: true, .. } => ", a matrix by rows",
            Type::Matrix { row_major: false, .. } => ", a matrix by columns",
            Type::OpenArray(_) => ", continued after the struct",
            Type::Scalar(Scalar::Address) => ", a pointer on the device",
            Type::Scalar(Scalar::Bool) => ", a `bool`",
            _ if self.field.in_union => ", in a union",
            _ => "",
        }
    }
}
