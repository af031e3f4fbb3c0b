//! Makes specialisation constants plain, so that every later pass sees numbers.

use super::needs::Values;
use crate::ir::{Global, IdMap, Instruction, Module, Operand, Type, TypeId};
use spirv::{Decoration, Op};

/// `specialised` gives the bits of the constant with some id, unless it keeps its default.
pub fn specialise(module: &mut Module, specialised: impl Fn(u32) -> Option<u64>) {
    let given =
        |module: &Module, id| module.notes(id).number(Decoration::SpecId).and_then(&specialised);
    let mut values = Values { module, lanes: IdMap::default() };
    for (id, global) in module.globals() {
        if let Global::Value(inst) = global
            && let Some(lanes) = values.evaluate(inst, given(module, id))
        {
            values.lanes.insert(id, lanes);
        }
    }
    let known = values.lanes;
    // Each is defined anew, so that the lanes of a vector can come before it.
    module.constants.clear();
    for (id, mut global) in std::mem::take(&mut module.globals).into_entries() {
        if let Global::Value(inst) = &mut global
            && let Some(result) = inst.result
            && (inst.is_spec_constant() || is_derived(inst))
        {
            let bits = given(module, id).map(|bits| vec![bits]);
            if let Some((op, operands)) = match known.get(id).or(bits.as_ref()) {
                Some(lanes) => Some(constant(module, result.ty, lanes)),
                None => without_integers(module, inst),
            } {
                (inst.op, inst.operands) = (op, operands);
                module.notes_mut(id).undecorate(Decoration::SpecId);
            }
        }
        module.define(id, global);
    }
}

fn is_derived(inst: &Instruction) -> bool {
    matches!(inst.op, Op::SpecConstantOp | Op::SpecConstantComposite)
}

fn constant(module: &mut Module, ty: TypeId, lanes: &[u64]) -> (Op, Vec<Operand>) {
    let bits = lanes[0];
    let words = match *module.ty(ty) {
        Type::Bool => {
            return (if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, vec![]);
        }
        Type::Vector { lane, .. } => {
            let part = |bits: &u64| {
                let (op, operands) = constant(module, lane, &[*bits]);
                Operand::Id(module.intern_constant(op, lane, operands).id)
            };
            return (Op::ConstantComposite, lanes.iter().map(part).collect());
        }
        Type::Int { width: 64, .. } | Type::Float { width: 64 } => {
            vec![bits as u32, (bits >> 32) as u32]
        }
        Type::Int { width, signed: true } => {
            vec![((bits as i32) << (32 - width) >> (32 - width)).cast_unsigned()]
        }
        _ => vec![bits as u32],
    };
    (Op::Constant, words.into_iter().map(Operand::Literal).collect())
}

/// Floats and structs, which can only be put together, chosen and taken apart.
fn without_integers(module: &Module, inst: &Instruction) -> Option<(Op, Vec<Operand>)> {
    let plain = |operand: &Operand| match module.global(operand.id()?)? {
        Global::Value(inst) if !is_derived(inst) => Some(inst),
        _ => None,
    };
    let same = match (inst.op, inst.operands.as_slice()) {
        (Op::SpecConstant, words) => return Some((Op::Constant, words.to_vec())),
        (Op::SpecConstantComposite, parts) if parts.iter().all(|it| plain(it).is_some()) => {
            return Some((Op::ConstantComposite, parts.to_vec()));
        }
        (_, [Operand::Literal(op), condition, yes, no]) if *op == Op::Select as u32 => {
            match plain(condition)?.op {
                Op::ConstantTrue => plain(yes)?,
                Op::ConstantFalse => plain(no)?,
                _ => return None,
            }
        }
        (_, [Operand::Literal(op), whole, path @ ..]) if *op == Op::CompositeExtract as u32 => {
            let part = |whole: &Instruction, at: &Operand| {
                plain(whole.operands.get(at.literal()? as usize)?)
            };
            path.iter().try_fold(plain(whole)?, part)?
        }
        _ => return None,
    };
    Some((same.op, same.operands.clone()))
}
