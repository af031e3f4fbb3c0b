//! The commands that move bytes.

use super::image;
use super::memory::{Storage, mem};
use super::sys::{CommandQueue, Mem, create, enqueue};
use crate::compute::error::Result;
use crate::compute::image::RawImage;
use crate::compute::region::Region;
use opencl_sys::*;
use std::ptr::{self, null, null_mut};

static ORIGIN: [usize; 3] = [0; 3];

impl CommandQueue {
    /// Reads `bytes`, which are as long as `from`, and waits for them.
    pub fn read(&self, from: &Region, bytes: &mut [u8]) -> Result<()> {
        let (size, into) = (bytes.len(), bytes.as_mut_ptr().cast());
        enqueue!(clEnqueueReadBuffer(self.0, mem(from), CL_TRUE, from.offset, size, into))
    }

    /// Writes `bytes`, which are as long as `to`, and waits until they are taken.
    pub fn write(&self, to: &Region, bytes: &[u8]) -> Result<()> {
        let (size, source) = (bytes.len(), bytes.as_ptr().cast());
        enqueue!(clEnqueueWriteBuffer(self.0, mem(to), CL_TRUE, to.offset, size, source))
    }

    /// Pinned memory stays mapped, so the driver takes it by its address.
    pub fn copy(&self, from: &Region, to: &Region) -> Result<()> {
        let (queue, size) = (self.0, to.size);
        if from.memory::<Storage>().is_pinned() {
            let source = from.pointer().cast();
            enqueue!(clEnqueueWriteBuffer(queue, mem(to), CL_FALSE, to.offset, size, source))
        } else if to.memory::<Storage>().is_pinned() {
            let into = to.pointer().cast();
            enqueue!(clEnqueueReadBuffer(queue, mem(from), CL_FALSE, from.offset, size, into))
        } else {
            enqueue!(clEnqueueCopyBuffer(queue, mem(from), mem(to), from.offset, to.offset, size))
        }
    }

    pub fn fill(&self, to: &Region, word: u32) -> Result<()> {
        let pattern = ptr::from_ref(&word).cast();
        enqueue!(clEnqueueFillBuffer(self.0, mem(to), pattern, 4, to.offset, to.size))
    }

    pub fn copy_to_image(&self, from: &Region, to: &RawImage) -> Result<()> {
        let (image, extent) = (to.handle::<Mem>().0, image::extent(to.layout()));
        let (start, size) = (ORIGIN.as_ptr(), extent.as_ptr());
        enqueue!(clEnqueueCopyBufferToImage(self.0, mem(from), image, from.offset, start, size))
    }

    pub fn copy_from_image(&self, from: &RawImage, to: &Region) -> Result<()> {
        let (image, extent) = (from.handle::<Mem>().0, image::extent(from.layout()));
        let (start, size) = (ORIGIN.as_ptr(), extent.as_ptr());
        enqueue!(clEnqueueCopyImageToBuffer(self.0, image, mem(to), start, size, to.offset))
    }

    /// Waits for the queue, and shows `size` bytes of a buffer to the host.
    pub fn map(&self, buffer: cl_mem, offset: usize, size: usize) -> Result<*mut u8> {
        let (queue, flags) = (self.0, CL_MAP_READ | CL_MAP_WRITE);
        let (events, event) = (null(), null_mut());
        create!(clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset, size, 0, events, event))
            .map(<*mut _>::cast)
    }

    pub fn unmap(&self, buffer: cl_mem, pointer: *mut u8) -> Result<()> {
        enqueue!(clEnqueueUnmapMemObject(self.0, buffer, pointer.cast()))
    }
}
