//! A typed handle for each map.

use crate::names;
use crate::types::{Types, number};
use port_model::{Interface, Map, MapShape, Type};
use proc_macro2::TokenStream;
use quote::quote;

/// The flag of a stack-trace map that holds build ids instead of addresses.
const STACK_BUILD_ID: u32 = 1 << 5;

pub(super) fn generate(interface: &Interface, types: &Types<'_>) -> TokenStream {
    let members = interface.maps.iter().map(|map| {
        let ty = handle(&map.shape, types).unwrap_or(quote!(::port_rt::ebpf::OtherMap));
        (map.name.as_str(), ty, names::declared_at(map.location.as_ref()))
    });
    super::roster::roster("Map", members.collect())
}

/// The Rust type for one of the kernel's `bpf_map_type`s, if Port has one.
fn handle(shape: &MapShape, types: &Types<'_>) -> Option<TokenStream> {
    let [key, value] = [&shape.key, &shape.value].map(|ty| ty.as_ref().map(|ty| types.tokens(ty)));
    let (index, bytes) = (quote!(::core::primitive::u32), quote!(::port_rt::ebpf::Bytes));
    let inner = || handle(shape.inner.as_deref()?, types);
    let (name, arguments) = match shape.kind {
        1 | 9 => ("HashMap", vec![key?, value?]),
        2 => ("Array", vec![value?]),
        3 => ("ProgramArray", vec![]),
        4 => ("PerfBuffer", vec![value.unwrap_or(bytes)]),
        5 | 10 => ("PerCpuHashMap", vec![key?, value?]),
        6 => ("PerCpuArray", vec![value?]),
        7 if shape.flags & STACK_BUILD_ID == 0 => ("StackTraces", vec![]),
        11 => ("LpmTrie", vec![key?, value?]),
        12 => ("MapOfMaps", vec![index, inner()?]),
        13 => ("MapOfMaps", vec![key?, inner()?]),
        14 | 25 => ("DeviceMap", vec![]),
        15 | 17 | 20 => ("SocketMap", vec![index]),
        16 => ("CpuMap", vec![]),
        18 => ("SocketMap", vec![key?]),
        22 => ("Queue", vec![value?]),
        23 => ("Stack", vec![value?]),
        27 => ("RingBuffer", vec![value.unwrap_or(bytes)]),
        30 => ("BloomFilter", vec![value?]),
        _ => return None,
    };
    let name = names::ident(name);
    Some(quote!(::port_rt::ebpf::#name<#(#arguments),*>))
}

/// What the loader knows of a map.
pub(super) fn spec(interface: &Interface, map: &Map) -> TokenStream {
    let (name, pinned, shape) = (&map.name, map.pinned, shape(interface, &map.shape));
    let slots = map.slots.iter().map(|(index, target)| quote!((#index, #target)));
    let inner = match &map.shape.inner {
        Some(inner) => {
            let inner = self::shape(interface, inner);
            quote!(::core::option::Option::Some(#inner))
        }
        None => quote!(::core::option::Option::None),
    };
    let sized_by_cpus = map.sized_by_cpus;
    quote!(raw::Map { name: #name, pinned: #pinned, sized_by_cpus: #sized_by_cpus, shape: #shape, inner: #inner, slots: &[#(#slots),*] })
}

fn shape(interface: &Interface, shape: &MapShape) -> TokenStream {
    let size = |ty: &Option<Type>| number(ty.as_ref().map_or(0, |ty| interface.size_of(ty)));
    let (key, value) = (size(&shape.key), size(&shape.value));
    let MapShape { kind, max_entries, flags, .. } = shape;
    quote! {
        raw::Shape { kind: #kind, key_size: #key, value_size: #value, max_entries: #max_entries, flags: #flags }
    }
}
