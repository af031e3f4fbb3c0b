//! Sends each access through its check, and tells the runtime of barriers and fences.

use super::checker::{Checker, as_number, check, is_pointer, item, untagged};
use crate::checks::{Event, GLOBAL_FENCE, LOCAL_FENCE};
use crate::cpu::library::demangle;
use crate::ir::{
    Binary, Block, Cast, Emitter, Function, Instruction, Opcode, Operand, Service, Type, Value,
    space,
};
use crate::passes::flow::Graph;
use std::collections::HashMap;

/// Whether a function of this name is the barrier that takes flags.
fn is_barrier(symbol: &str) -> bool {
    matches!(demangle(symbol), Some("barrier" | "work_group_barrier" | "sub_group_barrier"))
}

/// Whether `call` orders the accesses before it: a fence, or an atomic that is not relaxed.
fn releases(call: &Instruction) -> bool {
    let name = call.callee().and_then(demangle).unwrap_or_default();
    let order = match name.strip_prefix("atomic_").unwrap_or_default() {
        _ if name.ends_with("_fence") => return true,
        name if name.starts_with("compare_exchange") => 3,
        name if name.starts_with("flag_") => 1,
        name if ["fetch_", "store", "exchange"].iter().any(|it| name.starts_with(it)) => 2,
        _ => return false,
    };
    call.operands.get(order).and_then(Operand::as_integer) != Some(0)
}

fn tell(event: Event, site: u32, number: Operand) -> Instruction {
    let [event, site, variable] = [event as u64, site.into(), 0].map(Operand::i64);
    check("event", &Type::Void, &[item(), event, site, variable, number])
}

impl Checker<'_, '_> {
    pub fn check_accesses(&mut self, function: &mut Function) {
        let (updates, has_flags) = (self.partial_updates(function), is_barrier(&function.name));
        // For each integer that one expression makes of a pointer, that pointer.
        let mut sources = HashMap::new();
        function.rewrite(&mut Emitter::new(".access"), |mut instruction, code| {
            let is_update = instruction.result.as_ref().is_some_and(|it| updates.contains(it));
            match (&instruction.opcode, instruction.intrinsic()) {
                (_, Some("memcpy" | "memmove" | "memset")) => {
                    self.check_transfer(&mut instruction, code)
                }
                (Opcode::Call(_), None) => self.check_call(&mut instruction, has_flags, code),
                (
                    Opcode::Cast(Cast::PointerToInteger | Cast::IntegerToPointer)
                    | Opcode::Binary(_),
                    _,
                ) if self.is_users => follow_integer(&mut instruction, &mut sources, code),
                (Opcode::Compare(_), _) => {
                    let pointers = instruction.operands.iter_mut().filter(|it| is_pointer(it));
                    pointers.for_each(|it| *it = untagged(it, code));
                }
                _ => self.check_access(&mut instruction, is_update, code),
            }
            code.push(instruction);
        });
        // A built-in function may count up to what it reads, as an image's channels.
        if self.is_users || self.context.reporting.contains(&function.name) {
            stop_loops(function);
        }
    }

    /// Whether a pointer that is stored at `address` can never reach the host, or another launch.
    fn keeps_numbers(&self, address: &Operand) -> bool {
        let is_plain = self.origin(address).is_some_and(|it| self.plain.contains(it));
        is_plain
            || (!self.context.copies_pointers_out
                && matches!(address.ty, Type::Pointer(space::PRIVATE | space::LOCAL)))
    }

    /// Replaces operand `at` with what the check makes of it.
    fn through_check(
        &mut self,
        instruction: &mut Instruction,
        at: usize,
        event: Event,
        [bytes, align]: [Operand; 2],
        code: &mut Emitter,
    ) {
        let site = Operand::i64(self.context.site(instruction).into());
        let pointer = &mut instruction.operands[at];
        let is_trusted = self.origin(pointer).is_none_or(|it| self.trusted.contains(it));
        if !is_trusted {
            let arguments =
                [item(), as_number(pointer, code), bytes, align, Operand::i64(event as u64), site];
            let address = code.emit(check("access", &Type::I64, &arguments));
            *pointer = code.emit(Instruction::cast(Cast::IntegerToPointer, &address, &pointer.ty));
        }
    }

    fn check_access(&mut self, instruction: &mut Instruction, is_update: bool, code: &mut Emitter) {
        let Some(at) = instruction.address_index() else { return };
        // The library's atomics start with a volatile load.
        let is_atomic = instruction.access.ordering.is_some()
            || (instruction.access.is_volatile && !self.is_users);
        let (event, ty) = match (&instruction.opcode, &*instruction.operands) {
            (Opcode::Load, _) if is_atomic => (Event::AtomicRead, &instruction.ty),
            (Opcode::Load, _) if is_update => (Event::Update, &instruction.ty),
            (Opcode::Load, _) if instruction.ty.lanes().0 > 1 => {
                (Event::ReadLanes, &instruction.ty)
            }
            (Opcode::Load, _)
                if matches!(
                    self.types.resolve(&instruction.ty),
                    Type::Struct { .. } | Type::Array(..)
                ) =>
            {
                (Event::Update, &instruction.ty)
            }
            (Opcode::Load, _) => (Event::Read, &instruction.ty),
            (Opcode::Store, [value, _]) => {
                (if is_atomic { Event::AtomicStore } else { Event::Write }, &value.ty)
            }
            (Opcode::Modify(None), [_, value]) => (Event::AtomicStore, &value.ty),
            (_, [_, value, ..]) => (Event::AtomicWrite, &value.ty),
            _ => return,
        };
        let shape = [self.types.size(ty), instruction.access.align.unwrap_or(1)].map(Operand::i64);
        if let (Event::Write, [value, address]) = (event, &mut *instruction.operands)
            && is_pointer(value)
            && !self.keeps_numbers(address)
        {
            *value = untagged(value, code);
        }
        self.through_check(instruction, at, event, shape, code);
    }

