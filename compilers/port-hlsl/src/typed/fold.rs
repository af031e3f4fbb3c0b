//! Works out an expression whose operands are constants, to the bits that a device would give.

use super::scalar::Scalar;
use super::tree::{Expr, ExprKind, Primitive};
use super::types::{Length, Type};
use crate::syntax::ast::{Binary, Unary};
use port_spirv::spec::{GlslStd450Op as Std, Op};

/// `expr` as a constant if its operands are ones, and otherwise as it is.
pub(crate) fn fold(expr: Expr) -> Expr {
    match leaves_of(&expr) {
        Some(leaves) => Expr { kind: ExprKind::Constant(leaves.into()), ..expr },
        None => expr,
    }
}

fn scalar_of(expr: &Expr) -> Option<Scalar> {
    expr.ty.numeric().map(|(scalar, _)| scalar)
}

fn leaves_of(expr: &Expr) -> Option<Vec<u64>> {
    match &expr.kind {
        ExprKind::Swizzle(whole, lanes) => {
            let leaves = whole.constant()?;
            Some(lanes.iter().map(|&lane| leaves[usize::from(lane)]).collect())
        }
        ExprKind::Field(whole, index) => {
            let (leaves, Type::Struct(definition)) = (whole.constant()?, &whole.ty) else {
                return None;
            };
            let start = definition.fields()[..*index]
                .iter()
                .map(|field| field.ty.leaves())
                .sum::<Option<u64>>()?;
            Some(leaves.get(start as usize..)?.get(..expr.ty.leaves()? as usize)?.to_vec())
        }
        ExprKind::Index(whole, index) => {
            let (leaves, index, size) =
                (whole.constant()?, *index.constant()?.first()?, expr.ty.leaves()?);
            Some(leaves.get(index.checked_mul(size)? as usize..)?.get(..size as usize)?.to_vec())
        }
        ExprKind::Convert(value) => {
            let (leaves, from, to) = (value.constant()?, scalar_of(value)?, scalar_of(expr)?);
            Some(leaves.iter().map(|&bits| from.convert(bits, to)).collect())
        }
        ExprKind::Flat(parts) => flat(parts, &expr.ty),
        ExprKind::Unary(operator, value) => {
            let (leaves, scalar) = (value.constant()?, scalar_of(expr)?);
            Some(
                leaves
                    .iter()
                    .map(|&bits| scalar.normalise(unary(*operator, scalar, bits)))
                    .collect(),
            )
        }
        ExprKind::Binary(operator, operands) => {
            let (left, right, scalar) =
                (operands[0].constant()?, operands[1].constant()?, scalar_of(&operands[0])?);
            left.iter().zip(right).map(|(&a, &b)| binary(*operator, scalar, a, b)).collect()
        }
        ExprKind::Primitive(primitive, operands) => {
            let leaves: Vec<&[u64]> = operands.iter().map(Expr::constant).collect::<Option<_>>()?;
            let (from, (to, shape)) = (scalar_of(operands.last()?)?, expr.ty.numeric()?);
            if let Primitive::Reduce(op) = primitive {
                return Some(vec![
                    if *op == Op::Any { leaves[0].contains(&1) } else { !leaves[0].contains(&0) }
                        .into(),
                ]);
            }
            let lane = |at: usize| {
                let bits: Vec<u64> = leaves
                    .iter()
                    .map(|it| it.get(at).copied().filter(|_| it.len() == shape.lanes()))
                    .collect::<Option<_>>()?;
                Some(to.normalise(exact(primitive, from, to, &bits)?))
            };
            (0..shape.lanes()).map(lane).collect()
        }
        _ => None,
    }
}

fn flat(parts: &[Expr], ty: &Type) -> Option<Vec<u64>> {
    let (mut bits, mut from, mut to) = (Vec::new(), Vec::new(), Vec::new());
    for part in parts {
        bits.extend_from_slice(part.constant()?);
        part.ty.list_leaves(&mut from);
    }
    ty.leaves()?;
    ty.list_leaves(&mut to);
    let convert = |(index, to): (usize, &Type)| {
        let index = if bits.len() == 1 { 0 } else { index };
        Some(from.get(index)?.numeric()?.0.convert(bits[index], to.numeric()?.0))
    };
    let mut leaves: Vec<u64> = to.iter().enumerate().map(convert).collect::<Option<_>>()?;
    cut_bitfields(ty, &mut leaves);
    Some(leaves)
}

fn cut_bitfields(ty: &Type, mut leaves: &mut [u64]) {
    match ty {
        Type::Array(element, Length::Fixed(length))
            if matches!(element.innermost(), Type::Struct(_)) =>
        {
            let size = (leaves.len() / *length as usize).max(1);
            leaves.chunks_mut(size).for_each(|leaves| cut_bitfields(element, leaves));
        }
        Type::Struct(definition) => {
            for field in definition.fields() {
                let Some(own) =
                    leaves.split_off_mut(..field.ty.leaves().unwrap_or_default() as usize)
                else {
                    return;
                };
                match (field.bits, field.ty.numeric(), own) {
                    (Some((_, width)), Some((scalar, _)), [bits]) => {
                        let high = *bits << (64 - width);
                        *bits = if scalar.is_signed() {
                            (high.cast_signed() >> (64 - width)).cast_unsigned()
                        } else {
                            high >> (64 - width)
                        };
                    }
                    (.., own) => cut_bitfields(&field.ty, own),
                }
            }
        }
        _ => {}
    }
}

