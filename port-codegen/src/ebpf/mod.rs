//! `OBJECT`, and the `Module` that loads it, for eBPF.

mod globals;
mod maps;
mod records;
mod roster;

use crate::names::{self, Namer};
use crate::types::Types;
use port_model::{Artifact, EbpfCode, Interface};
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use roster::roster;

pub(super) fn generate(artifact: &Artifact, code: &EbpfCode, types: &Types<'_>) -> TokenStream {
    let object = aligned(artifact.part(&code.object));
    let module = code.loadable.then(|| {
        let module = module(artifact, types);
        let (records, path) = match records::generate(&artifact.interface, types) {
            Some(records) => (records, quote!(records,)),
            None => Default::default(),
        };
        quote! {
            ::port_rt::with_ebpf_feature! {
                pub use self::__module::{#path Config, Globals, MapId, Maps, Module, Pinned, ProgramId, Programs};

                // In here, no constant of the source can capture a variable's name.
                mod __module {
                    use super::types;
                    #module
                    #records
                }
            }
        }
    });
    quote! {
        /// The linked ELF file, for libbpf or another loader. It is aligned to 8 bytes.
        pub static OBJECT: &[::core::primitive::u8] = #object;
        #module
    }
}

fn aligned(bytes: &[u8]) -> TokenStream {
    let bytes = Literal::byte_string(bytes);
    quote!(&::port_rt::support::Aligned(*#bytes).0)
}

fn module(artifact: &Artifact, types: &Types<'_>) -> TokenStream {
    let (name, interface) = (&artifact.name, &artifact.interface);
    let (programs, maps) = (programs(interface), maps::generate(interface, types));
    let sections = globals::sections(interface);
    let globals = globals::generate(interface, &sections, types);
    let fields = Namer::new(&[]).all(interface.programs.iter().map(|it| it.name.as_str()));
    let program_specs = interface.programs.iter().map(|program| {
        let (name, section, optional) = (&program.name, &program.section, program.optional);
        quote!(raw::Program { name: #name, section: #section, optional: #optional })
    });
    let map_specs = interface.maps.iter().map(|map| maps::spec(interface, map));
    quote! {
        /// The kernel's programs, maps and globals, loaded into Linux until this is dropped.
        #[derive(::core::fmt::Debug)]
        pub struct Module {
            /// The programs, to attach or to test.
            pub programs: Programs,
            /// The maps.
            pub maps: Maps,
            /// The writable global variables.
            pub globals: Globals,
        }

        impl Module {
            /// Loads the maps and every program that is not optional.
            pub fn load() -> ::port_rt::ebpf::Result<Self> {
                Self::builder().load()
            }

            /// Loads them with these values for the `const volatile` globals.
            pub fn load_with(config: Config) -> ::port_rt::ebpf::Result<Self> {
                Self::builder().config(config).load()
            }

            /// Skips programs, resizes maps or pins them, before loading.
            pub fn builder() -> ::port_rt::ebpf::Builder<Self> {
                ::core::default::Default::default()
            }

            /// Attaches each loaded program whose section says where.
            pub fn attach_all(&self) -> ::port_rt::ebpf::Result<::std::vec::Vec<::port_rt::ebpf::Link>> {
                ::port_rt::ebpf::raw::attach_all(&[#(self.programs.#fields.cast()),*])
            }
        }

        /// The maps and globals that the builder's `persist` has left in a folder.
        #[derive(::core::fmt::Debug)]
        pub struct Pinned {
            /// The maps.
            pub maps: Maps,
            /// The writable global variables.
            pub globals: Globals,
            folder: ::std::path::PathBuf,
        }

        impl Pinned {
            /// Opens them. It loads no program and changes nothing.
            pub fn open(folder: impl ::core::convert::AsRef<::std::path::Path>) -> ::port_rt::ebpf::Result<Self> {
                let folder = folder.as_ref().to_owned();
                let loaded = ::port_rt::ebpf::raw::open::<Module>(&folder)?;
                ::core::result::Result::Ok(Self { maps: Maps::new(&loaded)?, globals: Globals(loaded.globals()), folder })
            }

            /// Detaches the folder's programs, and removes it.
            pub fn remove(self) -> ::port_rt::ebpf::Result<()> {
                ::port_rt::ebpf::remove_persisted(self.folder)
            }
        }

        const _: () = {
            use ::port_rt::ebpf::raw;

            impl raw::Module for Module {
                type Config = Config;
                type ProgramId = ProgramId;
                type MapId = MapId;

                const SPEC: &'static raw::Spec = &raw::Spec {
                    name: #name,
                    object: super::OBJECT,
                    programs: &[#(#program_specs),*],
                    maps: &[#(#map_specs),*],
                    sections: &[#(#sections),*],
                };

                fn assemble(loaded: &::port_rt::ebpf::raw::Loaded) -> ::port_rt::ebpf::Result<Self> {
                    let (programs, maps) = (Programs::new(loaded)?, Maps::new(loaded)?);
                    ::core::result::Result::Ok(Self { programs, maps, globals: Globals(loaded.globals()) })
                }
            }
        };

        #programs
        #maps
        #globals
    }
}

fn programs(interface: &Interface) -> TokenStream {
    let members = interface.programs.iter().map(|program| {
        // The runtime has a type of the same name for each kind.
        let ty = names::ident(&format!("{:?}", program.kind));
        let ty = quote!(::port_rt::ebpf::Program<::port_rt::ebpf::kind::#ty>);
        (program.name.as_str(), ty, names::declared_at(program.location.as_ref()))
    });
    roster("Program", members.collect())
}
