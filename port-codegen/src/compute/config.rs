//! Specialisation constants and tunables, and the functions that load a module with them.

use super::super::constants;
use super::super::names::{self, Namer};
use port_model::{Artifact, Scalar, SpecConstant, Tunable};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

pub(super) struct Config {
    /// The struct, if there are constants or tunables.
    pub definition: TokenStream,
    /// The constructors of `Module`, and what tuning needs of it.
    pub implementation: TokenStream,
}

pub(super) fn generate(artifact: &Artifact) -> Config {
    let (constants, tunables) = (&artifact.interface.spec_constants, &artifact.tunables);
    let result = quote!(::core::result::Result<Self, ::port_rt::Error>);
    let build = |kernel, constants| {
        quote! {
            let kernel = #kernel;
            // SAFETY: `port-build` made the kernel.
            Ok(Self { raw: unsafe { raw::Module::load(device, &kernel, &[#constants])? } })
        }
    };
    let declared = quote!(<Self as ::port_rt::ComputeModule>::kernel());
    let as_declared = build(declared.clone(), quote!());
    let load = quote! {
        /// Builds the kernel for `device`, or takes that from the cache on disk.
        pub fn load(device: &::port_rt::Device) -> #result {
            #as_declared
        }
    };
    if constants.is_empty() && tunables.is_empty() {
        return Config {
            definition: quote!(),
            implementation: quote!(impl super::Module { #load }),
        };
    }

    let names = constants.iter().map(|it| &it.name).chain(tunables.iter().map(|it| &it.name));
    let idents = Namer::new(&[]).all(names.map(String::as_str));
    let values =
        constants.iter().zip(&idents).map(
            |(SpecConstant { id, default, .. }, ident)| match default.scalar {
                Scalar::Bool => quote!(raw::Constant::new(#id, u32::from(config.#ident))),
                _ => quote!(raw::Constant::new(#id, config.#ident)),
            },
        );
    let tuned = &idents[constants.len()..];
    let choices = tunables
        .iter()
        .zip(tuned)
        .map(|(Tunable { name, values }, ident)| quote!((#name, config.#ident, &[#(#values),*])));
    let (kernel, tuning) = match tunables.is_empty() {
        true => (declared, quote!()),
        false => (quote!(variant(raw::choose(&[#(#choices),*])?)), tuning(artifact, tuned)),
    };
    let configured = build(kernel, quote!(#(#values),*));
    Config {
        definition: definition(artifact, &idents),
        implementation: quote! {
            impl super::Module {
                #load

                /// Like [`load`](Self::load), with other values for its constants.
                pub fn load_with(device: &::port_rt::Device, config: super::Config) -> #result {
                    #configured
                }
            }
            #tuning
        },
    }
}

fn definition(artifact: &Artifact, idents: &[Ident]) -> TokenStream {
    let constants = artifact.interface.spec_constants.iter().zip(idents).map(|(it, ident)| {
        (format!("The constant `{}`.", names::text(ident)), constants::number(it.default))
    });
    let tunables = artifact.tunables.iter().map(|Tunable { name, values }| {
        let first = values.first();
        (
            format!("The macro `{name}`: one of `{values:?}`."),
            (quote!(::core::primitive::i32), quote!(#first)),
        )
    });
    let (docs, (types, defaults)): (Vec<_>, (Vec<_>, Vec<_>)) = constants.chain(tunables).unzip();
    quote! {
        /// What is chosen at load time. The default is the source's value, or a tunable's first.
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug, ::core::cmp::PartialEq)]
        pub struct Config {
            #(#[doc = #docs] pub #idents: #types),*
        }

        impl ::core::default::Default for Config {
            fn default() -> Self {
                Self { #(#idents: #defaults),* }
            }
        }
    }
}

fn tuning(artifact: &Artifact, tuned: &[Ident]) -> TokenStream {
    let configs = Tunable::combinations(&artifact.tunables).into_iter().map(|values| {
        quote!(super::Config { #(#tuned: #values,)* ..::core::default::Default::default() })
    });
    quote! {
        impl ::port_rt::Tunable for super::Module {
            type Config = super::Config;

            fn configs() -> ::std::vec::Vec<super::Config> {
                ::std::vec![#(#configs),*]
            }

            fn load_config(device: &::port_rt::Device, config: super::Config) -> ::core::result::Result<Self, ::port_rt::Error> {
                Self::load_with(device, config)
            }

            fn variant(index: ::core::primitive::usize) -> raw::Kernel {
                variant(index)
            }
        }
    }
}
