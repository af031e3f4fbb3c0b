//! The commands that move bytes.
//!
//! Each call here is sound because a region or a patch keeps its object alive and lies within it,
//! and the driver holds the object until the command has ended.

use super::context::{Core, event};
use super::image;
use super::memory::{Storage, mem};
use super::sys::Owned;
use crate::compute::backend::{Dimension, Patch, Region, Result};
use opencl3::command_queue::{self as cl, CommandQueue};
use opencl3::error_codes::CL_INVALID_VALUE;
use opencl3::event::Event;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_event};
use std::ptr::{self, null};

/// Reads `bytes`, which are as long as `from`, and waits for them.
pub(super) fn read(core: &Core, from: &Region, bytes: &mut [u8]) -> Result<()> {
    let (queue, size, into) = (core.queue.get(), bytes.len(), bytes.as_mut_ptr().cast());
    // SAFETY: see above; the call blocks while `bytes` is borrowed.
    let queued = unsafe {
        cl::enqueue_read_buffer(queue, mem(from), CL_BLOCKING, from.offset, size, into, 0, null())
    };
    event(queued, "clEnqueueReadBuffer").map(drop)
}

/// Writes `bytes`, which are as long as `to`, and waits until they are taken.
pub(super) fn write(core: &Core, to: &Region, bytes: &[u8]) -> Result<()> {
    let (queue, size, source) = (core.queue.get(), bytes.len(), bytes.as_ptr().cast());
    // SAFETY: as in `read`.
    let queued = unsafe {
        cl::enqueue_write_buffer(queue, mem(to), CL_BLOCKING, to.offset, size, source, 0, null())
    };
    event(queued, "clEnqueueWriteBuffer").map(drop)
}

/// Starts a copy to pinned memory on `queue`, once `after` has happened.
///
/// # Safety
/// `to` must stay mapped until the copy has ended. On the main queue it does, since its unmapping
/// is queued there too.
pub(super) unsafe fn download(
    queue: &CommandQueue,
    from: &Region,
    to: &Region,
    after: Option<&Event>,
) -> Result<Owned<Event>> {
    let (queue, buffer, into, after) =
        (queue.get(), mem(from), to.pointer().cast(), after.map(Event::get));
    let (count, after) = after.as_ref().map_or((0, null()), |it| (1, ptr::from_ref(it)));
    let (offset, size) = (from.offset, to.size);
    // SAFETY: see above; the caller vouches for the mapping.
    let queued = unsafe {
        cl::enqueue_read_buffer(queue, buffer, CL_NON_BLOCKING, offset, size, into, count, after)
    };
    event(queued, "clEnqueueReadBuffer")
}

/// Pinned memory stays mapped, so the driver takes it by its address.
pub(super) fn copy(core: &Core, from: &Region, to: &Region) -> Result<()> {
    let (queue, target, offset, size) = (core.queue.get(), mem(to), to.offset, to.size);
    // SAFETY: see above; pinned memory is unmapped on this queue, and so after the copy.
    unsafe {
        if from.memory::<Storage>().is_pinned() {
            let (source, mode) = (from.pointer().cast(), CL_NON_BLOCKING);
            let queued =
                cl::enqueue_write_buffer(queue, target, mode, offset, size, source, 0, null());
            event(queued, "clEnqueueWriteBuffer").map(drop)
        } else if to.memory::<Storage>().is_pinned() {
            download(&core.queue, from, to, None).map(drop)
        } else {
            let (source, start) = (mem(from), from.offset);
            let queued =
                cl::enqueue_copy_buffer(queue, source, target, start, offset, size, 0, null());
            event(queued, "clEnqueueCopyBuffer").map(drop)
        }
    }
}

pub(super) fn fill(core: &Core, to: &Region, word: u32) -> Result<()> {
    let (queue, word) = (core.queue.get(), ptr::from_ref(&word).cast());
    // SAFETY: see above; the driver copies the word before it returns.
    let queued =
        unsafe { cl::enqueue_fill_buffer(queue, mem(to), word, 4, to.offset, to.size, 0, null()) };
    event(queued, "clEnqueueFillBuffer").map(drop)
}

/// NVIDIA's driver copies layers of rows from and to the host, but refuses a buffer.
fn is_refused(queued: Result<cl_event, i32>, patch: &Patch) -> bool {
    queued == Err(CL_INVALID_VALUE) && patch.image.layout().dimension == Dimension::D1Array
}

pub(super) fn copy_to_image(core: &Core, from: &Region, to: &Patch) -> Result<()> {
    let (queue, buffer, offset, image) =
        (core.queue.get(), mem(from), from.offset, image::mem(&to.image));
    let (origin, size) = (to.origin.as_ptr(), to.size.as_ptr());
    // SAFETY: see above.
    let queued = unsafe {
        cl::enqueue_copy_buffer_to_image(queue, buffer, image, offset, origin, size, 0, null())
    };
    if is_refused(queued, to) {
        let mut bytes = vec![0u8; from.size];
        read(core, from, &mut bytes)?;
        let texels = bytes.as_mut_ptr().cast();
        // SAFETY: see above; the call blocks, and the bytes are those of the patch.
        let queued = unsafe {
            cl::enqueue_write_image(
                queue,
                image,
                CL_BLOCKING,
                origin,
                size,
                0,
                0,
                texels,
                0,
                null(),
            )
        };
        return event(queued, "clEnqueueWriteImage").map(drop);
    }
    event(queued, "clEnqueueCopyBufferToImage").map(drop)
}

pub(super) fn copy_from_image(core: &Core, from: &Patch, to: &Region) -> Result<()> {
    let (queue, image) = (core.queue.get(), image::mem(&from.image));
    let (origin, size) = (from.origin.as_ptr(), from.size.as_ptr());
    // SAFETY: see above.
    let queued = unsafe {
        cl::enqueue_copy_image_to_buffer(queue, image, mem(to), origin, size, to.offset, 0, null())
    };
    if is_refused(queued, from) {
        let mut bytes = vec![0u8; to.size];
        let texels = bytes.as_mut_ptr().cast();
        // SAFETY: as in `copy_to_image`.
        let queued = unsafe {
            cl::enqueue_read_image(queue, image, CL_BLOCKING, origin, size, 0, 0, texels, 0, null())
        };
        event(queued, "clEnqueueReadImage")?;
        return write(core, to, &bytes);
    }
    event(queued, "clEnqueueCopyImageToBuffer").map(drop)
}

pub(super) fn copy_image(core: &Core, from: &Patch, to: &Patch) -> Result<()> {
    let (queue, source, target) =
        (core.queue.get(), image::mem(&from.image), image::mem(&to.image));
    let (start, origin, size) = (from.origin.as_ptr(), to.origin.as_ptr(), to.size.as_ptr());
    // SAFETY: see above.
    let queued =
        unsafe { cl::enqueue_copy_image(queue, source, target, start, origin, size, 0, null()) };
    event(queued, "clEnqueueCopyImage").map(drop)
}
