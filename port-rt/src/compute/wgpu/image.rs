//! Textures and samplers.

use super::context::Context;
use super::memory::Serial;
use crate::compute::backend::{
    Address, Channel, Compare, Dimension, Filter, Format, ImageLayout, Patch, RawImage, Result,
    Sampler, lock,
};
use std::sync::Arc;
use wgpu::{Features, TextureFormat, TextureUsages as As, TextureViewDimension};

pub(super) struct Texture {
    pub raw: wgpu::Texture,
    pub serial: Serial,
}

pub(super) fn format(format: Format) -> TextureFormat {
    use TextureFormat::*;
    format.pick(match format.channel {
        Channel::F32 => [R32Float, Rg32Float, Rgba32Float],
        Channel::F16 => [R16Float, Rg16Float, Rgba16Float],
        Channel::Unorm8 => [R8Unorm, Rg8Unorm, Rgba8Unorm],
        Channel::Unorm16 => [R16Unorm, Rg16Unorm, Rgba16Unorm],
        Channel::Snorm8 => [R8Snorm, Rg8Snorm, Rgba8Snorm],
        Channel::Snorm16 => [R16Snorm, Rg16Snorm, Rgba16Snorm],
        Channel::I8 => [R8Sint, Rg8Sint, Rgba8Sint],
        Channel::I16 => [R16Sint, Rg16Sint, Rgba16Sint],
        Channel::I32 => [R32Sint, Rg32Sint, Rgba32Sint],
        Channel::U8 => [R8Uint, Rg8Uint, Rgba8Uint],
        Channel::U16 => [R16Uint, Rg16Uint, Rgba16Uint],
        Channel::U32 => [R32Uint, Rg32Uint, Rgba32Uint],
        Channel::Depth16 => [Depth16Unorm; 3],
        Channel::Depth32 => [Depth32Float; 3],
    })
}

pub(super) fn can_filter(context: &Context, texel: Format) -> bool {
    let flags = context.format_features(format(texel)).flags;
    !texel.is_depth() && flags.contains(wgpu::TextureFormatFeatureFlags::FILTERABLE)
}

/// An image of one dimension is one row of two, since wgpu's have neither layers nor levels.
fn view_dimension(dimension: Dimension) -> TextureViewDimension {
    match dimension {
        Dimension::D1 | Dimension::D2 | Dimension::Linear => TextureViewDimension::D2,
        Dimension::D1Array | Dimension::D2Array => TextureViewDimension::D2Array,
        Dimension::D3 => TextureViewDimension::D3,
        Dimension::Cube => TextureViewDimension::Cube,
        Dimension::CubeArray => TextureViewDimension::CubeArray,
    }
}

/// Numbers along the axes of `layout` as those along wgpu's, where `row` fills the gap.
fn axes(layout: &ImageLayout, [x, y, z]: [usize; 3], row: usize) -> [u32; 3] {
    if layout.dimension == Dimension::D1Array { [x, row, y] } else { [x, y, z] }.map(|n| n as u32)
}

pub(super) fn extent(layout: &ImageLayout, size: [usize; 3]) -> wgpu::Extent3d {
    let [width, height, depth_or_array_layers] = axes(layout, size, 1);
    wgpu::Extent3d { width, height, depth_or_array_layers }
}

pub(super) fn corner(patch: &Patch) -> wgpu::TexelCopyTextureInfo<'_> {
    let [x, y, z] = axes(&patch.image.layout(), patch.origin, 0);
    let (mip_level, origin) = (patch.image.first_level(), wgpu::Origin3d { x, y, z });
    wgpu::TexelCopyTextureInfo {
        mip_level,
        origin,
        ..patch.image.handle::<Texture>().raw.as_image_copy()
    }
}

pub(super) fn dimension(layout: &ImageLayout) -> wgpu::TextureDimension {
    view_dimension(layout.dimension).compatible_texture_dimension()
}

