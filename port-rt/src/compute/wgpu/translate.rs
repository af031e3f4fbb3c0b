//! From Port's SPIR-V to wgpu's modules and layouts.

use super::context::{checked, one_line, ready};
use super::image;
use crate::compute::backend::Format;
use port_model::{Dimension, Scalar};
use port_spirv::portable::Use;
use wgpu::naga::{self, Expression, ImageQuery, front::spv};
use wgpu::{BindingType, TextureSampleType, TextureViewDimension};

/// Reads adapted code.
pub(super) fn parse(words: &[u32]) -> Result<naga::Module, String> {
    // wgpu judges the code against the device's features, whatever capabilities it declares.
    let options = spv::Options {
        adjust_coordinate_space: false,
        strict_capabilities: false,
        ..Default::default()
    };
    let module = spv::Frontend::new(words.iter().copied(), &options).parse();
    let mut module = module.map_err(|error| format!("naga cannot read it: {error}"))?;
    // The questions that stand in for one about layers.
    let naga::Module { functions, global_variables, types, .. } = &mut module;
    for (_, naga::Function { expressions, .. }) in functions.iter_mut() {
        for handle in Vec::from_iter(expressions.iter().map(|(handle, _)| handle)) {
            if let Expression::ImageQuery { image, query } = expressions[handle]
                && let Expression::GlobalVariable(variable) = expressions[image]
                && let naga::TypeInner::Image { class, .. } =
                    types[global_variables[variable].ty].inner
                && let (ImageQuery::NumSamples, false) | (ImageQuery::NumLevels, true) =
                    (query, class.is_multisampled())
            {
                expressions[handle] =
                    Expression::ImageQuery { image, query: ImageQuery::NumLayers };
            }
        }
    }
    Ok(module)
}

/// The module of adapted code, or why the device does not take it.
///
/// # Safety
/// The code must have guards in place of the checks that `checks` leaves out.
pub(super) unsafe fn module(
    device: &wgpu::Device,
    name: &str,
    words: &[u32],
    checks: wgpu::ShaderRuntimeChecks,
) -> Result<wgpu::ShaderModule, String> {
    let source = wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(parse(words)?));
    let (wish, mut made) = (wgpu::ShaderModuleDescriptor { label: Some(name), source }, None);
    // SAFETY: the caller vouches for it.
    let create =
        || made.insert(unsafe { device.create_shader_module_trusted(wish, checks) }).clone();
    checked(device, "create_shader_module", create).map_err(|error| {
        let told = made.and_then(|it| ready(it.get_compilation_info())?.messages.pop());
        told.map_or(error.to_string(), |it| one_line(&it.message))
    })
}

/// `filters` says whether a texture can be filtered, or a sampler does.
pub(super) fn binding_type(
    usage: Use,
    filters: bool,
    has_dynamic_offset: bool,
) -> Result<BindingType, String> {
    let buffer = |ty, size| BindingType::Buffer {
        ty,
        has_dynamic_offset,
        min_binding_size: wgpu::BufferSize::new(size),
    };
    let view = |shape| match shape {
        (Dimension::Cube, true) => TextureViewDimension::CubeArray,
        (Dimension::Cube, false) => TextureViewDimension::Cube,
        (Dimension::D3, _) => TextureViewDimension::D3,
        (_, true) => TextureViewDimension::D2Array,
        (_, false) => TextureViewDimension::D2,
    };
    Ok(match usage {
        Use::Uniform { size } => buffer(wgpu::BufferBindingType::Uniform, size),
        Use::Storage { writes, size } => {
            buffer(wgpu::BufferBindingType::Storage { read_only: !writes }, size)
        }
        Use::Texture { shape, sample, multisampled, is_sampled } => BindingType::Texture {
            sample_type: match sample {
                None => TextureSampleType::Depth,
                Some(Scalar::I32) => TextureSampleType::Sint,
                Some(Scalar::U32) => TextureSampleType::Uint,
                Some(_) => TextureSampleType::Float { filterable: filters && is_sampled },
            },
            view_dimension: view(shape),
            multisampled,
        },
        Use::Image { shape, format, reads, writes } => BindingType::StorageTexture {
            access: match (reads, writes) {
                (true, true) => wgpu::StorageTextureAccess::ReadWrite,
                (true, false) => wgpu::StorageTextureAccess::ReadOnly,
                (false, _) => wgpu::StorageTextureAccess::WriteOnly,
            },
            format: match (Format::from_spirv(format), format) {
                (Some(format), _) => image::format(format),
                (_, 8) => wgpu::TextureFormat::Rg11b10Ufloat,
                (_, 11) => wgpu::TextureFormat::Rgb10a2Unorm,
                (_, 34) => wgpu::TextureFormat::Rgb10a2Uint,
                _ => return Err(format!("wgpu lacks SPIR-V's image format {format}")),
            },
            view_dimension: view(shape),
        },
        Use::Sampler { compares: true } => {
            BindingType::Sampler(wgpu::SamplerBindingType::Comparison)
        }
        Use::Sampler { .. } if filters => BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
        Use::Sampler { .. } => BindingType::Sampler(wgpu::SamplerBindingType::NonFiltering),
    })
}
