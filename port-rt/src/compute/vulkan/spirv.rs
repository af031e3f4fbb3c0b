//! What a SPIR-V module asks of a device.

use crate::compute::backend::Constant;
use std::collections::HashMap;

pub(super) const HEADER_WORDS: usize = 5;
const MAGIC: u32 = 0x0723_0203;
const WORKGROUP: u32 = 4;
const SPEC_ID: u32 = 1;

pub(super) mod op {
    pub const ENTRY_POINT: u16 = 15;
    pub const CAPABILITY: u16 = 17;
    pub const TYPE_BOOL: u16 = 20;
    pub const TYPE_INT: u16 = 21;
    pub const TYPE_FLOAT: u16 = 22;
    pub const TYPE_VECTOR: u16 = 23;
    pub const TYPE_MATRIX: u16 = 24;
    pub const TYPE_ARRAY: u16 = 28;
    pub const TYPE_STRUCT: u16 = 30;
    pub const TYPE_POINTER: u16 = 32;
    pub const CONSTANT: u16 = 43;
    pub const SPEC_CONSTANT: u16 = 50;
    pub const SPEC_CONSTANT_OP: u16 = 52;
    pub const FUNCTION: u16 = 54;
    pub const FUNCTION_CALL: u16 = 57;
    pub const VARIABLE: u16 = 59;
    pub const LOAD: u16 = 61;
    pub const COPY_MEMORY: u16 = 63;
    pub const ACCESS_CHAIN: u16 = 65;
    pub const IN_BOUNDS_ACCESS_CHAIN: u16 = 66;
    pub const DECORATE: u16 = 71;
    pub const MEMBER_DECORATE: u16 = 72;
    pub const VECTOR_EXTRACT_DYNAMIC: u16 = 77;
    pub const COPY_OBJECT: u16 = 83;
    pub const I_ADD: u16 = 128;
    pub const I_SUB: u16 = 130;
    pub const I_MUL: u16 = 132;
    pub const U_DIV: u16 = 134;
    pub const S_DIV: u16 = 135;
    pub const SHIFT_RIGHT_LOGICAL: u16 = 194;
    pub const SHIFT_RIGHT_ARITHMETIC: u16 = 195;
    pub const SHIFT_LEFT_LOGICAL: u16 = 196;
}

/// Each opcode with its operands, up to the first instruction that is cut short.
pub(super) fn instructions(module: &[u32]) -> impl Iterator<Item = (u16, &[u32])> {
    let mut rest = module.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (instruction, tail) = rest.split_at_checked((rest.first()? >> 16) as usize)?;
        let (first, operands) = instruction.split_first()?;
        rest = tail;
        Some((*first as u16, operands))
    })
}

/// The minor number of the module's version of SPIR-V 1; none if it is no module.
pub(super) fn minor_version(module: &[u32]) -> Option<u32> {
    match module {
        [MAGIC, version, _, _, _, ..] => Some(version >> 8 & 0xff),
        _ => None,
    }
}

pub(super) fn capabilities(module: &[u32]) -> impl Iterator<Item = u32> {
    let declarations = instructions(module).take_while(|(opcode, _)| *opcode == op::CAPABILITY);
    declarations.filter_map(|(_, operands)| operands.first().copied())
}

/// The bytes of `groupshared` memory, without any padding that a driver adds; none if the constants
/// leave any array without elements.
pub(super) fn shared_memory(module: &[u32], constants: &[Constant]) -> Option<u64> {
    // The size of each type, where a pointer has its pointee's, and the value of each constant.
    let mut known = HashMap::<u32, u64>::new();
    let mut total = 0u64;
    for instruction in instructions(module).take_while(|(opcode, _)| *opcode != op::FUNCTION) {
        let of = |id: &u32| known.get(id).copied().unwrap_or(0);
        let (id, number) = match instruction {
            (op::DECORATE, [id, SPEC_ID, wanted]) => {
                let given = constants.iter().find(|it| it.id == *wanted);
                let Some(bytes) = given.and_then(|it| it.bytes.first_chunk()) else { continue };
                (id, u32::from_ne_bytes(*bytes).into())
            }
            (op::CONSTANT | op::SPEC_CONSTANT, [_, id, value, ..]) => (id, (*value).into()),
            (op::SPEC_CONSTANT_OP, [_, id, operation, a, b]) => {
                let operands = known.get(a).zip(known.get(b));
                let value =
                    operands.and_then(|(&a, &b)| fold(*operation as u16, a as u32, b as u32));
                let Some(value) = value else { continue };
                (id, value.into())
            }
            (op::TYPE_ARRAY, [_, _, length]) if known.get(length) == Some(&0) => return None,
            (op::TYPE_BOOL, [id]) => (id, 4),
            (op::TYPE_INT | op::TYPE_FLOAT, [id, bits, ..]) => (id, u64::from(bits / 8)),
            (op::TYPE_VECTOR | op::TYPE_MATRIX, [id, part, count]) => {
                (id, of(part).saturating_mul((*count).into()))
            }
            (op::TYPE_ARRAY, [id, element, length]) => (id, of(element).saturating_mul(of(length))),
            (op::TYPE_STRUCT, [id, members @ ..]) => {
                (id, members.iter().map(of).fold(0, u64::saturating_add))
            }
            (op::TYPE_POINTER, [id, _, pointee]) => (id, of(pointee)),
            (op::VARIABLE, [pointer, _, WORKGROUP, ..]) => {
                total = total.saturating_add(of(pointer));
                continue;
            }
            _ => continue,
        };
        // A specialisation comes before the default that it overrides.
        known.entry(*id).or_insert(number);
    }
    Some(total)
}

/// The arithmetic that lengths are made with. Any other counts as no memory.
fn fold(operation: u16, a: u32, b: u32) -> Option<u32> {
    match operation {
        op::I_ADD => Some(a.wrapping_add(b)),
        op::I_SUB => Some(a.wrapping_sub(b)),
        op::I_MUL => Some(a.wrapping_mul(b)),
        op::U_DIV => a.checked_div(b),
        op::S_DIV => a.cast_signed().checked_div(b.cast_signed()).map(i32::cast_unsigned),
        op::SHIFT_RIGHT_LOGICAL => a.checked_shr(b),
        op::SHIFT_RIGHT_ARITHMETIC => a.cast_signed().checked_shr(b).map(i32::cast_unsigned),
        op::SHIFT_LEFT_LOGICAL => a.checked_shl(b),
        _ => None,
    }
}
