//! Checking a launch, and fitting its arguments to what the device can bind.

use super::backend::{
    Api, Argument, Command, Count, Error, Extent, Kind, Launch, Parameter, Pipeline, Region, Result,
};
use super::device::Device;
use super::grid::Request;
use super::transfer;
use std::sync::Arc;

pub(crate) fn submit(
    device: &Device,
    pipeline: Arc<Pipeline>,
    grid: Request<'_>,
    mut arguments: Vec<Argument>,
) -> Result<()> {
    #[cfg(any(feature = "vulkan", feature = "wgpu"))]
    if pipeline.role == super::backend::Role::Prints {
        arguments.push(Argument::Buffer(super::logging::log(device)?.words.clone()));
    }
    let parameters = &pipeline.entry.parameters;
    Error::check_length(parameters.len(), arguments.len())?;
    for (parameter, argument) in parameters.iter().zip(&mut arguments) {
        check_count(parameter, argument.members().len())?;
        argument.members_mut().iter_mut().try_for_each(|it| fit(device, parameter, it))?;
    }
    let Some(extent) = grid.resolve(device, &pipeline)? else { return Ok(()) };

    if device.api() == Api::OpenCl {
        check_overlaps(parameters, &arguments)?;
    }
    #[cfg(any(feature = "vulkan", feature = "wgpu"))]
    let extent = within_limits(device, &pipeline.entry.name, extent)?;
    let detours = realign(device, parameters, &mut arguments)?;
    device.submit(Command::Launch(Launch { pipeline, extent, arguments }))?;
    detours.iter().try_for_each(|(copy, original)| transfer::copy(device, copy, original))
}

/// Has an indirect grid pass through a launch that checks it, where the device reads it by itself.
#[cfg(any(feature = "vulkan", feature = "wgpu"))]
fn within_limits(device: &Device, name: &str, extent: Extent) -> Result<Extent> {
    let (Extent::Indirect { counts, group }, Some(limits)) =
        (&extent, device.backend().most_groups())
    else {
        return Ok(extent);
    };
    let allowed = device.temporary(counts.size)?;
    let (limiter, arguments) =
        super::logging::limiter(device, limits, name, [counts.clone(), allowed.clone()])?;
    submit(device, limiter, Request::Direct(1.into()), arguments)?;
    Ok(Extent::Indirect { counts: allowed, group: *group })
}

fn invalid(parameter: &Parameter, reason: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the argument `{}` {reason}", parameter.name))
}

/// Checks the bytes that are given for a value, with or without its padding.
pub(crate) fn check_size(name: &str, given: usize, unpadded: usize, padded: usize) -> Result<()> {
    if given == unpadded || given == padded {
        return Ok(());
    }
    Err(Error::Invalid(format!("`{name}` takes {unpadded} bytes, not {given}")))
}

fn check_count(parameter: &Parameter, given: usize) -> Result<()> {
    let wanted = match parameter.count {
        Count::One => 1,
        Count::Array(count) => count as usize,
        Count::Unbounded => given.max(1),
    };
    if given == wanted {
        return Ok(());
    }
    Err(invalid(parameter, format_args!("has {given} resources where the kernel needs {wanted}")))
}

fn fit(device: &Device, parameter: &Parameter, argument: &mut Argument) -> Result<()> {
    let what = format_args!("the argument `{}`", parameter.name);
    match (parameter.kind, argument) {
        (Kind::Value { size, .. }, Argument::Value(bytes)) => {
            bytes.resize(size, 0);
            Ok(())
        }
        (_, Argument::Buffer(region)) if region.is_null() && device.api().takes_spirv() => {
            Err(invalid(parameter, "is null, but HLSL has no null buffers: pass an empty one"))
        }
        (Kind::UniformBuffer, Argument::Buffer(region)) if region.size == 0 => {
            Err(invalid(parameter, "is empty, but a constant buffer holds one element"))
        }
        (Kind::Buffer { .. } | Kind::UniformBuffer, Argument::Buffer(region)) => {
            device.check_owns(region.owner(), what)
        }
        (Kind::Image { dimension, format, .. }, Argument::Image(image)) => {
            device.check_owns(image.owner(), what)?;
            image.layout().check_fits(dimension, format).map_err(|why| invalid(parameter, why))
        }
        (Kind::Local, Argument::Local(_)) => Ok(()),
        (Kind::Sampler, Argument::Sampler(it)) if it.compare.is_none() => Ok(()),
        (Kind::ComparisonSampler, Argument::Sampler(it)) if it.compare.is_some() => Ok(()),
        (Kind::Value { .. }, _) => Err(invalid(parameter, "must be a value")),
        (Kind::Buffer { .. } | Kind::UniformBuffer, _) => {
            Err(invalid(parameter, "must be a buffer"))
        }
        (Kind::Local, _) => Err(invalid(parameter, "must be local memory")),
        (Kind::Image { .. }, _) => Err(invalid(parameter, "must be an image")),
        (Kind::Sampler, _) => Err(invalid(parameter, "must be a sampler that does not compare")),
        (Kind::ComparisonSampler, _) => Err(invalid(parameter, "must be a comparison sampler")),
    }
}

