//! Lets one grid run as several dispatches, with the thread ids of the whole.
//!
//! `vkCmdDispatchBase` cannot do it, since base and count together are held to the same limit. So
//! the module is rewritten to add offsets, from a constant buffer, to each id that it reads.

use super::spirv::{HEADER_WORDS, instructions, minor_version, op};
use std::collections::HashMap;

/// The bytes of the constant buffer: the first group, then from byte 16 the first thread.
pub(super) const BLOCK_SIZE: u32 = 32;

const BLOCK: u32 = 2;
const BUILT_IN: u32 = 11;
const BINDING: u32 = 33;
const DESCRIPTOR_SET: u32 = 34;
const OFFSET: u32 = 35;
const UNIFORM: u32 = 2;
const NUM_WORKGROUPS: u32 = 24;
const WORKGROUP_ID: u32 = 26;
const GLOBAL_INVOCATION_ID: u32 = 28;

/// A pointer to an id, or to one of its components.
#[derive(Clone, Copy)]
struct IdPointer {
    /// The member of the constant buffer that holds its offset.
    member: usize,
    component: Option<u32>,
}

/// `module` with the constant buffer at `binding` of set 0; none if that would change its result.
pub(super) fn with_offsets(module: &[u32], binding: u32) -> Option<Vec<u32>> {
    let mut pointers = HashMap::new();
    for instruction in instructions(module) {
        let (id, member) = match instruction {
            (op::DECORATE, [_, BUILT_IN, NUM_WORKGROUPS]) => return None,
            (op::DECORATE, [id, BUILT_IN, WORKGROUP_ID]) => (id, 0),
            (op::DECORATE, [id, BUILT_IN, GLOBAL_INVOCATION_ID]) => (id, 1),
            _ => continue,
        };
        pointers.insert(*id, IdPointer { member, component: None });
    }
    let Some((vector, scalar)) = id_types(module, &pointers) else { return Some(module.to_vec()) };

    let mut bound = module[3];
    let mut fresh = || {
        bound += 1;
        bound - 1
    };
    let [block, block_pointer, vector_pointer, variable] = std::array::from_fn(|_| fresh());
    let members = [fresh(), fresh()];
    let mut out = module[..HEADER_WORDS].to_vec();
    let mut emit = |opcode: u16, operands: &[u32]| {
        out.push((operands.len() as u32 + 1) << 16 | u32::from(opcode));
        out.extend(operands);
    };
    let (mut decorated, mut declared) = (false, false);
    for (opcode, operands) in instructions(module) {
        if opcode == op::DECORATE && !std::mem::replace(&mut decorated, true) {
            emit(op::DECORATE, &[block, BLOCK]);
            emit(op::MEMBER_DECORATE, &[block, 0, OFFSET, 0]);
            emit(op::MEMBER_DECORATE, &[block, 1, OFFSET, 16]);
            emit(op::DECORATE, &[variable, DESCRIPTOR_SET, 0]);
            emit(op::DECORATE, &[variable, BINDING, binding]);
        }
        if opcode == op::FUNCTION && !std::mem::replace(&mut declared, true) {
            emit(op::TYPE_STRUCT, &[block, vector, vector]);
            emit(op::TYPE_POINTER, &[block_pointer, UNIFORM, block]);
            emit(op::TYPE_POINTER, &[vector_pointer, UNIFORM, vector]);
            emit(op::CONSTANT, &[scalar, members[0], 0]);
            emit(op::CONSTANT, &[scalar, members[1], 1]);
            emit(op::VARIABLE, &[block_pointer, variable, UNIFORM]);
        }
        match (opcode, operands) {
            // From SPIR-V 1.4 an entry point lists every global that it uses.
            (op::ENTRY_POINT, _) if minor_version(module)? >= 4 => {
                emit(opcode, &[operands, &[variable]].concat())
            }
            (op::ACCESS_CHAIN | op::IN_BOUNDS_ACCESS_CHAIN, [_, id, base, indices @ ..])
                if let Some(&whole) = pointers.get(base) =>
            {
                let component = indices.first().copied().or(whole.component);
                pointers.insert(*id, IdPointer { component, ..whole });
                emit(opcode, operands);
            }
            (op::LOAD, &[ty, id, pointer, ..]) if let Some(source) = pointers.get(&pointer) => {
                let [plain, place, mut offset] = std::array::from_fn(|_| fresh());
                emit(op::LOAD, &[ty, plain, pointer]);
                emit(op::ACCESS_CHAIN, &[vector_pointer, place, variable, members[source.member]]);
                emit(op::LOAD, &[vector, offset, place]);
                if let Some(component) = source.component {
                    let offsets = std::mem::replace(&mut offset, fresh());
                    emit(op::VECTOR_EXTRACT_DYNAMIC, &[scalar, offset, offsets, component]);
                }
                emit(op::I_ADD, &[ty, id, plain, offset]);
            }
            (op::FUNCTION_CALL | op::COPY_MEMORY | op::COPY_OBJECT, _)
                if operands.iter().any(|id| pointers.contains_key(id)) =>
            {
                return None;
            }
            _ => emit(opcode, operands),
        }
    }
    out[3] = bound;
    Some(out)
}

/// The vector type of an id variable, and the type of its components.
fn id_types(module: &[u32], variables: &HashMap<u32, IdPointer>) -> Option<(u32, u32)> {
    let mut inner = HashMap::new();
    for instruction in instructions(module) {
        match instruction {
            (op::TYPE_VECTOR, &[id, ty, _]) | (op::TYPE_POINTER, &[id, _, ty]) => {
                _ = inner.insert(id, ty)
            }
            (op::VARIABLE, [pointer, id, ..]) if variables.contains_key(id) => {
                let vector = *inner.get(pointer)?;
                return Some((vector, *inner.get(&vector)?));
            }
            _ => {}
        }
    }
    None
}
