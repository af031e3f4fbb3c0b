//! Gives the pointers to arguments, arrays, structs and a program's variables their numbers.

use super::checker::{Checker, as_number, check, element_of, item};
use crate::checks::Space;
use crate::cpu::variables::replace_globals;
use crate::ir::{Cast, Emitter, Function, Instruction, Opcode, Operand, Type};
use port_model::{Access, ParameterKind};
use std::collections::HashMap;

/// `pointer` with `number`. `how` names the check that knows its size from `known`.
fn tagged(
    pointer: &Operand,
    number: u32,
    (how, known): (&str, u64),
    code: &mut Emitter,
) -> Operand {
    let arguments =
        [item(), as_number(pointer, code), Operand::i64(number.into()), Operand::i64(known)];
    let tagged = code.emit(check(how, &Type::I64, &arguments));
    code.emit(Instruction::cast(Cast::IntegerToPointer, &tagged, &pointer.ty))
}

impl Checker<'_, '_> {
    pub fn tag_pointers(&mut self, function: &mut Function) {
        if !self.is_users {
            return;
        }
        let (mut new, entry) =
            (HashMap::new(), self.context.entry_points.iter().find(|it| it.name == function.name));
        for (index, parameter) in function.parameters.iter().enumerate() {
            let declared = entry.and_then(|it| it.parameters.get(index));
            let (element, space, size) =
                match (&parameter.passing.by_value, declared.map(|it| &it.kind)) {
                    // A copy that is the function's own, and that starts out written.
                    (Some(ty), _) => (0, Space::Constant, ("declare", self.types.size(ty))),
                    (_, Some(ParameterKind::Local(element))) => {
                        (element.stride, Space::Local, ("argument", index as u64))
                    }
                    (_, Some(ParameterKind::Buffer(element, access))) => {
                        let space =
                            if *access == Access::Read { Space::Constant } else { Space::Global };
                        (element.stride, space, ("argument", index as u64))
                    }
                    _ => continue,
                };
            let name = declared.map(|it| &it.name).or(self.slot_names.get(&parameter.name));
            if let Some(number) =
                self.context.number(name.cloned().unwrap_or_default(), element, space)
            {
                new.insert(
                    parameter.name.clone(),
                    tagged(&parameter.operand(), number, size, &mut self.prologue).value,
                );
            }
        }
        for instruction in function.instructions() {
            let (Opcode::Alloca(ty), Some(slot)) = (&instruction.opcode, &instruction.result)
            else {
                continue;
            };
            // The compiler's own temporaries have no name, and no mistakes either.
            if let Some(name) = self.slot_names.get(slot).filter(|_| !self.trusted.contains(slot))
                && let Some(number) =
                    self.context.number(name.clone(), element_of(ty, self.types), Space::Private)
            {
                let (pointer, size) =
                    (Operand::local(&instruction.ty, slot), ("declare", self.types.size(ty)));
                new.insert(slot.clone(), tagged(&pointer, number, size, &mut self.prologue).value);
            } else {
                self.trusted.insert(slot.clone());
            }
        }
        function.rewrite(&mut Emitter::new(".tag"), |mut instruction, code| {
            let is_tagged = |it: &Operand| self.origin(it).is_some_and(|it| new.contains_key(it));
            if matches!(instruction.intrinsic(), Some("lifetime.start" | "lifetime.end"))
                && instruction.operands.iter().any(is_tagged)
            {
                return;
            }
            if !instruction.is_note() {
                instruction.replace_uses(|name| new.get(name).cloned());
            }
            code.push(instruction);
        });
        replace_globals(function, &mut self.prologue, |name, pointer, code| {
            let &(number, size) = self.context.globals.get(name)?;
            Some(tagged(pointer, number, ("declare", size), code))
        });
        // An address outside its variable must stay a number that can be compared.
        for instruction in function.instructions_mut().chain(&mut self.prologue.code) {
            if matches!(instruction.opcode, Opcode::Address(_)) {
                instruction.flags.clear();
            }
        }
    }
}
