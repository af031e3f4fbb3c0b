//! `Module`, `args`, `spirv` and their kin, for HLSL and OpenCL C.
//!
//! Functions live in a nested module, where no constant of the source can capture a parameter.

mod args;
mod bindings;
mod code;
mod config;
mod pipelines;
mod resources;

use super::names::{self, Namer};
use super::types::Types;
use args::{Entry, Signature};
use port_model::{Artifact, Language};
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use std::collections::HashMap;

/// The methods that every `Module` has or that would win over an entry point, and what `args` imports.
const METHODS: &[&str] = &[
    "load",
    "load_with",
    "clone",
    "clone_from",
    "clone_into",
    "to_owned",
    "into",
    "try_into",
    "borrow",
    "borrow_mut",
    "type_id",
    "types",
];

/// The items of a compute kernel's module, beside `types` and `constants`.
pub(super) fn generate(artifact: &Artifact, types: &Types<'_>) -> TokenStream {
    let entries = entries(artifact, artifact, types);
    let launchable: Vec<_> = launchable(&entries).collect();
    let structs = launchable.iter().map(|(entry, signature)| signature.definition(entry));
    let methods = launchable
        .iter()
        .enumerate()
        .map(|(index, (entry, signature))| method(artifact, index, entry, signature));
    let declared = kernel(artifact, 0, &entries);
    let others = artifact.variants.iter().zip(1_usize..).map(|(variant, index)| {
        let kernel =
            kernel(variant, index, &self::entries(artifact, variant, &Types::new(variant)));
        quote!(#index => #kernel,)
    });
    let variants = (!artifact.tunables.is_empty()).then(|| {
        quote! {
            fn variant(index: ::core::primitive::usize) -> raw::Kernel {
                match index {
                    #(#others)*
                    _ => <super::Module as ::port_rt::ComputeModule>::kernel(),
                }
            }
        }
    });
    let group_sizes = entries.iter().filter_map(|entry| group_size(artifact, entry));
    let shaders = (artifact.language == Language::Hlsl).then(|| {
        let (spirv, bindings) = (code::spirv(artifact, &entries), bindings::generate(&entries));
        let (resources, pipelines) =
            (resources::generate(&entries, types), pipelines::generate(&entries, types));
        quote!(#spirv #bindings #resources #pipelines)
    });
    let config::Config { definition: config, implementation } = config::generate(artifact);
    let name = &artifact.name;
    let doc = format!("The kernel `{name}` on a device, with a method for each entry point.");
    quote! {
        /// The arguments of each entry point.
        pub mod args {
            use super::types;
            #(#structs)*
        }

        /// The threads of a group, for each entry point that declares them.
        pub mod group_size {
            #(#group_sizes)*
        }

        #shaders
        #config

        #[doc = #doc]
        #[derive(::core::clone::Clone, ::core::fmt::Debug)]
        pub struct Module {
            raw: ::port_rt::raw::Module,
        }

        mod __module {
            use ::port_rt::raw;

            #implementation
            #variants

            impl super::Module {
                #(#methods)*
            }

            impl ::port_rt::ComputeModule for super::Module {
                fn kernel() -> raw::Kernel {
                    #declared
                }

                fn raw(&self) -> &raw::Module {
                    &self.raw
                }
            }
        }
    }
}

/// The entry points of `variant`, in the order in which `artifact` has them.
fn entries<'a>(artifact: &Artifact, variant: &'a Artifact, types: &Types<'_>) -> Vec<Entry<'a>> {
    let names = artifact.interface.entry_points.iter().map(|entry| entry.name.as_str());
    let models: HashMap<_, _> =
        variant.interface.entry_points.iter().map(|it| (&*it.name, it)).collect();
    let entry = |(name, ident): (&str, _)| {
        let model = *models.get(name)?;
        Some(Entry {
            model,
            ident,
            is_safe: artifact.is_safe(name),
            signature: Signature::new(model, types),
        })
    };
    names.clone().zip(Namer::new(METHODS).all(names)).filter_map(entry).collect()
}

fn launchable<'a>(
    entries: &'a [Entry<'a>],
) -> impl Iterator<Item = (&'a Entry<'a>, &'a Signature)> {
    entries.iter().filter_map(|entry| Some((entry, entry.signature.as_ref()?)))
}

/// The `raw::Kernel` of the variant of this index.
fn kernel(artifact: &Artifact, index: usize, entries: &[Entry<'_>]) -> TokenStream {
    let descriptions = launchable(entries).map(|(entry, signature)| signature.description(entry));
    let code = code::description(artifact, index, launchable(entries).map(|(entry, _)| entry));
    let (name, cpu) = (&artifact.name, code::cpu(artifact));
    quote! {
        raw::Kernel {
            name: raw::Text::Borrowed(#name),
            variant: #index,
            entry_points: ::std::vec![#(#descriptions),*],
            code: #code,
            cpu: #cpu,
        }
    }
}

fn method(
    artifact: &Artifact,
    index: usize,
    entry: &Entry<'_>,
    signature: &Signature,
) -> TokenStream {
    let (ident, index) = (&entry.ident, Literal::usize_unsuffixed(index));
    let place = names::declared_at(entry.model.location.as_ref());
    let doc = format!("Launches `{}` on a grid of threads.{place}", names::text(ident));
    let (lifetime, arguments) = (signature.borrows.then(|| quote!(<'_>)), signature.arguments());
    let (safety, keyword, launch) = match entry.is_safe {
        true => (quote!(), quote!(), quote!(self.raw.launch_guarded(#index, &grid, arguments))),
        false => {
            let reason = artifact.unguarded(&entry.model.name).map(|cause| {
                let doc =
                    format!("Port cannot guard it: {}", names::quoted(&cause.replace('`', "")));
                quote!(#[doc = #doc])
            });
            let safety = quote! {
                ///
                /// # Safety
                /// The kernel must have no undefined behaviour for this grid and these arguments.
                #reason
            };
            (safety, quote!(unsafe), quote!(unsafe { self.raw.launch(#index, &grid, arguments) }))
        }
    };
    quote! {
        #[doc = #doc]
        #safety
        #[allow(unused_variables)]
        pub #keyword fn #ident(
            &self,
            grid: impl ::port_rt::Threads,
            args: super::args::#ident #lifetime,
        ) -> ::core::result::Result<(), ::port_rt::Error> {
            let arguments = ::std::vec![#(#arguments),*];
            #launch
        }
    }
}

/// None also if the tunables change it.
fn group_size(artifact: &Artifact, entry: &Entry<'_>) -> Option<TokenStream> {
    let mut others = artifact.variants.iter().flat_map(|it| &it.interface.entry_points);
    if others.any(|it| it.name == entry.model.name && it.group_size != entry.model.group_size) {
        return None;
    }
    let (ident, [x, y, z]) = (&entry.ident, entry.model.group_size?.map(Literal::u32_unsuffixed));
    let doc = format!("The group of `{}`.", names::text(ident));
    Some(quote!(#[doc = #doc] pub const #ident: [::core::primitive::u32; 3] = [#x, #y, #z];))
}
