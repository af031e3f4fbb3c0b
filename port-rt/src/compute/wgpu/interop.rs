//! Port's devices, buffers, images and sequences as wgpu's objects, and the reverse.

use super::context::Context;
use super::image::{self, Texture};
use super::memory::Storage;
use super::plan::Plan;
use super::queue::Queue;
use crate::compute::backend::{Api, Dimension, Error, Memory, RawImage, Region, Result, downcast};
use crate::compute::buffer::Buffer;
use crate::compute::device::Device;
use crate::compute::image::{AnyImage, Image, Shape, Texel};
use crate::compute::sequence::Sequence;
use crate::compute::slice::Slice;
use bytemuck::Pod;
use std::any::Any;
use std::sync::Arc;

impl Device {
    /// Joins a program's own device and queue. Port uses the features and limits that it was made with.
    ///
    /// Launches are gathered into batches, so [`flush`](Self::flush) before submitting work of your
    /// own that depends on them.
    pub fn from_wgpu(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self> {
        let context = Context::new(device, queue, None);
        if context.limits.max_compute_workgroups_per_dimension == 0 {
            return Err(context.lacks("its limits allow no compute shaders"));
        }
        Ok(Self::new(context.info.clone(), Box::new(Queue::new(context))))
    }

    /// Its device and queue, if it is a wgpu device.
    pub fn wgpu_handles(&self) -> Option<(&wgpu::Device, &wgpu::Queue)> {
        self.wgpu().ok().map(|context| (&context.device, &context.queue))
    }

    fn wgpu(&self) -> Result<&Arc<Context>> {
        let queue = (self.backend() as &dyn Any).downcast_ref::<Queue>();
        queue
            .map(|it| &it.0.context)
            .ok_or_else(|| Error::unsupported(self.name(), "it is no wgpu device"))
    }
}

impl<T: Pod> Buffer<T> {
    /// Uses an existing buffer of `device`, which must hold whole elements and whole words.
    ///
    /// A launch needs its usage `STORAGE`, and transfers `COPY_SRC` or `COPY_DST`.
    pub fn from_wgpu(device: &Device, buffer: wgpu::Buffer) -> Result<Self> {
        let (context, size, element) = (device.wgpu()?, buffer.size(), size_of::<T>());
        Error::check_limit("the bytes of a buffer", size, device.max_buffer_size())?;
        let size = size as usize;
        if !size.is_multiple_of(4) || size.checked_rem(element) != Some(0) {
            return Err(Error::Invalid(format!(
                "a buffer of {size} bytes does not hold whole words and whole elements of {element} bytes"
            )));
        }
        let memory = Memory { handle: Box::new(Storage::of(context, buffer)), address: None };
        Ok(Self::new(device, &Region::new(device.0.id, memory, size), size / element))
    }
}

impl<T: Pod> Slice<T> {
    /// The buffer that holds it and its bytes there, if it is on a wgpu device and not empty.
    ///
    /// Port's buffers can also be bound as vertex, index and indirect buffers.
    pub fn wgpu_buffer(&self) -> Option<wgpu::BufferSlice<'_>> {
        let region = self.region();
        let bytes = region.offset as u64..(region.offset + region.size) as u64;
        (self.device().api() == Api::Wgpu && region.size > 0)
            .then(|| region.memory::<Storage>().buffer.slice(bytes))
    }
}

impl<P: Texel, D: Shape> Image<P, D> {
    /// Uses an existing texture of `device`, which must have this shape, the format of `P` and one
    /// sample. An image of one dimension is a texture of two, with a height of one.
    pub fn from_wgpu(device: &Device, texture: wgpu::Texture) -> Result<Self> {
        let (context, size) = (device.wgpu()?, texture.size());
        let [width, height, depth] =
            [size.width, size.height, size.depth_or_array_layers].map(|n| n as usize);
        let wanted = match D::DIMENSION {
            Dimension::D3 => D::size([width, height, depth], 1),
            _ => D::size([width, height, 1], depth),
        };
        let layout = Self::layout(wanted, texture.mip_level_count())?;
        let ours = (
            image::dimension(&layout),
            image::extent(&layout, layout.axes()),
            image::format(P::FORMAT),
            1,
        );
        let theirs = (texture.dimension(), size, texture.format(), texture.sample_count());
        if ours != theirs || layout.dimension == Dimension::Linear {
            let shape = layout.dimension;
            return Err(Error::Invalid(format!(
                "the texture's dimension, size, format and samples are {theirs:?}, but a `{shape:?}` of {} needs {ours:?}",
                P::FORMAT
            )));
        }
        Ok(Self::new(
            device,
            RawImage::new(device.0.id, layout, Box::new(Texture::of(context, texture)), None),
        ))
    }

    /// The texture and a view of the image's levels, unless it is linear or on another kind of device.
    pub fn wgpu_texture(&self) -> Option<(&wgpu::Texture, wgpu::TextureView)> {
        let is_texture = self.device().api() == Api::Wgpu && self.raw().texels().is_none();
        is_texture
            .then(|| (&self.raw().handle::<Texture>().raw, image::view(self.raw(), self.levels())))
    }
}

impl Sequence {
    /// Adds the recorded work to an encoder of the caller's, and submits Port's earlier work.
    ///
    /// Its launches must all be safe methods, as for [`run`](Self::run). It runs with the values that
    /// it has now, whatever is [`set`](Self::set) later.
    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.device().wgpu()?;
        self.check_safe()?;
        downcast::<Plan>(self.lend()?).encode(encoder);
        self.device().flush()
    }
}
