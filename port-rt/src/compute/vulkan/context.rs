//! The logical device, which every object holds until it is destroyed.

use super::hardware::Hardware;
use super::heap::Heap;
use super::status::Status;
use crate::compute::backend::{Result, Sampler, lock};
use ash::ext::debug_utils;
use ash::prelude::VkResult;
use ash::vk;
use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

/// The objects behind a [`Device`](crate::Device).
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

pub(super) struct Context {
    pub hardware: Hardware,
    pub handles: Handles,
    /// The queue families that share every buffer.
    pub families: Vec<u32>,
    pub heap: Mutex<Heap>,
    pub samplers: Mutex<HashMap<Sampler, vk::Sampler>>,
    /// Names launches for debuggers and profilers.
    pub labels: Option<debug_utils::Device>,
    owns_device: bool,
}

impl Context {
    pub fn owning(hardware: Hardware, handles: Handles, families: Vec<u32>) -> Arc<Self> {
        Self::new(hardware, handles, families, true)
    }

    pub fn joined(hardware: Hardware, handles: Handles) -> Arc<Self> {
        let families = vec![handles.queue_family];
        Self::new(hardware, handles, families, false)
    }

    fn new(
        hardware: Hardware,
        handles: Handles,
        families: Vec<u32>,
        owns_device: bool,
    ) -> Arc<Self> {
        let (heap, samplers) = Default::default();
        let labels = hardware.features.debug_utils;
        let labels = labels.then(|| debug_utils::Device::new(&handles.instance, &handles.device));
        Arc::new(Self { hardware, handles, families, heap, samplers, labels, owns_device })
    }

    /// The family of its main queue.
    pub fn family(&self) -> &vk::QueueFamilyProperties {
        &self.hardware.families[self.handles.queue_family as usize]
    }

    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.hardware.properties.limits
    }
}

impl Deref for Context {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.handles.device
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: every other object, and so all work, holds the context and is gone by now.
        unsafe {
            lock(&self.samplers).values().for_each(|sampler| self.destroy_sampler(*sampler, None));
            lock(&self.heap).destroy(self);
            if self.owns_device {
                self.destroy_device(None);
            }
        }
    }
}

/// An object that is destroyed when it is dropped. Whoever submits work must hold it until then.
pub(super) struct Owned<T: Destroy> {
    raw: T,
    pub context: Arc<Context>,
}

impl<T: Destroy> Owned<T> {
    /// Takes the object that `call` has just made.
    pub fn new(context: &Arc<Context>, call: &'static str, made: VkResult<T>) -> Result<Self> {
        Ok(Self { raw: made.of(call)?, context: context.clone() })
    }
}

impl<T: Destroy> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.raw
    }
}

impl<T: Destroy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the object is this device's, and queued work holds its owner.
        unsafe { self.raw.destroy(&self.context) };
    }
}

pub(super) trait Destroy: Copy {
    /// # Safety
    /// The object must be `device`'s, and never be used again.
    unsafe fn destroy(self, device: &ash::Device);
}

macro_rules! destroy_with {
    ($($object:ident: $destroy:ident,)*) => {$(
        impl Destroy for vk::$object {
            unsafe fn destroy(self, device: &ash::Device) {
                // SAFETY: the caller vouches for it.
                unsafe { device.$destroy(self, None) }
            }
        }
    )*};
}

destroy_with! {
    Buffer: destroy_buffer,
    BufferView: destroy_buffer_view,
    CommandPool: destroy_command_pool,
    DescriptorPool: destroy_descriptor_pool,
    DescriptorSetLayout: destroy_descriptor_set_layout,
    Fence: destroy_fence,
    Image: destroy_image,
    ImageView: destroy_image_view,
    Pipeline: destroy_pipeline,
    PipelineCache: destroy_pipeline_cache,
    PipelineLayout: destroy_pipeline_layout,
    QueryPool: destroy_query_pool,
    Semaphore: destroy_semaphore,
    ShaderModule: destroy_shader_module,
}
