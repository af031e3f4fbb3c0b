//! Images, texel buffers and samplers.

use super::context::{Context, Owned, Status};
use super::heap::{self, Lease, Use};
use crate::compute::error::Result;
use crate::compute::image::texel::{Channel, Format};
use crate::compute::image::{Address, Dimension, Filter, ImageLayout, Sampler};
use crate::compute::lock;
use crate::compute::region::Region;
use ash::vk;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub(super) const WHOLE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

pub(super) struct Texture {
    pub image: vk::Image,
    pub view: vk::ImageView,
    pub is_writable: bool,
    /// Whether it has yet to be given the layout `GENERAL`.
    pub is_new: AtomicBool,
    _owned: (Owned<vk::ImageView>, Owned<vk::Image>, Lease),
}

pub(super) struct TexelBuffer {
    pub view: Owned<vk::BufferView>,
}

impl Texture {
    pub fn new(context: &Arc<Context>, layout: &ImageLayout) -> Result<Self> {
        use vk::{ImageType as Type, ImageUsageFlags as As, ImageViewType as View};
        let hardware = &context.hardware;
        let (image_type, view_type) = match layout.dimension {
            Dimension::D1 | Dimension::Linear => (Type::TYPE_1D, View::TYPE_1D),
            Dimension::D1Array => (Type::TYPE_1D, View::TYPE_1D_ARRAY),
            Dimension::D2 => (Type::TYPE_2D, View::TYPE_2D),
            Dimension::D2Array => (Type::TYPE_2D, View::TYPE_2D_ARRAY),
            Dimension::D3 => (Type::TYPE_3D, View::TYPE_3D),
            Dimension::Cube => (Type::TYPE_2D, View::CUBE),
            Dimension::CubeArray => (Type::TYPE_2D, View::CUBE_ARRAY),
        };
        if view_type == View::CUBE_ARRAY && hardware.features.v1_0.image_cube_array == vk::FALSE {
            return Err(hardware.lacks("it lacks the Vulkan feature imageCubeArray"));
        }
        let mut info = vk::ImageCreateInfo::default()
            .image_type(image_type)
            .format(format(layout.format))
            .extent(extent(layout))
            .mip_levels(1)
            .array_layers(layout.layers as u32)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(As::TRANSFER_SRC | As::TRANSFER_DST | As::SAMPLED | As::STORAGE);
        if matches!(view_type, View::CUBE | View::CUBE_ARRAY) {
            info.flags = vk::ImageCreateFlags::CUBE_COMPATIBLE;
        }
        let mut limits = limits_of(context, &info)?;
        let is_writable = limits.is_some();
        if !is_writable {
            info.usage &= !As::STORAGE;
            limits = limits_of(context, &info)?;
        }
        let lacking = || {
            hardware.lacks(format!("it has no {:?} images of {}", layout.dimension, layout.format))
        };
        let limits = limits.ok_or_else(lacking)?;
        let vk::Extent3D { width, height, depth } = limits.max_extent;
        layout.check_limits(
            [width, height, depth].map(|n| n as usize),
            limits.max_array_layers as usize,
        )?;
        // SAFETY: the format and the size were checked, and the memory meets the requirements.
        unsafe {
            let image = Owned::new(context, "vkCreateImage", context.create_image(&info, None))?;
            let lease =
                Lease::new(context, context.get_image_memory_requirements(*image), Use::Image)?;
            context
                .bind_image_memory(*image, lease.memory, lease.range.start)
                .of("vkBindImageMemory")?;
            let info = vk::ImageViewCreateInfo::default()
                .image(*image)
                .view_type(view_type)
                .format(info.format)
                .subresource_range(WHOLE);
            let view =
                Owned::new(context, "vkCreateImageView", context.create_image_view(&info, None))?;
            Ok(Self {
                image: *image,
                view: *view,
                is_writable,
                is_new: true.into(),
                _owned: (view, image, lease),
            })
        }
    }
}

impl TexelBuffer {
    pub fn new(context: &Arc<Context>, layout: &ImageLayout, texels: &Region) -> Result<Self> {
        use vk::FormatFeatureFlags as Can;
        layout.check_limits([context.limits().max_texel_buffer_elements as usize; 3], 1)?;
        let format = format(layout.format);
        if !features(context, format)
            .buffer_features
            .contains(Can::UNIFORM_TEXEL_BUFFER | Can::STORAGE_TEXEL_BUFFER)
        {
            return Err(context
                .hardware
                .lacks(format!("it has no linear images of {}", layout.format)));
        }
        let info = vk::BufferViewCreateInfo::default()
            .buffer(heap::buffer(texels))
            .format(format)
            .range(texels.size as u64);
        // SAFETY: the format and the size were checked, and the region starts its buffer.
        let view = unsafe { context.create_buffer_view(&info, None) };
        Ok(Self { view: Owned::new(context, "vkCreateBufferView", view)? })
    }
}

