//! The CPU device's images: rows of texels, one after another.

use super::memory::{Block, pointer};
use crate::compute::backend::{
    Address, Channel, Dimension, Filter, ImageLayout, Patch, RawImage, Region, Result, Sampler,
};
use std::ptr;

/// Up to here, a `float` tells every texel of a row from the next.
const LONGEST: usize = 1 << 24;

/// What a kernel is given the address of. `port-ir` has its start in `library/image.cl`, and all of
/// it in `runtime/texels.rs`.
#[repr(C)]
pub(super) struct Description {
    texels: usize,
    /// The layers of an array count as its depth.
    extent: [i32; 3],
    /// OpenCL's number for the type of its channels.
    channel_type: i32,
    channels: i32,
    channel_size: i32,
    depth: u32,
    layers: u32,
    levels: u32,
    /// The bytes of all its levels, and where each starts. A shader takes no image that they miss.
    size: u32,
    starts: [u32; 32],
}

/// An image in which no texel exists.
pub(super) static NOTHING: Description = Description {
    texels: 0,
    extent: [0; 3],
    channel_type: FLOAT,
    channels: 4,
    channel_size: 4,
    depth: 0,
    layers: 0,
    levels: 0,
    size: 0,
    starts: [0; 32],
};
const FLOAT: i32 = 0x10de;

pub(super) struct Image {
    /// That of each level alone, and last that of all.
    descriptions: Vec<Description>,
    pub size: usize,
    /// None for a view of a buffer.
    _memory: Option<Block>,
}

impl Image {
    pub fn new(layout: &ImageLayout, buffer: Option<&Region>) -> Result<Self> {
        let (channel_type, channel_size) = match layout.format.channel {
            Channel::Snorm8 => (0x10d0, 1),
            Channel::Snorm16 => (0x10d1, 2),
            Channel::Unorm8 => (0x10d2, 1),
            Channel::Unorm16 | Channel::Depth16 => (0x10d3, 2),
            Channel::I8 => (0x10d7, 1),
            Channel::I16 => (0x10d8, 2),
            Channel::I32 => (0x10d9, 4),
            Channel::U8 => (0x10da, 1),
            Channel::U16 => (0x10db, 2),
            Channel::U32 => (0x10dc, 4),
            Channel::F16 => (0x10dd, 2),
            Channel::F32 | Channel::Depth32 => (FLOAT, 4),
        };
        let width = if layout.dimension == Dimension::Linear { i32::MAX as usize } else { LONGEST };
        layout.check_limits([width, LONGEST, LONGEST], LONGEST)?;
        let channels = layout.format.channels as i32;
        let extent = |level: u32| layout.extent.map(|length| (length >> level).max(1));
        let (mut starts, mut size) = (Vec::new(), 0_usize);
        for level in 0..layout.levels {
            starts.push(size);
            let texels = ImageLayout { extent: extent(level), ..*layout }.texels();
            size = size.saturating_add(texels.saturating_mul((channels * channel_size) as usize));
        }
        starts.push(size);
        let (start, memory) = match buffer {
            Some(region) => (pointer(region), None),
            None => Block::new(size, 1).map(|block| (block.start(), Some(block)))?,
        };
        let describe = |first: u32, levels: u32| {
            let ([width, height, depth], own) = (extent(first), &starts[first as usize..]);
            Description {
                texels: start.wrapping_add(own[0]).expose_provenance(),
                extent: [width, height, depth * layout.layers].map(|length| length as i32),
                channel_type,
                channels,
                channel_size,
                depth: depth as u32,
                layers: layout.layers as u32,
                levels,
                size: (own[levels as usize] - own[0]) as u32,
                starts: std::array::from_fn(|level| {
                    own.get(level).map_or(0, |it| (it - own[0]) as u32)
                }),
            }
        };
        let alone = (0..layout.levels).map(|level| describe(level, 1));
        Ok(Self {
            descriptions: alone.chain([describe(0, layout.levels)]).collect(),
            size,
            _memory: memory,
        })
    }
}

fn description(image: &RawImage) -> &Description {
    let all = &image.handle::<Image>().descriptions;
    &all[if image.layout().levels == 1 { image.first_level() as usize } else { all.len() - 1 }]
}

/// What a kernel takes for `image`. It is only read.
pub(super) fn argument(image: &RawImage) -> *mut u8 {
    ptr::from_ref(description(image)).cast_mut().cast()
}

/// The bytes of each row of `patch`, and where each starts.
pub(super) fn rows(patch: &Patch) -> (usize, impl Iterator<Item = *mut u8>) {
    let Description { texels, channels, channel_size, .. } = *description(&patch.image);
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
