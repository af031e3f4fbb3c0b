//! The CPU device's images: rows of texels, one after another.

use super::memory::{Block, pointer};
use crate::compute::backend::{
    Address, Channel, Dimension, Error, Filter, ImageLayout, Patch, Region, Result, Sampler,
};
use std::ptr;

/// Up to here, a `float` tells every texel of a row from the next.
const LONGEST: usize = 1 << 24;

/// What a kernel is given the address of. `port-ir` has the same struct in `library/image.cl`.
#[repr(C)]
struct Description {
    texels: usize,
    /// The layers of an array count as its depth.
    extent: [i32; 3],
    /// OpenCL's number for the type of its channels.
    channel_type: i32,
    channels: i32,
    channel_size: i32,
}

pub(super) struct Image {
    description: Description,
    /// None for a view of a buffer.
    _memory: Option<Block>,
}

impl Image {
    pub fn new(device: &str, layout: &ImageLayout, buffer: Option<&Region>) -> Result<Self> {
        let lacks = |what: &str| Err(Error::unsupported(device, format!("OpenCL C has no {what}")));
        let (channel_type, channel_size) = match layout.format.channel {
            _ if layout.levels > 1 => return lacks("mip levels"),
            _ if matches!(layout.dimension, Dimension::Cube | Dimension::CubeArray) => {
                return lacks("cube images");
            }
            Channel::Depth16 | Channel::Depth32 => return lacks("depth images"),
            Channel::Snorm8 => (0x10d0, 1),
            Channel::Snorm16 => (0x10d1, 2),
            Channel::Unorm8 => (0x10d2, 1),
            Channel::Unorm16 => (0x10d3, 2),
            Channel::I8 => (0x10d7, 1),
            Channel::I16 => (0x10d8, 2),
            Channel::I32 => (0x10d9, 4),
            Channel::U8 => (0x10da, 1),
            Channel::U16 => (0x10db, 2),
            Channel::U32 => (0x10dc, 4),
            Channel::F16 => (0x10dd, 2),
            Channel::F32 => (0x10de, 4),
        };
        let width = if layout.dimension == Dimension::Linear { i32::MAX as usize } else { LONGEST };
        layout.check_limits([width, LONGEST, LONGEST], LONGEST)?;
        let channels = layout.format.channels as i32;
        let size = layout.texels().saturating_mul((channels * channel_size) as usize);
        let (start, memory) = match buffer {
            Some(region) => (pointer(region), None),
            None => Block::new(size, 1).map(|block| (block.start(), Some(block)))?,
        };
        let [width, height, depth] = layout.extent;
        let extent = [width, height, depth * layout.layers].map(|length| length as i32);
        let description = Description {
            texels: start.expose_provenance(),
            extent,
            channel_type,
            channels,
            channel_size,
        };
        Ok(Self { description, _memory: memory })
    }

    /// What a kernel takes for it. It is only read.
    pub fn argument(&self) -> *mut u8 {
        ptr::from_ref(&self.description).cast_mut().cast()
    }
}

/// The bytes of each row of `patch`, and where each starts.
pub(super) fn rows(patch: &Patch) -> (usize, impl Iterator<Item = *mut u8>) {
    let Description { texels, channels, channel_size, .. } =
        patch.image.handle::<Image>().description;
    let (texel, [width, height, _]) =
        ((channels * channel_size) as usize, patch.image.layout().axes());
    let ([x, y, z], [across, down, deep]) = (patch.origin, patch.size);
    let rows = (z..z + deep).flat_map(move |z| (y..y + down).map(move |y| z * height + y));
    (
        across * texel,
        rows.map(move |row| ptr::with_exposed_provenance_mut(texels + (row * width + x) * texel)),
    )
}

/// The bits that OpenCL C's constants give such a sampler.
pub(super) fn sampler_bits(sampler: &Sampler) -> usize {
    let address = match sampler.address {
        Address::ClampToEdge => 2,
        Address::ClampToBorder => 4,
        Address::Repeat => 6,
        Address::Mirror => 8,
    };
    usize::from(sampler.normalized)
        | address
        | if sampler.filter == Filter::Linear { 0x20 } else { 0x10 }
}
