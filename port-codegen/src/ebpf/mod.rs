//! `OBJECT`, and the `Module` that loads it, for eBPF.

mod globals;
mod maps;
mod roster;

use super::names;
use super::types::{Types, number};
use port_model::{Artifact, EbpfCode, Interface, ProgramKind};
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use roster::roster;

pub(super) fn generate(artifact: &Artifact, code: &EbpfCode, types: &Types<'_>) -> TokenStream {
    let object = aligned(artifact.part(&code.object));
    let module = code.loadable.as_ref().map(|part| {
        let module = module(artifact, code, artifact.part(part), types);
        quote! {
            ::port_rt::with_ebpf_feature! {
                pub use self::__module::{Config, Globals, MapId, Maps, Module, ProgramId, Programs};

                // In here, no constant of the source can capture a variable's name.
                mod __module {
                    use super::types;
                    #module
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

fn module(artifact: &Artifact, code: &EbpfCode, elf: &[u8], types: &Types<'_>) -> TokenStream {
    let interface = &artifact.interface;
    let (programs, maps) = (programs(interface), maps::generate(interface, types));
    let globals = globals::generate(interface, code, types);
    let (name, elf) = (&artifact.name, Literal::byte_string(elf));
    let program_specs = interface.programs.iter().map(|program| {
        let (name, section, optional) = (&program.name, &program.section, program.optional);
        quote!(raw::Program { name: #name, section: #section, optional: #optional })
    });
    let map_specs = interface.maps.iter().map(|map| maps::spec(interface, map));
    let data_specs = code.data.iter().map(|section| {
        let (name, size) = (&section.name, number(section.size));
        let contents = match section.contents.map(number) {
            Some(start) => quote!(::core::option::Option::Some(#start)),
            None => quote!(::core::option::Option::None),
        };
        let references = section.references.iter().copied().map(number);
        quote!(raw::Data { name: #name, size: #size, contents: #contents, references: &[#(#references),*] })
    });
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
        }

        const _: () = {
            use ::port_rt::ebpf::raw;

            impl raw::Module for Module {
                type Config = Config;
                type ProgramId = ProgramId;
                type MapId = MapId;

                const SPEC: &'static raw::Spec = &raw::Spec {
                    name: #name,
                    elf: #elf,
                    programs: &[#(#program_specs),*],
                    maps: &[#(#map_specs),*],
                    data: &[#(#data_specs),*],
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
        let ty = match program.kind {
            ProgramKind::Xdp => quote!(Xdp),
            ProgramKind::Tc => quote!(Tc),
            ProgramKind::SocketFilter => quote!(SocketFilter),
            ProgramKind::Tracepoint => quote!(Tracepoint),
            ProgramKind::RawTracepoint => quote!(RawTracepoint),
            ProgramKind::Kprobe => quote!(Kprobe),
            ProgramKind::Uprobe => quote!(Uprobe),
            ProgramKind::Trampoline => quote!(Trampoline),
            ProgramKind::Cgroup => quote!(Cgroup),
            _ => quote!(Other),
        };
        let ty = quote!(::port_rt::ebpf::Program<::port_rt::ebpf::kind::#ty>);
        (program.name.as_str(), ty, names::declared_at(program.location.as_ref()))
    });
    roster("Program", members.collect())
}
