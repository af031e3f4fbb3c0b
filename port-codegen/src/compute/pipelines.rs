//! What a wgpu pipeline of the user's own is made from.

use super::super::names::{self, Namer};
use super::super::types::{Types, number};
use super::args::Entry;
use super::resources::{Bound, bound, plain_struct};
use port_model::{Binding, Count, Dimension, ParameterKind, Scalar, Stage, Type, Varying};
use proc_macro2::TokenStream;
use quote::quote;

pub(super) fn generate(entries: &[Entry<'_>], types: &Types<'_>) -> TokenStream {
    let modules = entries.iter().filter_map(|Entry { model, ident, .. }| {
        let stage = match model.stage {
            Stage::Compute => quote!(COMPUTE),
            Stage::Vertex => quote!(VERTEX),
            Stage::Fragment => quote!(FRAGMENT),
            _ => return None,
        };
        let (name, resources) = (&model.name, resources(&bound(model)));
        let vertex = (model.stage == Stage::Vertex).then(|| vertex(&model.inputs, types));
        let doc = format!("The entry point `{}`.", names::text(ident));
        Some(quote! {
            #[doc = #doc]
            pub mod #ident {
                use super::super::types;
                use ::port_rt::wgpu::wgpu;

                /// Its code, for a `port_rt::wgpu::Program`.
                pub static SHADER: ::port_rt::wgpu::Shader = ::port_rt::wgpu::Shader {
                    name: #name,
                    stage: wgpu::ShaderStages::#stage,
                    spirv: super::super::spirv::#ident,
                };
                #resources
                #vertex
            }
        })
    });
    quote! {
        ::port_rt::with_wgpu_feature! {
            /// The shaders, bind groups and vertex layouts for wgpu pipelines of your own.
            pub mod pipelines {
                #(#modules)*
            }
        }
    }
}

/// Nothing if it binds nothing.
fn resources(bound: &[Bound<'_>]) -> Option<TokenStream> {
    let idents = Namer::new(&[]).all(bound.iter().map(|it| it.name));
    let field = |(Bound { binding, parameter, .. }, ident): (&Bound<'_>, _)| {
        let (doc, ty, variant, value) = match &parameter.kind {
            ParameterKind::Image(it) if it.dimension != Dimension::Buffer => {
                ("A texture.", quote!(&'a wgpu::TextureView), quote!(TextureView), quote!(it))
            }
            ParameterKind::Sampler | ParameterKind::ComparisonSampler => {
                ("A sampler.", quote!(&'a wgpu::Sampler), quote!(Sampler), quote!(it))
            }
            kind => {
                let is_uniform =
                    matches!(kind, ParameterKind::Value(_) | ParameterKind::UniformBuffer(_));
                let doc = if is_uniform { "A uniform buffer." } else { "A storage buffer." };
                (
                    doc,
                    quote!(wgpu::BufferBinding<'a>),
                    quote!(Buffer),
                    quote!(::core::clone::Clone::clone(it)),
                )
            }
        };
        let (ty, members) = match parameter.count {
            Count::Array(count) => {
                let count = number(count.into());
                (quote!([#ty; #count]), quote!(&self.#ident))
            }
            _ => (ty, quote!([&self.#ident])),
        };
        let place = match binding {
            Some(Binding { set, binding }) => quote!(Some((#set, #binding))),
            None => quote!(None),
        };
        let add = quote! {
            for (index, it) in ::core::iter::Iterator::zip(0.., #members) {
                all.push((#place, index, wgpu::BindingResource::#variant(#value)));
            }
        };
        (quote!(#[doc = #doc] pub #ident: #ty), add)
    };
    let (fields, additions): (Vec<_>, Vec<_>) = bound.iter().zip(idents).map(field).unzip();
    (!bound.is_empty()).then(|| {
        quote! {
            /// What it binds.
            #[derive(::core::clone::Clone, ::core::fmt::Debug)]
            pub struct Resources<'a> { #(#fields),* }

            impl ::port_rt::wgpu::Resources for Resources<'_> {
                fn bound(&self) -> ::std::vec::Vec<::port_rt::wgpu::Bound<'_>> {
                    let mut all = ::std::vec::Vec::new();
                    #(#additions)*
                    all
                }
            }
        }
    })
}

/// Nothing if it has no inputs, or one that no vertex buffer can give.
fn vertex(inputs: &[Varying], types: &Types<'_>) -> Option<TokenStream> {
    let (mut fields, mut attributes, mut end, mut most) = (Vec::new(), Vec::new(), 0u64, 4);
    for Varying { name, location, ty } in inputs {
        let (scalar, lanes) = match *ty {
            Type::Scalar(scalar) => (scalar, 1),
            Type::Vector(scalar, lanes) => (scalar, lanes),
            _ => return None,
        };
        let format = match (scalar, lanes) {
            (Scalar::F32, _) => "Float32",
            (Scalar::U32, _) => "Uint32",
            (Scalar::I32, _) => "Sint32",
            (Scalar::F64, _) => "Float64",
            (Scalar::F16, 1 | 2 | 4) => "Float16",
            _ => return None,
        };
        let format =
            names::ident(&if lanes == 1 { format.to_owned() } else { format!("{format}x{lanes}") });
        let offset = end.next_multiple_of(scalar.size().max(4));
        attributes.push(quote!(wgpu::VertexAttribute { format: wgpu::VertexFormat::#format, offset: #offset, shader_location: #location }));
        fields.push((offset, (name.as_str(), ty)));
        (end, most) = (offset + scalar.size() * lanes, most.max(scalar.size()));
    }
    let size = end.next_multiple_of(most);
    let definition = plain_struct(
        &names::ident("Vertex"),
        "Its inputs, one after another.",
        size,
        &fields,
        types,
    );
    (!inputs.is_empty()).then(|| {
        quote! {
            #definition

            impl Vertex {
                /// The attribute of each field.
                pub const ATTRIBUTES: &[wgpu::VertexAttribute] = &[#(#attributes),*];

                /// The layout of a buffer of these.
                pub const fn layout(step_mode: wgpu::VertexStepMode) -> wgpu::VertexBufferLayout<'static> {
                    wgpu::VertexBufferLayout { array_stride: #size, step_mode, attributes: Self::ATTRIBUTES }
                }
            }
        }
    })
}
