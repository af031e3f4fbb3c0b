//! Connects shaders to their device's [`Log`].

use super::backend::shader::read;
use super::backend::{
    Argument, Code, Command, Count, EntryPoint, Error, Kernel, Kind, Parameter, Pipeline, Place,
    Region, Result, Role, Slot,
};
use super::device::Device;
use super::log::{LOG_SIZE, Log, Message};
use port_model::Binding;
use port_spirv::launch::{PRINTING, group_limiter, with_log};
use std::borrow::Cow;
use std::sync::Arc;

pub(crate) fn log(device: &Device) -> Result<&Log> {
    if let Some(log) = device.0.log.get() {
        return Ok(log);
    }
    let (words, mirror) =
        (device.temporary(LOG_SIZE)?, device.allocate(LOG_SIZE, 4, Place::Pinned)?);
    device.backend().submit(Command::Fill { to: words.part(0, 4), word: 0 })?;
    Ok(device.0.log.get_or_init(|| Log::new(words, mirror)))
}

/// `kernel` with the log as one more parameter of each entry point that prints.
pub(crate) fn with_printing<'a>(device: &Device, kernel: &'a Kernel) -> Result<Cow<'a, Kernel>> {
    let prints = |words: &[u32]| {
        let bytes: &[u8] = bytemuck::cast_slice(words);
        (0..bytes.len()).step_by(4).any(|at| bytes[at..].starts_with(PRINTING.as_bytes()))
    };
    let has_log = device.backend().most_groups().is_some();
    if !has_log || !matches!(&kernel.code, Code::Spirv(all) if all.iter().any(|it| prints(it))) {
        return Ok(Cow::Borrowed(kernel));
    }
    let (log, mut kernel) = (log(device)?, kernel.clone());
    let Code::Spirv(modules) = &mut kernel.code else { return Ok(Cow::Owned(kernel)) };
    for (entry, words) in kernel.entry_points.iter_mut().zip(modules).filter(|it| prints(it.1)) {
        let (mut module, binding) = (read(&entry.name, words)?, entry.free_binding());
        let number = |format| log.number(Message::Print(format));
        with_log(&mut module, Binding { set: 0, binding }, number)
            .map_err(|error| Error::Invalid(error.message))?;
        *words = port_spirv::write(&module).into();
        entry.parameters.push(buffer("the log", binding, true));
    }
    Ok(Cow::Owned(kernel))
}

fn buffer(name: &'static str, binding: u32, writable: bool) -> Parameter {
    let (kind, slot) = (Kind::Buffer { writable, align: 4 }, Slot::Descriptor { set: 0, binding });
    Parameter { name: name.into(), kind, slot, count: Count::One }
}

/// The launch that copies `counts` to `allowed` if they are within `limits`, and else logs them.
pub(crate) fn limiter(
    device: &Device,
    limits: [u32; 3],
    name: &str,
    [counts, allowed]: [Region; 2],
) -> Result<(Arc<Pipeline>, Vec<Argument>)> {
    let log = log(device)?;
    let number = log.number(Message::TooManyGroups(name.into())).to_ne_bytes();
    let buffers = [counts, allowed, log.words.clone()].map(Argument::Buffer);
    let arguments = buffers.into_iter().chain([Argument::Value(number.into())]).collect();
    if let Some(pipeline) = device.0.limiter.get() {
        return Ok((pipeline.clone(), arguments));
    }
    let number = Parameter {
        name: "the number".into(),
        kind: Kind::Value { size: 4, unpadded: 4 },
        slot: Slot::Uniform { set: 0, binding: 3, offset: 0, block_size: 16 },
        count: Count::One,
    };
    let (asked, allowed) = (buffer("the counts", 0, false), buffer("the allowed counts", 1, true));
    let entry = EntryPoint {
        name: "limit_groups".into(),
        group_size: Some([1; 3]),
        wave_size: None,
        is_safe: true,
        parameters: vec![asked, allowed, buffer("the log", 2, true), number],
    };
    let code = Code::Spirv(vec![port_spirv::write(&group_limiter(limits)).into()]);
    let kernel = Kernel {
        name: entry.name.clone(),
        variant: 0,
        entry_points: vec![entry.clone()],
        code,
        cpu: Err("it is for drivers".into()),
    };
    let handle = device.backend().load(&kernel, &[])?.remove(0);
    let pipeline = device
        .0
        .limiter
        .get_or_init(|| Arc::new(Pipeline { entry, handle, is_shader: true, role: Role::Limits }));
    Ok((pipeline.clone(), arguments))
}