fn extent(layout: &ImageLayout) -> vk::Extent3D {
    let [width, height, depth] = layout.extent.map(|n| n as u32);
    vk::Extent3D { width, height, depth }
}

/// A copy between a whole image and `texels`.
pub(super) fn whole_copy(layout: &ImageLayout, texels: &Region) -> vk::BufferImageCopy {
    let layers = vk::ImageSubresourceLayers::default()
        .aspect_mask(WHOLE.aspect_mask)
        .layer_count(layout.layers as u32);
    vk::BufferImageCopy::default()
        .buffer_offset(texels.offset as u64)
        .image_subresource(layers)
        .image_extent(extent(layout))
}

fn format(format: Format) -> vk::Format {
    use vk::Format as F;
    format.pick(match format.channel {
        Channel::F32 => [F::R32_SFLOAT, F::R32G32_SFLOAT, F::R32G32B32A32_SFLOAT],
        Channel::F16 => [F::R16_SFLOAT, F::R16G16_SFLOAT, F::R16G16B16A16_SFLOAT],
        Channel::Unorm8 => [F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8A8_UNORM],
        Channel::Unorm16 => [F::R16_UNORM, F::R16G16_UNORM, F::R16G16B16A16_UNORM],
        Channel::Snorm8 => [F::R8_SNORM, F::R8G8_SNORM, F::R8G8B8A8_SNORM],
        Channel::Snorm16 => [F::R16_SNORM, F::R16G16_SNORM, F::R16G16B16A16_SNORM],
        Channel::I8 => [F::R8_SINT, F::R8G8_SINT, F::R8G8B8A8_SINT],
        Channel::I16 => [F::R16_SINT, F::R16G16_SINT, F::R16G16B16A16_SINT],
        Channel::I32 => [F::R32_SINT, F::R32G32_SINT, F::R32G32B32A32_SINT],
        Channel::U8 => [F::R8_UINT, F::R8G8_UINT, F::R8G8B8A8_UINT],
        Channel::U16 => [F::R16_UINT, F::R16G16_UINT, F::R16G16B16A16_UINT],
        Channel::U32 => [F::R32_UINT, F::R32G32_UINT, F::R32G32B32A32_UINT],
    })
}

fn features(context: &Context, format: vk::Format) -> vk::FormatProperties {
    let super::Handles { instance, physical_device, .. } = &context.handles;
    // SAFETY: the physical device is one of the instance's.
    unsafe { instance.get_physical_device_format_properties(*physical_device, format) }
}

/// How large an image of this format, shape and usage may be; none if the device has no such image.
fn limits_of(
    context: &Context,
    image: &vk::ImageCreateInfo<'_>,
) -> Result<Option<vk::ImageFormatProperties>> {
    let super::Handles { instance, physical_device, .. } = &context.handles;
    let vk::ImageCreateInfo { format, image_type, tiling, usage, flags, .. } = *image;
    // SAFETY: the physical device is one of the instance's.
    let limits = unsafe {
        instance.get_physical_device_image_format_properties(
            *physical_device,
            format,
            image_type,
            tiling,
            usage,
            flags,
        )
    };
    match limits {
        Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED) => Ok(None),
        other => other.map(Some).of("vkGetPhysicalDeviceImageFormatProperties"),
    }
}

/// The device's object for `sampler`, which lives as long as the device.
pub(super) fn sampler(context: &Context, sampler: Sampler) -> Result<vk::Sampler> {
    let mut known = lock(&context.samplers);
    let new = match known.entry(sampler) {
        Entry::Occupied(known) => return Ok(*known.get()),
        Entry::Vacant(new) => new,
    };
    let filter = match sampler.filter {
        Filter::Nearest => vk::Filter::NEAREST,
        Filter::Linear => vk::Filter::LINEAR,
    };
    let address = match sampler.address {
        Address::ClampToEdge => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        Address::ClampToBorder => vk::SamplerAddressMode::CLAMP_TO_BORDER,
        Address::Repeat => vk::SamplerAddressMode::REPEAT,
        Address::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
    };
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(filter)
        .min_filter(filter)
        .address_mode_u(address)
        .address_mode_v(address)
        .address_mode_w(address)
        .unnormalized_coordinates(!sampler.normalized);
    // SAFETY: a `Sampler` in texels always clamps, as Vulkan demands.
    Ok(*new.insert(unsafe { context.create_sampler(&info, None) }.of("vkCreateSampler")?))
}
