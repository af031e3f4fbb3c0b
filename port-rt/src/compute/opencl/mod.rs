//! OpenCL's own objects: Port's going out, and those of a running program coming in.
//!
//! They are the C API's pointers, as `opencl3` and `ocl` give and take them.

mod adapter;
mod image;
mod launch;
mod log;
mod memory;
mod program;
mod queue;
mod sys;
mod transfer;

pub(super) use adapter::adapters;

use super::backend::Memory;
use super::error::{Error, Result};
use super::image::{Shape, Texel};
use super::region::Region;
use super::{Api, Buffer, Device, Image, Slice};
use adapter::Hardware;
use bytemuck::Pod;
use memory::Storage;
use opencl_sys::{CL_MEM_CONTEXT, CL_MEM_SIZE, cl_command_queue, cl_context, cl_device_id, cl_mem};
use queue::Queue;
use std::any::Any;
use sys::{Context, Mem, call, query, single};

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
        let hardware = Hardware::new(device)?;
        call!(clRetainContext(context))?;
        Ok(Self::new(hardware.info.clone(), Box::new(Queue::new(hardware, Context(context))?)))
    }

    /// Its OpenCL objects, if it is an OpenCL device.
    pub fn opencl_handles(&self) -> Option<Handles> {
        let core = &(self.backend() as &dyn Any).downcast_ref::<Queue>()?.core;
        Some(Handles { device: core.hardware.id.0, context: core.context.0, queue: core.queue.0 })
    }
}

impl<T: Pod> Buffer<T> {
    /// Takes a new reference to an existing buffer, as all the whole elements that it holds.
    ///
    /// # Safety
    /// `buffer` must be a valid buffer and no sub-buffer. Other uses of it must be ordered with
    /// Port's, and with any mapping.
    pub unsafe fn from_opencl(device: &Device, buffer: cl_mem) -> Result<Self> {
        let info = |key| query!(clGetMemObjectInfo(buffer, key) as usize).map(single);
        match device.opencl_handles() {
            Some(handles) if handles.context.addr() == info(CL_MEM_CONTEXT)? => {}
            _ => return Err(Error::WrongDevice { what: "the OpenCL buffer".into() }),
        }
        let size = info(CL_MEM_SIZE)?;
        call!(clRetainMemObject(buffer))?;
        let memory = Memory { handle: Box::new(Storage::new(Mem(buffer))), address: None };
        let len = size.checked_div(size_of::<T>()).unwrap_or(0);
        Ok(Self::new(device, &Region::new(device.0.id, memory, size), len))
    }
}

impl<T: Pod> Slice<T> {
    /// The buffer that holds it and its first byte there, if it is on an OpenCL device.
    pub fn opencl_buffer(&self) -> Option<(cl_mem, usize)> {
        let region = self.region();
        (self.device().api() == Api::OpenCl).then(|| (memory::mem(region), region.offset))
    }
}

impl<P: Texel, D: Shape> Image<P, D> {
    /// Its OpenCL object, if it is on an OpenCL device.
    pub fn opencl_image(&self) -> Option<cl_mem> {
        let raw = super::image::AnyImage::raw(self);
        (self.device().api() == Api::OpenCl).then(|| raw.handle::<Mem>().0)
    }
}
