//! Starts every variable as zero.

use crate::ir::{
    FunctionId, Global, Instruction, Module, Operand, Type, TypeId, Value, Variable, View,
};
use crate::rewrite::{Code, add_function};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Op, StorageClass};

/// Drivers turn a first value into a store for each number, so past so many a loop fills them.
const UNROLLED: u64 = 64;
/// The stores of one thread that are written out.
const FEW_TURNS: u32 = 4;

/// Zeroes the local variables and the small private ones. Gives the globals that are left.
pub(super) fn initialise(module: &mut Module) -> Vec<Value> {
    let mut left = Vec::new();
    for variable in module.variables().filter(|it| it.initialiser.is_none()).collect::<Vec<_>>() {
        let held = module.pointee(variable.pointer.ty);
        match variable.class {
            StorageClass::Private if numbers(module, held) <= UNROLLED => {
                let initialiser = Some(module.null(held).id);
                let variable = Variable { initialiser, ..variable };
                module.define(variable.pointer.id, Global::Variable(variable));
            }
            StorageClass::Private | StorageClass::Workgroup => left.push(variable.pointer),
            _ => {}
        }
    }
    let mut fillers = FxHashMap::<TypeId, FunctionId>::default();
    for index in 0..module.functions.len() {
        let Some(first) = module.functions[index].blocks.first_mut() else { continue };
        let (mut code, mut calls) = (std::mem::take(&mut first.code), Vec::new());
        for inst in &mut code {
            let View::Variable { result, initialiser: None } = inst.view() else { continue };
            let held = module.pointee(result.ty);
            if numbers(module, held) <= UNROLLED {
                inst.operands.push(Operand::Id(module.null(held).id));
                continue;
            }
            let filler = *fillers.entry(result.ty).or_insert_with(|| {
                let pointer = module.fresh_value(result.ty);
                add_function(module, &[pointer], |code| fill_alone(code, pointer))
            });
            let void = module.intern(Type::Void);
            let nothing = Some(module.fresh_value(void));
            calls.push(Instruction::of_ids(Op::FunctionCall, nothing, &[filler.0, result.id]));
        }
        module.functions[index].blocks[0].code = code;
        module.functions[index].prepend(calls);
    }
    left
}

pub(super) fn is_shared(module: &Module, variable: Value) -> bool {
    matches!(module.pointer(variable.ty), Some((StorageClass::Workgroup, _)))
}

/// The `threads` of a group share the work on what they share.
pub(super) fn fill_globals(code: &mut Code<'_>, variables: &[Value], threads: u32) {
    let (shared, private): (Vec<Value>, Vec<Value>) =
        variables.iter().partition(|it| is_shared(code.module, **it));
    private.into_iter().for_each(|variable| fill_alone(code, variable));
    if !shared.is_empty() {
        let share = [code.built_in(BuiltIn::LocalInvocationIndex), code.uint(threads)];
        for variable in shared {
            fill(code, variable, &mut Vec::new(), code.module.pointee(variable.ty), share);
        }
        code.barrier();
    }
}

fn fill_alone(code: &mut Code<'_>, variable: Value) {
    let share = [code.uint(0), code.uint(1)];
    fill(code, variable, &mut Vec::new(), code.module.pointee(variable.ty), share);
}

#[derive(Clone, Copy)]
enum Step {
    Member(Value),
    /// Every element of an array of this length.
    Each(Value),
}

/// Zeroes each `ty` that `path` leads to, from the first of `share` in steps of its second.
fn fill(code: &mut Code<'_>, variable: Value, path: &mut Vec<Step>, ty: TypeId, share: [Value; 2]) {
    let parts = match code.module.ty(ty).clone() {
        Type::Array { element, length } => {
            let length = code.value(length);
            vec![(Step::Each(code.unsigned(length, 32)), element)]
        }
        Type::Struct(members) => {
            (0..).zip(members).map(|(index, ty)| (Step::Member(code.uint(index)), ty)).collect()
        }
        _ => return fill_leaves(code, variable, path, ty, share),
    };
    for (step, part) in parts {
        path.push(step);
        fill(code, variable, path, part, share);
        path.pop();
    }
}

fn fill_leaves(code: &mut Code<'_>, variable: Value, path: &[Step], ty: TypeId, share: [Value; 2]) {
    let mut total = code.uint(1);
    for step in path {
        if let Step::Each(length) = *step {
            total = code.binary(Op::IMul, total, length);
        }
    }
    let clear = |code: &mut Code<'_>, mut rest: Value| {
        let mut indices = Vec::new();
        for step in path.iter().rev() {
            indices.push(match *step {
                Step::Member(index) => index,
                Step::Each(length) => {
                    let index = code.binary(Op::UMod, rest, length);
                    rest = code.binary(Op::UDiv, rest, length);
                    index
                }
            });
        }
        indices.reverse();
        let (pointer, zero) = (code.chain(variable, &indices, ty), code.module.null(ty));
        code.store(pointer, zero);
    };
    // A few turns need no loop, which would hold up the barrier that follows.
    let count = path.iter().try_fold(1_u32, |count, step| match step {
        Step::Member(_) => Some(count),
        Step::Each(length) => count.checked_mul(code.module.constant(length.id)?),
    });
    let turns = count
        .filter(|&all| all > 1)
        .zip(code.module.constant(share[1].id))
        .map(|(all, by)| all.div_ceil(by));
    if let Some(turns @ ..=FEW_TURNS) = turns {
        (0..turns).fold(share[0], |counter, _| {
            clear(code, counter);
            code.binary(Op::IAdd, counter, share[1])
        });
        return;
    }
    // lavapipe allows a thread only so many turns of all its loops. An index past the end wraps around.
    let at_once = if code.module.constant(share[1].id) == Some(1) && total.id != share[1].id {
        32
    } else {
        1
    };
    let body = |code: &mut Code<'_>, counter: Value| {
        (0..at_once).fold(counter, |counter, _| {
            clear(code, counter);
            code.binary(Op::IAdd, counter, share[1])
        })
    };
    code.count(share[0], |code, counter| code.compare(Op::ULessThan, counter, total), body);
}

/// How many numbers a type holds, or more if that is not known yet.
fn numbers(module: &Module, ty: TypeId) -> u64 {
    match module.ty(ty) {
        Type::Struct(members) => {
            members.iter().map(|&it| numbers(module, it)).fold(0, u64::saturating_add)
        }
        other => other.part(None).map_or(1, |part| {
            numbers(module, part).saturating_mul(module.length(ty).unwrap_or(u32::MAX).into())
        }),
    }
}
