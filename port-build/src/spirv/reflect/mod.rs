//! Reads a module's [`Interface`].

mod resources;
mod types;

use super::bindings::{binding_of, is_descriptor};
use super::layout::MatrixLayout;
use super::module::Entry;
use super::{Id, Instruction, Module};
use port_model::{
    Access, Binding, Body, Definition, Diagnostic, EntryPoint, Interface, Number, Parameter,
    ParameterKind, Scalar, SpecConstant, Stage, Type, Varying,
};
use rspirv::spirv::{Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};
use types::{Space, Types};

/// The start of the name of a buffer that exists only to give the type after it a layout.
pub(crate) const TYPE_CARRIER_PREFIX: &str = "__port_type_";

/// The buffers that carry exported types, with the names of those types.
pub(crate) fn type_carriers(module: &Module) -> impl Iterator<Item = (Id, String)> {
    let carried = |id| Some((id, module.name(id).strip_prefix(TYPE_CARRIER_PREFIX)?.to_owned()));
    module.variables().filter_map(move |variable| carried(variable.id))
}

pub(super) fn interface_of(module: &Module) -> Result<Interface, Diagnostic> {
    let mut types = Types::new(module);
    for (entry, reached) in module.reaches() {
        let entry_point = entry_point(module, &mut types, entry, &reached)?;
        types.interface.entry_points.push(entry_point);
    }
    for (variable, name) in type_carriers(module) {
        let block = module.pointee(module.global(variable).ty);
        let element = resources::buffer_element(module, &mut types, variable, block);
        let ty = element.map_err(|cause| unshareable(module, variable, &name, &cause))?.ty;
        let is_itself =
            matches!(ty, Type::Defined(id) if types.interface.definition(id).name == name);
        if !is_itself {
            types.interface.define(Definition {
                name,
                qualifier: None,
                location: None,
                body: Body::Alias(ty),
            });
        }
    }
    for constant in module.globals().filter(|global| global.is_spec_constant()) {
        let Some(id) = module.decoration(constant.id, Decoration::SpecId) else { continue };
        let name = Some(module.name(constant.id)).filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| format!("constant{id}"));
        let default = default_of(&types, constant)
            .map_err(|cause| unshareable(module, constant.id, &name, &cause))?;
        types.interface.spec_constants.push(SpecConstant { name, id, default });
    }
    Ok(types.interface)
}

fn unshareable(module: &Module, id: Id, name: &str, cause: &str) -> Diagnostic {
    Diagnostic::new(format!("`{name}` cannot be shared with Rust: {cause}"))
        .at(module.place(id), "")
}

fn default_of(types: &Types, constant: &Instruction) -> Result<Number, String> {
    if constant.op != Op::SpecConstant {
        return Ok(Number {
            scalar: Scalar::Bool,
            bits: (constant.op == Op::SpecConstantTrue).into(),
        });
    }
    let scalar = types.scalar(constant.ty)?;
    let bits = u64::from(constant.word(1)) << 32 | u64::from(constant.word(0));
    Ok(Number { scalar, bits: bits & u64::MAX >> (64 - scalar.size().min(8) * 8) })
}

fn entry_point(
    module: &Module,
    types: &mut Types,
    entry: &Entry,
    reached: &FxHashSet<Id>,
) -> Result<EntryPoint, Diagnostic> {
    let location = module.place(entry.function);
    let stage = match ExecutionModel::from_u32(entry.model) {
        Some(ExecutionModel::GLCompute) => Stage::Compute,
        Some(ExecutionModel::Vertex) => Stage::Vertex,
        Some(ExecutionModel::Fragment) => Stage::Fragment,
        _ => {
            let message = format!("`{}` is not a compute, vertex or fragment shader", entry.name);
            return Err(Diagnostic::new(message).at(location, ""));
        }
    };
    let size = entry.modes.iter().find(|mode| mode.word(1) == ExecutionMode::LocalSize as u32);
    let group_size = size.map(|mode| [2, 3, 4].map(|axis| mode.word(axis)));
    if stage == Stage::Compute && group_size.is_none_or(|size| size.contains(&0)) {
        return Err(Diagnostic::new(format!("`{}` has no threads in its group", entry.name))
            .at(location, ""));
    }
    let mut varyings = |class| varyings(module, types, reached, class);
    let (inputs, outputs) = (varyings(StorageClass::Input)?, varyings(StorageClass::Output)?);
    let parameters = parameters(module, types, entry, reached)?;
    Ok(EntryPoint {
        wave_size: None,
        name: entry.name.clone(),
        stage,
        group_size,
        parameters,
        inputs,
        outputs,
        location,
    })
}

