//! `Config` for the globals that are set before loading, and `Globals` for the live ones.

use crate::names::{self, Namer};
use crate::types::{Types, number};
use port_model::{Global, Interface, Scalar, Type};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

/// A global as Rust sees it: a `_Bool` is a real `bool`.
struct Variable<'a> {
    global: &'a Global,
    ident: Ident,
    ty: TokenStream,
    is_bool: bool,
}

impl Variable<'_> {
    fn doc(&self, verb: &str) -> String {
        let place = names::declared_at(self.global.location.as_ref());
        format!("{verb} `{}`.{place}", names::text(&self.ident))
    }

    /// The value from an expression of any `Pod` type.
    fn decode(&self, stored: &TokenStream) -> TokenStream {
        if self.is_bool {
            quote!(::core::primitive::u8::min(#stored, 1) == 1)
        } else {
            stored.clone()
        }
    }

    fn encode(&self, value: &TokenStream) -> TokenStream {
        if self.is_bool { quote!((#value as ::core::primitive::u8)) } else { value.clone() }
    }
}

/// The sections that hold live globals, each once.
pub(super) fn sections(interface: &Interface) -> Vec<&str> {
    let live = interface.globals.iter().filter(|global| global.config.is_none());
    let mut sections: Vec<&str> = live.map(|it| it.section.as_str()).collect();
    sections.sort();
    sections.dedup();
    sections
}

pub(super) fn generate<'a>(
    interface: &'a Interface,
    sections: &[&str],
    types: &Types<'_>,
) -> TokenStream {
    let variables = |is_config: bool, namer: &mut Namer| {
        let globals = interface.globals.iter().filter(move |it| it.config.is_some() == is_config);
        let idents = namer.all(globals.clone().map(|global| global.name.as_str()));
        let variable = |(global, ident): (&'a Global, Ident)| {
            let ty = &global.ty;
            let is_bool = *interface.resolve(ty) == Type::Scalar(Scalar::Bool);
            let ty = if is_bool { quote!(::core::primitive::bool) } else { types.tokens(ty) };
            Variable { global, ident, ty, is_bool }
        };
        globals.zip(idents).map(variable).collect::<Vec<_>>()
    };
    let config = config(&variables(true, &mut Namer::new(&[])));
    let mut methods = Namer::new(&[]);
    let accessors = variables(false, &mut methods).into_iter().map(|variable| {
        let setter = methods.one(&format!("set_{}", variable.global.name));
        let section =
            sections.iter().position(|it| *it == variable.global.section).unwrap_or(0);
        let whole = accessors(&variable, &setter, section);
        let Type::Array(element, count) = interface.resolve(&variable.global.ty) else { return whole };
        let (name, ty) = (&variable.global.name, types.element(element));
        let [getter, setter] = [format!("{name}_at"), format!("set_{name}_at")].map(|it| methods.one(&it));
        let (get_doc, set_doc) = (variable.doc("Reads one element of"), variable.doc("Writes one element of"));
        let (offset, count) = (number(variable.global.offset), number(*count));
        let place = quote!(::port_rt::ebpf::raw::element::<#ty>(#name, #offset, #count, index)?);
        quote! {
            #whole
            #[doc = #get_doc]
            pub fn #getter(&self, index: ::core::primitive::u32) -> ::port_rt::ebpf::Result<#ty> {
                self.0.read(#section, #place)
            }
            #[doc = #set_doc]
            pub fn #setter(&self, index: ::core::primitive::u32, new_value: #ty) -> ::port_rt::ebpf::Result<()> {
                self.0.write(#section, #place, &new_value)
            }
        }
    });
    quote! {
        #config

        /// The kernel's writable globals, which are mapped into this process.
        #[derive(::core::fmt::Debug)]
        pub struct Globals(::port_rt::ebpf::raw::Globals);

        impl Globals {
            #(#accessors)*
        }
    }
}

fn config(variables: &[Variable<'_>]) -> TokenStream {
    let fields = variables.iter().map(|variable| {
        let (doc, ident, ty) = (variable.doc("The value for"), &variable.ident, &variable.ty);
        quote!(#[doc = #doc] pub #ident: #ty)
    });
    let defaults = variables.iter().map(|variable| {
        let bytes = Literal::byte_string(variable.global.config.as_deref().unwrap_or_default());
        let (ident, value) =
            (&variable.ident, variable.decode(&quote!(::port_rt::support::read(#bytes, 0))));
        quote!(#ident: #value)
    });
    let values = variables.iter().map(|variable| {
        let (name, ident) = (&variable.global.name, &variable.ident);
        let value = variable.encode(&quote!(self.#ident));
        quote!(set(#name, ::port_rt::bytemuck::bytes_of(&#value));)
    });
    quote! {
        /// The kernel's `const volatile` globals. The default has the source's values.
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug, ::core::cmp::PartialEq)]
        pub struct Config {
            #(#fields,)*
        }

        impl ::core::default::Default for Config {
            fn default() -> Self {
                Self { #(#defaults,)* }
            }
        }

        impl ::port_rt::ebpf::raw::Config for Config {
            #[allow(unused_variables)]
            fn each(&self, set: &mut ::port_rt::ebpf::raw::Setter<'_>) {
                #(#values)*
            }
        }
    }
}

fn accessors(variable: &Variable<'_>, setter: &Ident, section: usize) -> TokenStream {
    let (getter, ty, offset) = (&variable.ident, &variable.ty, number(variable.global.offset));
    let (get_doc, set_doc) = (variable.doc("Reads"), variable.doc("Writes only the bytes of"));
    let read = variable.decode(&quote!(self.0.read(#section, #offset)?));
    let value = variable.encode(&quote!(new_value));
    quote! {
        #[doc = #get_doc]
        pub fn #getter(&self) -> ::port_rt::ebpf::Result<#ty> {
            ::core::result::Result::Ok(#read)
        }
        #[doc = #set_doc]
        pub fn #setter(&self, new_value: #ty) -> ::port_rt::ebpf::Result<()> {
            self.0.write(#section, #offset, &#value)
        }
    }
}