fn unary(operator: Unary, scalar: Scalar, bits: u64) -> u64 {
    match operator {
        Unary::Plus => bits,
        Unary::Negate if scalar.is_float() => (-f64::from_bits(bits)).to_bits(),
        Unary::Negate => bits.wrapping_neg(),
        Unary::Not => (bits == 0).into(),
        Unary::Invert => !bits,
    }
}

/// None for a division of integers by zero, which has no value.
fn binary(operator: Binary, scalar: Scalar, a: u64, b: u64) -> Option<u64> {
    let (x, y) = (f64::from_bits(a), f64::from_bits(b));
    let wide = |bits: u64| {
        if scalar.is_signed() { i128::from(bits.cast_signed()) } else { i128::from(bits) }
    };
    let order = if scalar.is_float() { x.partial_cmp(&y) } else { Some(wide(a).cmp(&wide(b))) };
    let shift = b & if scalar.is_literal() { 63 } else { u64::from(scalar.width() - 1) };
    let is = |holds: fn(std::cmp::Ordering) -> bool| order.is_some_and(holds);
    let bits = match (operator, scalar.is_float()) {
        (Binary::Less, _) => return Some(is(|it| it.is_lt()).into()),
        (Binary::LessEqual, _) => return Some(is(|it| it.is_le()).into()),
        (Binary::Greater, _) => return Some(is(|it| it.is_gt()).into()),
        (Binary::GreaterEqual, _) => return Some(is(|it| it.is_ge()).into()),
        (Binary::Equal, _) => return Some(is(|it| it.is_eq()).into()),
        (Binary::NotEqual, _) => return Some((!is(|it| it.is_eq())).into()),
        (Binary::Add, true) => (x + y).to_bits(),
        (Binary::Subtract, true) => (x - y).to_bits(),
        (Binary::Multiply, true) => (x * y).to_bits(),
        (Binary::Divide, true) => (x / y).to_bits(),
        (_, true) => (x % y).to_bits(),
        (Binary::Add, _) => a.wrapping_add(b),
        (Binary::Subtract, _) => a.wrapping_sub(b),
        (Binary::Multiply, _) => a.wrapping_mul(b),
        (Binary::Divide, _) => wide(a).checked_div(wide(b))? as u64,
        (Binary::Remainder, _) => wide(a).checked_rem(wide(b))? as u64,
        (Binary::ShiftLeft, _) => a << shift,
        (Binary::ShiftRight, _) => (wide(a) >> shift) as u64,
        (Binary::BitAnd | Binary::And, _) => a & b,
        (Binary::BitOr | Binary::Or, _) => a | b,
        (Binary::BitXor, _) => a ^ b,
    };
    Some(scalar.normalise(bits))
}

/// One lane of the operations that every device rounds alike.
fn exact(primitive: &Primitive, from: Scalar, to: Scalar, bits: &[u64]) -> Option<u64> {
    let float = |apply: fn(f64) -> f64| Some(apply(f64::from_bits(bits[0])).to_bits());
    let is_nan = |bits: u64| from.is_float() && f64::from_bits(bits).is_nan();
    let pick =
        |operator, a, b| if binary(operator, from, b, a) == Some(1) || is_nan(a) { b } else { a };
    match (primitive, bits) {
        (Primitive::Select, &[condition, yes, no]) => Some(if condition == 1 { yes } else { no }),
        (Primitive::Op(Op::Bitcast), &[value]) if !is_nan(value) => to.decode(from.encode(value)),
        (Primitive::Op(Op::BitCount), &[value]) => Some(from.encode(value).count_ones().into()),
        (Primitive::Op(Op::CopyObject), &[value]) => Some(value),
        (Primitive::Op(Op::LogicalAnd), &[a, b]) => Some(a & b),
        (Primitive::Op(Op::LogicalOr), &[a, b]) => Some(a | b),
        (Primitive::Standard(op), &[a, ref rest @ ..]) => match (op, rest) {
            (Std::NMin | Std::SMin | Std::UMin, &[b]) => Some(pick(Binary::Less, a, b)),
            (Std::NMax | Std::SMax | Std::UMax, &[b]) => Some(pick(Binary::Greater, a, b)),
            (Std::NClamp | Std::SClamp | Std::UClamp, &[low, high]) => {
                Some(pick(Binary::Less, pick(Binary::Greater, a, low), high))
            }
            (Std::SAbs, _) => Some(a.cast_signed().unsigned_abs()),
            (Std::FindUMsb, _) => Some(a.checked_ilog2().unwrap_or(u32::MAX).into()),
            (Std::FAbs, _) => float(f64::abs),
            (Std::Floor, _) => float(f64::floor),
            (Std::Ceil, _) => float(f64::ceil),
            (Std::Trunc, _) => float(f64::trunc),
            (Std::RoundEven, _) => float(f64::round_ties_even),
            _ => None,
        },
        _ => None,
    }
}
