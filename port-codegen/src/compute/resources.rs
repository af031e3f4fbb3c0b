//! What a shader binds, binding by binding, and a struct for each of its constant buffers.

use super::super::names::{self, Namer};
use super::super::types::{Types, number};
use super::args::{Entry, slot};
use port_model::{
    Access, Binding, Count, Dimension, EntryPoint, Parameter, ParameterKind, Slot, Type,
};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::collections::BTreeMap;

/// A descriptor, or the push constants.
pub(super) struct Bound<'a> {
    pub name: &'a str,
    /// None for the push constants.
    pub binding: Option<Binding>,
    /// Of a block of values, the first.
    pub parameter: &'a Parameter,
    /// The bytes of a block, or of an element.
    size: u64,
}

/// The binding of a value's block, if it has one; the value's offset; and the least size of the block.
fn place(parameter: &Parameter) -> Option<(Option<Binding>, u64, u64)> {
    match (parameter.slot, &parameter.kind) {
        (Slot::Uniform { binding, offset, block_size }, _) => {
            Some((Some(binding), offset.into(), block_size.into()))
        }
        (Slot::PushConstant(offset), ParameterKind::Value(value)) => {
            Some((None, offset.into(), (u64::from(offset) + value.stride).next_multiple_of(4)))
        }
        _ => None,
    }
}

pub(super) fn bound(entry: &EntryPoint) -> Vec<Bound<'_>> {
    let mut all: Vec<Bound<'_>> = Vec::new();
    for parameter in &entry.parameters {
        let (binding, size) = match (place(parameter), parameter.slot, &parameter.kind) {
            (Some((binding, _, size)), ..) => {
                if let Some(known) = all.iter_mut().find(|it| it.binding == binding) {
                    known.size = known.size.max(size);
                    continue;
                }
                (binding, size)
            }
            (
                _,
                Slot::Descriptor(binding),
                ParameterKind::Buffer(it, _) | ParameterKind::UniformBuffer(it),
            ) => (Some(binding), it.stride),
            (_, Slot::Descriptor(binding), _) => (Some(binding), 0),
            _ => continue,
        };
        let name = parameter.block.as_deref().unwrap_or(&parameter.name);
        all.push(Bound { name, binding, parameter, size });
    }
    all
}

pub(super) fn generate(entries: &[Entry<'_>], types: &Types<'_>) -> TokenStream {
    let lists = entries.iter().map(|Entry { model, ident, .. }| {
        let doc = format!("What `{}` binds.", names::text(ident));
        let resources = bound(model).into_iter().filter_map(|it| resource(&it));
        quote!(#[doc = #doc] pub const #ident: &[::port_rt::Resource] = &[#(#resources),*];)
    });
    let structs = cbuffers(entries, types);
    quote! {
        /// The kind, access, size and format of each binding, for a pipeline of your own.
        pub mod resources {
            #(#lists)*
        }

        /// A struct for each `cbuffer`, for a pipeline of your own.
        pub mod cbuffers {
            use super::types;
            #structs
        }
    }
}

fn resource(&Bound { name, binding, parameter, size }: &Bound<'_>) -> Option<TokenStream> {
    let (kind, access, format) = match &parameter.kind {
        _ if binding.is_none() => (quote!(PushConstants), Access::Read, 0),
        ParameterKind::Value(_) | ParameterKind::UniformBuffer(_) => {
            (quote!(ConstantBuffer), Access::Read, 0)
        }
        ParameterKind::Buffer(_, access) => (quote!(Buffer), *access, 0),
        ParameterKind::Image(it) if it.dimension == Dimension::Buffer => {
            (quote!(TypedBuffer), it.access, it.format)
        }
        ParameterKind::Image(it) => (quote!(Image), it.access, it.format),
        ParameterKind::Sampler => (quote!(Sampler), Access::Read, 0),
        ParameterKind::ComparisonSampler => (quote!(ComparisonSampler), Access::Read, 0),
        _ => (quote!(Other), Access::Read, 0),
    };
    let (slot, writable) =
        (slot(binding.map_or(Slot::PushConstant(0), Slot::Descriptor))?, access == Access::Write);
    let count = match parameter.count {
        Count::One => 1,
        Count::Array(count) => count,
        Count::Unbounded => 0,
    };
    Some(
        quote!(::port_rt::Resource::new(#name, #slot, ::port_rt::ResourceKind::#kind, #writable, #size, #format, #count)),
    )
}

/// An entry point lists only the loose uniforms that it uses, so those of all are joined.
fn cbuffers(entries: &[Entry<'_>], types: &Types<'_>) -> TokenStream {
    let mut blocks = BTreeMap::<_, (u64, BTreeMap<u64, (&str, &Type)>)>::new();
    for parameter in entries.iter().flat_map(|it| &it.model.parameters) {
        if let (Some(name), Some((binding, offset, size)), ParameterKind::Value(value)) =
            (parameter.block.as_deref(), place(parameter), &parameter.kind)
        {
            let (known, fields) = blocks.entry((name, binding)).or_default();
            *known = size.next_multiple_of(16).max(*known);
            fields.insert(offset, (&parameter.name, &value.ty));
        }
    }
    let idents = Namer::new(&["types"]).all(blocks.keys().map(|(name, _)| *name));
    let definition = |(ident, (size, fields)): (Ident, (u64, BTreeMap<_, _>))| {
        let doc = format!("The bytes of `{}`.", names::text(&ident));
        plain_struct(&ident, &doc, size, &Vec::from_iter(fields), types)
    };
    idents.into_iter().zip(blocks.into_values()).map(definition).collect()
}

/// A struct of `size` bytes, with each field at its offset. They come in the order of those.
pub(super) fn plain_struct(
    ident: &Ident,
    doc: &str,
    size: u64,
    fields: &[(u64, (&str, &Type))],
    types: &Types<'_>,
) -> TokenStream {
    let mut namer = Namer::new(&[]);
    let idents = namer.all(fields.iter().map(|(_, (name, _))| *name));
    // It is public, or `..Default::default()` would not compile.
    let mut gap = |length: u64| {
        let (ident, length) = ((length > 0).then(|| namer.one("_pad"))?, number(length));
        Some(quote!(#[doc(hidden)] pub #ident: [::core::primitive::u8; #length],))
    };
    let (mut members, mut end) = (TokenStream::new(), 0);
    for (&(offset, (_, ty)), field) in fields.iter().zip(&idents) {
        let (doc, tokens) = (format!("At byte {offset}."), types.tokens(ty));
        members.extend(gap(offset.saturating_sub(end)));
        members.extend(quote!(#[doc = #doc] pub #field: #tokens,));
        end = offset + types.interface.size_of(ty);
    }
    members.extend(gap(size.saturating_sub(end)));
    let (size, offsets) = (number(size), fields.iter().map(|(offset, _)| number(*offset)));
    quote! {
        #[doc = #doc]
        #[repr(C)]
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug)]
        pub struct #ident { #members }
        const _: () = {
            ::core::assert!(::core::mem::size_of::<#ident>() == #size);
            #(::core::assert!(::core::mem::offset_of!(#ident, #idents) == #offsets);)*
        };
        // SAFETY: its fields are plain data, and as asserted they leave no byte between them.
        unsafe impl ::port_rt::bytemuck::Zeroable for #ident {}
        // SAFETY: as above.
        unsafe impl ::port_rt::bytemuck::Pod for #ident {}
        impl ::core::default::Default for #ident {
            fn default() -> Self {
                ::port_rt::bytemuck::Zeroable::zeroed()
            }
        }
    }
}
