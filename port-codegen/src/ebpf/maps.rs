//! A typed handle for each map.

use super::records;
use super::roster::roster;
use crate::names;
use crate::types::Types;
use port_model::{Interface, Map, MapShape};
use proc_macro2::TokenStream;
use quote::quote;

/// The flag of a stack-trace map that holds build ids instead of addresses.
const STACK_BUILD_ID: u32 = 1 << 5;

pub(super) fn generate(interface: &Interface, types: &Types<'_>) -> TokenStream {
    let members = interface.maps.iter().zip(records::names(interface)).map(|(map, cases)| {
        let ty = handle(&map.shape, cases.map(|it| quote!(records::#it)), types)
            .unwrap_or(quote!(::port_rt::ebpf::OtherMap));
        (map.name.as_str(), ty, names::declared_at(map.location.as_ref()))
    });
    roster("Map", members.collect())
}

/// The Rust type for one of the kernel's `bpf_map_type`s, if Port has one.
fn handle(shape: &MapShape, cases: Option<TokenStream>, types: &Types<'_>) -> Option<TokenStream> {
    let [key, value] = [&shape.key, &shape.value].map(|ty| ty.as_ref().map(|ty| types.tokens(ty)));
    let (index, bytes) = (quote!(::core::primitive::u32), quote!(::port_rt::ebpf::Bytes));
    let inner = || handle(shape.inner.as_deref()?, None, types);
    let (name, arguments) = match shape.kind {
        1 | 9 | 35 => ("HashMap", vec![key?, value?]),
        2 => ("Array", vec![value?]),
        3 => ("ProgramArray", vec![]),
        4 => ("PerfBuffer", vec![cases.or(value).unwrap_or(bytes)]),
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
        24 => ("SocketStorage", vec![value?]),
        26 => ("StructOps", vec![]),
        27 => ("RingBuffer", vec![cases.or(value).unwrap_or(bytes)]),
        28 => ("InodeStorage", vec![value?]),
        29 => ("TaskStorage", vec![value?]),
        30 => ("BloomFilter", vec![value?]),
        31 => ("UserRing", vec![value.unwrap_or(bytes)]),
        32 => ("CgroupStorage", vec![value?]),
        33 => ("Arena", vec![]),
        _ => return None,
    };
    let name = names::ident(name);
    Some(quote!(::port_rt::ebpf::#name<#(#arguments),*>))
}

/// What the loader cannot read from the object.
pub(super) fn spec(interface: &Interface, map: &Map) -> TokenStream {
    let (name, sized_by_cpus, value) = (&map.name, map.sized_by_cpus, map.shape.value.as_ref());
    let typed_bytes = value.map_or(0, |ty| interface.size_of(ty)) as usize;
    let shortest = value.map_or(0, |ty| records::shortest(interface, ty));
    quote!(raw::Map { name: #name, sized_by_cpus: #sized_by_cpus, typed_bytes: #typed_bytes, shortest: #shortest })
}