/// OpenCL leaves it undefined to write one of two sub-buffers that overlap without being the same.
fn check_overlaps(parameters: &[Parameter], arguments: &[Argument]) -> Result<()> {
    // Shared memory is passed by address, and needs no sub-buffer.
    let buffers = parameters.iter().zip(arguments).filter_map(|(parameter, it)| match it {
        Argument::Buffer(region) if region.address().is_none() => Some((parameter, region)),
        _ => None,
    });
    let bytes = |region: &Region| region.offset..region.offset + region.size;
    for (written, region) in buffers.clone().filter(|(it, _)| it.kind.is_writable()) {
        let clashes = |(_, it): &(_, &Region)| it.overlaps(region) && bytes(it) != bytes(region);
        if let Some((other, range)) = buffers.clone().find(clashes) {
            let (ours, theirs, other) = (bytes(region), bytes(range), &other.name);
            let reason = format_args!(
                "has the bytes {ours:?} and `{other}` has {theirs:?}: in OpenCL, a range that is \
                 written must be the same as any that it overlaps"
            );
            return Err(invalid(written, reason));
        }
    }
    Ok(())
}

/// Replaces each sub-range that starts where the device cannot bind it with an aligned copy.
/// Gives the copies that must go back afterwards, each with its original.
fn realign(
    device: &Device,
    parameters: &[Parameter],
    arguments: &mut [Argument],
) -> Result<Vec<(Region, Region)>> {
    let info = &device.0.info;
    // A view of `[f32; 4]` may start where no `float4` can.
    let of_element = |parameter: &Parameter| match parameter.kind {
        Kind::Buffer { align, .. } if !info.api.takes_spirv() => align,
        // A driver's own alignment does for all but atomics of 64 bits.
        Kind::Buffer { align, .. } => align.min(8),
        _ => 1,
    };
    let alignment = |parameter: &Parameter| match parameter.kind {
        Kind::UniformBuffer => info.uniform_alignment,
        _ => info.buffer_alignment.max(of_element(parameter)),
    };
    // Shared memory is passed by address, which may point to any element.
    let is_misaligned = |parameter: &Parameter, region: &Region| match region.address() {
        Some(address) => !address.is_multiple_of(of_element(parameter)),
        // wgpu binds whole words, and the rest of the last one may be a neighbour's.
        None if info.api == Api::Wgpu && !region.size.is_multiple_of(4) => true,
        None => !region.offset.is_multiple_of(alignment(parameter)),
    };
    if !buffers(parameters, arguments).any(|(parameter, region)| is_misaligned(parameter, region)) {
        return Ok(Vec::new());
    }

    let all: Vec<_> = buffers(parameters, arguments).collect();
    for (index, (parameter, region)) in all.iter().enumerate() {
        let conflicts = |(other_index, (other, range)): (usize, &(&Parameter, &mut Region))| {
            let written = parameter.kind.is_writable() || other.kind.is_writable();
            other_index != index && written && region.overlaps(range)
        };
        if let Some(address) = region.address().filter(|_| is_misaligned(parameter, region)) {
            let align = of_element(parameter);
            let reason =
                format!("is shared at {address:#x}, but needs a multiple of {align} bytes");
            return Err(invalid(parameter, reason));
        }
        if is_misaligned(parameter, region) && all.iter().enumerate().any(conflicts) {
            let (offset, alignment) = (region.offset, alignment(parameter));
            let reason = format!(
                "aliases another, so it must start at a multiple of {alignment} bytes on this \
                 device, not at {offset}"
            );
            return Err(invalid(parameter, reason));
        }
    }
    let mut detours = Vec::new();
    for (parameter, region) in all.into_iter().filter(|(it, region)| is_misaligned(it, region)) {
        let copy = device.temporary(region.size)?;
        transfer::copy(device, region, &copy)?;
        let original = std::mem::replace(region, copy.clone());
        if parameter.kind.is_writable() {
            detours.push((copy, original));
        }
    }
    Ok(detours)
}

fn buffers<'a>(
    parameters: &'a [Parameter],
    arguments: &'a mut [Argument],
) -> impl Iterator<Item = (&'a Parameter, &'a mut Region)> {
    parameters.iter().zip(arguments).flat_map(|(parameter, argument)| {
        argument.members_mut().iter_mut().filter_map(move |member| match member {
            Argument::Buffer(region) => Some((parameter, region)),
            _ => None,
        })
    })
}
