//! Kernels and their parameters.

use crate::clang::ir::{Node, Symbol, syntax};
use crate::clang::types::{Types, Use, keyword};
use port_model::{
    Access, Count, Diagnostic, Dimension, Element, EntryPoint, Image, Kind, Parameter,
    ParameterKind, Scalar, Slot, Stage, Type,
};

/// One parameter, as the `kernel_arg_*` lists and the debug information describe it.
struct Argument<'a> {
    name: String,
    ty: Option<Node<'a>>,
    /// The type without typedefs, such as `image2d_t`.
    base_type: String,
    space: Option<&'static str>,
    access: String,
    qualifiers: String,
}

/// The keyword for one of SPIR's address spaces; none for the private one.
pub(super) fn address_space(number: &str) -> Option<&'static str> {
    match number {
        "1" => Some("__global"),
        "2" => Some("__constant"),
        "3" => Some("__local"),
        _ => None,
    }
}

fn attached(kernel: &Symbol<'_>, list: &str) -> Vec<String> {
    let values = kernel.attachment(list).map(|node| node.values()).unwrap_or_default();
    values.into_iter().map(|value| syntax::unquote(value.trim_start_matches("i32 "))).collect()
}

fn arguments<'a>(kernel: &Symbol<'a>) -> Vec<Argument<'a>> {
    let lists = ["base_type", "addr_space", "access_qual", "type_qual"]
        .map(|list| attached(kernel, &format!("kernel_arg_{list}")));
    let function_type = kernel.debug().and_then(|node| node.child("type"));
    let types = function_type.map(|node| node.slots("types")).unwrap_or_default();
    let argument = |(index, name): (usize, String)| {
        let [base_type, space, access, qualifiers] =
            lists.each_ref().map(|list| list.get(index).cloned().unwrap_or_default());
        let ty = types.get(index + 1).copied().flatten();
        Argument { name, ty, base_type, space: address_space(&space), access, qualifiers }
    };
    attached(kernel, "kernel_arg_name").into_iter().enumerate().map(argument).collect()
}

pub(super) fn entry_point<'a>(
    kernel: &Symbol<'a>,
    types: &mut Types<'a>,
) -> Result<EntryPoint, Diagnostic> {
    let (name, location) = (kernel.name(), kernel.location());
    let mut parameters = Vec::new();
    for (argument, index) in arguments(kernel).into_iter().zip(0..) {
        let kind = parameter_kind(&argument, &name, types).map_err(|error| {
            error.at(location.clone(), format!("in the parameter `{}` of `{name}`", argument.name))
        })?;
        let name = if argument.name.is_empty() { format!("arg{index}") } else { argument.name };
        parameters.push(Parameter {
            name,
            kind,
            slot: Slot::Argument(index),
            count: Count::One,
            block: None,
            alignment: None,
        });
    }
    let sizes = attached(kernel, "reqd_work_group_size");
    let sizes: Vec<u32> = sizes.iter().filter_map(|size| size.parse().ok()).collect();
    let (group_size, inputs, outputs) = (sizes.try_into().ok(), Vec::new(), Vec::new());
    Ok(EntryPoint {
        wave_size: None,
        unguarded: None,
        name,
        stage: Stage::Compute,
        group_size,
        parameters,
        inputs,
        outputs,
        location,
    })
}

fn parameter_kind<'a>(
    argument: &Argument<'a>,
    kernel: &str,
    types: &mut Types<'a>,
) -> Result<ParameterKind, Diagnostic> {
    let base_type = argument.base_type.as_str();
    let refuse = |what: &str| {
        Diagnostic::of(Kind::Unsupported, format!("Port cannot pass {what} to a kernel"))
    };
    if argument.qualifiers.contains("pipe") {
        return Err(refuse("a pipe"));
    }
    if base_type == "sampler_t" {
        return Ok(ParameterKind::Sampler);
    }
    if argument.access != "none" || ["queue_t", "clk_event_t"].contains(&base_type) {
        return image(argument).map(ParameterKind::Image).ok_or(refuse(&format!("`{base_type}`")));
    }
    let ty = argument.ty.ok_or_else(|| refuse("a parameter without debug information"))?;
    let at = Use {
        spelling: spell(ty, argument.space).unwrap_or_default(),
        name: format!("{kernel}_{}", argument.name),
    };
    let Some(space) = argument.space else {
        return types.element(ty, &at).map(ParameterKind::Value);
    };
    let pointee = ty.bare().and_then(|pointer| pointer.base());
    let element = match pointee.filter(|pointee| pointee.bare().is_some()) {
        Some(pointee) => types.element(pointee, &at.element())?,
        None => Element { ty: Type::Scalar(Scalar::U8), stride: 1 },
    };
    let is_const = pointee.is_some_and(|pointee| pointee.is_qualified("const_type"));
    Ok(match space {
        "__local" => ParameterKind::Local(element),
        "__global" if !is_const => ParameterKind::Buffer(element, Access::Write),
        _ => ParameterKind::Buffer(element, Access::Read),
    })
}

fn image(argument: &Argument<'_>) -> Option<Image> {
    let (dimension, arrayed) = match argument.base_type.as_str() {
        "image1d_t" => (Dimension::D1, false),
        "image1d_array_t" => (Dimension::D1, true),
        "image1d_buffer_t" => (Dimension::Buffer, false),
        "image2d_t" => (Dimension::D2, false),
        "image2d_array_t" => (Dimension::D2, true),
        "image3d_t" => (Dimension::D3, false),
        _ => return None,
    };
    let access = if argument.access == "read_only" { Access::Read } else { Access::Write };
    Some(Image { dimension, arrayed, multisampled: false, access, sampled: None, format: 0 })
}

/// The kernel's declaration with no macro in it, which a driver refuses if its own macros gave the
/// kernel other parameters. None if a parameter's type has no simple spelling.
pub(super) fn prototype(kernel: &Symbol<'_>) -> Option<String> {
    let parameter = |argument: Argument<'_>| match argument.access.as_str() {
        _ if argument.base_type == "sampler_t" => Some(argument.base_type),
        "none" => spell(argument.ty?, argument.space),
        access => Some(format!("__{access} {}", argument.base_type)),
    };
    let parameters: Vec<String> =
        arguments(kernel).into_iter().map(parameter).collect::<Option<_>>()?;
    let parameters = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
    Some(format!("__kernel void {}({parameters});", kernel.name()))
}

/// A type in C. `space` is that of what it points to, if it is a pointer.
fn spell(ty: Node<'_>, space: Option<&str>) -> Option<String> {
    let mut words = Vec::new();
    for layer in ty.layers() {
        let name = match layer.tag() {
            "const_type" | "volatile_type" => {
                words.push(layer.tag().trim_end_matches("_type").to_owned());
                continue;
            }
            "restrict_type" => continue,
            "pointer_type" => {
                let pointee = layer.base().map_or(Some("void".to_owned()), |it| spell(it, None))?;
                return Some(format!("{} {pointee} *", space?));
            }
            "" | "typedef" => layer.name()?,
            "structure_type" | "union_type" | "enumeration_type" => {
                format!("{} {}", keyword(layer), layer.name()?)
            }
            _ => return None,
        };
        words.push(name);
        return Some(words.join(" "));
    }
    Some(format!("{} void", words.join(" ")))
}
