//! Gives a value to what SPIR-V leaves undefined. A driver may otherwise trap, or take one value for
//! an index and another for its check.

use super::robustness::Robustness;
use crate::ir::{Global, Id, IdMap, Instruction, Module, Type, Value};
use crate::rewrite::Code;
use spirv::Op;

/// The result of `inst` and the value that it must have, unless `inst` is right as it is.
pub(super) fn settle(
    code: &mut Code<'_>,
    inst: &Instruction,
    device: &Robustness,
) -> Option<(Value, Value)> {
    let (result, mut operands) = (inst.result?, inst.ids());
    let value = match inst.op {
        Op::Undef => code.module.null(result.ty),
        Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod => {
            let (a, b) = (operands.next()?, operands.next()?);
            if is_harmless(code.module, b) {
                return None;
            }
            let [a, b] = [a, b].map(|id| code.value(id));
            let [a, b] = [a, b].map(|it| code.cast(it, result.ty));
            divide(code, inst.op, a, b)
        }
        Op::ConvertFToS | Op::ConvertFToU if !device.conversions => {
            let real = code.value(operands.next()?);
            saturate(code, inst.op, real, result)
        }
        _ => return None,
    };
    Some((result, value))
}

/// Whether each lane of a divisor is a positive constant, of any width.
fn is_harmless(module: &Module, divisor: Id) -> bool {
    match module.global(divisor) {
        Some(Global::Value(inst)) if inst.op == Op::ConstantComposite => {
            inst.ids().all(|lane| is_harmless(module, lane))
        }
        _ => module.constant(divisor).is_some_and(|it| ![0, 0xff, 0xffff, u32::MAX].contains(&it)),
    }
}

/// As in Direct3D, zero gives all bits set. The smallest number over -1 wraps around.
fn divide(code: &mut Code<'_>, op: Op, a: Value, b: Value) -> Value {
    let by_zero = code.compare_with(Op::IEqual, b, 0);
    let mut traps = by_zero;
    if !matches!(op, Op::UDiv | Op::UMod) {
        let is_smallest = code.compare_with(Op::IEqual, a, 1 << (code.width(a.ty) - 1));
        let negates = code.compare_with(Op::IEqual, b, u64::MAX);
        let overflows = code.binary(Op::LogicalAnd, is_smallest, negates);
        traps = code.binary(Op::LogicalOr, by_zero, overflows);
    }
    let [one, all_bits] = [1, u64::MAX].map(|bits| code.bits(a.ty, bits));
    let divisor = code.select(traps, one, b);
    let quotient = code.binary(op, a, divisor);
    code.select(by_zero, all_bits, quotient)
}

/// As in Direct3D, a number out of range gives the nearest in range, and NaN gives zero.
fn saturate(code: &mut Code<'_>, op: Op, mut real: Value, result: Value) -> Value {
    if code.width(real.ty) < 32 {
        let wider = code.like(real.ty, Type::Float { width: 32 });
        real = code.op(Op::FConvert, wider, &[real]);
    }
    let is_signed = op == Op::ConvertFToS;
    let digits = code.width(result.ty) - u32::from(is_signed);
    let (end, largest) = (2f64.powi(digits as i32), u64::MAX >> (64 - digits));
    let (start, smallest) = if is_signed { (-end, !largest) } else { (0.0, 0) };
    let [start, end, zero] = [start, end, 0.0].map(|it| code.real(real.ty, it));
    let [smallest, largest] = [smallest, largest].map(|it| code.bits(result.ty, it));
    let (is_low, is_high) = (
        code.compare(Op::FOrdLessThan, real, start),
        code.compare(Op::FOrdGreaterThanEqual, real, end),
    );
    let (from, to) = (
        code.compare(Op::FOrdGreaterThanEqual, real, start),
        code.compare(Op::FOrdLessThan, real, end),
    );
    let fits = code.binary(Op::LogicalAnd, from, to);
    let tame = code.select(fits, real, zero);
    let converted = code.op(op, result.ty, &[tame]);
    let converted = code.select(is_low, smallest, converted);
    code.select(is_high, largest, converted)
}

/// Turns undefined constants into zero, and has a function return where it would run off its end.
pub(super) fn settle_ends(module: &mut Module) {
    for id in module.globals().map(|(id, _)| id).collect::<Vec<_>>() {
        if matches!(module.global(id), Some(Global::Value(inst)) if inst.op == Op::Undef) {
            module.edit_global(id, |global| {
                if let Global::Value(inst) = global {
                    inst.op = Op::ConstantNull;
                }
            });
        }
    }
    module.edit_functions(|module, function| {
        let mut targets = IdMap::default();
        let ends = function.blocks.iter().filter_map(|block| block.code.last());
        ends.flat_map(Instruction::successors).for_each(|label| _ = targets.insert(label.0, ()));
        for (index, block) in function.blocks.iter_mut().enumerate() {
            if let Some(end) = block.code.last_mut().filter(|it| it.op == Op::Unreachable)
                && (index == 0 || targets.contains(block.label.0))
            {
                *end = match module.ty(function.result) {
                    Type::Void => Instruction::of_ids(Op::Return, None, &[]),
                    _ => Instruction::of_ids(
                        Op::ReturnValue,
                        None,
                        &[module.null(function.result).id],
                    ),
                };
            }
        }
    });
}
