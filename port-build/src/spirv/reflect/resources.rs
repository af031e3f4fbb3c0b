//! The parameters that a resource variable stands for.

use super::types::{Space, Types};
use crate::spirv::bindings::binding_of;
use crate::spirv::layout::MatrixLayout;
use crate::spirv::loose::is_loose_block;
use crate::spirv::{COUNTER_PREFIX, Id, Instruction, Module};
use port_model::{Access, Count, Dimension, Element, Image, Parameter, ParameterKind, Slot};
use rspirv::spirv::{Decoration, Dim, Op, StorageClass};
use rustc_hash::FxHashSet;

/// `reached` holds what the entry point reaches.
pub(super) fn parameters(
    module: &Module,
    types: &mut Types,
    variable: &Instruction,
    reached: &FxHashSet<Id>,
) -> Result<Vec<Parameter>, String> {
    let held = module.global(module.pointee(variable.ty));
    let (ty, count) = match held.op {
        Op::TypeRuntimeArray => (held.word(0), Count::Unbounded),
        Op::TypeArray => {
            (held.word(0), module.constant(held.word(1)).map_or(Count::Unbounded, Count::Array))
        }
        _ => (held.id, Count::One),
    };
    let binding = binding_of(module, variable.id);
    let whole =
        |types: &mut Types, space| types.value(ty, MatrixLayout::default(), space, u64::MAX);
    let class = module.class(variable.ty);
    let kind = match (class, module.global(ty).op) {
        (Some(StorageClass::StorageBuffer), Op::TypeStruct) => {
            let is_read_only =
                module.is_read_only(ty) || module.has(variable.id, Decoration::NonWritable);
            let access = if is_read_only { Access::Read } else { Access::Write };
            ParameterKind::Buffer(buffer_element(module, types, variable.id, ty)?, access)
        }
        (Some(StorageClass::Uniform), Op::TypeStruct) if count != Count::One => {
            ParameterKind::UniformBuffer(whole(types, Space::Uniform)?)
        }
        (Some(StorageClass::Uniform | StorageClass::PushConstant), Op::TypeStruct) => {
            return constants(module, types, variable, reached);
        }
        (_, Op::TypeImage) => image(types, module.global(ty))?,
        (_, Op::TypeSampler) => ParameterKind::Sampler,
        _ => ParameterKind::Other(module.spell(ty)),
    };
    let name = match module.name(variable.id) {
        name if name.is_empty() => format!("set{}_binding{}", binding.set, binding.binding),
        name => name
            .strip_prefix(COUNTER_PREFIX)
            .map(|buffer| format!("{buffer}_counter"))
            .unwrap_or(name),
    };
    Ok(vec![Parameter { name, kind, slot: Slot::Descriptor(binding), count }])
}

/// The element of a storage buffer, whose block is of type `block`.
pub(super) fn buffer_element(
    module: &Module,
    types: &mut Types,
    variable: Id,
    block: Id,
) -> Result<Element, String> {
    match (module.buffer_array(block), module.members(block).first()) {
        // DXC's counters are signed and glslang's are not.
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
    variable: &Instruction,
    reached: &FxHashSet<Id>,
) -> Result<Vec<Parameter>, String> {
    let block = module.pointee(variable.ty);
    let is_push = module.class(variable.ty) == Some(StorageClass::PushConstant);
    let space = if is_push { Space::Push } else { Space::Uniform };
    let size = types.padded_size(block, space, u64::MAX);
    let block_size = u32::try_from(size).map_err(|_| "it takes over 4 GiB")?;
    let binding = binding_of(module, variable.id);
    let parameter = |name, value, offset| Parameter {
        name,
        kind: ParameterKind::Value(value),
        slot: if is_push {
            Slot::PushConstant(offset)
        } else {
            Slot::Uniform { binding, offset, block_size }
        },
        count: Count::One,
    };
    let block_name = module.name(block);
    if block_name.starts_with("type.ConstantBuffer.")
        || block_name.starts_with("type.PushConstant.")
    {
        let value = types.value(block, MatrixLayout::default(), space, size)?;
        return Ok(vec![parameter(module.name(variable.id), value, 0)]);
    }
    // Loose uniforms share a block by chance, so only those in use count.
    let used =
        is_loose_block(module, variable.id).then(|| used_members(module, variable.id, reached));
    let fields = (0..).zip(types.fields(block, space, size)?);
    let fields = fields.filter(|(index, _)| used.as_ref().is_none_or(|used| used.contains(index)));
    let parameters = fields.map(|(_, field)| {
        let stride = types.interface.size_of(&field.ty);
        parameter(field.name, Element { ty: field.ty, stride }, field.offset as u32)
    });
    Ok(parameters.collect())
}

fn used_members(module: &Module, block: Id, reached: &FxHashSet<Id>) -> FxHashSet<u32> {
    let functions = module.functions.iter().filter(|function| reached.contains(&function.id()));
    let code = functions.flat_map(|function| &function.body);
    let chains = code.filter(|inst| inst.is_access_chain() && inst.word(0) == block);
    chains.filter_map(|chain| module.constant(chain.word(1))).collect()
}

fn image(types: &Types, def: &Instruction) -> Result<ParameterKind, String> {
    let dimension = match Dim::from_u32(def.word(1)) {
        Some(Dim::Dim1D) => Dimension::D1,
        Some(Dim::Dim2D) => Dimension::D2,
        Some(Dim::Dim3D) => Dimension::D3,
        Some(Dim::DimCube) => Dimension::Cube,
        Some(Dim::DimBuffer) => Dimension::Buffer,
        _ => return Ok(ParameterKind::Other("an input attachment".into())),
    };
    Ok(ParameterKind::Image(Image {
        dimension,
        arrayed: def.word(3) == 1,
        multisampled: def.word(4) == 1,
        access: if def.is_storage_image() { Access::Write } else { Access::Read },
        sampled: Some(types.scalar(def.word(0))?),
        format: def.word(6),
    }))
}
