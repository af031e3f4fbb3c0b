//! Reads a module's [`Interface`].

mod resources;
mod types;

use crate::ir::{Entry, Global, Id, Instruction, MatrixLayout, Module, Reach, TypeId, Variable};
use port_model::{
    Access, Binding, Body, Count, Definition, Diagnostic, EntryPoint, Interface, Kind, Number,
    Parameter, ParameterKind, Scalar, SpecConstant, Stage, Type, Varying,
};
use rustc_hash::FxHashMap;
use spirv::{Decoration, ExecutionModel, Op, StorageClass};
use types::{Space, Types};

/// The entry points of a module, linked or not, with their resources and types.
pub fn interface_of(module: &Module) -> Result<Interface, Diagnostic> {
    let mut types = Types::new(module);
    for (entry, reach) in module.entry_points.iter().zip(module.reaches()) {
        let entry_point = entry_point(module, &mut types, entry, &reach)?;
        types.interface.entry_points.push(entry_point);
    }
    for (variable, name) in module.type_carriers() {
        let Some(Variable { pointer, .. }) = module.variable(variable) else { continue };
        let element =
            resources::buffer_element(module, &mut types, variable, module.pointee(pointer.ty));
        let (ty, name) = (
            element.map_err(|cause| unshareable(module, variable, name, &cause))?.ty,
            name.to_owned(),
        );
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
    for (own, global) in module.globals() {
        let (Global::Value(constant), Some(id)) =
            (global, module.notes(own).number(Decoration::SpecId))
        else {
            continue;
        };
        let name = Some(module.name(own)).filter(|name| !name.is_empty());
        let name = name.map_or_else(|| format!("constant{id}"), str::to_owned);
        let default = default_of(&types, constant)
            .map_err(|cause| unshareable(module, own, &name, &cause))?;
        types.interface.spec_constants.push(SpecConstant { name, id, default });
    }
    Ok(types.interface)
}

fn unshareable(module: &Module, id: Id, name: &str, cause: &str) -> Diagnostic {
    Diagnostic::of(Kind::Unshareable, format!("`{name}` cannot be shared with Rust: {cause}"))
        .at(module.place(id), "")
}

fn default_of(types: &Types, constant: &Instruction) -> Result<Number, String> {
    let (Op::SpecConstant, Some(result)) = (constant.op, constant.result) else {
        return Ok(Number {
            scalar: Scalar::Bool,
            bits: (constant.op == Op::SpecConstantTrue).into(),
        });
    };
    let scalar = types.scalar(result.ty)?;
    let words = constant.operands.iter().filter_map(|word| word.literal());
    let bits = words.rev().fold(0, |high: u64, word| high << 32 | u64::from(word));
    Ok(Number { scalar, bits: bits & u64::MAX >> (64 - scalar.size().min(8) * 8) })
}

fn entry_point(
    module: &Module,
    types: &mut Types,
    entry: &Entry,
    reach: &Reach,
) -> Result<EntryPoint, Diagnostic> {
    let location = module.place(entry.function);
    let stage = match entry.model {
        ExecutionModel::GLCompute => Stage::Compute,
        ExecutionModel::Vertex => Stage::Vertex,
        ExecutionModel::Fragment => Stage::Fragment,
        _ => {
            let message = format!("`{}` is not a compute, vertex or fragment shader", entry.name);
            return Err(Diagnostic::of(Kind::Unsupported, message).at(location, ""));
        }
    };
    let group_size = entry.group_size();
    if stage == Stage::Compute && group_size.is_none_or(|size| size.contains(&0)) {
        return Err(Diagnostic::new(format!("`{}` has no threads in its group", entry.name))
            .at(location, ""));
    }
    let mut varyings = |class| varyings(module, types, reach, class);
    let (inputs, outputs) = (varyings(StorageClass::Input)?, varyings(StorageClass::Output)?);
    let parameters = parameters(module, types, entry, reach)?;
    Ok(EntryPoint {
        wave_size: module.notes(entry.function).wave_size,
        unguarded: crate::guard::obstacle(module, reach).map(|cause| cause.summary()),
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
    reach: &Reach,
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
        Diagnostic::of(Kind::Link, message).at(module.place(second), "").at(module.place(first), "")
    };
    for variable in reach.variables(module) {
        if !variable.is_descriptor() && variable.class != StorageClass::PushConstant {
            continue;
        }
        let new = resources::parameters(module, types, variable, reach).map_err(|cause| {
            unshareable(module, variable.pointer.id, module.name(variable.pointer.id), &cause)
        })?;
        let binding = variable.is_descriptor().then(|| module.notes(variable.pointer.id).binding());
        let (owner, first) = *owners.entry(binding).or_insert((variable.pointer.id, all.len()));
        if owner != variable.pointer.id {
            use ParameterKind::{Buffer, ComparisonSampler, Image, Other, Sampler};
            match (
                all.get_mut(first).map(|known| &mut known.kind),
                new.first().map(|new| &new.kind),
            ) {
                // Two names for one resource make one parameter.
                (Some(Buffer(element, known)), Some(Buffer(other, access))) => {
                    if *access == Access::Write {
                        *known = Access::Write;
                    }
                    let [own, other] =
                        [&*element, other].map(|it| types.interface.align_of(&it.ty));
                    all[first].alignment =
                        all[first].alignment.max(Some(other).filter(|&it| it > own));
                    continue;
                }
                (Some(known @ (Image(_) | Sampler | ComparisonSampler)), Some(new))
                    if known == new =>
                {
                    continue;
                }
                // A table for bindless drawing, of which each index has its own type.
                (Some(known @ (Image(_) | Other(_))), Some(Image(_)))
                    if new[0].count != Count::One =>
                {
                    *known = Other("an array of images of several types".into());
                    continue;
                }
                // A combined image sampler.
                (Some(Image(_)), Some(Sampler | ComparisonSampler))
                | (Some(Sampler | ComparisonSampler), Some(Image(_))) => {}
                _ if binding.is_none() => {
                    return Err(clash(owner, variable.pointer.id, "are both push constants"));
                }
                _ => return Err(clash(owner, variable.pointer.id, "have the same `vk::binding`")),
            }
        }
        for parameter in &new {
            if let Some(other) = names.insert(parameter.name.clone(), variable.pointer.id) {
                return Err(clash(
                    other,
                    variable.pointer.id,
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
    reach: &Reach,
    class: StorageClass,
) -> Result<Vec<Varying>, Diagnostic> {
    let mut varyings = Vec::new();
    for variable in reach.variables(module).filter(|it| it.class == class) {
        for (name, location, ty) in located_parts(module, variable) {
            let value = types.value(ty, MatrixLayout::default(), Space::Storage, u64::MAX);
            let ty =
                value.map_err(|cause| unshareable(module, variable.pointer.id, &name, &cause))?.ty;
            varyings.push(Varying { name, location, ty });
        }
    }
    varyings.sort_by_key(|varying| varying.location);
    Ok(varyings)
}

/// The name, location and type of a variable, or of each member if its block has the locations.
fn located_parts(module: &Module, variable: Variable) -> Vec<(String, u32, TypeId)> {
    let (notes, ty) = (module.notes(variable.pointer.id), module.pointee(variable.pointer.ty));
    if let Some(location) = notes.number(Decoration::Location) {
        // The stage before gives one value, of which such an input has one for each vertex.
        let each = module.ty(ty).part(None).filter(|_| notes.has(Decoration::PerVertexKHR));
        // Compilers prefix the name with where it came from: `in.var.COLOR`, `input.color`.
        return vec![(
            notes.name.rsplit(['.', '@']).next().unwrap_or_default().to_owned(),
            location,
            each.unwrap_or(ty),
        )];
    }
    let notes = module.notes(ty);
    let located = module.members(ty).into_iter().filter_map(|member| {
        Some((
            notes.member_name(member.index),
            notes.member(member.index).number(Decoration::Location)?,
            member.ty,
        ))
    });
    located.collect()
}
