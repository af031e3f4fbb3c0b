//! Setting a kernel's arguments and queueing it.

use super::context::Core;
use super::memory::{Storage, mem};
use super::program::Function;
use super::sys::{self, Owned, Status};
use super::{image, transfer};
use crate::compute::backend::{
    self, Argument, Error, Extent, Filter, Launch, Parameter, Region, Result, Shape, check_local,
    downcast, volume,
};
use opencl3::error_codes::CL_OUT_OF_RESOURCES;
use opencl3::event::Event;
use opencl3::kernel::set_kernel_arg;
use opencl3::memory::{ClMem, Sampler};
use opencl3::types::cl_mem;
use std::collections::hash_map::{Entry, HashMap};
use std::ptr::{self, null, null_mut};

pub(super) type Samplers = HashMap<backend::Sampler, Owned<Sampler>>;

/// Gives the launch's event, if that is wanted and the grid is not empty.
///
/// `samplers` stands for the queue's lock: a kernel's arguments are shared state.
pub(super) fn enqueue(
    core: &Core,
    samplers: &mut Samplers,
    launch: &Launch,
    wants_event: bool,
) -> Result<Option<Owned<Event>>> {
    let Some(shape) = shape(core, &launch.extent)? else { return Ok(None) };
    let (name, hardware) = (&launch.pipeline.entry.name, &core.hardware);
    let function = downcast::<Function>(&launch.pipeline.handle);
    check(core, function, launch, &shape)?;

    let kernel = &function.kernel;
    // A sub-buffer must live until the launch is queued.
    let mut parts = Vec::new();
    for (index, argument) in (0..).zip(&launch.arguments) {
        // SAFETY: the lock is held, each argument is of its parameter's kind and size, and each
        // object is alive and of this context.
        unsafe {
            let object: cl_mem = match argument {
                Argument::Value(bytes) => {
                    set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast())
                        .of("clSetKernelArg")?;
                    continue;
                }
                Argument::Local(size) => {
                    kernel.set_arg_local_buffer(index, (*size).max(1)).of("clSetKernelArg")?;
                    continue;
                }
                Argument::Buffer(region) if region.is_null() => null_mut(),
                Argument::Buffer(region) if region.address().is_some() => {
                    let set = kernel.set_arg_svm_pointer(index, region.pointer().cast());
                    set.of("clSetKernelArgSVMPointer")?;
                    continue;
                }
                Argument::Buffer(region) if region.size == 0 => core.placeholder.get(),
                Argument::Buffer(region) if needs_sub_buffer(core, region, launch) => {
                    parts.push_mut(region.memory::<Storage>().part(region)?).get()
                }
                Argument::Buffer(region) => mem(region),
                Argument::Image(image) => image::mem(image),
                Argument::Sampler(sampler) => match samplers.entry(*sampler) {
                    Entry::Occupied(known) => known.get().get(),
                    Entry::Vacant(new) => new.insert(image::create_sampler(core, *sampler)?).get(),
                },
                Argument::Array(_) => {
                    return Err(Error::Invalid("OpenCL has no arrays of resources".into()));
                }
            };
            kernel.set_arg(index, &object).of("clSetKernelArg")?;
        }
    }

    let mut event = null_mut();
    // SAFETY: all arguments are set, each array has a number for each dimension, and the launch
    // vouches for the kernel.
    let status = unsafe {
        sys::clEnqueueNDRangeKernel(
            core.queue.get(),
            kernel.get(),
            shape.dimensions,
            if shape.offset == [0; 3] { null() } else { shape.offset.as_ptr() },
            shape.threads.as_ptr(),
            shape.group.as_ref().map_or(null(), |it| it.as_ptr()),
            0,
            null(),
            if wants_event { ptr::from_mut(&mut event) } else { null_mut() },
        )
    };
    let status = status.and_then(sys::outcome);
    // Some drivers allow more than they say, so these limits only explain a failure.
    if let (Err(_), Some(group)) = (status, shape.group) {
        hardware.check_group(name, group, function.max_group)?;
    }
    if status == Err(CL_OUT_OF_RESOURCES) {
        for (parameter, region) in launch.buffers().filter(|(it, _)| !it.kind.is_writable()) {
            let what = format_args!("the bytes of `{}`, if it is `constant`", parameter.name);
            Error::check_limit(what, region.size as u64, hardware.constant_memory)?;
        }
    }
    status.of("clEnqueueNDRangeKernel")?;
    Ok(wants_event.then(|| Event::new(event).into()))
}

fn check(core: &Core, function: &Function, launch: &Launch, shape: &Shape) -> Result<()> {
    let (name, hardware) = (&launch.pipeline.entry.name, &core.hardware);
    let limits = &hardware.info.limits;
    if let Some(group) = shape.group {
        hardware.check_group(name, group, limits.group_threads)?;
    }
    check_local(name, function.local_memory, &launch.arguments, limits.local_memory)?;
    let addressable = u64::MAX >> (64 - hardware.address_bits.clamp(32, 64));
    let what = format_args!("the threads of `{name}`");
    Error::check_limit(what, volume(shape.threads) as u64, addressable - 1)?;
    check_filter(launch)
}

/// Which sampler reads which image is not known, so this refuses only what no pairing would allow.
fn check_filter(launch: &Launch) -> Result<()> {
    let is_linear =
        |it: &Argument| matches!(it, Argument::Sampler(it) if it.filter == Filter::Linear);
    let Some((sampler, _)) = launch.members().find(|(_, it)| is_linear(it)) else { return Ok(()) };
    let mut read = launch.members().filter_map(|(parameter, member)| match member {
        Argument::Image(image) if !parameter.kind.is_writable() => {
            Some((parameter, image.layout().format))
        }
        _ => None,
    });
    match read.next() {
        Some((image, format)) if format.is_integer() && read.all(|(_, it)| it.is_integer()) => {
            Err(Error::unfilterable(&sampler.name, &image.name, format))
        }
        _ => Ok(()),
    }
}

/// The front of a buffer needs no sub-buffer, unless the whole would be too large for a `constant`
/// parameter. OpenCL leaves it undefined to write a buffer beside one of its own sub-buffers, so if
/// one argument takes a sub-buffer, all of that buffer do.
fn needs_sub_buffer(core: &Core, region: &Region, launch: &Launch) -> bool {
    let fits = |size: usize| size as u64 <= core.hardware.constant_memory;
    let is_large = !fits(region.memory::<Storage>().size);
    let is_part = |parameter: &Parameter, it: &Region| {
        it.offset > 0 || is_large && fits(it.size) && !parameter.kind.is_writable()
    };
    launch
        .buffers()
        .any(|(parameter, it)| it.identity() == region.identity() && is_part(parameter, it))
}

fn shape(core: &Core, extent: &Extent) -> Result<Option<Shape>> {
    match extent {
        Extent::Direct(shape) => Ok(Some(*shape)),
        Extent::Indirect { counts: region, group } => {
            let mut counts = [0u32; 3];
            transfer::read(core, region, bytemuck::bytes_of_mut(&mut counts))?;
            Ok(Shape::of_groups(counts, *group))
        }
    }
}
