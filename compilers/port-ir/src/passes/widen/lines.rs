//! Values that rise evenly from lane to lane, as the addresses of neighbouring elements do.

use super::widener::{Line, Wide, Widener};
use crate::ir::{
    Binary, Brackets, Cast, Instruction, Opcode, Operand, Order, Predicate, Type, Value,
};

impl Widener<'_> {
    /// A line that `lanes`, the result, often follows, though nothing proves it: an index that is
    /// clamped, wrapped around or chosen, or a row's number among neighbours.
    pub(super) fn likely_line(
        &mut self,
        instruction: &Instruction,
        lanes: &Operand,
    ) -> Option<Line> {
        matches!(instruction.ty, Type::Integer(32 | 64)).then_some(())?;
        let stride = |operand| match self.value(operand) {
            Wide::Uniform(_) => Some(None),
            Wide::Varying(_, line) => line.map(|line| Some(line.stride)),
        };
        let strides = Vec::from_iter(instruction.operands.iter().map(stride));
        let stride = match (&instruction.opcode, instruction.intrinsic(), &*strides) {
            (Opcode::Binary(operator), _, [Some(Some(stride)), Some(None)]) => match operator {
                Binary::URem | Binary::SRem | Binary::And | Binary::Xor | Binary::Or => *stride,
                Binary::UDiv | Binary::SDiv | Binary::LShr | Binary::AShr => 0,
                Binary::Mul | Binary::Shl if *stride == 0 => 0,
                _ => return None,
            },
            (
                Opcode::Binary(Binary::Xor | Binary::And | Binary::Or),
                _,
                [Some(None), Some(Some(stride))],
            ) => *stride,
            (Opcode::Binary(Binary::Mul), _, [Some(None), Some(Some(0))]) => 0,
            (Opcode::Select, _, [_, Some(first), Some(second)])
            | (_, Some("smin" | "smax" | "umin" | "umax"), [Some(first), Some(second)]) => {
                first.or(*second)?
            }
            _ => return None,
        };
        Some(self.tested_line(lanes, stride))
    }

    /// The lanes of a line.
    pub(super) fn along(&mut self, first: &Operand, stride: i64) -> Operand {
        let is_pointer = matches!(first.ty, Type::Pointer(_));
        let step = if is_pointer { &Type::I64 } else { &first.ty };
        let steps =
            (0..self.lanes as i64).map(|lane| Operand::integer(step, lane.wrapping_mul(stride)));
        let steps =
            Operand::new(&self.wide(step), Value::Aggregate(Brackets::Vector, steps.collect()));
        let start = self.splat(first);
        self.emit(match is_pointer {
            true => Instruction::element(&Type::BYTE, &start, &steps),
            false => Instruction::binary(Binary::Add, &start, &steps),
        })
    }

    /// The line through the first of `lanes`, which holds if all active ones lie on it.
    pub(super) fn tested_line(&mut self, lanes: &Operand, stride: i64) -> Line {
        let lanes = self.emit(Instruction::freeze(lanes));
        let first = self.emit(Instruction::extract(&lanes, 0));
        let expected = self.along(&first, stride);
        let strays = self.emit(Instruction::compare(Predicate::Unequal, &lanes, &expected));
        let strays = self.emit(Instruction::binary(Binary::And, &strays, &self.active()));
        let bits = self.bits(&strays);
        let holds = self.emit(Instruction::equal(&bits, &Operand::integer(&bits.ty, 0)));
        Line { first, stride, holds }
    }

    /// How the result rises from lane to lane, if it does so evenly.
    pub(super) fn line(&mut self, instruction: &Instruction) -> Option<Line> {
        let Instruction { opcode, ty, operands, .. } = instruction;
        matches!(ty, Type::Integer(8..=64) | Type::Pointer(_)).then_some(())?;
        matches!(opcode, Opcode::Binary(_) | Opcode::Cast(_) | Opcode::Address(_) | Opcode::Freeze)
            .then_some(())?;
        let line = |operand| match self.value(operand) {
            Wide::Uniform(first) => Some(Line::exact(first, 0)),
            Wide::Varying(_, line) => line,
        };
        let lines: Vec<_> = operands.iter().map(line).collect::<Option<_>>()?;
        let (stride, may_wrap) = self.stride(instruction, &lines)?;

        // Without flags, since the first lane may be idle and its value must not be poison.
        let apply = |first: &Operand| {
            let rest = lines[1..].iter().map(|line| &line.first);
            Instruction::new(opcode.clone(), ty, &Vec::from_iter([first].into_iter().chain(rest)))
        };
        let span = |stride: i64, ty: &Type| {
            let span = stride.checked_mul(self.lanes as i64 - 1)?;
            let fits = matches!(ty, Type::Integer(bits) if span.unsigned_abs() < 1 << (bits - 2));
            fits.then(|| Operand::integer(ty, span))
        };
        let spans = match may_wrap {
            true => Some((span(lines[0].stride, &lines[0].first.ty)?, span(stride, ty)?)),
            false => None,
        };
        let first = self.emit(apply(&lines[0].first));
        let mut conditions: Vec<_> =
            lines.iter().filter(|it| !it.is_exact()).map(|it| it.holds.clone()).collect();
        if let (Some((span, _)), Opcode::Cast(cast), &Type::Integer(bits), 0..) =
            (&spans, opcode, &lines[0].first.ty, stride)
        {
            // Widening a number keeps its line unless the last lane is past the highest.
            let (predicate, highest) = match cast {
                Cast::SignExtend => (Predicate::Signed(Order::AtMost), (1 << (bits - 1)) - 1),
                _ => (Predicate::Unsigned(Order::AtMost), -1),
            };
            let limit = Operand::integer(&span.ty, highest - span.as_integer()?);
            conditions.push(self.emit(Instruction::compare(predicate, &lines[0].first, &limit)));
        } else if let Some((before, after)) = spans {
            let last = self.emit(Instruction::binary(Binary::Add, &lines[0].first, &before));
            let (last, expected) = (
                self.emit(apply(&last)),
                self.emit(Instruction::binary(Binary::Add, &first, &after)),
            );
            conditions.push(self.emit(Instruction::equal(&last, &expected)));
        }
        let holds = conditions
            .into_iter()
            .reduce(|a, b| self.emit(Instruction::binary(Binary::And, &a, &b)));
        let exact = Line::exact(first, stride);
        Some(Line { holds: holds.unwrap_or(exact.holds), ..exact })
    }

    /// The result's stride, and whether that holds only if no lane wraps around.
    fn stride(&self, instruction: &Instruction, lines: &[Line]) -> Option<(i64, bool)> {
        let constant = instruction.operands.get(1).and_then(Operand::as_integer);
        let power = constant.filter(|shift| (0..48).contains(shift)).map(|shift| 1 << shift);
        Some(match (&instruction.opcode, lines) {
            (Opcode::Binary(operator), [a, b]) => match operator {
                Binary::Add => (a.stride.checked_add(b.stride)?, false),
                Binary::Sub => (a.stride.checked_sub(b.stride)?, false),
                Binary::Mul => (a.stride.checked_mul(constant?)?, false),
                Binary::Shl => (a.stride.checked_mul(power?)?, false),
                Binary::AShr | Binary::LShr if a.stride % power? == 0 => (a.stride / power?, true),
                Binary::And if is_run_of_ones(constant?, a.stride) => (a.stride, true),
                // It touches only low bits, which all lanes have alike.
                Binary::Or if (0..1 << a.stride.trailing_zeros().min(32)).contains(&constant?) => {
                    (a.stride, false)
                }
                _ => return None,
            },
            (Opcode::Cast(Cast::Truncate) | Opcode::Freeze, [a]) => (a.stride, false),
            (Opcode::Cast(Cast::Bits), [a]) if a.first.ty == instruction.ty => (a.stride, false),
            (Opcode::Cast(Cast::SignExtend | Cast::ZeroExtend), [a]) => (a.stride, true),
            (Opcode::Cast(Cast::Space | Cast::PointerToInteger), [a]) => (a.stride, false),
            (Opcode::Address(element), [pointer, indices @ ..]) => {
                (pointer.stride.checked_add(self.offset_stride(element, indices)?)?, false)
            }
            _ => return None,
        })
    }

    /// The bytes that the indices of an address add from lane to lane.
    fn offset_stride(&self, element: &Type, indices: &[Line]) -> Option<i64> {
        let (mut ty, mut total) = (element, 0i64);
        for (depth, index) in indices.iter().enumerate() {
            if depth > 0 {
                ty = self.types.member(ty, index.first.as_integer())?;
            }
            (index.stride == 0 || index.first.ty == Type::I64).then_some(())?;
            total = total
                .checked_add(index.stride.checked_mul(self.types.size(ty).try_into().ok()?)?)?;
        }
        Some(total)
    }
}

/// Whether `mask` keeps all bits up to some one, but for low bits that `stride` leaves alone.
fn is_run_of_ones(mask: i64, stride: i64) -> bool {
    let filled = mask | ((1 << stride.trailing_zeros().min(32)) - 1);
    mask > 0 && filled & filled.wrapping_add(1) == 0
}
