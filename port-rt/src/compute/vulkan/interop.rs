//! Port's devices, buffers, images and sequences as Vulkan's objects, and the reverse.

use super::context::{Context, Handles};
use super::device::{Open, Parts};
use super::features::Features;
use super::hardware::Hardware;
use super::hazards::Stage;
use super::image::Texture;
use super::memory::{self, Storage};
use crate::compute::backend::{Api, Dimension, Error, Memory, RawImage, Region, Result, downcast};
use crate::compute::buffer::Buffer;
use crate::compute::device::Device;
use crate::compute::image::{AnyImage, Image, Shape, Texel};
use crate::compute::sequence::Sequence;
use crate::compute::slice::Slice;
use ash::vk;
use bytemuck::Pod;
use std::any::Any;
use std::fmt;

impl Device {
    /// Joins an existing device, whose instance was made for `api_version` and which has the
    /// features `enabled`. Port destroys none of the handles.
    ///
    /// # Safety
    /// The handles must be valid until this device and all that was made from it are dropped.
    /// While any call of Port may be running, the queue may only be used through
    /// [`with_vulkan_queue`](Self::with_vulkan_queue).
    pub unsafe fn from_vulkan(
        handles: Handles,
        api_version: u32,
        enabled: &Features,
    ) -> Result<Self> {
        let mut hardware = Hardware::new(&handles.instance, handles.physical_device, api_version)?;
        (hardware.features, hardware.extensions) = (*enabled, Vec::new());
        let info = hardware.info.clone();
        Ok(Self::new(info, Box::new(Open::new(Context::joined(hardware, handles), None))))
    }

    /// Its Vulkan objects, if it is a Vulkan device. They are valid for as long as it lives.
    pub fn vulkan_handles(&self) -> Option<&Handles> {
        Some(&self.vulkan().ok()?.context.handles)
    }

    /// Submits all of Port's work, then lends the queue to `submit`, which must not use this device.
    ///
    /// Port's later work waits for whatever that submits. To see Port's earlier work, those commands
    /// must begin with a memory barrier of their own.
    pub fn with_vulkan_queue<R>(&self, submit: impl FnOnce(vk::Queue) -> R) -> Result<R> {
        self.vulkan()?.queue.lend(submit)
    }

    fn vulkan(&self) -> Result<&Open> {
        let open = (self.backend() as &dyn Any).downcast_ref();
        open.ok_or_else(|| Error::unsupported(self.name(), "it is no Vulkan device"))
    }
}

impl<T: Pod> Buffer<T> {
    /// Uses the first `len` elements of an existing buffer, which Port does not destroy.
    ///
    /// # Safety
    /// `buffer` must belong to `device`, hold so many elements, allow every use that is made of it
    /// (storage, transfer, indirect), and stay valid until all work on it has ended.
    pub unsafe fn from_vulkan(device: &Device, buffer: vk::Buffer, len: usize) -> Result<Self> {
        device.vulkan()?;
        let memory = Memory { handle: Box::new(Storage::borrowed(buffer)), address: None };
        Ok(Self::new(device, &Region::new(device.0.id, memory, len * size_of::<T>()), len))
    }
}

impl<T: Pod> Slice<T> {
    /// The buffer that holds it and its bytes there, if it is on a Vulkan device.
    ///
    /// Port's buffers can also be bound as vertex, index and indirect buffers.
    pub fn vulkan_buffer(&self) -> Option<vk::DescriptorBufferInfo> {
        let region = self.region();
        (self.device().api() == Api::Vulkan && !region.is_null()).then(|| {
            vk::DescriptorBufferInfo {
                buffer: memory::buffer(region),
                offset: region.offset as u64,
                range: region.size as u64,
            }
        })
    }
}

impl<P: Texel, D: Shape> Image<P, D> {
    /// Uses an existing image with so many mip levels, which Port does not destroy.
    ///
    /// Shaders can write it if `usage`, which it was made with, has `STORAGE`.
    ///
    /// # Safety
    /// `image` must belong to `device`, have this size and shape, the format of `P`, optimal tiling
    /// and one sample, and allow every use that is made of it. It must stay valid, and in the layout
    /// `GENERAL` whenever Port's work runs, until this is dropped and all work on it has ended.
    pub unsafe fn from_vulkan(
        device: &Device,
        image: vk::Image,
        size: D::Size,
        levels: u32,
        usage: vk::ImageUsageFlags,
    ) -> Result<Self> {
        let layout = Self::layout(size, levels)?;
        if layout.dimension == Dimension::Linear {
            return Err(Error::Invalid("a linear image is a buffer, not a `VkImage`".into()));
        }
        // SAFETY: the caller vouches for it.
        let texture =
            unsafe { Texture::borrowed(&device.vulkan()?.context, image, &layout, usage)? };
        Ok(Self::new(device, RawImage::new(device.0.id, layout, Box::new(texture), None)))
    }

    /// The image and a view of all of it, unless it is linear or on another kind of device.
    /// Its layout is always `GENERAL`.
    pub fn vulkan_image(&self) -> Option<(vk::Image, vk::ImageView)> {
        let is_image = self.device().api() == Api::Vulkan && self.raw().texels().is_none();
        let texture = is_image.then(|| self.raw().handle::<Texture>())?;
        Some((texture.image, texture.view(self.raw())))
    }
}

/// Keeps alive what [`Sequence::record_into`] put into a command buffer.
#[must_use = "keep it until the command buffer has ended, or is reset"]
pub struct Recorded(Parts);

impl Sequence {
    /// Adds the recorded work to a command buffer of the caller's, and submits Port's earlier work.
    ///
    /// It starts with a barrier on all earlier commands, and ends with one for all later commands
    /// on the device. Afterwards no pipeline or descriptor set is bound.
    ///
    /// # Safety
    /// As for [`replay`](Self::replay). `commands` must be a primary buffer of this device that is
    /// recording outside a render pass, and be submitted only to Port's queue. The result must
    /// live, and the sequence's buffers stay unmapped, for as long as `commands` can run.
    pub unsafe fn record_into(&self, commands: vk::CommandBuffer) -> Result<Recorded> {
        let device = self.device();
        let context = &device.vulkan()?.context;
        let parts = downcast::<Parts>(self.lend()?).clone();
        device.flush()?;
        // SAFETY: the caller vouches for `commands`, and keeps the parts, which have ended and
        // allow simultaneous use.
        unsafe {
            parts.iter().for_each(|part| context.cmd_execute_commands(commands, &[part.raw]));
            Stage::ANY.before(Stage::ANY, context, commands);
        }
        Ok(Recorded(parts))
    }
}

impl fmt::Debug for Recorded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Recorded({} command buffers)", self.0.len())
    }
}
