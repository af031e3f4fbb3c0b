//! Buffers, pinned memory and shared virtual memory.
//!
//! The driver sub-allocates small buffers, and keeps each alive while commands use it.

use super::context::{self, Core};
use super::sys::{Owned, Status};
use crate::compute::backend::{Error, Memory, Place, Region, Result, lock};
use opencl3::memory::{
    Buffer, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR, ClMem, svm_alloc,
    svm_free,
};
use opencl3::types::cl_mem;
use std::collections::VecDeque;
use std::ops::Range;
use std::ptr::{self, null_mut};
use std::sync::{Arc, Mutex};

pub(super) type Mem = Owned<Buffer<u8>>;

/// How many sub-buffers of one buffer are kept for the next launch.
const KEPT_PARTS: usize = 32;

pub(super) struct Storage {
    pub mem: Mem,
    pub size: usize,
    /// For pinned or shared memory. It is dropped after `mem`, which may be a view of it.
    host: Option<HostSide>,
    parts: Mutex<VecDeque<(Range<usize>, Arc<Mem>)>>,
}

struct HostSide {
    core: Arc<Core>,
    place: Place,
    address: usize,
}

impl Storage {
    pub fn new(mem: Mem, size: usize) -> Self {
        Self { mem, size, host: None, parts: Mutex::default() }
    }

    pub fn allocate(core: &Arc<Core>, size: usize, align: usize, place: Place) -> Result<Memory> {
        let info = &core.hardware.info;
        let buffer = |flags, host| {
            // SAFETY: `host` is null, or shared memory of this size that outlives the buffer.
            let buffer = unsafe { Buffer::create(&core.context, flags, size, host) };
            buffer.map(Mem::from).of("clCreateBuffer")
        };
        let host_side = |address| HostSide { core: core.clone(), place, address };
        let (mem, host) = match place {
            Place::Device => {
                let limit = info.buffer_alignment as u64;
                Error::check_limit(
                    "the alignment of a buffer that is not shared",
                    align as u64,
                    limit,
                )?;
                (buffer(CL_MEM_READ_WRITE, null_mut())?, None)
            }
            Place::Pinned => {
                let mem = buffer(CL_MEM_ALLOC_HOST_PTR, null_mut())?;
                // On the side queue, so as not to wait for running kernels.
                // SAFETY: the buffer is new, and of this context.
                let pointer = unsafe { context::map(&core.side_queue, mem.get(), 0, size)? };
                (mem, Some(host_side(pointer.expose_provenance())))
            }
            Place::Shared if !info.shares_memory => {
                return Err(core.hardware.lacks("it has no shared virtual memory"));
            }
            Place::Shared => {
                // SAFETY: the device has shared memory, and zero asks for its usual alignment.
                let pointer = unsafe { svm_alloc(core.context.get(), CL_MEM_READ_WRITE, size, 0) };
                let pointer = pointer.map_err(|_| Error::OutOfMemory)?;
                let host = host_side(pointer.expose_provenance());
                // A buffer over the same bytes lets every transfer treat them as any other.
                (buffer(CL_MEM_USE_HOST_PTR, pointer)?, Some(host))
            }
        };
        let address = host.as_ref().map(|host| host.address);
        Ok(Memory { handle: Box::new(Self { mem, size, host, parts: Mutex::default() }), address })
    }

    pub fn is_pinned(&self) -> bool {
        self.host.as_ref().is_some_and(|host| host.place == Place::Pinned)
    }

    /// A sub-buffer for a region of this memory; the same one for arguments that alias.
    pub fn part(&self, region: &Region) -> Result<Arc<Mem>> {
        let range = region.offset..region.offset + region.size;
        let mut parts = lock(&self.parts);
        if let Some((_, part)) = parts.iter().find(|(known, _)| *known == range) {
            return Ok(part.clone());
        }
        // SAFETY: the range lies within the buffer.
        let part = unsafe { self.mem.create_sub_buffer(0, region.offset, region.size) };
        let part = Arc::new(Mem::from(part.of("clCreateSubBuffer")?));
        parts.truncate(KEPT_PARTS);
        parts.push_front((range, part.clone()));
        Ok(part)
    }
}

/// The buffer that holds a region of an OpenCL device.
pub(super) fn mem(region: &Region) -> cl_mem {
    region.memory::<Storage>().mem.get()
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let Some(HostSide { core, place: Place::Pinned, address }) = &self.host {
            // SAFETY: nothing holds the mapping any more, and this is queued behind every copy that
            // uses it.
            _ = unsafe { core.unmap(self.mem.get(), ptr::with_exposed_provenance_mut(*address)) };
        }
    }
}

impl Drop for HostSide {
    fn drop(&mut self) {
        if self.place == Place::Shared {
            // Unlike a buffer, shared memory is freed at once, whatever still uses it.
            _ = self.core.queue.finish();
            let start = ptr::with_exposed_provenance_mut(self.address);
            // SAFETY: `svm_alloc` gave it, its buffer is gone, and the queue is done with it.
            _ = unsafe { svm_free(self.core.context.get(), start) };
        }
    }
}
