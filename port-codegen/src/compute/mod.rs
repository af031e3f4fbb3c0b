//! `Module`, `args`, `spirv` and their kin, for HLSL and OpenCL C.
//!
//! Functions live in a nested module, where no constant of the source can capture a parameter.

mod args;
mod bindings;
mod code;
mod config;

use super::names::{self, Namer};
use super::types::Types;
use args::Signature;
use port_model::{Artifact, EntryPoint, Language};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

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

/// An entry point under its Rust name.
struct Entry<'a> {
    model: &'a EntryPoint,
    ident: Ident,
    /// None if only the user's own pipeline can run it.
    signature: Option<Signature>,
}

/// The items of a compute kernel's module, beside `types` and `constants`.
pub(super) fn generate(artifact: &Artifact, types: &Types<'_>) -> TokenStream {
    let models = &artifact.interface.entry_points;
    let idents = Namer::new(METHODS).all(models.iter().map(|entry| entry.name.as_str()));
    let entry = |(model, ident)| Entry { model, ident, signature: Signature::new(model, types) };
    let entries: Vec<_> = models.iter().zip(idents).map(entry).collect();
    let launchable: Vec<_> =
        entries.iter().filter_map(|entry| Some((entry, entry.signature.as_ref()?))).collect();

    let structs = launchable.iter().map(|(entry, signature)| signature.definition(entry));
    let methods = launchable
        .iter()
        .enumerate()
        .map(|(index, (entry, signature))| method(index, entry, signature));
    let descriptions = launchable.iter().map(|(entry, signature)| signature.description(entry));
    let code = code::description(artifact, launchable.iter().map(|(entry, _)| &entry.ident));
    let group_sizes = entries.iter().filter_map(group_size);
    let shaders = (artifact.language == Language::Hlsl).then(|| {
        let (spirv, bindings) = (code::spirv(artifact, &entries), bindings::generate(&entries));
        quote!(#spirv #bindings)
    });
    let config::Config { definition: config, load } =
        config::generate(&artifact.interface.spec_constants);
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

            impl super::Module {
                #load
                #(#methods)*
            }

            impl ::port_rt::ComputeModule for super::Module {
                fn kernel() -> raw::Kernel {
                    raw::Kernel {
                        name: raw::Text::Borrowed(#name),
                        entry_points: ::std::vec![#(#descriptions),*],
                        code: #code,
                    }
                }

                fn raw(&self) -> &raw::Module {
                    &self.raw
                }
            }
        }
    }
}

fn method(index: usize, entry: &Entry<'_>, signature: &Signature) -> TokenStream {
    let (ident, index) = (&entry.ident, Literal::usize_unsuffixed(index));
    let place = names::declared_at(entry.model.location.as_ref());
    let doc = format!("Launches `{}` on a grid of threads.{place}", names::text(ident));
    let (lifetime, arguments) = (signature.borrows.then(|| quote!(<'_>)), signature.arguments());
    quote! {
        #[doc = #doc]
        ///
        /// # Safety
        /// The kernel must have no undefined behaviour for this grid and these arguments.
        #[allow(unused_variables)]
        pub unsafe fn #ident(
            &self,
            grid: impl ::port_rt::Threads,
            args: super::args::#ident #lifetime,
        ) -> ::core::result::Result<(), ::port_rt::Error> {
            let arguments = ::std::vec![#(#arguments),*];
            // SAFETY: the caller vouches for the kernel.
            unsafe { self.raw.launch(#index, &grid, arguments) }
        }
    }
}

fn group_size(entry: &Entry<'_>) -> Option<TokenStream> {
    let (ident, [x, y, z]) = (&entry.ident, entry.model.group_size?.map(Literal::u32_unsuffixed));
    let doc = format!("The group of `{}`.", names::text(ident));
    Some(quote!(#[doc = #doc] pub const #ident: [::core::primitive::u32; 3] = [#x, #y, #z];))
}
