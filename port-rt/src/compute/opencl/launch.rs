//! Setting a kernel's arguments and queueing it.

use super::image;
use super::memory::{Storage, mem};
use super::program::Function;
use super::queue::Core;
use super::sys::{self, Mem, call, enqueue};
use crate::compute::backend::{Extent, Launch, Shape, downcast};
use crate::compute::error::{Error, Result};
use crate::compute::raw::Argument;
use crate::compute::region::Region;
use crate::compute::{Sampler, grid};
use std::collections::hash_map::{Entry, HashMap};
use std::ffi::c_void;
use std::ptr::{self, null};

pub(super) type Samplers = HashMap<Sampler, sys::Sampler>;

/// The caller holds the queue's lock, since a kernel's arguments are shared state.
pub(super) fn enqueue(core: &Core, samplers: &mut Samplers, launch: &Launch) -> Result<()> {
    let Some(shape) = shape(core, &launch.extent)? else { return Ok(()) };
    let (name, hardware) = (&launch.pipeline.entry.name, &core.hardware);
    let function = downcast::<Function>(&launch.pipeline.handle);
    if let Some(group) = shape.group {
        grid::check_group(name, group, hardware.max_group_each, hardware.max_group)?;
    }
    grid::check_local(name, function.local_memory, &launch.arguments, hardware.local_memory)?;
    let addressable = u64::MAX >> (64 - hardware.address_bits.clamp(32, 64));
    let what = format_args!("the threads of `{name}`");
    Error::check_limit(what, grid::volume(shape.threads) as u64, addressable - 1)?;

    let kernel = function.kernel.0;
    // A sub-buffer must live until the launch is queued.
    let mut parts = Vec::new();
    for (index, argument) in (0..).zip(&launch.arguments) {
        let set = |size, value: *const c_void| call!(clSetKernelArg(kernel, index, size, value));
        let set_object =
            |object: *mut c_void| set(size_of_val(&object), ptr::from_ref(&object).cast());
        match argument {
            Argument::Value(bytes) => set(bytes.len(), bytes.as_ptr().cast()),
            Argument::Local(size) => set((*size).max(1), null()),
            Argument::Buffer(region) if region.address().is_some() => {
                call!(clSetKernelArgSVMPointer(kernel, index, region.pointer().cast()))
            }
            // A kernel sees no lengths, so where an empty range starts does not matter.
            Argument::Buffer(region) if region.size == 0 || !needs_sub_buffer(region, launch) => {
                set_object(mem(region))
            }
            Argument::Buffer(region) => {
                set_object(parts.push_mut(region.memory::<Storage>().part(region)?).0)
            }
            Argument::Image(image) => set_object(image.handle::<Mem>().0),
            Argument::Sampler(sampler) => set_object(match samplers.entry(*sampler) {
                Entry::Occupied(known) => known.get().0,
                Entry::Vacant(new) => new.insert(image::create_sampler(core, *sampler)?).0,
            }),
            Argument::Array(_) => Err(Error::Invalid("OpenCL has no arrays of resources".into())),
        }?;
    }

    let (threads, group) =
        (shape.threads.as_ptr(), shape.group.as_ref().map_or(null(), |it| it.as_ptr()));
    let (queue, dimensions) = (core.queue.0, shape.dimensions);
    let queued =
        enqueue!(clEnqueueNDRangeKernel(queue, kernel, dimensions, null(), threads, group));
    // Some drivers understate a kernel's own limit, so it only explains a failure.
    if let (Err(_), Some(group)) = (&queued, shape.group) {
        grid::check_group(name, group, hardware.max_group_each, function.max_group)?;
    }
    queued
}

/// OpenCL leaves it undefined to write a buffer beside one of its own sub-buffers, so even the front
/// of a buffer takes a sub-buffer if another argument does.
fn needs_sub_buffer(region: &Region, launch: &Launch) -> bool {
    launch.arguments.iter().any(|argument| {
        matches!(argument, Argument::Buffer(it) if it.offset > 0 && it.identity() == region.identity())
    })
}

fn shape(core: &Core, extent: &Extent) -> Result<Option<Shape>> {
    match extent {
        Extent::Direct(shape) => Ok(Some(*shape)),
        Extent::Indirect { counts: region, group } => {
            let mut counts = [0u32; 3];
            core.queue.read(region, bytemuck::bytes_of_mut(&mut counts))?;
            Ok(Shape::of_groups(counts, *group))
        }
    }
}
