//! An entry point's parameters: as a struct for the user, and as descriptions for the runtime.

use super::super::names::{self, Namer};
use super::super::types::{self, Types};
use port_model::{
    Access, Binding, Count, Dimension, EntryPoint, Image, Parameter, ParameterKind, Scalar, Slot,
    Stage,
};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

/// An entry point under its Rust name.
pub(super) struct Entry<'a> {
    pub model: &'a EntryPoint,
    pub ident: Ident,
    /// Whether every variant of it can be guarded.
    pub is_safe: bool,
    /// None if only the user's own pipeline can run it.
    pub signature: Option<Signature>,
}

/// What a launch takes.
pub(super) struct Signature {
    fields: Vec<Field>,
    /// Whether the struct has a lifetime.
    pub borrows: bool,
}

struct Field {
    ident: Ident,
    doc: &'static str,
    ty: TokenStream,
    /// The `raw::Argument` for the field of `args`.
    argument: TokenStream,
    /// The `raw::Parameter`.
    description: TokenStream,
}

/// One resource or value of a parameter.
struct Member {
    doc: &'static str,
    ty: TokenStream,
    kind: TokenStream,
    /// The `raw::Argument` for `it`, a reference to the member.
    argument: TokenStream,
}

impl Signature {
    /// None if Port cannot launch the entry point.
    pub fn new(entry: &EntryPoint, types: &Types<'_>) -> Option<Self> {
        if entry.stage != Stage::Compute {
            return None;
        }
        let parameters = &entry.parameters;
        let idents = Namer::new(&[]).all(parameters.iter().map(|it| it.name.as_str()));
        let fields = parameters.iter().zip(idents).map(|(it, ident)| Field::new(it, ident, types));
        let is_copied = |it: &Parameter| {
            matches!(
                it.kind,
                ParameterKind::Value(_)
                    | ParameterKind::Local(_)
                    | ParameterKind::Sampler
                    | ParameterKind::ComparisonSampler
            )
        };
        Some(Self {
            fields: fields.collect::<Option<_>>()?,
            borrows: !parameters.iter().all(is_copied),
        })
    }

