//! The parameters that a resource variable stands for.

use super::types::{Space, Types};
use crate::ir::{
    self, COUNTER_PREFIX, Id, IdMap, LOOSE_BLOCK, MatrixLayout, Module, Reach, Type, TypeId, Usage,
    Variable, View,
};
use port_model::{Access, Count, Dimension, Element, Image, Parameter, ParameterKind, Slot};
use rustc_hash::FxHashSet;
use spirv::{Decoration, Dim, Op, StorageClass};

/// `reach` holds what the entry point reaches.
pub(super) fn parameters(
    module: &Module,
    types: &mut Types,
    variable: Variable,
    reach: &Reach,
) -> Result<Vec<Parameter>, String> {
    let (id, held) = (variable.pointer.id, module.pointee(variable.pointer.ty));
    let (ty, count) = match *module.ty(held) {
        Type::RuntimeArray { element } => (element, Count::Unbounded),
        Type::Array { element, length } => {
            (element, module.constant(length).map_or(Count::Unbounded, Count::Array))
        }
        _ => (held, Count::One),
    };
    let kind = match (variable.class, module.ty(ty)) {
        (StorageClass::StorageBuffer, Type::Struct(_)) => {
            let is_read_only =
                module.is_read_only(ty) || module.notes(id).has(Decoration::NonWritable);
            let access = if is_read_only { Access::Read } else { Access::Write };
            ParameterKind::Buffer(buffer_element(module, types, id, ty)?, access)
        }
        (StorageClass::Uniform, Type::Struct(_)) if count != Count::One => {
            ParameterKind::UniformBuffer(types.value(
                ty,
                MatrixLayout::default(),
                Space::Uniform,
                u64::MAX,
            )?)
        }
        (StorageClass::Uniform | StorageClass::PushConstant, Type::Struct(_)) => {
            return constants(module, types, variable, reach);
        }
        (_, Type::Image(image)) => image_kind(types, image)?,
        (_, Type::Sampler) if compares(module, id, reach) => ParameterKind::ComparisonSampler,
        (_, Type::Sampler) => ParameterKind::Sampler,
        _ => ParameterKind::Other(module.spell(ty)),
    };
    let binding = module.notes(id).binding();
    let name = match module.name(id) {
        "" => format!("set{}_binding{}", binding.set, binding.binding),
        name => name
            .strip_prefix(COUNTER_PREFIX)
            .map_or(name.to_owned(), |buffer| format!("{buffer}_counter")),
    };
    Ok(vec![Parameter {
        name,
        kind,
        slot: Slot::Descriptor(binding),
        count,
        block: None,
        alignment: None,
    }])
}

/// Whether a sampler is used to compare depths, which SPIR-V says only where it is used.
fn compares(module: &Module, sampler: Id, reach: &Reach) -> bool {
    let mut derived = IdMap::default();
    derived.insert(sampler, ());
    for inst in reach.functions.iter().flat_map(|&at| module.functions[at].code()) {
        let passes_on =
            matches!(inst.op, Op::AccessChain | Op::Load | Op::CopyObject | Op::SampledImage);
        if (passes_on || inst.compares_depth()) && inst.ids().any(|id| derived.contains(id)) {
            match inst.result {
                Some(result) if passes_on => _ = derived.insert(result.id, ()),
                _ => return true,
            }
        }
    }
    false
}

/// The element of a storage buffer, whose block is of type `block`.
pub(super) fn buffer_element(
    module: &Module,
    types: &mut Types,
    variable: Id,
    block: TypeId,
) -> Result<Element, String> {
    match (module.buffer_array(block), module.members(block).first()) {
        // DXC's counters are signed.
        _ if module.name(variable).starts_with(COUNTER_PREFIX) => {
            Ok(Element { ty: port_model::Type::Scalar(port_model::Scalar::U32), stride: 4 })
        }
        (Some(array), Some(member)) if member.offset == Some(0) => {
            types.element(array, member.matrix, Space::Storage)
        }
        _ => types.value(block, MatrixLayout::default(), Space::Storage, u64::MAX),
    }
}

/// The values in a constant buffer or in the push constants.
fn constants(
    module: &Module,
    types: &mut Types,
    variable: Variable,
    reach: &Reach,
) -> Result<Vec<Parameter>, String> {
    let (id, block) = (variable.pointer.id, module.pointee(variable.pointer.ty));
    let is_push = variable.class == StorageClass::PushConstant;
    let space = if is_push { Space::Push } else { Space::Uniform };
    let size = types.padded_size(block, space, u64::MAX);
    let block_size = u32::try_from(size).map_err(|_| "it takes over 4 GiB")?;
    let binding = module.notes(id).binding();
    let parameter = |name, value, offset, block| Parameter {
        name,
        block,
        kind: ParameterKind::Value(value),
        slot: if is_push {
            Slot::PushConstant(offset)
        } else {
            Slot::Uniform { binding, offset, block_size }
        },
        count: Count::One,
        alignment: None,
    };
    let block_name = module.name(block);
    if block_name.starts_with("type.ConstantBuffer.")
        || block_name.starts_with("type.PushConstant.")
    {
        let value = types.value(block, MatrixLayout::default(), space, size)?;
        return Ok(vec![parameter(module.name(id).to_owned(), value, 0, None)]);
    }
    // Loose uniforms share a block by chance, so only those in use count.
    let used = (module.name(id) == LOOSE_BLOCK).then(|| used_members(module, id, reach));
    let fields = types.fields(block, space, size)?.into_iter();
    let fields = fields
        .filter(|(index, _)| used.as_ref().is_none_or(|used| used.contains(&(*index as u32))));
    let source_name = [module.struct_name(block), module.name(id), "Constants"];
    let source_name = source_name.into_iter().find(|it| !it.is_empty()).unwrap_or_default();
    let source_name = source_name.trim_start_matches('$');
    let parameters = fields.map(|(_, field)| {
        let stride = types.interface.size_of(&field.ty);
        parameter(
            field.name,
            Element { ty: field.ty, stride },
            field.offset as u32,
            Some(source_name.to_owned()),
        )
    });
    Ok(parameters.collect())
}

fn used_members(module: &Module, block: Id, reach: &Reach) -> FxHashSet<u32> {
    let code = reach.functions.iter().flat_map(|&at| module.functions[at].code());
    let members = code.filter_map(|inst| match inst.view() {
        View::AccessChain { base, indices, .. } if base == block => {
            module.constant(indices.first()?.id()?)
        }
        _ => None,
    });
    members.collect()
}

fn image_kind(types: &Types, image: &ir::Image) -> Result<ParameterKind, String> {
    let dimension = match image.dim {
        Dim::Dim1D => Dimension::D1,
        Dim::Dim2D => Dimension::D2,
        Dim::Dim3D => Dimension::D3,
        Dim::DimCube => Dimension::Cube,
        Dim::DimBuffer => Dimension::Buffer,
        _ => return Ok(ParameterKind::Other("an input attachment".into())),
    };
    Ok(ParameterKind::Image(Image {
        dimension,
        arrayed: image.arrayed,
        multisampled: image.multisampled,
        access: if image.usage == Usage::Storage { Access::Write } else { Access::Read },
        sampled: Some(types.scalar(image.sampled)?),
        format: image.format as u32,
    }))
}
