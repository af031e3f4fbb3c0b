//! Images and samplers.

use super::memory::mem;
use super::queue::Core;
use super::sys::{self, Mem, create};
use crate::compute::error::{Error, Result};
use crate::compute::image::texel::Channel;
use crate::compute::image::{Address, Dimension, Filter, ImageLayout, Sampler};
use crate::compute::region::Region;
use opencl_sys::*;
use std::ptr::null_mut;

pub(super) fn create(core: &Core, layout: &ImageLayout, texels: Option<&Region>) -> Result<Mem> {
    let hardware = &core.hardware;
    if !hardware.has_images {
        return Err(hardware.lacks("it has no images"));
    }
    let flat =
        [CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH];
    let deep =
        [CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH];
    let (image_type, limits) = match layout.dimension {
        Dimension::D1 => (CL_MEM_OBJECT_IMAGE1D, flat),
        Dimension::D2 => (CL_MEM_OBJECT_IMAGE2D, flat),
        Dimension::D3 => (CL_MEM_OBJECT_IMAGE3D, deep),
        Dimension::D1Array => (CL_MEM_OBJECT_IMAGE1D_ARRAY, flat),
        Dimension::D2Array => (CL_MEM_OBJECT_IMAGE2D_ARRAY, flat),
        Dimension::Linear => (CL_MEM_OBJECT_IMAGE1D_BUFFER, [CL_DEVICE_IMAGE_MAX_BUFFER_SIZE; 3]),
        Dimension::Cube | Dimension::CubeArray => {
            return Err(hardware.lacks("OpenCL has no cube images"));
        }
    };
    let [width, height, depth] = limits.map(|key| hardware.size(key));
    layout
        .check_limits([width?, height?, depth?], hardware.size(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE)?)?;

    let format = cl_image_format {
        image_channel_order: layout.format.pick([CL_R, CL_RG, CL_RGBA]),
        image_channel_data_type: channel_type(layout.format.channel),
    };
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
        buffer: texels.map_or(null_mut(), mem),
    };
    match create!(clCreateImage(
        core.context.0,
        CL_MEM_READ_WRITE,
        &format,
        &description,
        null_mut()
    )) {
        Err(Error::Driver { status, .. }) if status.contains("IMAGE_FORMAT") => {
            Err(hardware.lacks(format!("it has no images of {}", layout.format)))
        }
        other => other.map(Mem),
    }
}

/// The extent of a whole image as transfers take it, with its layers as the next axis.
pub(super) fn extent(layout: &ImageLayout) -> [usize; 3] {
    match (layout.dimension, layout.extent) {
        (Dimension::D1Array, [width, ..]) => [width, layout.layers, 1],
        (Dimension::D2Array, [width, height, _]) => [width, height, layout.layers],
        (_, extent) => extent,
    }
}

fn channel_type(channel: Channel) -> cl_channel_type {
    match channel {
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
    }
}

pub(super) fn create_sampler(core: &Core, sampler: Sampler) -> Result<sys::Sampler> {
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
    create!(clCreateSampler(core.context.0, sampler.normalized.into(), address, filter))
        .map(sys::Sampler)
}
