//! Takes back what clang assumed and the CPU device cannot promise, and keeps code from trapping.

use crate::ir::{
    Binary, Cast, Emitter, Function, Instruction, Module, Opcode, Operand, Passing, Service, Type,
    Value, space,
};
use std::collections::HashSet;

pub(super) fn add(module: &mut Module) {
    forget_restrict(module);
    for function in &mut module.functions {
        function.parameters.iter_mut().for_each(|it| forget_promises(&mut it.passing));
        calm_private_integers(function);
        function.rewrite(&mut Emitter::new(".guard"), |mut instruction, code| {
            if let Opcode::Call(call) = &mut instruction.opcode {
                call.passing.iter_mut().for_each(forget_promises);
            }
            allow_any_start(&mut instruction);
            if instruction.is_division() {
                guard_division(&mut instruction, code);
            }
            let instruction = without_handles(instruction, code);
            let first = first_value(&instruction);
            code.push(instruction);
            code.code.extend(first);
        });
    }
}

/// Starts a vector as zero. Kernels set three lanes of four and weigh the last with 0, as in a `dot`,
/// and the optimiser would make a NaN of the unset one.
fn first_value(variable: &Instruction) -> Option<Instruction> {
    let Opcode::Alloca(ty @ Type::Vector(..)) = &variable.opcode else { return None };
    let address = Operand::local(&variable.ty, variable.result.as_ref()?);
    Some(Instruction::store(&Operand::new(ty, Value::Zero), &address))
}

/// Drops what inlining made of `noalias`. It holds within one call, and the passes turn many calls,
/// of many work-items, into rounds of one loop.
pub(super) fn forget_restrict(module: &mut Module) {
    for block in module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        block.instructions.retain(|it| it.intrinsic() != Some("experimental.noalias.scope.decl"));
    }
    for instruction in module.instructions_mut() {
        instruction.attachments.retain(|(kind, _)| kind != "alias.scope" && kind != "noalias");
    }
}

/// At a barrier, other work-items write behind a `restrict` pointer.
fn forget_promises(passing: &mut Passing) {
    if passing.by_value.is_none() {
        *passing = Passing::default();
    }
}

/// Kernels make an integer `volatile` to spare a GPU's registers, and no other work-item can see it.
/// A float stays so, since there it pins the rounding.
fn calm_private_integers(function: &mut Function) {
    let is_integer = |it: &&Instruction| matches!(it.opcode, Opcode::Alloca(Type::Integer(_)));
    let integers: HashSet<String> =
        function.instructions().filter(is_integer).filter_map(|it| it.result.clone()).collect();
    for instruction in function.instructions_mut() {
        let address = instruction.address_index().map(|index| &instruction.operands[index]);
        if address.and_then(Operand::local_name).is_some_and(|name| integers.contains(name)) {
            instruction.access.is_volatile = false;
        }
    }
}

/// A range of a buffer may start at any element, and kernels cast it to wider types.
fn allow_any_start(instruction: &mut Instruction) {
    let accessed = match (&instruction.opcode, &*instruction.operands) {
        (Opcode::Load, [address]) => (&instruction.ty, &address.ty),
        (Opcode::Store, [value, address]) => (&value.ty, &address.ty),
        _ => return,
    };
    let natural = match accessed {
        (_, Type::Pointer(space::PRIVATE | space::LOCAL)) => return,
        (ty, _) => match ty.lanes().1 {
            Type::Integer(bits) | Type::Float(bits) => bits.div_ceil(8).next_power_of_two().min(8),
            Type::Pointer(_) => 8,
            _ => 1,
        },
    };
    instruction.access.align = Some(instruction.access.align.map_or(natural, |it| it.min(natural)));
}

/// Divides by one where the CPU would trap. OpenCL leaves the result open, but allows no trap.
fn guard_division(division: &mut Instruction, code: &mut Emitter) {
    let (ty, [dividend, divisor]) = (&division.ty, &*division.operands) else { return };
    let Type::Integer(bits @ ..=128) = ty.lanes().1 else { return };
    if divisor.as_integer().is_some_and(|it| it != 0 && it != -1) {
        return;
    }
    let [dividend, divisor] = [dividend, divisor].map(|it| code.emit(Instruction::freeze(it)));
    let mut traps = code.emit(Instruction::equal(&divisor, &Operand::integer(ty, 0)));
    if matches!(division.opcode, Opcode::Binary(Binary::SDiv | Binary::SRem)) {
        let lowest = Operand::integer(ty, i128::MIN >> (128 - bits));
        let is_lowest = code.emit(Instruction::equal(&dividend, &lowest));
        let negates = code.emit(Instruction::equal(&divisor, &Operand::integer(ty, -1)));
        let overflows = code.emit(Instruction::binary(Binary::And, &is_lowest, &negates));
        traps = code.emit(Instruction::binary(Binary::Or, &traps, &overflows));
    }
    let divisor = code.emit(Instruction::select(&traps, &Operand::integer(ty, 1), &divisor));
    division.operands = vec![dividend, divisor];
}

/// An image or a sampler is a word, which the library may look into.
fn without_handles(call: Instruction, code: &mut Emitter) -> Instruction {
    match (call.service(), &*call.operands) {
        (Some(Service::Handle), [handle]) => {
            Instruction::cast(Cast::PointerToInteger, handle, &call.ty).replacing(&call)
        }
        (Some(Service::Sampler), [bits]) => {
            let word = code.emit(Instruction::cast(Cast::ZeroExtend, bits, &Type::I64));
            Instruction::cast(Cast::IntegerToPointer, &word, &call.ty).replacing(&call)
        }
        _ => call,
    }
}