    pub fn definition(&self, entry: &Entry<'_>) -> TokenStream {
        let (ident, lifetime) = (&entry.ident, self.borrows.then(|| quote!(<'a>)));
        let doc = format!("The arguments of `{}`.", names::text(ident));
        let fields = self
            .fields
            .iter()
            .map(|Field { ident, doc, ty, .. }| quote!(#[doc = #doc] pub #ident: #ty));
        quote!(#[doc = #doc] pub struct #ident #lifetime { #(#fields),* })
    }

    pub fn arguments(&self) -> impl Iterator<Item = &TokenStream> {
        self.fields.iter().map(|field| &field.argument)
    }

    /// The `raw::EntryPoint`.
    pub fn description(&self, entry: &Entry<'_>) -> TokenStream {
        let (name, is_safe) = (&entry.model.name, entry.is_safe);
        let group_size =
            entry.model.group_size.map_or(quote!(None), |size| quote!(Some([#(#size),*])));
        let wave_size = entry.model.wave_size.map_or(quote!(None), |lanes| quote!(Some(#lanes)));
        let parameters = self.fields.iter().map(|field| &field.description);
        quote!(raw::EntryPoint { name: raw::Text::Borrowed(#name), group_size: #group_size, wave_size: #wave_size, is_safe: #is_safe, parameters: ::std::vec![#(#parameters),*] })
    }
}

impl Field {
    fn new(parameter: &Parameter, ident: Ident, types: &Types<'_>) -> Option<Self> {
        let Member { doc, ty, kind, argument } = Member::new(parameter, types)?;
        let array = quote!(raw::Argument::Array(args.#ident.iter().map(|it| #argument).collect()));
        let (ty, count, argument) = match parameter.count {
            Count::One => (ty, quote!(One), quote!({ let it = &args.#ident; #argument })),
            Count::Array(count) => {
                let count = types::number(count.into());
                (quote!([#ty; #count]), quote!(Array(#count)), array)
            }
            Count::Unbounded => (quote!(::std::vec::Vec<#ty>), quote!(Unbounded), array),
        };
        let (name, slot) = (&parameter.name, slot(parameter.slot)?);
        let description = quote!(raw::Parameter { name: raw::Text::Borrowed(#name), kind: raw::Kind::#kind, slot: #slot, count: raw::Count::#count });
        Some(Self { ident, doc, ty, argument, description })
    }
}

impl Member {
    fn new(parameter: &Parameter, types: &Types<'_>) -> Option<Self> {
        let member = |doc, ty, kind, argument| {
            Some(Self { doc, ty, kind, argument: quote!(raw::Argument::#argument) })
        };
        let borrow = |access| match access {
            Access::Read => (quote!(&'a), false),
            Access::Write => (quote!(&'a mut), true),
        };
        match &parameter.kind {
            ParameterKind::Value(element) => {
                let size = types::number(element.stride);
                let unpadded = types::number(types.interface.size_of(&element.ty));
                member(
                    "A value, copied at launch.",
                    types.tokens(&element.ty),
                    quote!(Value { size: #size, unpadded: #unpadded }),
                    quote!(value(it)),
                )
            }
            ParameterKind::Buffer(element, access) => {
                let align = types::number(
                    parameter.alignment.unwrap_or(types.interface.align_of(&element.ty)),
                );
                let (element, (borrow, writable)) = (types.element(element), borrow(*access));
                let doc = if writable {
                    "A buffer that the kernel may write."
                } else {
                    "A buffer that the kernel reads."
                };
                member(
                    doc,
                    quote!(#borrow ::port_rt::Slice<#element>),
                    quote!(Buffer { writable: #writable, align: #align }),
                    quote!(buffer(it)),
                )
            }
            ParameterKind::UniformBuffer(element) => {
                let element = types.element(element);
                member(
                    "A constant buffer: the first element.",
                    quote!(&'a ::port_rt::Slice<#element>),
                    quote!(UniformBuffer),
                    quote!(buffer(it)),
                )
            }
            ParameterKind::Local(element) => {
                let element = types.element(element);
                member(
                    "Local memory for each group.",
                    quote!(::port_rt::Local<#element>),
                    quote!(Local),
                    quote!(local(it)),
                )
            }
            ParameterKind::Image(image) => {
                let (shape, format, (borrow, writable)) =
                    (shape(image)?, image.format, borrow(image.access));
                let bound = match image.sampled {
                    None => quote!(AnyImage<::port_rt::image::#shape>),
                    Some(scalar) => {
                        let sample = types::scalar(sample(scalar)?);
                        quote!(ImageOf<::port_rt::image::#shape, #sample>)
                    }
                };
                let doc = if writable {
                    "An image that the kernel may write."
                } else {
                    "An image that the kernel reads."
                };
                let kind = quote!(Image { dimension: raw::Dimension::#shape, writable: #writable, format: #format });
                member(
                    doc,
                    quote!(#borrow dyn ::port_rt::image::#bound),
                    kind,
                    quote!(image::<::port_rt::image::#shape>(&**it)),
                )
            }
            ParameterKind::Sampler => member(
                "A sampler.",
                quote!(::port_rt::Sampler),
                quote!(Sampler),
                quote!(Sampler(*it)),
            ),
            ParameterKind::ComparisonSampler => member(
                "A sampler that compares.",
                quote!(::port_rt::ComparisonSampler),
                quote!(ComparisonSampler),
                quote!(comparison_sampler(it)),
            ),
            _ => None,
        }
    }
}

fn shape(image: &Image) -> Option<TokenStream> {
    Some(match (image.dimension, image.arrayed) {
        _ if image.multisampled => return None,
        (Dimension::D1, false) => quote!(D1),
        (Dimension::D1, true) => quote!(D1Array),
        (Dimension::D2, false) => quote!(D2),
        (Dimension::D2, true) => quote!(D2Array),
        (Dimension::D3, false) => quote!(D3),
        (Dimension::Cube, false) => quote!(Cube),
        (Dimension::Cube, true) => quote!(CubeArray),
        (Dimension::Buffer, false) => quote!(Linear),
        _ => return None,
    })
}

/// The class of texels that a shader's scalar reads; none for 64 bits, which no image of Port has.
fn sample(scalar: Scalar) -> Option<Scalar> {
    match scalar {
        Scalar::F16 | Scalar::F32 => Some(Scalar::F32),
        _ if scalar.size() > 4 => None,
        _ if scalar.is_signed() => Some(Scalar::I32),
        _ => Some(Scalar::U32),
    }
}

/// The `port_rt::Slot`; none if this release does not know its kind.
pub(super) fn slot(slot: Slot) -> Option<TokenStream> {
    let variant = match slot {
        Slot::Argument(_) => quote!(Argument),
        Slot::Descriptor(Binding { set, binding }) => {
            quote!(Descriptor { set: #set, binding: #binding })
        }
        Slot::Uniform { binding: Binding { set, binding }, offset, block_size } => {
            quote!(Uniform { set: #set, binding: #binding, offset: #offset, block_size: #block_size })
        }
        Slot::PushConstant(offset) => quote!(PushConstant { offset: #offset }),
        _ => return None,
    };
    Some(quote!(::port_rt::Slot::#variant))
}