fn parameters(
    module: &Module,
    types: &mut Types,
    entry: &Entry,
    reached: &FxHashSet<Id>,
) -> Result<Vec<Parameter>, Diagnostic> {
    let mut all: Vec<Parameter> = Vec::new();
    // For each binding, and none for the push constants: its variable and first parameter.
    let mut owners: FxHashMap<Option<Binding>, (Id, usize)> = FxHashMap::default();
    let mut names: FxHashMap<String, Id> = FxHashMap::default();
    let clash = |first: Id, second: Id, what: &str| {
        let message = format!(
            "`{}` uses `{}` and `{}`, which {what}",
            entry.name,
            module.name(first),
            module.name(second)
        );
        Diagnostic::new(message).at(module.place(second), "").at(module.place(first), "")
    };
    for variable in module.globals_among(reached).filter(|global| global.op == Op::Variable) {
        let class = module.class(variable.ty);
        if !is_descriptor(class) && class != Some(StorageClass::PushConstant) {
            continue;
        }
        let new = resources::parameters(module, types, variable, reached)
            .map_err(|cause| unshareable(module, variable.id, &module.name(variable.id), &cause))?;
        let binding = is_descriptor(class).then(|| binding_of(module, variable.id));
        let (owner, first) = *owners.entry(binding).or_insert((variable.id, all.len()));
        if owner != variable.id {
            use ParameterKind::{Buffer, Image, Sampler};
            match (
                all.get_mut(first).map(|known| &mut known.kind),
                new.first().map(|new| &new.kind),
            ) {
                // Two names for one resource make one parameter.
                (Some(Buffer(_, known)), Some(Buffer(_, access))) => {
                    if *access == Access::Write {
                        *known = Access::Write;
                    }
                    continue;
                }
                (Some(known @ (Image(_) | Sampler)), Some(new)) if known == new => continue,
                // A combined image sampler.
                (Some(Image(_)), Some(Sampler)) | (Some(Sampler), Some(Image(_))) => {}
                _ if binding.is_none() => {
                    return Err(clash(owner, variable.id, "are both push constants"));
                }
                _ => return Err(clash(owner, variable.id, "have the same `vk::binding`")),
            }
        }
        for parameter in &new {
            if let Some(other) = names.insert(parameter.name.clone(), variable.id) {
                return Err(clash(
                    other,
                    variable.id,
                    &format!("both declare `{}`", parameter.name),
                ));
            }
        }
        all.extend(new);
    }
    Ok(all)
}

fn varyings(
    module: &Module,
    types: &mut Types,
    reached: &FxHashSet<Id>,
    class: StorageClass,
) -> Result<Vec<Varying>, Diagnostic> {
    let mut varyings = Vec::new();
    for variable in module.globals_among(reached).filter(|it| module.class(it.ty) == Some(class)) {
        for (name, location, ty) in located_parts(module, variable) {
            let value = types.value(ty, MatrixLayout::default(), Space::Storage, u64::MAX);
            let ty = value.map_err(|cause| unshareable(module, variable.id, &name, &cause))?.ty;
            varyings.push(Varying { name, location, ty });
        }
    }
    varyings.sort_by_key(|varying| varying.location);
    Ok(varyings)
}

/// The name, location and type of a variable, or of each member if its block has the locations.
fn located_parts(module: &Module, variable: &Instruction) -> Vec<(String, u32, Id)> {
    let ty = module.pointee(variable.ty);
    if let Some(location) = module.decoration(variable.id, Decoration::Location) {
        // Compilers prefix the name with where it came from: `in.var.COLOR`, `input.color`.
        let name = module.name(variable.id);
        return vec![(name.rsplit(['.', '@']).next().unwrap_or_default().to_owned(), location, ty)];
    }
    let located = module.members(ty).into_iter().filter_map(|member| {
        let location = module.member_decoration(ty, member.index, Decoration::Location)?;
        Some((module.member_name(ty, member.index), location, member.ty))
    });
    located.collect()
}
