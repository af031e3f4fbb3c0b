//! Sends an entry point through the passes. Its group is one row of threads, rounded up to waves.

use super::lower::{self, Given};
use super::read::Lowered;
use crate::ir::builtins::{Builtin, Pure, Routine};
use crate::ir::{
    Binary, Block, Cast, Emitter, Function, Instruction, Module, Opcode, Operand, Type, Types,
    verify,
};
use crate::level::{Level, Masks, PORTABLE};
use crate::passes::promote::promote;
use crate::passes::step::Step;
use crate::passes::sweep::sweep;
use crate::passes::{abi, barriers, group, widen};

/// The name of the function that runs a group.
pub(super) const RUN_GROUP: &str = "run_group";

pub(super) struct Entry {
    /// Runs one wave through one region.
    pub wave: Function,
    /// Calls that for each.
    pub group: Function,
    pub regions: u64,
    /// The bytes that all threads keep over barriers.
    pub kept_size: u64,
    /// The bytes of the items' memory for each thread.
    pub item_size: u64,
}

/// Fails with the end of a sentence about the entry point.
pub(super) fn entry(lowered: &Lowered, lanes: u32) -> Result<Entry, String> {
    let (types, count) = (Types::default(), lowered.threads.next_multiple_of(lanes));
    let pauses =
        count > lanes && lowered.code.builtins().any(|it| *it == Builtin::Call(Routine::Barrier));
    let mut step = step(lowered, lanes, pauses);
    let schedule = barriers::split(&mut step, &types, true);
    keep_arrays(&mut step);
    let Step { mut function, items, .. } = step;
    if count > lowered.threads {
        leave_out_absent_lanes(&mut function, lowered.threads);
    }
    promote(&mut function);
    sweep(&mut function);

    let level = Level { lanes: lanes.into(), masks: Masks::All, ..PORTABLE };
    let wave = widen::widen(function, &types, &level)
        .map_err(|obstacle| format!("cannot run in waves, since {obstacle}"))?;
    let loops = |region, start: &str, then: &str| {
        let row = [&Operand::i64(0), &abi::word("size_0")];
        group::row_loops(start, (&wave.name, level.lanes), Some(region), row, then)
    };
    let group = group::function(RUN_GROUP, &schedule, Some([count, 1, 1]), loops);

    let mut module = Module { functions: vec![wave, group], ..Module::default() };
    module.functions.iter_mut().for_each(sweep);
    verify(&module).map_err(|fault| format!("has met a fault of Port's: {fault}"))?;
    let (group, wave) = (module.functions.remove(1), module.functions.remove(0));
    let kept_size = items.size * u64::from(count);
    // Waves that never pause use one wave's memory in turn.
    let size = if pauses { kept_size } else { (lowered.own_size * lanes).into() };
    let item_size = size.div_ceil(lowered.threads.into());
    Ok(Entry { wave, group, regions: schedule.regions, kept_size, item_size })
}

/// The index of a thread in its group.
fn index() -> Operand {
    Operand::local(&Type::I32, ".index")
}

fn step(lowered: &Lowered, lanes: u32, pauses: bool) -> Step {
    let (mut prologue, item) = (Emitter::new(".first"), abi::word("item_0"));
    let count = lowered.threads.next_multiple_of(lanes);
    prologue.define(".count", Instruction::copy(&Operand::i64(count.into())));
    prologue.define(".item", Instruction::copy(&item));
    prologue.define(".index", Instruction::cast(Cast::Truncate, &item, &Type::I32));
    let [wave, lane] =
        [(Routine::Wave, vec![index()]), (Routine::Lane, Vec::new())].map(|(it, inputs)| {
            prologue.emit(Instruction::builtin(&Type::I32, Builtin::Call(it), inputs))
        });
    let waves = prologue.emit(Instruction::cast(Cast::ZeroExtend, &wave, &Type::I64));
    let first = Instruction::binary(Binary::Mul, &waves, &Operand::i64(lanes.into()));
    prologue.define(".first_item", first);

    let own = if pauses { ".own" } else { abi::ITEMS };
    let [group, arguments, shared, own] =
        [abi::GROUP, abi::ARGUMENTS, abi::LOCALS, own].map(abi::pointer);
    let given = Given { parameters: [group, arguments, shared, own, wave], lane, pauses };
    let mut step = Step::new(lower::function(&lowered.code, &given), prologue);
    if pauses {
        let address = keep_for_the_wave(&mut step, lowered.own_size);
        step.prologue.define(".own", address);
        step.settle();
    }
    step
}

/// The address of `size` bytes for each lane.
fn keep_for_the_wave(step: &mut Step, size: u32) -> Instruction {
    step.keep_for(&abi::word("first_item"), size.into(), 4)
}

/// An array that is used after a barrier has had its address hoisted, and must leave the stack.
fn keep_arrays(step: &mut Step) {
    for mut instruction in std::mem::take(&mut step.function.blocks[0].instructions) {
        if let Opcode::Builtin(Builtin::Stack(words)) = instruction.opcode {
            instruction = keep_for_the_wave(step, 4 * words).replacing(&instruction);
        }
        step.prologue.push(instruction);
    }
    step.function.blocks[0].instructions = step.prologue.take();
}

/// Added after the barriers have gone, so that those do not seem to be reached by only some threads.
fn leave_out_absent_lanes(function: &mut Function, threads: u32) {
    let first = &mut function.blocks[0].instructions;
    let dispatch = first.split_off(first.len() - 1);
    let inputs = vec![index(), Operand::i32(threads.into())];
    first.extend([
        Instruction::builtin(&Type::BOOL, Builtin::Pure(Pure::Below), inputs).named(".is_present"),
        Instruction::branch(&Operand::local(&Type::BOOL, ".is_present"), ".present", ".absent"),
    ]);
    let absent = Block::new(".absent", vec![Instruction::leave()]);
    function.blocks.extend([Block::new(".present", dispatch), absent]);
}
