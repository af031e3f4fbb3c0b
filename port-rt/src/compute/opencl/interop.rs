//! Port's devices, buffers and images as OpenCL's objects, and the reverse.

use super::context::Core;
use super::hardware::Hardware;
use super::memory::{self, Storage};
use super::queue::Queue;
use super::sys::{Owned, Status};
use crate::compute::backend::{Api, Error, Memory, Region, Result};
use crate::compute::buffer::Buffer;
use crate::compute::device::Device;
use crate::compute::image::{AnyImage, Image, Shape, Texel};
use crate::compute::slice::Slice;
use bytemuck::Pod;
use opencl3::command_queue::{
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue, retain_command_queue,
};
use opencl3::context::Context;
use opencl3::event::Event;
use opencl3::memory::{self as cl, ClMem};
use opencl3::types::{cl_command_queue, cl_context, cl_device_id, cl_mem};
use std::any::Any;

/// The objects behind a [`Device`], valid for as long as it lives.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Handles {
    /// The device.
    pub device: cl_device_id,
    /// Its context.
    pub context: cl_context,
    /// Port's in-order queue. What else is enqueued there is ordered with Port's work.
    pub queue: cl_command_queue,
}

impl Device {
    /// Joins an existing context, with a queue of its own.
    ///
    /// # Safety
    /// `context` must be valid, and `device` one of its devices.
    pub unsafe fn from_opencl(context: cl_context, device: cl_device_id) -> Result<Self> {
        // SAFETY: the caller vouches for them.
        unsafe { Self::join_opencl(context, device, None) }
    }

    /// Joins an existing in-order queue, so that Port's work is ordered with all else on it.
    ///
    /// [`time`](Self::time) and [`profile`](Self::profile) need its profiling to be enabled.
    pub fn from_opencl_queue(queue: &CommandQueue) -> Result<Self> {
        let asking = "clGetCommandQueueInfo";
        if queue.properties().of(asking)? & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            return Err(Error::Invalid(
                "the queue runs out of order: join its context, and order the work by events"
                    .into(),
            ));
        }
        let (context, device) = (queue.context().of(asking)?, queue.device().of(asking)?);
        // SAFETY: the queue is alive, and so are its context and its device.
        unsafe {
            retain_command_queue(queue.get()).of("clRetainCommandQueue")?;
            let ours = CommandQueue::new(queue.get(), queue.max_work_item_dimensions());
            Self::join_opencl(context, device, Some(ours.into()))
        }
    }

    /// # Safety
    /// As for [`from_opencl`](Self::from_opencl), and any `queue` must be theirs.
    unsafe fn join_opencl(
        context: cl_context,
        device: cl_device_id,
        queue: Option<Owned<CommandQueue>>,
    ) -> Result<Self> {
        let hardware = Hardware::new(opencl3::device::Device::new(device))?;
        // SAFETY: the caller vouches for it.
        unsafe { cl3::context::retain_context(context) }.of("clRetainContext")?;
        let core = Core::new(hardware, Context::new(context, &[device]), queue)?;
        Ok(Self::new(core.hardware.info.clone(), Box::new(Queue::new(core))))
    }

    /// Its OpenCL objects, if it is an OpenCL device.
    pub fn opencl_handles(&self) -> Option<Handles> {
        let Core { hardware, context, queue, .. } = self.opencl().ok()?;
        Some(Handles { device: hardware.device.id(), context: context.get(), queue: queue.get() })
    }

    /// Its context, if it is an OpenCL device.
    pub fn opencl_context(&self) -> Option<&Context> {
        Some(&self.opencl().ok()?.context)
    }

    /// Its in-order queue, if it is an OpenCL device.
    pub fn opencl_queue(&self) -> Option<&CommandQueue> {
        Some(&self.opencl().ok()?.queue)
    }

    /// Starts all submitted work, and gives an event for its end, on which other queues can wait.
    pub fn opencl_event(&self) -> Result<Event> {
        self.forbid_recording("making an event")?;
        let event = self.opencl()?.marker()?;
        self.flush().map(|()| event)
    }

    /// Makes later work wait for an event of the same context. The host does not wait.
    pub fn wait_for_opencl_event(&self, event: &Event) -> Result<()> {
        self.forbid_recording("waiting for an event")?;
        let core = self.opencl()?;
        if event.context().of("clGetEventInfo")? != core.context.get() {
            return Err(Error::WrongDevice { what: "the OpenCL event".into() });
        }
        // SAFETY: the event is alive, and of the queue's context.
        let barrier = unsafe { core.queue.enqueue_barrier_with_wait_list(&[event.get()]) };
        barrier.map(|it| drop(Owned::from(it))).of("clEnqueueBarrierWithWaitList")
    }

    fn opencl(&self) -> Result<&Core> {
        let queue = (self.backend() as &dyn Any).downcast_ref::<Queue>();
        Ok(&queue.ok_or_else(|| Error::unsupported(self.name(), "it is no OpenCL device"))?.core)
    }
}

