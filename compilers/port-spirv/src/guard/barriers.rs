//! Settles barriers that only some threads reach.
//!
//! Hardware counts arrivals, whichever barrier they are at, and some of it waits forever for a
//! thread that has ended. So such a thread goes on arriving until all have ended. It must see that
//! at the same moment as the others, so barriers come in pairs, between which no thread ends.

use crate::ir::{Instruction, Module, Value};
use crate::rewrite::Code;
use spirv::{Op, Scope, StorageClass};

pub(super) fn waits_for_group(module: &Module, inst: &Instruction) -> bool {
    let scope = || module.constant(inst.ids().next()?);
    inst.op == Op::ControlBarrier && scope() != Some(Scope::Subgroup as u32)
}

/// Adds the count of the threads that have ended.
pub(super) fn add_counter(module: &mut Module) -> Value {
    let ty = module.uint_type();
    module.add_variable(StorageClass::Workgroup, ty, None)
}

pub(super) fn stand_in(code: &mut Code<'_>, ended: Value, threads: u32) {
    let one = code.uint(1);
    code.atomic(Op::AtomicIAdd, ended, &[one]);
    let is_anyone_left = |code: &mut Code<'_>, _| {
        code.barrier();
        let count = code.atomic(Op::AtomicLoad, ended, &[]);
        code.barrier();
        code.compare_with(Op::ULessThan, count, threads.into())
    };
    code.count(one, is_anyone_left, |_, same| same);
}