    fn check_transfer(&mut self, call: &mut Instruction, code: &mut Emitter) {
        let Some(bytes) = call.operands.get(2).filter(|it| it.ty == Type::I64).cloned() else {
            return;
        };
        let (shape, is_copy) = ([bytes.clone(), Operand::i64(1)], is_pointer(&call.operands[1]));
        let before = code.code.len();
        if is_copy {
            self.through_check(call, 1, Event::Copy, shape.clone(), code);
        }
        let event = if code.code.len() > before { Event::Paste } else { Event::Write };
        self.through_check(call, 0, event, shape, code);
        if code.code.len() > before {
            call.operands[2] = code.emit(check("length", &Type::I64, &[bytes]));
        }
    }

    /// `has_flags` says that the caller is the barrier whose own callers have told of it.
    fn check_call(&mut self, call: &mut Instruction, has_flags: bool, code: &mut Emitter) {
        let (Opcode::Call(details), Some(callee)) = (&call.opcode, call.callee()) else { return };
        let site = self.context.site(call);
        if let (true, [flags, ..]) = (is_barrier(callee), &*call.operands) {
            let flags = code.emit(Instruction::cast(Cast::ZeroExtend, flags, &Type::I64));
            code.push(tell(Event::Barrier, site, flags));
        } else if call.service() == Some(Service::Barrier) && !has_flags {
            code.push(tell(
                Event::Barrier,
                site,
                Operand::i64((LOCAL_FENCE | GLOBAL_FENCE).into()),
            ));
        } else if self.is_users && self.context.reporting.contains(callee) {
            code.push(check("call", &Type::Void, &[Operand::i64(site.into())]));
        }
        if self.is_users && releases(call) {
            code.push(tell(Event::Fence, site, Operand::i64(0)));
        }
        let (prints, passing) = (callee == "printf", details.passing.clone());
        for at in 0..call.operands.len() {
            // The call itself copies what it passes by value.
            if let Some(ty) = passing.get(at).and_then(|it| it.by_value.as_ref()) {
                self.through_check(
                    call,
                    at,
                    Event::Update,
                    [self.types.size(ty), 1].map(Operand::i64),
                    code,
                );
            } else if prints && is_pointer(&call.operands[at]) {
                call.operands[at] = untagged(&call.operands[at], code);
            }
        }
    }
}

/// As an integer a pointer is its true address. It gets its number back if the same expression
/// makes it a pointer again.
fn follow_integer(
    instruction: &mut Instruction,
    sources: &mut HashMap<String, Operand>,
    code: &mut Emitter,
) {
    let mut known = instruction.uses().filter_map(|it| sources.get(it)).cloned();
    let source = known.next().filter(|_| known.next().is_none());
    drop(known);
    let source = match (&instruction.opcode, &mut *instruction.operands, source) {
        (Opcode::Cast(Cast::PointerToInteger), [pointer], _) if is_pointer(pointer) => {
            let plain = untagged(pointer, code);
            Some(std::mem::replace(pointer, plain))
        }
        (Opcode::Cast(_), [address], Some(pointer)) if address.ty == Type::I64 => {
            let [with, without] =
                [pointer.clone(), untagged(&pointer, code)].map(|it| as_number(&it, code));
            let number = code.emit(Instruction::binary(Binary::Sub, &with, &without));
            *address = code.emit(Instruction::binary(Binary::Add, address, &number));
            None
        }
        (Opcode::Binary(Binary::Add | Binary::Sub | Binary::And | Binary::Or), _, source) => source,
        _ => None,
    };
    sources.extend(instruction.result.clone().zip(source));
}

/// After a mistake a loop may wait for a value that never comes, so each round first looks.
fn stop_loops(function: &mut Function) {
    let (graph, mut code) = (Graph::new(function), Emitter::new(".stop"));
    for (&header, body) in &graph.loops {
        let (label, poll) = (function.blocks[header].label.clone(), code.fresh());
        if function.blocks[header].instructions[0].opcode == Opcode::Phi {
            continue;
        }
        for &latch in graph.predecessors[header].iter().filter(|it| body.contains(it)) {
            let targets = function.blocks[latch]
                .instructions
                .last_mut()
                .into_iter()
                .flat_map(|it| &mut it.labels);
            targets.filter(|it| **it == label).for_each(|it| it.clone_from(&poll));
        }
        let has_failed = code.emit(check("has_failed", &Type::I64, &[]));
        let goes_on = code.emit(Instruction::equal(&has_failed, &Operand::i64(0)));
        code.push(Instruction::branch(&goes_on, &label, ".stop"));
        function.blocks.push(Block::new(poll, code.take()));
    }
    if !graph.loops.is_empty() {
        let mut leave = Instruction::leave();
        leave.operands.extend(
            (function.result != Type::Void).then(|| Operand::new(&function.result, Value::Zero)),
        );
        function.blocks.push(Block::new(".stop", vec![leave]));
    }
}