impl<T: Pod> Buffer<T> {
    /// Takes a new reference to an existing buffer, as all the whole elements that it holds.
    ///
    /// # Safety
    /// `buffer` must be a valid buffer and no sub-buffer. Other uses of it must be ordered with
    /// Port's, and with any mapping.
    pub unsafe fn from_opencl(device: &Device, buffer: cl_mem) -> Result<Self> {
        // SAFETY: the caller vouches for it.
        unsafe { cl::retain_mem_object(buffer) }.of("clRetainMemObject")?;
        let (buffer, asking) = (Owned::from(cl::Buffer::new(buffer)), "clGetMemObjectInfo");
        if device.opencl_context().map(Context::get) != Some(buffer.context().of(asking)?) {
            return Err(Error::WrongDevice { what: "the OpenCL buffer".into() });
        }
        let size = buffer.size().of(asking)?;
        let memory = Memory { handle: Box::new(Storage::new(buffer, size)), address: None };
        let len = size.checked_div(size_of::<T>()).unwrap_or(0);
        Ok(Self::new(device, &Region::new(device.0.id, memory, size), len))
    }

    /// [`from_opencl`](Self::from_opencl) for a buffer of `opencl3`.
    ///
    /// # Safety
    /// As there.
    pub unsafe fn from_opencl3(device: &Device, buffer: &cl::Buffer<T>) -> Result<Self> {
        // SAFETY: the caller vouches for it.
        unsafe { Self::from_opencl(device, buffer.get()) }
    }
}

impl<T: Pod> Slice<T> {
    /// The buffer that holds it and its first byte there, if it is on an OpenCL device.
    pub fn opencl_buffer(&self) -> Option<(cl_mem, usize)> {
        let region = self.region();
        let exists = self.device().api() == Api::OpenCl && !region.is_null();
        exists.then(|| (memory::mem(region), region.offset))
    }

    /// A buffer of `opencl3` over the same elements: a sub-buffer, if they are part of a buffer.
    pub fn to_opencl3(&self) -> Result<cl::Buffer<T>> {
        self.device().opencl()?;
        let region = self.region();
        if region.size == 0 || region.address().is_some() {
            return Err(Error::Invalid("an empty or shared range has no buffer of its own".into()));
        }
        let (offset, alignment) = (region.offset, self.device().0.info.buffer_alignment);
        if !offset.is_multiple_of(alignment) {
            return Err(Error::Invalid(format!(
                "the range starts at byte {offset}, but a sub-buffer needs a multiple of {alignment}"
            )));
        }
        let storage = region.memory::<Storage>();
        let part = (region.size < storage.size).then(|| storage.part(region)).transpose()?;
        let buffer = part.as_deref().unwrap_or(&storage.mem).get();
        // SAFETY: the region or `part` keeps it alive.
        unsafe { cl::retain_mem_object(buffer) }.of("clRetainMemObject")?;
        Ok(cl::Buffer::new(buffer))
    }
}

impl<P: Texel, D: Shape> Image<P, D> {
    /// Its OpenCL object, if it is on an OpenCL device.
    pub fn opencl_image(&self) -> Option<cl_mem> {
        (self.device().api() == Api::OpenCl).then(|| super::image::mem(self.raw()))
    }
}
