//! Operations that naga lacks or misreads, in terms of others.
//!
//! It takes from an operand's type what SPIR-V says by the opcode: whether a number has a sign.

use crate::ir::{Instruction, Operand, Type, TypeId, Value, View};
use crate::rewrite::Code;
use spirv::{BuiltIn, GlslStd450Op as Glsl, GroupOperation, Op, Scope};

/// The result of `inst` and its value, unless naga reads `inst` rightly as it is.
pub(super) fn spell_out(code: &mut Code<'_>, inst: &Instruction) -> Option<(Value, Value)> {
    let result = inst.result?;
    if inst.is_atomic() {
        return Some((result, atomic(code, inst.clone())?));
    }
    let operands: Vec<_> = inst.ids().map(|id| code.value(id)).collect();
    let value = match (inst.op, &operands[..]) {
        (Op::Undef, _) => code.module.null(result.ty),
        (Op::CopyLogical, &[value]) => copy(code, value, result.ty)?,
        (Op::LogicalAnd, &[a, b]) if code.lanes(a.ty) > 1 => code.select(a, b, a),
        (Op::LogicalOr, &[a, b]) if code.lanes(a.ty) > 1 => code.select(a, a, b),
        (Op::Bitcast, &[value]) => bitcast(code, value, result.ty),
        (Op::IsNan | Op::IsInf, &[real]) => classify(code, inst.op, real),
        (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, &[base, by]) => {
            let base = with_sign(code, base, inst.op == Op::ShiftRightArithmetic);
            let by = code.unsigned(by, 32);
            code.binary(inst.op, base, by)
        }
        (Op::SMod, &[a, b]) => {
            let [a, b] = [a, b].map(|it| with_sign(code, it, true));
            let rest = code.binary(Op::SRem, a, b);
            let mixed = code.binary(Op::BitwiseXor, rest, b);
            let (differs, is_left) = (
                code.compare_with(Op::SLessThan, mixed, 0),
                code.compare_with(Op::INotEqual, rest, 0),
            );
            let (wraps, sum) =
                (code.binary(Op::LogicalAnd, differs, is_left), code.binary(Op::IAdd, rest, b));
            code.select(wraps, sum, rest)
        }
        (Op::ConvertSToF | Op::ConvertUToF, &[value]) => {
            let value = with_sign(code, value, inst.op == Op::ConvertSToF);
            code.op(inst.op, result.ty, &[value])
        }
        (Op::SConvert | Op::UConvert, &[value]) => {
            let value = with_sign(code, value, inst.op == Op::SConvert);
            code.unsigned(value, code.width(result.ty))
        }
        (Op::SDiv | Op::SRem, &[a, b]) => {
            let [a, b] = [a, b].map(|it| with_sign(code, it, true));
            code.binary(inst.op, a, b)
        }
        (Op::BitCount | Op::Not, &[value]) if code.width(value.ty) == code.width(result.ty) => {
            code.op(inst.op, value.ty, &[value])
        }
        (Op::ExtInst, [_, arguments @ ..]) => extended(code, inst, arguments)?,
        (_, &[_, ref arguments @ ..]) => wave(code, inst, arguments)?,
        _ => return None,
    };
    Some((result, code.cast(value, result.ty)))
}

fn with_sign(code: &mut Code<'_>, value: Value, signed: bool) -> Value {
    let ty = code.like(value.ty, Type::Int { width: code.width(value.ty), signed });
    code.cast(value, ty)
}

fn extended(code: &mut Code<'_>, inst: &Instruction, arguments: &[Value]) -> Option<Value> {
    let View::Extended { number, result, .. } = inst.view() else { return None };
    let op = Glsl::from_u32(number)?;
    let signed = match op {
        Glsl::SMin | Glsl::SMax | Glsl::SClamp | Glsl::SAbs | Glsl::SSign | Glsl::FindSMsb => true,
        Glsl::UMin | Glsl::UMax | Glsl::UClamp | Glsl::FindUMsb | Glsl::FindILsb => false,
        Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32 => {
            return Some(bitcast(code, *arguments.first()?, result.ty));
        }
        _ => return None,
    };
    let arguments: Vec<_> = arguments.iter().map(|&it| with_sign(code, it, signed)).collect();
    Some(code.extended(op, arguments.first()?.ty, &arguments))
}

