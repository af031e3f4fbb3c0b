//! Images and samplers.

use super::context::Core;
use super::hardware::ASKING;
use super::memory;
use super::sys::{Owned, Status};
use crate::compute::backend::{
    self, Address, Channel, Dimension, Filter, Format, ImageLayout, RawImage, Region, Result,
};
use opencl3::device::Device;
use opencl3::error_codes::{
    CL_IMAGE_FORMAT_NOT_SUPPORTED, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, ClError,
};
use opencl3::memory::*;
use opencl3::types::{cl_channel_type, cl_image_desc, cl_image_format, cl_mem};
use std::ptr::null_mut;

type Limit = fn(&Device) -> opencl3::Result<usize>;

pub(super) fn create(
    core: &Core,
    layout: &ImageLayout,
    texels: Option<&Region>,
) -> Result<Owned<Image>> {
    let hardware = &core.hardware;
    if !hardware.has_images {
        return Err(hardware.lacks("it has no images"));
    }
    if layout.levels > 1 {
        return Err(hardware.lacks("OpenCL has no mip levels"));
    }
    let depth: Limit = Device::image3d_max_depth;
    let flat = [Device::image2d_max_width, Device::image2d_max_height, depth];
    let deep = [Device::image3d_max_width, Device::image3d_max_height, depth];
    let (image_type, limits) = match layout.dimension {
        Dimension::D1 => (CL_MEM_OBJECT_IMAGE1D, flat),
        Dimension::D2 => (CL_MEM_OBJECT_IMAGE2D, flat),
        Dimension::D3 => (CL_MEM_OBJECT_IMAGE3D, deep),
        Dimension::D1Array => (CL_MEM_OBJECT_IMAGE1D_ARRAY, flat),
        Dimension::D2Array => (CL_MEM_OBJECT_IMAGE2D_ARRAY, flat),
        Dimension::Linear => {
            (CL_MEM_OBJECT_IMAGE1D_BUFFER, [Device::image_max_buffer_size as Limit; 3])
        }
        Dimension::Cube | Dimension::CubeArray => {
            return Err(hardware.lacks("OpenCL has no cube images"));
        }
    };
    let [width, height, depth] = limits.map(|ask| ask(&hardware.device).of(ASKING));
    let layers = hardware.device.image_max_array_size().of(ASKING)?;
    layout.check_limits([width?, height?, depth?], layers)?;

    let lacking = || hardware.lacks(format!("it has no images of {}", layout.format));
    let format = format(layout.format).ok_or_else(lacking)?;
    let description = cl_image_desc {
        image_type,
        image_width: layout.extent[0],
        image_height: layout.extent[1],
        image_depth: layout.extent[2],
        image_array_size: layout.layers,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: texels.map_or(null_mut(), memory::mem),
    };
    // SAFETY: the description is complete, its buffer is alive, and no host memory is given.
    match unsafe {
        Image::create(&core.context, CL_MEM_READ_WRITE, &format, &description, null_mut())
    } {
        Err(ClError(CL_IMAGE_FORMAT_NOT_SUPPORTED | CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)) => {
            Err(lacking())
        }
        made => made.map(Owned::from).of("clCreateImage"),
    }
}

/// The object behind an image of an OpenCL device.
pub(super) fn mem(image: &RawImage) -> cl_mem {
    image.handle::<Owned<Image>>().get()
}

/// OpenCL filters every format that it has and that a kernel reads as floats.
pub(super) fn can_filter(core: &Core, texel: Format) -> bool {
    let Some(wanted) = format(texel).filter(|_| core.hardware.has_images && !texel.is_integer())
    else {
        return false;
    };
    let key = |it: &cl_image_format| (it.image_channel_order, it.image_channel_data_type);
    let all = core.context.get_supported_image_formats(CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D);
    all.is_ok_and(|all| all.iter().any(|it| key(it) == key(&wanted)))
}

fn format(format: Format) -> Option<cl_image_format> {
    Some(cl_image_format {
        image_channel_order: format.pick([CL_R, CL_RG, CL_RGBA]),
        image_channel_data_type: channel_type(format.channel)?,
    })
}

fn channel_type(channel: Channel) -> Option<cl_channel_type> {
    Some(match channel {
        Channel::F32 => CL_FLOAT,
        Channel::F16 => CL_HALF_FLOAT,
        Channel::Unorm8 => CL_UNORM_INT8,
        Channel::Unorm16 => CL_UNORM_INT16,
        Channel::Snorm8 => CL_SNORM_INT8,
        Channel::Snorm16 => CL_SNORM_INT16,
        Channel::I8 => CL_SIGNED_INT8,
        Channel::I16 => CL_SIGNED_INT16,
        Channel::I32 => CL_SIGNED_INT32,
        Channel::U8 => CL_UNSIGNED_INT8,
        Channel::U16 => CL_UNSIGNED_INT16,
        Channel::U32 => CL_UNSIGNED_INT32,
        Channel::Depth16 | Channel::Depth32 => return None,
    })
}

pub(super) fn create_sampler(core: &Core, sampler: backend::Sampler) -> Result<Owned<Sampler>> {
    let address = match sampler.address {
        Address::ClampToEdge => CL_ADDRESS_CLAMP_TO_EDGE,
        Address::ClampToBorder => CL_ADDRESS_CLAMP,
        Address::Repeat => CL_ADDRESS_REPEAT,
        Address::Mirror => CL_ADDRESS_MIRRORED_REPEAT,
    };
    let filter = match sampler.filter {
        Filter::Nearest => CL_FILTER_NEAREST,
        Filter::Linear => CL_FILTER_LINEAR,
    };
    let made = Sampler::create(&core.context, sampler.normalized.into(), address, filter);
    made.map(Owned::from).of("clCreateSampler")
}
