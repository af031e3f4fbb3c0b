//! Vulkan's own objects: Port's going out, and those of a running engine coming in.

mod adapter;
mod block;
mod context;
mod descriptors;
mod device;
mod encoder;
mod features;
mod hazards;
mod heap;
mod image;
mod launch;
mod pipeline;
mod queue;
mod spirv;
mod split;

pub(super) use adapter::adapters;
pub use ash;
pub use features::Features;

use super::backend::Memory;
use super::error::{Error, Result};
use super::image::{AnyImage, Shape, Texel};
use super::region::Region;
use super::{Api, Buffer, Device, Image, Slice};
use adapter::Hardware;
use ash::vk;
use bytemuck::Pod;
use context::Context;
use device::Open;
use heap::Storage;
use std::any::Any;

/// The objects behind a [`Device`].
#[derive(Clone)]
pub struct Handles {
    /// The instance, of Vulkan 1.1 or later.
    pub instance: ash::Instance,
    /// The physical device.
    pub physical_device: vk::PhysicalDevice,
    /// The logical device.
    pub device: ash::Device,
    /// The family of the queue, which must support compute.
    pub queue_family: u32,
    /// The queue that Port submits to.
    pub queue: vk::Queue,
}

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
        Some(&self.vulkan()?.context.handles)
    }

    /// Submits all of Port's work, then lends the queue to `submit`, which must not use this device.
    ///
    /// Port's later work waits for whatever that submits. To see Port's earlier work, those commands
    /// must begin with a memory barrier of their own.
    pub fn with_vulkan_queue<R>(&self, submit: impl FnOnce(vk::Queue) -> R) -> Result<R> {
        self.vulkan().ok_or_else(|| not_vulkan(self))?.queue.lend(submit)
    }

    fn vulkan(&self) -> Option<&Open> {
        (self.backend() as &dyn Any).downcast_ref()
    }
}

fn not_vulkan(device: &Device) -> Error {
    Error::unsupported(device.name(), "it is no Vulkan device")
}

impl<T: Pod> Buffer<T> {
    /// Uses the first `len` elements of an existing buffer, which Port does not destroy.
    ///
    /// # Safety
    /// `buffer` must belong to `device`, hold so many elements, allow every use that is made of it
    /// (storage, transfer, indirect), and stay valid until all work on it has ended.
    pub unsafe fn from_vulkan(device: &Device, buffer: vk::Buffer, len: usize) -> Result<Self> {
        device.vulkan().ok_or_else(|| not_vulkan(device))?;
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
        (self.device().api() == Api::Vulkan).then(|| vk::DescriptorBufferInfo {
            buffer: heap::buffer(region),
            offset: region.offset as u64,
            range: region.size as u64,
        })
    }
}

impl<P: Texel, D: Shape> Image<P, D> {
    /// The image and a view of all of it, unless it is linear or on another kind of device.
    /// Its layout is always `GENERAL`.
    pub fn vulkan_image(&self) -> Option<(vk::Image, vk::ImageView)> {
        let is_image = self.device().api() == Api::Vulkan && self.raw().texels().is_none();
        is_image.then(|| self.raw().handle::<image::Texture>()).map(|it| (it.image, it.view))
    }
}