fn copy(code: &mut Code<'_>, value: Value, to: TypeId) -> Option<Value> {
    let mut steps = Vec::new();
    let copy = code.module.relayout(&mut steps, value, to)?;
    steps.into_iter().for_each(|inst| code.push(inst));
    Some(copy)
}

/// WGSL has no tests for NaN and infinity, and Metal's fast arithmetic would fold a comparison.
fn classify(code: &mut Code<'_>, op: Op, mut real: Value) -> Value {
    if code.width(real.ty) < 32 {
        let wider = code.like(real.ty, Type::Float { width: 32 });
        real = code.op(Op::FConvert, wider, &[real]);
    }
    let width = code.width(real.ty);
    let infinity =
        if width == 64 { f64::INFINITY.to_bits() } else { f32::INFINITY.to_bits().into() };
    let bits = code.unsigned(real, width);
    let magnitude = code.with(Op::BitwiseAnd, bits, u64::MAX >> (65 - width));
    code.compare_with(
        if op == Op::IsNan { Op::UGreaterThan } else { Op::IEqual },
        magnitude,
        infinity,
    )
}

/// A cast of bits, with a change of the number of lanes spelled out.
pub(super) fn bitcast(code: &mut Code<'_>, value: Value, to: TypeId) -> Value {
    let (from_width, to_width) = (code.width(value.ty), code.width(to));
    if from_width == to_width || from_width.min(to_width) < 32 {
        return code.cast(value, to);
    }
    let (bits, mut lanes) = (code.unsigned(value, from_width), Vec::new());
    for group in code.split(bits).chunks((to_width / from_width).max(1) as usize) {
        if let [low, high] = *group {
            let [low, high] = [low, high].map(|it| code.unsigned(it, 64));
            let high = code.shift(Op::ShiftLeftLogical, high, 32);
            lanes.push(code.binary(Op::BitwiseOr, low, high));
        } else {
            let high = code.shift(Op::ShiftRightLogical, group[0], 32);
            lanes.extend([group[0], high].map(|it| code.unsigned(it, 32)));
        }
    }
    let joined = code.join(&lanes);
    code.cast(joined, to)
}

/// Adds an atomic operation, whose pointer may lead to an integer of the other sign.
pub(super) fn atomic(code: &mut Code<'_>, mut inst: Instruction) -> Option<Value> {
    let pointer = code.value(inst.ids().next()?);
    let (held, result) = (code.module.pointee(pointer.ty), inst.result);
    let first_value = if inst.op == Op::AtomicCompareExchange { 4 } else { 3 };
    let mut values = Vec::new();
    for operand in inst.operands.iter_mut().skip(first_value) {
        let value = code.value(operand.id()?);
        *operand = Operand::Id(values.push_mut(code.cast(value, held)).id);
    }
    let is_signed = code.is_signed(held);
    let old = match inst.op {
        Op::AtomicSMin if !is_signed => exchange_until(code, pointer, values[0], Glsl::SMin),
        Op::AtomicSMax if !is_signed => exchange_until(code, pointer, values[0], Glsl::SMax),
        Op::AtomicUMin if is_signed => exchange_until(code, pointer, values[0], Glsl::UMin),
        Op::AtomicUMax if is_signed => exchange_until(code, pointer, values[0], Glsl::UMax),
        _ => {
            code.repeat(Instruction { result: result.map(|it| Value { ty: held, ..it }), ..inst })?
        }
    };
    Some(code.cast(old, result?.ty))
}

