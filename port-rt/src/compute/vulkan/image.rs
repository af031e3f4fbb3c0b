//! Images, texel buffers and samplers.

use super::context::{Context, Handles, Owned};
use super::heap::Use;
use super::memory::{self, Lease};
use super::status::Status;
use crate::compute::backend::{
    Address, Channel, Compare, Dimension, Error, Filter, Format, ImageLayout, Patch, RawImage,
    Region, Result, Sampler, lock,
};
use ash::vk::{self, ImageUsageFlags as As, ImageViewType as View};
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub(super) struct Texture {
    pub image: vk::Image,
    pub whole: vk::ImageSubresourceRange,
    pub is_writable: bool,
    pub can_filter: bool,
    /// Whether it has yet to be given the layout `GENERAL`.
    pub is_new: AtomicBool,
    /// One of each level, and then one of all if they are several.
    views: Vec<Owned<vk::ImageView>>,
    _owned: Option<(Owned<vk::Image>, Lease)>,
}

pub(super) struct TexelBuffer {
    pub view: Owned<vk::BufferView>,
}

impl Texture {
    pub fn new(context: &Arc<Context>, layout: &ImageLayout) -> Result<Self> {
        let (hardware, (image_type, view_type)) = (&context.hardware, types(layout.dimension));
        let family = context.family().queue_flags;
        if layout.format.is_depth() && !family.contains(vk::QueueFlags::GRAPHICS) {
            return Err(hardware.lacks("only a queue for graphics can fill a depth image"));
        }
        if view_type == View::CUBE_ARRAY && hardware.features.v1_0.image_cube_array == vk::FALSE {
            return Err(hardware.lacks("it lacks the Vulkan feature imageCubeArray"));
        }
        let mut info = vk::ImageCreateInfo::default()
            .image_type(image_type)
            .format(format(layout.format))
            .extent(extent(layout.extent))
            .mip_levels(layout.levels)
            .array_layers(layout.layers as u32)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(As::TRANSFER_SRC | As::TRANSFER_DST | As::SAMPLED | As::STORAGE);
        if matches!(view_type, View::CUBE | View::CUBE_ARRAY) {
            info.flags = vk::ImageCreateFlags::CUBE_COMPATIBLE;
        }
        let mut limits = limits_of(context, &info)?;
        if limits.is_none() {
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
        Error::check_limit(
            "the mip levels of an image",
            layout.levels.into(),
            limits.max_mip_levels.into(),
        )?;
        // SAFETY: the format and the size were checked, and the memory meets the requirements.
        unsafe {
            let image = Owned::new(context, "vkCreateImage", context.create_image(&info, None))?;
            let lease =
                Lease::new(context, context.get_image_memory_requirements(*image), Use::Image)?;
            context
                .bind_image_memory(*image, lease.piece.memory, lease.piece.range.start)
                .of("vkBindImageMemory")?;
            let texture = Self::borrowed(context, *image, layout, info.usage)?;
            Ok(Self { is_new: true.into(), _owned: Some((image, lease)), ..texture })
        }
    }

    /// # Safety
    /// `image` must be of `layout` and `usage`, have memory, and outlive the result.
    pub unsafe fn borrowed(
        context: &Arc<Context>,
        image: vk::Image,
        layout: &ImageLayout,
        usage: As,
    ) -> Result<Self> {
        let whole = vk::ImageSubresourceRange::default()
            .aspect_mask(aspect(layout.format))
            .level_count(layout.levels)
            .layer_count(layout.layers as u32);
        let view = |range| {
            let info = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(types(layout.dimension).1)
                .format(format(layout.format))
                .subresource_range(range);
            // SAFETY: the caller vouches for the image.
            Owned::new(context, "vkCreateImageView", unsafe {
                context.create_image_view(&info, None)
            })
        };
        let levels = (0..layout.levels).map(|level| whole.base_mip_level(level).level_count(1));
        Ok(Self {
            image,
            whole,
            is_writable: usage.contains(As::STORAGE),
            can_filter: can_filter(context, layout.format),
            is_new: false.into(),
            views: levels
                .chain((layout.levels > 1).then_some(whole))
                .map(view)
                .collect::<Result<_>>()?,
            _owned: None,
        })
    }

    /// The view of the levels that `image`, which is of this texture, has.
    pub fn view(&self, image: &RawImage) -> vk::ImageView {
        match image.layout().levels {
            1 => *self.views[image.first_level() as usize],
            all => *self.views[all as usize],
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
            .buffer(memory::buffer(texels))
            .format(format)
            .range(texels.size as u64);
        // SAFETY: the format and the size were checked, and the region starts its buffer.
        let view = unsafe { context.create_buffer_view(&info, None) };
        Ok(Self { view: Owned::new(context, "vkCreateBufferView", view)? })
    }
}

pub(super) fn can_filter(context: &Context, texel: Format) -> bool {
    let features = features(context, format(texel)).optimal_tiling_features;
    !texel.is_integer() && features.contains(vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR)
}

fn types(dimension: Dimension) -> (vk::ImageType, View) {
    use vk::ImageType as Type;
    match dimension {
        Dimension::D1 | Dimension::Linear => (Type::TYPE_1D, View::TYPE_1D),
        Dimension::D1Array => (Type::TYPE_1D, View::TYPE_1D_ARRAY),
        Dimension::D2 => (Type::TYPE_2D, View::TYPE_2D),
        Dimension::D2Array => (Type::TYPE_2D, View::TYPE_2D_ARRAY),
        Dimension::D3 => (Type::TYPE_3D, View::TYPE_3D),
        Dimension::Cube => (Type::TYPE_2D, View::CUBE),
        Dimension::CubeArray => (Type::TYPE_2D, View::CUBE_ARRAY),
    }
}

fn aspect(format: Format) -> vk::ImageAspectFlags {
    if format.is_depth() { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR }
}

fn extent(size: [usize; 3]) -> vk::Extent3D {
    let [width, height, depth] = size.map(|n| n as u32);
    vk::Extent3D { width, height, depth }
}

/// A patch as Vulkan takes it, with its layers apart from its other axes.
fn place(patch: &Patch) -> (vk::ImageSubresourceLayers, vk::Offset3D, vk::Extent3D) {
    let (layout, mut origin, mut size) = (patch.image.layout(), patch.origin, patch.size);
    let mut layers = vk::ImageSubresourceLayers::default()
        .aspect_mask(aspect(layout.format))
        .mip_level(patch.image.first_level())
        .layer_count(1);
    if let Some(axis) = layout.layer_axis() {
        layers = layers.base_array_layer(origin[axis] as u32).layer_count(size[axis] as u32);
        (origin[axis], size[axis]) = (0, 1);
    }
    let [x, y, z] = origin.map(|n| n as i32);
    (layers, vk::Offset3D { x, y, z }, extent(size))
}

/// A copy between `patch` and `texels`, in either direction.
pub(super) fn buffer_copy(patch: &Patch, texels: &Region) -> vk::BufferImageCopy {
    let (layers, offset, extent) = place(patch);
    vk::BufferImageCopy::default()
        .buffer_offset(texels.offset as u64)
        .image_subresource(layers)
        .image_offset(offset)
        .image_extent(extent)
}

pub(super) fn image_copy(from: &Patch, to: &Patch) -> vk::ImageCopy {
    let ((src_subresource, src_offset, extent), (dst_subresource, dst_offset, _)) =
        (place(from), place(to));
    vk::ImageCopy { src_subresource, src_offset, dst_subresource, dst_offset, extent }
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
        Channel::Depth16 => [F::D16_UNORM; 3],
        Channel::Depth32 => [F::D32_SFLOAT; 3],
    })
}

