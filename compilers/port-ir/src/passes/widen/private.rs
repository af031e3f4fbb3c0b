//! Gives each lane its own private variables, before a region is widened.
//!
//! Where an array is only ever used a word at a time, the lanes' words lie side by side, so that an
//! index that all agree on needs no gather. Otherwise each lane has a whole copy.

use super::widener::{Obstacle, Result};
use crate::ir::{
    Binary, Cast, Emitter, Function, Instruction, Opcode, Operand, Type, Types, Value,
};
use std::collections::{HashMap, HashSet};

/// The number of a lane, which the widener defines.
pub(super) const LANE: &str = ".lane";
/// The bytes of all lanes' variables, which are on the stack.
const MOST_BYTES: u64 = 128 << 10;
/// A copy or a fill of more words stays a call.
const MOST_WORDS: i64 = 64;

pub(super) fn for_each_lane(mut function: Function, types: &Types, lanes: u64) -> Result<Function> {
    let mut code = Emitter::new(".private");
    function.rewrite(&mut code, |instruction, code| match instruction.intrinsic() {
        Some("lifetime.start" | "lifetime.end") => {}
        _ if word_by_word(&instruction, code).is_some() => {}
        _ => code.push(instruction),
    });
    // For each pointer into a variable whose words are interleaved, that and the size of a word.
    let (mut interleaved, mut bytes) = (HashMap::new(), 0_u64);
    for instruction in function.instructions() {
        if let (Opcode::Alloca(ty), Some(name)) = (&instruction.opcode, &instruction.result) {
            bytes = bytes.saturating_add(types.size(ty) * lanes);
            let pointers = pointers_into(&function, name);
            if let Some(word) = word_size(&function, &pointers, types) {
                let variable = (Operand::local(&Type::POINTER, name), word);
                interleaved
                    .extend(pointers.into_iter().map(|it| (it.to_owned(), variable.clone())));
            }
        }
    }
    if bytes > MOST_BYTES {
        return Err(Obstacle::PrivateMemory);
    }

    let lane = Operand::local(&Type::I64, LANE);
    let times =
        |value: &Operand, factor| Instruction::binary(Binary::Mul, value, &Operand::i64(factor));
    function.rewrite(&mut code, |mut instruction, code| {
        if let Opcode::Alloca(ty) = &instruction.opcode {
            let align = instruction.access.align.unwrap_or_else(|| types.align(ty));
            let size = types.size(ty).next_multiple_of(align);
            let mut all = Instruction::alloca(&Type::bytes(size * lanes)).aligned(align.max(64));
            if !instruction.result.as_ref().is_some_and(|name| interleaved.contains_key(name)) {
                let (first, offset) = (code.emit(all), code.emit(times(&lane, size)));
                all = Instruction::element(&Type::BYTE, &first, &offset);
            }
            return code.push(all.replacing(&instruction));
        }
        if let Some(address) =
            instruction.address_index().map(|index| &mut instruction.operands[index])
            && let Some((variable, word)) =
                address.local_name().and_then(|name| interleaved.get(name))
        {
            let [at, start] = [&*address, variable]
                .map(|it| code.emit(Instruction::cast(Cast::PointerToInteger, it, &Type::I64)));
            let offset = code.emit(Instruction::binary(Binary::Sub, &at, &start));
            let (row, column) = (code.emit(times(&offset, lanes)), code.emit(times(&lane, *word)));
            let row = code.emit(Instruction::element(&Type::BYTE, variable, &row));
            *address = code.emit(Instruction::element(&Type::BYTE, &row, &column));
        }
        code.push(instruction);
    });
    Ok(function)
}

/// Adds the loads and stores that a short copy or fill comes to, if `call` is one.
fn word_by_word(call: &Instruction, code: &mut Emitter) -> Option<()> {
    let (name, [to, from, length, is_volatile]) = (call.intrinsic()?, &*call.operands) else {
        return None;
    };
    let length =
        length.as_integer().filter(|length| length % 4 == 0 && length / 4 <= MOST_WORDS)?;
    (is_volatile.value == Value::Integer(0)).then_some(())?;
    let Opcode::Call(details) = &call.opcode else { return None };
    let align =
        |index: usize| details.passing.get(index).and_then(|it| it.align).unwrap_or(1).min(4);
    let offsets = (0..length.max(0) as u64).step_by(4);
    let words: Vec<Operand> = match name {
        "memset" => {
            let word =
                Operand::integer(&Type::I32, i32::from_le_bytes([from.as_integer()? as u8; 4]));
            offsets.clone().map(|_| word.clone()).collect()
        }
        "memcpy" | "memmove" => {
            let load = |offset| {
                let address = code.emit(Instruction::offset(from, offset));
                code.emit(Instruction::load(&Type::I32, &address).aligned(align(1)))
            };
            offsets.clone().map(load).collect()
        }
        _ => return None,
    };
    for (offset, word) in offsets.zip(words) {
        let address = code.emit(Instruction::offset(to, offset));
        code.push(Instruction::store(&word, &address).aligned(align(0)));
    }
    Some(())
}

fn derives(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, Opcode::Address(_) | Opcode::Phi | Opcode::Select)
}

/// `variable`, and the pointers that are made from it.
fn pointers_into<'a>(function: &'a Function, variable: &'a str) -> HashSet<&'a str> {
    let (mut pointers, mut changed) = (HashSet::from([variable]), true);
    while std::mem::take(&mut changed) {
        for instruction in function.instructions().filter(|it| derives(it)) {
            if let Some(result) = instruction.result.as_deref()
                && instruction.uses().any(|name| pointers.contains(name))
            {
                changed |= pointers.insert(result);
            }
        }
    }
    pointers
}

/// The size of every access through `pointers`, if they have no other use and lead nowhere else.
fn word_size(function: &Function, pointers: &HashSet<&str>, types: &Types) -> Option<u64> {
    let is_inside =
        |operand: &Operand| operand.local_name().is_some_and(|it| pointers.contains(it));
    let mut sizes = HashSet::new();
    for instruction in function.instructions() {
        let operands = &*instruction.operands;
        let accessed = match (&instruction.opcode, operands) {
            _ if !operands.iter().any(is_inside) => continue,
            (Opcode::Load, _) => &instruction.ty,
            (Opcode::Store, [value, _]) if !is_inside(value) => &value.ty,
            (Opcode::Address(_), _) => continue,
            (Opcode::Phi | Opcode::Compare(_), all) | (Opcode::Select, [_, all @ ..])
                if all.iter().all(is_inside) =>
            {
                continue;
            }
            _ => return None,
        };
        let size = types.size(accessed);
        instruction.access.align.is_none_or(|align| align >= size).then_some(())?;
        sizes.insert(size);
    }
    sizes.iter().next().copied().filter(|_| sizes.len() == 1)
}
