//! A context and its queues.

use super::hardware::Hardware;
use super::sys::{Owned, Status};
use crate::compute::backend::Result;
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue, enqueue_unmap_mem_object};
use opencl3::context::Context;
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_READ_WRITE};
use opencl3::types::{CL_BLOCKING, cl_event, cl_mem};
use std::ptr::{null, null_mut};

/// What the device's memory needs for as long as it lives.
pub(super) struct Core {
    pub hardware: Hardware,
    pub queue: Owned<CommandQueue>,
    /// For what need not wait for the main queue, nor hold it up.
    pub side_queue: Owned<CommandQueue>,
    /// What a kernel gets for a range without elements.
    pub placeholder: Owned<Buffer<u8>>,
    pub context: Context,
}

impl Core {
    /// `context` has the device of `hardware`. Without a `queue` of that device, this makes one.
    pub fn new(
        hardware: Hardware,
        context: Context,
        queue: Option<Owned<CommandQueue>>,
    ) -> Result<Self> {
        hardware.check_usable()?;
        let make = |flags| {
            // SAFETY: the device is one of the context's.
            let queue = unsafe { CommandQueue::create(&context, hardware.device.id(), flags) };
            queue.map(Owned::from).of("clCreateCommandQueue")
        };
        let (queue, side_queue) =
            (queue.map_or_else(|| make(CL_QUEUE_PROFILING_ENABLE), Ok)?, make(0)?);
        // SAFETY: no host memory is given.
        let placeholder = unsafe { Buffer::create(&context, CL_MEM_READ_WRITE, 4, null_mut()) };
        let placeholder = placeholder.of("clCreateBuffer")?.into();
        Ok(Self { hardware, queue, side_queue, placeholder, context })
    }

    /// An event for the end of all that is queued.
    pub fn marker(&self) -> Result<Event> {
        // SAFETY: it waits for no events.
        unsafe { self.queue.enqueue_marker_with_wait_list(&[]) }.of("clEnqueueMarkerWithWaitList")
    }

    /// Fails unless its queue notes when commands run.
    pub fn check_clock(&self) -> Result<()> {
        match self.queue.properties().of("clGetCommandQueueInfo")? & CL_QUEUE_PROFILING_ENABLE {
            0 => Err(self.hardware.lacks("its queue was made without CL_QUEUE_PROFILING_ENABLE")),
            _ => Ok(()),
        }
    }

    /// # Safety
    /// `pointer` must be a mapping of `buffer`, which the host uses no more.
    pub unsafe fn unmap(&self, buffer: cl_mem, pointer: *mut u8) -> Result<()> {
        // SAFETY: the caller vouches for it.
        let queued = unsafe {
            enqueue_unmap_mem_object(self.queue.get(), buffer, pointer.cast(), 0, null())
        };
        event(queued, "clEnqueueUnmapMemObject").map(drop)
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        _ = self.queue.finish();
    }
}

/// Owns the event of a command that `call` has just queued.
pub(super) fn event(queued: Result<cl_event, i32>, call: &'static str) -> Result<Owned<Event>> {
    queued.map(|event| Event::new(event).into()).of(call)
}

/// Waits for `queue`, and shows `size` bytes of `buffer` to the host.
///
/// # Safety
/// `buffer` must be alive, and of the queue's context.
pub(super) unsafe fn map(
    queue: &CommandQueue,
    buffer: cl_mem,
    offset: usize,
    size: usize,
) -> Result<*mut u8> {
    use opencl3::command_queue::enqueue_map_buffer as enqueue;
    let (queue, flags, mut start) = (queue.get(), CL_MAP_READ | CL_MAP_WRITE, null_mut());
    // SAFETY: the caller vouches for the buffer, and the driver checks the range.
    let queued =
        unsafe { enqueue(queue, buffer, CL_BLOCKING, flags, offset, size, &mut start, 0, null()) };
    event(queued, "clEnqueueMapBuffer").map(|_| start.cast())
}