impl Texture {
    pub fn new(context: &Arc<Context>, layout: &ImageLayout) -> Result<Self> {
        let (limits, is_volume) = (&context.limits, layout.dimension == Dimension::D3);
        let most = if is_volume {
            limits.max_texture_dimension_3d
        } else {
            limits.max_texture_dimension_2d
        };
        layout.check_limits([most as usize; 3], limits.max_texture_array_layers as usize)?;
        let format = format(layout.format);
        if !context.has(format.required_features()) {
            return Err(context.lacks(format!("it has no images of {}", layout.format)));
        }
        let drawn = if is_volume { As::empty() } else { As::RENDER_ATTACHMENT };
        let wanted =
            As::COPY_SRC | As::COPY_DST | As::TEXTURE_BINDING | As::STORAGE_BINDING | drawn;
        let wish = wgpu::TextureDescriptor {
            label: None,
            size: extent(layout, layout.axes()),
            mip_level_count: layout.levels,
            sample_count: 1,
            dimension: dimension(layout),
            format,
            usage: wanted & context.format_features(format).allowed_usages,
            view_formats: &[],
            texture_binding_view_dimension: Some(view_dimension(layout.dimension)),
        };
        Ok(Self::of(
            context,
            context.checked("create_texture", |device| device.create_texture(&wish))?,
        ))
    }

    pub fn of(context: &Arc<Context>, raw: wgpu::Texture) -> Self {
        Self { raw, serial: Serial::new(context) }
    }
}

/// A view of the first `levels` of `image`.
pub(super) fn view(image: &RawImage, levels: u32) -> wgpu::TextureView {
    image.handle::<Texture>().raw.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(view_dimension(image.layout().dimension)),
        base_mip_level: image.first_level(),
        mip_level_count: Some(levels),
        ..Default::default()
    })
}

pub(super) fn sampler(context: &Context, sampler: Sampler) -> Result<wgpu::Sampler> {
    if let Some(known) = lock(&context.samplers).get(&sampler) {
        return Ok(known.clone());
    }
    let (address, border_color) = match sampler.address {
        Address::ClampToEdge => (wgpu::AddressMode::ClampToEdge, None),
        Address::Repeat => (wgpu::AddressMode::Repeat, None),
        Address::Mirror => (wgpu::AddressMode::MirrorRepeat, None),
        Address::ClampToBorder if context.has(Features::ADDRESS_MODE_CLAMP_TO_BORDER) => {
            (wgpu::AddressMode::ClampToBorder, Some(wgpu::SamplerBorderColor::TransparentBlack))
        }
        Address::ClampToBorder => {
            return Err(context.lacks("its samplers cannot clamp to the border"));
        }
    };
    let filter = match sampler.filter {
        Filter::Nearest => wgpu::FilterMode::Nearest,
        Filter::Linear => wgpu::FilterMode::Linear,
    };
    let wish = wgpu::SamplerDescriptor {
        address_mode_u: address,
        address_mode_v: address,
        address_mode_w: address,
        mag_filter: filter,
        min_filter: filter,
        mipmap_filter: match sampler.between_levels {
            Filter::Nearest => wgpu::MipmapFilterMode::Nearest,
            Filter::Linear => wgpu::MipmapFilterMode::Linear,
        },
        compare: sampler.compare.map(|compare| match compare {
            Compare::Less => wgpu::CompareFunction::Less,
            Compare::LessOrEqual => wgpu::CompareFunction::LessEqual,
            Compare::Equal => wgpu::CompareFunction::Equal,
            Compare::NotEqual => wgpu::CompareFunction::NotEqual,
            Compare::GreaterOrEqual => wgpu::CompareFunction::GreaterEqual,
            Compare::Greater => wgpu::CompareFunction::Greater,
        }),
        border_color,
        ..Default::default()
    };
    let made = context.checked("create_sampler", |device| device.create_sampler(&wish))?;
    Ok(lock(&context.samplers).entry(sampler).or_insert(made).clone())
}
