//! A kernel's types as Rust has them.

use crate::names::{self, Namer};
use port_model::{Artifact, Element, Interface, Scalar, Type, TypeId};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

/// A type as Rust has it: vectors and matrices are arrays.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Rust {
    Scalar(Scalar),
    Array(Box<Rust>, u64),
    Padded(Box<Rust>, u64),
    Named(TypeId),
}

/// What a type's contents mean for the structs that hold it.
#[derive(Clone, Copy)]
pub(super) struct Traits {
    pub(super) align: u64,
    /// Whether it has `repr(align)` anywhere, which `repr(packed)` may not hold.
    pub(super) aligned: bool,
    /// Whether it holds a float anywhere, and so is neither `Eq` nor `Hash`.
    pub(super) float: bool,
}

/// One kernel's types, under their Rust names.
pub(crate) struct Types<'a> {
    pub(super) artifact: &'a Artifact,
    pub(crate) interface: &'a Interface,
    pub(super) idents: Vec<Ident>,
    pub(super) traits: Vec<Traits>,
    /// The module that defines each type, if that is an earlier kernel's.
    pub(super) owners: Vec<Option<Ident>>,
    /// The named types that have been put in a `Padded`, with its stride.
    pub(super) padded: RefCell<BTreeSet<(TypeId, u64)>>,
}

impl<'a> Types<'a> {
    pub(crate) fn new(artifact: &'a Artifact) -> Self {
        let interface = &artifact.interface;
        let mut namesakes: HashMap<&str, usize> = HashMap::new();
        for definition in &interface.definitions {
            *namesakes.entry(&definition.name).or_default() += 1;
        }
        let names: Vec<String> = (interface.definitions.iter())
            .map(|definition| match (&definition.qualifier, namesakes[definition.name.as_str()]) {
                (Some(qualifier), 2..) => format!("{}_{qualifier}", definition.name),
                _ => definition.name.clone(),
            })
            .collect();
        let idents = Namer::new(&["types"]).all(names.iter().map(String::as_str));
        let owners = vec![None; idents.len()];
        Self { artifact, interface, idents, traits: Vec::new(), owners, padded: RefCell::default() }
    }

    /// The Rust type for `ty`, wherever `types` is in scope.
    pub(crate) fn tokens(&self, ty: &Type) -> TokenStream {
        self.render(&self.lower(ty))
    }

    /// The Rust type whose size is the element's stride.
    pub(crate) fn element(&self, element: &Element) -> TokenStream {
        self.render(&self.lower_element(element))
    }

    pub(super) fn lower(&self, ty: &Type) -> Rust {
        let array = |element, count| Rust::Array(Box::new(element), count);
        match ty {
            Type::Scalar(scalar) => Rust::Scalar(*scalar),
            Type::Vector(scalar, lanes) => array(Rust::Scalar(*scalar), *lanes),
            Type::Matrix { vector: element, count, .. } | Type::Array(element, count) => {
                array(self.lower_element(element), *count)
            }
            Type::OpenArray(element) => array(self.lower_element(element), 0),
            Type::Defined(id) => Rust::Named(*id),
            // A later kind of type is at least the right size.
            other => array(Rust::Scalar(Scalar::U8), self.interface.size_of(other)),
        }
    }

    pub(super) fn lower_element(&self, element: &Element) -> Rust {
        let ty = self.lower(&element.ty);
        match element.stride > self.interface.size_of(&element.ty) {
            true => Rust::Padded(Box::new(ty), element.stride),
            false => ty,
        }
    }

    /// `ty` without the typedefs at its top.
    pub(super) fn resolve(&self, ty: &Rust) -> Rust {
        match ty {
            Rust::Named(id) => self.lower(self.interface.resolve(&Type::Defined(*id))),
            other => other.clone(),
        }
    }

    /// The scalar or the named type at the heart of `ty`.
    pub(super) fn core(&self, ty: &Rust) -> Rust {
        match self.resolve(ty) {
            Rust::Array(inner, _) | Rust::Padded(inner, _) => self.core(&inner),
            core => core,
        }
    }

    pub(super) fn render(&self, ty: &Rust) -> TokenStream {
        match ty {
            Rust::Scalar(kind) => scalar(*kind),
            Rust::Array(element, count) => {
                let (element, count) = (self.render(element), number(*count));
                quote!([#element; #count])
            }
            Rust::Padded(value, stride) => {
                if let Rust::Named(id) = self.core(value) {
                    self.padded.borrow_mut().insert((id, *stride));
                }
                let (value, stride) = (self.render(value), number(*stride));
                quote!(::port_rt::Padded<#value, #stride>)
            }
            Rust::Named(id) => {
                let ident = &self.idents[id.0];
                quote!(types::#ident)
            }
        }
    }

    /// `ty` as people would write it, without typedefs.
    pub(super) fn describe(&self, ty: &Rust) -> String {
        match self.resolve(ty) {
            Rust::Scalar(scalar) => scalar.rust_name().to_owned(),
            Rust::Array(element, count) => format!("[{}; {count}]", self.describe(&element)),
            Rust::Padded(value, stride) => format!("Padded<{}, {stride}>", self.describe(&value)),
            Rust::Named(id) => names::text(&self.idents[id.0]),
        }
    }

    pub(super) fn traits(&self, ty: &Rust) -> Traits {
        match self.core(ty) {
            Rust::Named(id) => self.traits[id.0],
            Rust::Scalar(scalar) => Traits::of(scalar),
            Rust::Array(..) | Rust::Padded(..) => Traits::of(Scalar::U8),
        }
    }
}

impl Traits {
    pub(super) fn of(scalar: Scalar) -> Self {
        let float = matches!(scalar, Scalar::F16 | Scalar::F32 | Scalar::F64);
        Self { align: scalar.size(), aligned: false, float }
    }
}

/// The Rust type that stores a scalar.
pub(crate) fn scalar(scalar: Scalar) -> TokenStream {
    let name = Ident::new(scalar.rust_name(), proc_macro2::Span::call_site());
    match scalar {
        Scalar::F16 | Scalar::Be16 | Scalar::Be32 | Scalar::Be64 => quote!(::port_rt::#name),
        _ => quote!(::core::primitive::#name),
    }
}

/// A size, an offset or a count, as a literal without a suffix.
pub(crate) fn number(value: u64) -> Literal {
    Literal::u64_unsuffixed(value)
}

/// The traits that every generated struct has alike.
pub(super) fn plain_data(ident: &Ident, shape: &TokenStream) -> TokenStream {
    quote! {
        // SAFETY: its fields are numbers and bytes, and the assertions leave no room between them.
        unsafe impl ::port_rt::bytemuck::Zeroable for #ident {}
        // SAFETY: as above.
        unsafe impl ::port_rt::bytemuck::Pod for #ident {}
        impl ::core::default::Default for #ident {
            fn default() -> Self {
                ::port_rt::support::zeroed()
            }
        }
        impl ::port_rt::Layout for #ident {
            const SHAPE: &'static ::port_rt::Shape = #shape;
        }
    }
}