fn features(context: &Context, format: vk::Format) -> vk::FormatProperties {
    let Handles { instance, physical_device, .. } = &context.handles;
    // SAFETY: the physical device is one of the instance's.
    unsafe { instance.get_physical_device_format_properties(*physical_device, format) }
}

/// How large an image of this format, shape and usage may be; none if the device has no such image.
fn limits_of(
    context: &Context,
    image: &vk::ImageCreateInfo<'_>,
) -> Result<Option<vk::ImageFormatProperties>> {
    let Handles { instance, physical_device, .. } = &context.handles;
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
    let between_levels = match sampler.between_levels {
        Filter::Linear if sampler.normalized => vk::SamplerMipmapMode::LINEAR,
        _ => vk::SamplerMipmapMode::NEAREST,
    };
    let compare = sampler.compare.map(|compare| match compare {
        Compare::Less => vk::CompareOp::LESS,
        Compare::LessOrEqual => vk::CompareOp::LESS_OR_EQUAL,
        Compare::Equal => vk::CompareOp::EQUAL,
        Compare::NotEqual => vk::CompareOp::NOT_EQUAL,
        Compare::GreaterOrEqual => vk::CompareOp::GREATER_OR_EQUAL,
        Compare::Greater => vk::CompareOp::GREATER,
    });
    if compare.is_some() && !sampler.normalized {
        return Err(Error::Invalid(
            "a sampler in texels cannot compare: use `Sampler::new`".into(),
        ));
    }
    let info = vk::SamplerCreateInfo::default()
        .mipmap_mode(between_levels)
        .max_lod(if sampler.normalized { vk::LOD_CLAMP_NONE } else { 0.0 })
        .compare_enable(compare.is_some())
        .compare_op(compare.unwrap_or_default())
        .mag_filter(filter)
        .min_filter(filter)
        .address_mode_u(address)
        .address_mode_v(address)
        .address_mode_w(address)
        .unnormalized_coordinates(!sampler.normalized);
    // SAFETY: a `Sampler` in texels always clamps, as Vulkan demands.
    Ok(*new.insert(unsafe { context.create_sampler(&info, None) }.of("vkCreateSampler")?))
}
