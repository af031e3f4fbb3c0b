//! Checks bytecode, and turns it into the form that the interpreter runs.

mod fold;
mod instruction;

use crate::bytecode::{Function, Program, WIDE};
use crate::kernel::port_vm_operation as Operation;
use crate::{Flaw, Result};
pub(crate) use fold::Code;
use fold::Plain;
use instruction::Target;

/// The program's instructions, from none of which control can leave them.
pub(crate) fn decode(program: &Program) -> Result<Code> {
    let mut code = Vec::new();
    // For each slot, the instruction that starts there.
    let mut starts = vec![None; program.slots.len()];
    let mut jumps = Vec::new();
    for function in &program.functions {
        let mut slot = function.slots.start;
        while let [first, rest @ ..] = &program.slots[slot..function.slots.end] {
            let (decoded, target) = instruction::decode(*first, rest.first().copied())
                .map_err(|flaw| function.invalid(slot, flaw))?;
            let next = slot + if first.opcode == WIDE { 2 } else { 1 };
            if next == function.slots.end
                && !matches!(decoded.operation, Operation::JA | Operation::EXIT)
            {
                return Err(function.invalid(slot, Flaw::RunsOffTheEnd));
            }
            // The limit on instructions keeps both indices within 16 bits.
            starts[slot] = Some(code.len() as u16);
            jumps.extend(target.map(|target| (code.len(), function, slot, target)));
            code.push(Plain { instruction: decoded, slots: slot..next, target: None });
            slot = next;
        }
    }
    for (index, function, slot, target) in jumps {
        let target = resolve(target, slot, function, &starts);
        code[index].target = Some(target.map_err(|flaw| function.invalid(slot, flaw))?);
    }
    Ok(fold::fold(&code))
}

/// The instruction that a jump or call at `slot` leads to.
fn resolve(
    target: Target,
    slot: usize,
    function: &Function,
    starts: &[Option<u16>],
) -> Result<u16, Flaw> {
    let (distance, range) = match target {
        Target::Jump(distance) => (distance, function.slots.clone()),
        Target::Call(distance) => (distance, 0..starts.len()),
    };
    let target = slot as i64 + 1 + i64::from(distance);
    match usize::try_from(target) {
        Ok(target) if range.contains(&target) => {
            starts[target].ok_or(Flaw::JumpIntoImmediate(target - range.start))
        }
        _ => Err(Flaw::JumpOutOfRange(target - range.start as i64)),
    }
}
