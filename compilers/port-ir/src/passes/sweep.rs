//! Drops what no effect depends on.

use crate::ir::{Function, Instruction, Opcode, Operand};
use std::collections::{HashMap, HashSet};

pub(crate) fn sweep(function: &mut Function) {
    let allocas = function.instructions().filter(|it| matches!(it.opcode, Opcode::Alloca(_)));
    let variables: HashSet<&str> = allocas.filter_map(|it| it.result.as_deref()).collect();
    let instructions: Vec<&Instruction> = function.instructions().collect();
    // For each value, the instructions that are needed if it is.
    let (mut makers, mut pending) = (HashMap::<&str, Vec<usize>>::new(), Vec::new());
    for (index, instruction) in instructions.iter().enumerate() {
        let made = match (&instruction.opcode, &*instruction.operands) {
            (Opcode::Store, [_, address]) => {
                Operand::local_name(address).filter(|name| variables.contains(name))
            }
            (Opcode::Builtin(builtin), _) if builtin.has_effect() => None,
            _ => instruction.result.as_deref(),
        };
        made.map_or(&mut pending, |name| makers.entry(name).or_default()).push(index);
    }
    let mut is_needed = vec![false; instructions.len()];
    while let Some(index) = pending.pop() {
        is_needed[index] = true;
        for name in instructions[index].uses() {
            pending.append(&mut makers.remove(name).unwrap_or_default());
        }
    }
    let mut is_needed = is_needed.into_iter();
    for block in &mut function.blocks {
        block.instructions.retain(|_| is_needed.next() == Some(true));
    }
}
