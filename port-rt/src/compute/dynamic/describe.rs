//! An artifact in the runtime's terms: at run time, what the macro does at compile time.

use crate::compute::backend::{
    Code, Count, Dimension, EntryPoint, Error, File, Kernel, Kind, OpenClCode, Parameter, Result,
    Slot,
};
use port_model::{self as model, Access, Artifact, Binding, Interface, ParameterKind, Stage};

/// The code of `artifact`, and the entry points that can be launched.
pub(crate) fn kernel(artifact: &Artifact) -> Result<Kernel> {
    let (name, interface) = (&artifact.name, &artifact.interface);
    let entry_points: Vec<_> =
        interface.entry_points.iter().filter_map(|it| entry_point(artifact, it)).collect();
    let file = |name: &String| File {
        name: name.clone().into(),
        text: artifact.part(name).to_vec().into(),
    };
    let code = match (artifact.language, artifact.opencl()) {
        (model::Language::Hlsl, _) => {
            let module = |it: &EntryPoint| artifact.spirv(&it.name).unwrap_or_default().into();
            Code::Spirv(entry_points.iter().map(module).collect())
        }
        (_, Some(code)) => Code::OpenCl(OpenClCode {
            sources: code.sources.iter().map(file).collect(),
            headers: code.headers.iter().map(file).collect(),
            options: code.options.clone().into(),
        }),
        _ => return Err(Error::Invalid(format!("`{name}` is neither HLSL nor OpenCL C"))),
    };
    let cpu = Err(artifact.cpu().err().unwrap_or("its code is not linked yet").to_owned().into());
    Ok(Kernel { name: name.clone().into(), variant: 0, entry_points, code, cpu })
}

fn entry_point(artifact: &Artifact, entry: &model::EntryPoint) -> Option<EntryPoint> {
    let interface = &artifact.interface;
    let parameters =
        entry.parameters.iter().map(|it| parameter(interface, it)).collect::<Option<_>>()?;
    let name = entry.name.clone().into();
    let launchable = entry.stage == Stage::Compute;
    launchable.then_some(EntryPoint {
        name,
        group_size: entry.group_size,
        wave_size: entry.wave_size,
        is_safe: artifact.is_safe(&entry.name),
        parameters,
    })
}

fn parameter(interface: &Interface, parameter: &model::Parameter) -> Option<Parameter> {
    let kind = match &parameter.kind {
        ParameterKind::Value(element) => Kind::Value {
            size: element.stride.try_into().ok()?,
            unpadded: interface.size_of(&element.ty).try_into().ok()?,
        },
        ParameterKind::Buffer(element, access) => Kind::Buffer {
            writable: *access == Access::Write,
            align: parameter
                .alignment
                .unwrap_or(interface.align_of(&element.ty))
                .try_into()
                .ok()?,
        },
        ParameterKind::UniformBuffer(_) => Kind::UniformBuffer,
        ParameterKind::Local(_) => Kind::Local,
        ParameterKind::Image(image) => Kind::Image {
            dimension: dimension(image)?,
            writable: image.access == Access::Write,
            format: image.format,
        },
        ParameterKind::Sampler => Kind::Sampler,
        ParameterKind::ComparisonSampler => Kind::ComparisonSampler,
        _ => return None,
    };
    let slot = match parameter.slot {
        model::Slot::Argument(_) => Slot::Argument,
        model::Slot::Descriptor(Binding { set, binding }) => Slot::Descriptor { set, binding },
        model::Slot::Uniform { binding: Binding { set, binding }, offset, block_size } => {
            Slot::Uniform { set, binding, offset, block_size }
        }
        model::Slot::PushConstant(offset) => Slot::PushConstant { offset },
        _ => return None,
    };
    let count = match parameter.count {
        model::Count::One => Count::One,
        model::Count::Array(count) => Count::Array(count),
        model::Count::Unbounded => Count::Unbounded,
    };
    Some(Parameter { name: parameter.name.clone().into(), kind, slot, count })
}

fn dimension(image: &model::Image) -> Option<Dimension> {
    Some(match (image.dimension, image.arrayed) {
        _ if image.multisampled => return None,
        (model::Dimension::D1, false) => Dimension::D1,
        (model::Dimension::D1, true) => Dimension::D1Array,
        (model::Dimension::D2, false) => Dimension::D2,
        (model::Dimension::D2, true) => Dimension::D2Array,
        (model::Dimension::D3, false) => Dimension::D3,
        (model::Dimension::Cube, false) => Dimension::Cube,
        (model::Dimension::Cube, true) => Dimension::CubeArray,
        (model::Dimension::Buffer, false) => Dimension::Linear,
        _ => return None,
    })
}
