//! Variables that are only ever loaded and stored whole. They need no bounds, and whether one has
//! been written is a flag beside it, which the optimiser mostly works out.

use super::checker::{Checker, check, is_pointer, item, untagged};
use crate::checks::Space;
use crate::ir::{Cast, Emitter, Function, Instruction, Opcode, Operand, Type};
use crate::passes::flow::Graph;
use std::collections::{BTreeMap, HashMap};

/// Where such a variable is used.
#[derive(Default)]
struct Uses {
    /// The block of its first access, if that is a store.
    first_store: Option<usize>,
    loads: Vec<usize>,
}

impl Checker<'_, '_> {
    pub fn follow_plain_variables(&mut self, function: &mut Function) {
        let plain = self.plain_variables(function);
        self.plain.extend(plain.keys().cloned());
        self.trusted.clone_from(&self.plain);
        if !self.is_users {
            return;
        }
        let (graph, mut flags, mut copies) = (Graph::new(function), HashMap::new(), HashMap::new());
        for (slot, (ty, Uses { first_store, loads })) in plain {
            let Some(name) = self.slot_names.get(&slot).cloned() else { continue };
            if matches!(ty, Type::Pointer(_)) {
                // A debugger is shown the address alone.
                copies.insert(slot.clone(), self.own_slot(&ty));
            }
            let follows_store = |&load: &usize| {
                first_store.is_some_and(|store| {
                    store == load || graph.dominators(load).any(|it| it == store)
                })
            };
            if !loads.iter().all(follows_store)
                && let Some(number) = self.context.number(name, 0, Space::Private)
            {
                let flag = self.own_slot(&Type::I64);
                self.prologue.push(Instruction::store(&Operand::i64(0), &flag));
                flags.insert(slot, (flag, number));
            }
        }
        let updates = self.partial_updates(function);
        function.rewrite(&mut Emitter::new(".plain"), |mut instruction, code| {
            let is_birth = instruction.intrinsic() == Some("lifetime.start");
            let at = if is_birth {
                instruction.operands.len().checked_sub(1)
            } else {
                instruction.address_index()
            };
            let slot = instruction
                .operands
                .get(at.unwrap_or(0))
                .and_then(|it| self.origin(it))
                .unwrap_or_default();
            let (flag, copy) = (flags.get(slot), copies.get(slot));
            match (&instruction.opcode, flag) {
                (Opcode::Load, Some((flag, number)))
                    if !instruction.result.as_ref().is_some_and(|it| updates.contains(it)) =>
                {
                    let (site, is_written) = (
                        self.context.site(&instruction),
                        code.emit(Instruction::load(&Type::I64, flag)),
                    );
                    code.push(check(
                        "written",
                        &Type::Void,
                        &[
                            item(),
                            Operand::i64(site.into()),
                            Operand::i64((*number).into()),
                            is_written,
                        ],
                    ));
                }
                (Opcode::Store, Some((flag, _))) => {
                    code.push(Instruction::store(&Operand::i64(1), flag))
                }
                (_, Some((flag, _))) if is_birth => {
                    code.push(Instruction::store(&Operand::i64(0), flag))
                }
                _ => {}
            }
            match (&instruction.opcode, copy) {
                (Opcode::Store, Some(copy)) if is_pointer(&instruction.operands[0]) => {
                    let address = untagged(&instruction.operands[0], code);
                    code.push(Instruction::store(&address, copy));
                }
                (Opcode::Note { .. }, Some(copy)) => instruction.operands[0] = copy.clone(),
                _ => {}
            }
            code.push(instruction);
        });
    }

    fn own_slot(&mut self, ty: &Type) -> Operand {
        let slot = self.prologue.emit(Instruction::alloca(ty));
        self.trusted.extend(slot.local_name().map(str::to_owned));
        slot
    }

    /// In the library, which makes no mistakes with its own variables, these are all of them.
    fn plain_variables(&self, function: &Function) -> BTreeMap<String, (Type, Uses)> {
        let mut plain = BTreeMap::new();
        for instruction in function.instructions() {
            if let (Opcode::Alloca(ty), Some(name)) = (&instruction.opcode, &instruction.result)
                && !(self.is_users
                    && matches!(self.types.resolve(ty), Type::Array(..) | Type::Struct { .. }))
            {
                plain.insert(name.clone(), (ty.clone(), Uses::default()));
            }
        }
        let blocks = function.blocks.iter().enumerate().filter(|_| self.is_users);
        for (block, instruction) in
            blocks.flat_map(|(index, it)| it.instructions.iter().map(move |it| (index, it)))
        {
            let is_harmless =
                matches!(
                    instruction.opcode,
                    Opcode::Note { .. } | Opcode::Cast(Cast::Bits | Cast::Space)
                ) || matches!(instruction.intrinsic(), Some("lifetime.start" | "lifetime.end"));
            for (at, operand) in instruction.operands.iter().enumerate().filter(|_| !is_harmless) {
                let Some((slot, (ty, uses))) =
                    self.origin(operand).and_then(|it| Some((it, plain.get_mut(it)?)))
                else {
                    continue;
                };
                let fits = |accessed: &Type| self.types.size(accessed) <= self.types.size(ty);
                match (&instruction.opcode, at) {
                    (Opcode::Load, _) if fits(&instruction.ty) => uses.loads.push(block),
                    (Opcode::Store, 1) if fits(&instruction.operands[0].ty) => {
                        uses.first_store =
                            uses.first_store.or(uses.loads.is_empty().then_some(block));
                    }
                    _ => _ = plain.remove(slot),
                }
            }
        }
        plain
    }

    /// The loads of vectors that only serve to set some of their lanes, as in `v.x = 1`.
    pub fn partial_updates(&self, function: &Function) -> std::collections::HashSet<String> {
        // For each vector that is made by moving lanes about, the loads that went into it.
        let (mut made_of, mut updates) =
            (HashMap::<&str, Vec<&Instruction>>::new(), std::collections::HashSet::new());
        for instruction in function.instructions() {
            let inputs = instruction.uses().filter_map(|it| made_of.get(it)).flatten().copied();
            let loads = match (&instruction.opcode, &*instruction.operands) {
                (Opcode::Load, _) if matches!(instruction.ty, Type::Vector(..)) => {
                    vec![instruction]
                }
                (Opcode::InsertLane | Opcode::Shuffle(_), _) => inputs.collect(),
                (Opcode::Store, [_, address]) => {
                    let is_same = |load: &&Instruction| {
                        load.operands[0] == *address
                            || self
                                .origin(address)
                                .is_some_and(|it| self.origin(&load.operands[0]) == Some(it))
                    };
                    updates.extend(inputs.filter(is_same).filter_map(|it| it.result.clone()));
                    continue;
                }
                _ => continue,
            };
            made_of.extend(instruction.result.as_deref().map(|name| (name, loads)));
        }
        updates
    }
}
