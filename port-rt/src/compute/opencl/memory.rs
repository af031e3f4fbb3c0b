//! Buffers, pinned memory and shared virtual memory.
//!
//! The driver sub-allocates small buffers, and keeps each alive while commands use it.

use super::queue::Core;
use super::sys::{Mem, call, create, raw_call};
use crate::compute::backend::{Memory, Place};
use crate::compute::error::{Error, Result};
use crate::compute::lock;
use crate::compute::region::Region;
use opencl_sys::*;
use std::collections::VecDeque;
use std::ptr::{self, null_mut};
use std::sync::{Arc, Mutex};

/// How many sub-buffers of one buffer are kept for the next launch.
const KEPT_PARTS: usize = 32;

pub(super) struct Storage {
    pub mem: Mem,
    /// For pinned or shared memory. It is dropped after `mem`, which may be a view of it.
    host: Option<HostSide>,
    parts: Mutex<VecDeque<(cl_buffer_region, Arc<Mem>)>>,
}

struct HostSide {
    core: Arc<Core>,
    place: Place,
    address: usize,
}

impl Storage {
    pub fn new(mem: Mem) -> Self {
        Self { mem, host: None, parts: Mutex::default() }
    }

    pub fn allocate(core: &Arc<Core>, size: usize, align: usize, place: Place) -> Result<Memory> {
        let (context, info) = (core.context.0, &core.hardware.info);
        let buffer = |flags, host| create!(clCreateBuffer(context, flags, size, host)).map(Mem);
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
                let pointer = core.side_queue.map(mem.0, 0, size)?;
                (mem, Some(host_side(pointer.expose_provenance())))
            }
            Place::Shared if !info.shares_memory => {
                return Err(core.hardware.lacks("it has no shared virtual memory"));
            }
            Place::Shared => {
                let pointer = raw_call!(clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0))?;
                if pointer.is_null() {
                    return Err(Error::OutOfMemory);
                }
                let host = host_side(pointer.expose_provenance());
                // A buffer over the same bytes lets every transfer treat them as any other.
                (buffer(CL_MEM_USE_HOST_PTR, pointer)?, Some(host))
            }
        };
        let address = host.as_ref().map(|host| host.address);
        Ok(Memory { handle: Box::new(Self { mem, host, parts: Mutex::default() }), address })
    }

    pub fn is_pinned(&self) -> bool {
        self.host.as_ref().is_some_and(|host| host.place == Place::Pinned)
    }

    /// A sub-buffer for a region of this memory; the same one for arguments that alias.
    pub fn part(&self, region: &Region) -> Result<Arc<Mem>> {
        let range = cl_buffer_region { origin: region.offset, size: region.size };
        let mut parts = lock(&self.parts);
        let same =
            |known: &cl_buffer_region| (known.origin, known.size) == (range.origin, range.size);
        if let Some((_, part)) = parts.iter().find(|(known, _)| same(known)) {
            return Ok(part.clone());
        }
        let (kind, extent) = (CL_BUFFER_CREATE_TYPE_REGION, ptr::from_ref(&range).cast());
        let part = Arc::new(Mem(create!(clCreateSubBuffer(self.mem.0, 0, kind, extent))?));
        parts.truncate(KEPT_PARTS);
        parts.push_front((range, part.clone()));
        Ok(part)
    }
}

/// The buffer that holds a region of an OpenCL device.
pub(super) fn mem(region: &Region) -> cl_mem {
    region.memory::<Storage>().mem.0
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let Some(HostSide { core, place: Place::Pinned, address }) = &self.host {
            // Queued behind every copy that uses the mapping, which keeps it valid for them.
            _ = core.queue.unmap(self.mem.0, ptr::with_exposed_provenance_mut(*address));
        }
    }
}

impl Drop for HostSide {
    fn drop(&mut self) {
        if self.place == Place::Shared {
            // Unlike a buffer, shared memory is freed at once, whatever still uses it.
            _ = call!(clFinish(self.core.queue.0));
            _ = raw_call!(clSVMFree(
                self.core.context.0,
                ptr::with_exposed_provenance_mut(self.address)
            ));
        }
    }
}