/// Tries until no other thread has come between, and gives the value before.
fn exchange_until(code: &mut Code<'_>, pointer: Value, value: Value, op: Glsl) -> Value {
    let found = std::cell::Cell::new(code.atomic(Op::AtomicLoad, pointer, &[]));
    let has_failed = |code: &mut Code<'_>, expected: Value| {
        let operands = [expected, value].map(|it| with_sign(code, it, !code.is_signed(value.ty)));
        let new = code.extended(op, operands[0].ty, &operands);
        let operands = [code.uint(0), code.cast(new, value.ty), expected];
        found.set(code.atomic(Op::AtomicCompareExchange, pointer, &operands));
        code.compare(Op::INotEqual, found.get(), expected)
    };
    code.count(found.get(), has_failed, |_, _| found.get());
    found.get()
}

fn wave(code: &mut Code<'_>, inst: &Instruction, arguments: &[Value]) -> Option<Value> {
    use Op::{GroupNonUniformBroadcast, GroupNonUniformBroadcastFirst, GroupNonUniformShuffle};
    use Op::{GroupNonUniformQuadBroadcast, GroupNonUniformQuadSwap};
    let moves = [GroupNonUniformBroadcast, GroupNonUniformBroadcastFirst, GroupNonUniformShuffle];
    let moves = moves.contains(&inst.op)
        || [GroupNonUniformQuadBroadcast, GroupNonUniformQuadSwap].contains(&inst.op);
    Some(match (inst.op, arguments) {
        (Op::GroupNonUniformElect, _) => {
            let lane = code.built_in(BuiltIn::SubgroupLocalInvocationId);
            let first = across(code, GroupNonUniformBroadcastFirst, lane, &[]);
            code.compare(Op::IEqual, lane, first)
        }
        (Op::GroupNonUniformAllEqual, &[value]) => {
            let first = across(code, GroupNonUniformBroadcastFirst, value, &[]);
            let op = match code.module.ty(code.module.lane(value.ty)) {
                Type::Float { .. } => Op::FOrdEqual,
                Type::Bool => Op::LogicalEqual,
                _ => Op::IEqual,
            };
            let same = code.compare(op, value, first);
            let operands = [code.uint(Scope::Subgroup as u32), code.all(same)];
            code.op(Op::GroupNonUniformAll, operands[1].ty, &operands)
        }
        (Op::GroupNonUniformBallotBitCount, &[ballot]) => {
            let operation = inst.operands.iter().find_map(Operand::literal)?;
            count_bits(code, ballot, GroupOperation::from_u32(operation)?)?
        }
        (_, &[value, ref rest @ ..]) if moves => across(code, inst.op, value, rest),
        _ => return None,
    })
}

/// Takes a value from another lane. naga moves no booleans.
fn across(code: &mut Code<'_>, op: Op, value: Value, rest: &[Value]) -> Value {
    if code.width(value.ty) == 0 {
        let ty = code.like(value.ty, Type::Int { width: 32, signed: false });
        let [yes, no] = [1, 0].map(|it| code.bits(ty, it));
        let number = code.select(value, yes, no);
        let moved = across(code, op, number, rest);
        return code.compare(Op::INotEqual, moved, no);
    }
    let scope = code.uint(Scope::Subgroup as u32);
    code.op(op, value.ty, &[&[scope, value], rest].concat())
}

fn count_bits(code: &mut Code<'_>, ballot: Value, operation: GroupOperation) -> Option<Value> {
    let end = (operation != GroupOperation::Reduce).then(|| {
        let lane = code.built_in(BuiltIn::SubgroupLocalInvocationId);
        code.with(Op::IAdd, lane, (operation == GroupOperation::InclusiveScan).into())
    });
    let mut counts = Vec::new();
    for (mut word, first) in code.split(ballot).into_iter().zip([0, 32, 64, 96]) {
        if let Some(end) = end {
            let bounds = [end, code.uint(first), code.uint(first + 32)];
            let end = code.extended(Glsl::UClamp, end.ty, &bounds);
            let operands = [word, code.uint(0), code.binary(Op::ISub, end, bounds[1])];
            word = code.op(Op::BitFieldUExtract, word.ty, &operands);
        }
        counts.push(code.op(Op::BitCount, word.ty, &[word]));
    }
    counts.into_iter().reduce(|a, b| code.binary(Op::IAdd, a, b))
}
