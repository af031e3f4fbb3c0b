//! Specialisation constants, and the functions that load a module with them.

use super::super::constants;
use super::super::names::{self, Namer};
use port_model::{Scalar, SpecConstant};
use proc_macro2::TokenStream;
use quote::quote;

pub(super) struct Config {
    /// The struct, if there are constants.
    pub definition: TokenStream,
    /// The constructors of `Module`.
    pub load: TokenStream,
}

pub(super) fn generate(constants: &[SpecConstant]) -> Config {
    let result = quote!(::core::result::Result<Self, ::port_rt::Error>);
    let build = |constants| {
        quote! {
            let kernel = <Self as ::port_rt::ComputeModule>::kernel();
            // SAFETY: `port-build` made the kernel.
            Ok(Self { raw: unsafe { raw::Module::load(device, &kernel, &[#constants])? } })
        }
    };
    let as_declared = build(quote!());
    let load = quote! {
        /// Builds the kernel for `device`, or takes that from the cache on disk.
        pub fn load(device: &::port_rt::Device) -> #result {
            #as_declared
        }
    };
    if constants.is_empty() {
        return Config { definition: quote!(), load };
    }

    let idents = Namer::new(&[]).all(constants.iter().map(|it| it.name.as_str()));
    let docs = idents.iter().map(|ident| format!("The constant `{}`.", names::text(ident)));
    let (types, defaults): (Vec<_>, Vec<_>) =
        constants.iter().map(|it| constants::number(it.default)).unzip();
    let values =
        constants.iter().zip(&idents).map(
            |(SpecConstant { id, default, .. }, ident)| match default.scalar {
                Scalar::Bool => quote!(raw::Constant::new(#id, u32::from(config.#ident))),
                _ => quote!(raw::Constant::new(#id, config.#ident)),
            },
        );
    let configured = build(quote!(#(#values),*));
    Config {
        definition: quote! {
            /// The specialisation constants. The default is what the source says.
            #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug, ::core::cmp::PartialEq)]
            pub struct Config {
                #(#[doc = #docs] pub #idents: #types),*
            }

            impl ::core::default::Default for Config {
                fn default() -> Self {
                    Self { #(#idents: #defaults),* }
                }
            }
        },
        load: quote! {
            #load

            /// Like [`load`](Self::load), with other values for the specialisation constants.
            pub fn load_with(device: &::port_rt::Device, config: super::Config) -> #result {
                #configured
            }
        },
    }
}
