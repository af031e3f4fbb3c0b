//! The side that uses opencl3, with a context of its own.

use crate::staging::stage;
use crate::{Element, GROUP, Result, Side, Work};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::kernel::Kernel;
use opencl3::memory::{
    Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE,
};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};
use port_rt::Device;
use std::ptr::{null, null_mut};

pub struct ByHand {
    queue: CommandQueue,
    kernels: [Kernel; 3],
    buffers: [Buffer<Element>; 3],
    pinned: &'static mut [Element],
}

impl ByHand {
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        let id = device.opencl_handles().ok_or("there is no OpenCL driver")?.device;
        let context = Context::from_device(&opencl3::device::Device::new(id))?;
        let queue = CommandQueue::create_default(&context, 0)?;
        let program = Program::create_and_build_from_source(
            &context,
            include_str!("../kernels/bench.cl"),
            "",
        )?;
        let kernel = |name| Kernel::create(&program, name);
        let kernels = [kernel("triad")?, kernel("nbody")?, kernel("reduce")?];
        // SAFETY: no buffer has a host pointer, and the mapped one is never released.
        unsafe {
            let buffer = |flags| Buffer::<Element>::create(&context, flags, len, null_mut());
            let buffers = [
                buffer(CL_MEM_READ_WRITE)?,
                buffer(CL_MEM_READ_WRITE)?,
                buffer(CL_MEM_READ_WRITE)?,
            ];
            let (staging, mut pointer) =
                (Box::leak(Box::new(buffer(CL_MEM_ALLOC_HOST_PTR)?)), null_mut());
            queue.enqueue_map_buffer(
                staging,
                CL_BLOCKING,
                CL_MAP_READ | CL_MAP_WRITE,
                0,
                len * size_of::<Element>(),
                &mut pointer,
                &[],
            )?;
            Ok(Self {
                queue,
                kernels,
                buffers,
                pinned: std::slice::from_raw_parts_mut(pointer.cast(), len),
            })
        }
    }
}

impl Side for ByHand {
    fn launch(&mut self, work: Work, threads: usize, times: usize) -> Result {
        let kernel = &self.kernels[work as usize];
        // SAFETY: the arguments have the kernel's types, and each buffer an element for each thread.
        unsafe {
            for (index, buffer) in (0..).zip(&self.buffers) {
                kernel.set_arg(index, &opencl3::memory::ClMem::get(buffer))?;
            }
            for _ in 0..times {
                kernel.set_arg(3, &(threads as u32))?;
                self.queue.enqueue_nd_range_kernel(
                    kernel.get(),
                    1,
                    null(),
                    &threads,
                    &GROUP,
                    &[],
                )?;
            }
        }
        Ok(self.queue.finish()?)
    }

    fn upload(&mut self, data: &[Element]) -> Result {
        for buffer in &mut self.buffers[1..] {
            stage(data, self.pinned, |first, piece| {
                let offset = first * size_of::<Element>();
                // SAFETY: the piece fits the buffer, and stays as it is until the queue has finished.
                unsafe {
                    self.queue.enqueue_write_buffer(buffer, CL_NON_BLOCKING, offset, piece, &[])?
                };
                Ok(self.queue.flush()?)
            })?;
            self.queue.finish()?;
        }
        Ok(())
    }

    fn copy_pinned(&mut self, to_host: bool) -> Result {
        // SAFETY: both transfers block, and fit the buffer.
        unsafe {
            match to_host {
                true => self.queue.enqueue_read_buffer(
                    &self.buffers[0],
                    CL_BLOCKING,
                    0,
                    self.pinned,
                    &[],
                )?,
                false => self.queue.enqueue_write_buffer(
                    &mut self.buffers[0],
                    CL_BLOCKING,
                    0,
                    self.pinned,
                    &[],
                )?,
            }
        };
        Ok(self.queue.finish()?)
    }

    fn pinned(&self) -> &[Element] {
        self.pinned
    }
}
