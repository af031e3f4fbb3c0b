//! Constants, conversions, and taking values apart and putting them together.

use super::state::Emitter;
use super::types::slot_type;
use crate::problem::Problem;
use crate::typed::scalar::Scalar;
use crate::typed::types::{Field, Length, Shape, Type};
use port_model::Kind;
use port_spirv::ir::{Id, Operand, Value};
use port_spirv::spec::Op;

impl Emitter<'_> {
    /// A number in each lane.
    pub(super) fn number(&mut self, scalar: Scalar, shape: Shape, bits: u64) -> Value {
        self.constant(&Type::Numeric(scalar, shape), &vec![bits; shape.lanes()])
    }

    pub(super) fn constant(&mut self, ty: &Type, leaves: &[u64]) -> Value {
        let id = self.ty(ty);
        let chunks = |this: &mut Self, part: &Type, count: usize| -> Vec<Id> {
            let size = leaves.len() / count;
            (0..count)
                .map(|index| this.constant(part, &leaves[index * size..][..size]).id)
                .collect()
        };
        let parts = match (ty, ty.numeric(), leaves) {
            (_, Some((Scalar::Bool, _)), &[bit]) => {
                return self.module.intern_constant(
                    if bit == 0 { Op::ConstantFalse } else { Op::ConstantTrue },
                    id,
                    Vec::new(),
                );
            }
            (_, Some((scalar, _)), &[bits]) => {
                return self.module.intern_constant(Op::Constant, id, words(scalar, bits));
            }
            (_, Some((scalar, shape)), _) => match shape.wide() {
                Some((rows, lanes)) => chunks(self, &Type::vector(scalar, lanes), rows.into()),
                None => chunks(self, &Type::scalar(scalar), shape.lanes()),
            },
            _ if leaves.iter().all(|&bits| bits == 0) => return self.module.null(id),
            (Type::Array(element, Length::Fixed(length)), ..) => {
                chunks(self, element, *length as usize)
            }
            (Type::Struct(definition), ..) => {
                let (fields, mut rest, mut parts, mut word) =
                    (definition.fields(), leaves, Vec::new(), 0);
                for (index, field) in fields.iter().enumerate() {
                    let own = rest
                        .split_off(..field.ty.leaves().unwrap_or_default() as usize)
                        .unwrap_or_default();
                    word = match (field.bits, own) {
                        (Some((start, width)), [bits]) => {
                            (if start == 0 { 0 } else { word })
                                | (bits & u64::MAX >> (64 - width)) << start
                        }
                        _ => 0,
                    };
                    parts.truncate(field.slot as usize);
                    parts.push(
                        self.constant(
                            &slot_type(fields, index),
                            if field.bits.is_some() { std::slice::from_ref(&word) } else { own },
                        )
                        .id,
                    );
                }
                parts
            }
            _ => Vec::new(),
        };
        self.check_parts(parts.len());
        self.module.intern_constant(
            Op::ConstantComposite,
            id,
            parts.into_iter().map(Operand::Id).collect(),
        )
    }

    /// An instruction's length has 16 bits.
    pub(super) fn check_parts(&mut self, count: usize) {
        if count > 65_000 {
            let ty = self.module.uint_type();
            self.refuse(
                |span| {
                    Problem::new(
                        Kind::Limit,
                        "a list or a `switch` is over the limit of 65000 words",
                        span,
                    )
                },
                ty,
            );
        }
    }

    pub(super) fn extract(&mut self, whole: Value, index: u32) -> Value {
        self.module.extract(&mut self.frame.code, whole, index).unwrap_or(whole)
    }

    /// The lane of this index, counted along the rows.
    pub(super) fn lane(&mut self, whole: Value, shape: Shape, index: u8) -> Value {
        let (row, lane) = match shape.wide() {
            Some((_, columns)) => (self.extract(whole, (index / columns).into()), index % columns),
            None => (whole, index),
        };
        self.extract(row, lane.into())
    }

    pub(super) fn lanes(&mut self, whole: Value, shape: Shape) -> Vec<Value> {
        (0..shape.lanes() as u8).map(|index| self.lane(whole, shape, index)).collect()
    }

    pub(super) fn of_lanes(&mut self, scalar: Scalar, shape: Shape, lanes: &[Value]) -> Value {
        let parts: Vec<Id> = match (shape.wide(), lanes) {
            (_, &[only]) => return only,
            (Some((_, columns)), _) => lanes
                .chunks(columns.into())
                .map(|row| self.of_lanes(scalar, Shape::Vector(columns), row).id)
                .collect(),
            _ => lanes.iter().map(|lane| lane.id).collect(),
        };
        let ty = self.numeric(scalar, shape);
        self.op(Op::CompositeConstruct, ty, &parts)
    }

    pub(super) fn swizzle(
        &mut self,
        whole: Value,
        from: Shape,
        lanes: &[u8],
        (scalar, to): (Scalar, Shape),
    ) -> Value {
        if from.wide().is_none() && to.wide().is_none() && from.lanes() > 1 && lanes.len() > 1 {
            let ty = self.numeric(scalar, to);
            let operands = [Operand::Id(whole.id); 2]
                .into_iter()
                .chain(lanes.iter().map(|&lane| Operand::Literal(lane.into())));
            return self.op_with(Op::VectorShuffle, ty, operands.collect());
        }
        let picked: Vec<Value> = lanes.iter().map(|&lane| self.lane(whole, from, lane)).collect();
        self.of_lanes(scalar, to, &picked)
    }

    /// Applies `each` to the whole operands, or to each row of those that are matrices.
    pub(super) fn by_rows(
        &mut self,
        result: (Scalar, Shape),
        operands: &[Value],
        mut each: impl FnMut(&mut Self, Shape, &[Id]) -> Value,
    ) -> Value {
        let Some((rows, columns)) = result.1.wide() else {
            return each(self, result.1, &operands.iter().map(|it| it.id).collect::<Vec<_>>());
        };
        let mut parts = Vec::new();
        for row in 0..rows {
            let own: Vec<Id> =
                operands.iter().map(|&operand| self.extract(operand, row.into()).id).collect();
            parts.push(each(self, Shape::Vector(columns), &own).id);
        }
        let ty = self.numeric(result.0, result.1);
        self.op(Op::CompositeConstruct, ty, &parts)
    }

    pub(super) fn lane_wise(
        &mut self,
        op: Op,
        result: (Scalar, Shape),
        operands: &[Value],
    ) -> Value {
        self.by_rows(result, operands, |this, shape, operands| {
            let ty = this.numeric(result.0, shape);
            this.op(op, ty, operands)
        })
    }

    pub(super) fn convert(
        &mut self,
        value: Value,
        from: Scalar,
        (to, shape): (Scalar, Shape),
    ) -> Value {
        let (from, to) = (from.stored(), to.stored());
        let op = match (from.is_float(), to.is_float()) {
            _ if from == to => return value,
            _ if from == Scalar::Bool => {
                let [one, zero] = [1, 0].map(|bit| self.number(to, shape, from.convert(bit, to)));
                return self.lane_wise(Op::Select, (to, shape), &[value, one, zero]);
            }
            (is_float, _) if to == Scalar::Bool => {
                let zero = self.number(from, shape, 0);
                return self.lane_wise(
                    if is_float { Op::FUnordNotEqual } else { Op::INotEqual },
                    (to, shape),
                    &[value, zero],
                );
            }
            (true, true) => Op::FConvert,
            (true, false) if to.is_signed() => Op::ConvertFToS,
            (true, false) => Op::ConvertFToU,
            (false, true) if from.is_signed() => Op::ConvertSToF,
            (false, true) => Op::ConvertUToF,
            _ if from.width() == to.width() => Op::Bitcast,
            // The sign that extends is that of the source.
            _ => {
                let resized = Scalar::integer(to.width(), from.is_signed());
                let value = self.lane_wise(
                    if from.is_signed() { Op::SConvert } else { Op::UConvert },
                    (resized, shape),
                    &[value],
                );
                return self.convert(value, resized, (to, shape));
            }
        };
        self.lane_wise(op, (to, shape), &[value])
    }

    /// Adds each scalar and resource in `value`, as long as there are fewer than `most`.
    pub(super) fn take_apart(
        &mut self,
        value: Value,
        ty: &Type,
        most: usize,
        leaves: &mut Vec<(Value, Option<Scalar>)>,
    ) {
        match (ty, ty.numeric()) {
            _ if leaves.len() >= most => {}
            (_, Some((scalar, shape))) => {
                leaves.extend(self.lanes(value, shape).into_iter().map(|lane| (lane, Some(scalar))))
            }
            (Type::Array(element, Length::Fixed(length)), _) => {
                for index in (0..*length).take(most) {
                    let part = self.extract(value, index);
                    self.take_apart(part, element, most, leaves);
                }
            }
            (Type::Struct(definition), _) => {
                for (index, field) in definition.fields().iter().enumerate() {
                    let part = self.field_of(value, definition.fields(), index);
                    self.take_apart(part, &field.ty, most, leaves);
                }
            }
            _ => leaves.push((value, None)),
        }
    }

    pub(super) fn field_of(&mut self, whole: Value, fields: &[Field], index: usize) -> Value {
        let (field, member) = (&fields[index], self.extract(whole, fields[index].slot));
        field.bits.map_or(member, |bits| {
            self.read_bits(member, &slot_type(fields, index), bits, &field.ty)
        })
    }

    /// A value of `ty` from the next of `leaves`, each converted.
    pub(super) fn put_together(
        &mut self,
        ty: &Type,
        leaves: &mut dyn Iterator<Item = (Value, Option<Scalar>)>,
    ) -> Value {
        let parts: Vec<Id> = match (ty, ty.numeric()) {
            (_, Some((to, shape))) => {
                let convert = |(lane, from): (Value, Option<Scalar>)| {
                    self.convert(lane, from.unwrap_or(to), (to, Shape::Scalar))
                };
                let lanes: Vec<Value> = leaves.take(shape.lanes()).map(convert).collect();
                return self.of_lanes(to, shape, &lanes);
            }
            _ if ty.leaves() == Some(0) => return self.null(ty),
            (Type::Array(element, Length::Fixed(length)), _) => {
                (0..*length).map(|_| self.put_together(element, leaves).id).collect()
            }
            (Type::Struct(definition), _) => {
                let mut parts: Vec<Value> = Vec::new();
                for (index, field) in definition.fields().iter().enumerate() {
                    let mut part = self.put_together(&field.ty, leaves);
                    if let Some(bits) = field.bits {
                        let whole = slot_type(definition.fields(), index);
                        let word = if bits.0 > 0 { parts.pop() } else { None }
                            .unwrap_or_else(|| self.null(&whole));
                        part = self.write_bits(word, &whole, bits, part, &field.ty);
                    }
                    parts.push(part);
                }
                parts.iter().map(|part| part.id).collect()
            }
            _ => return leaves.next().map_or_else(|| self.null(ty), |(resource, _)| resource),
        };
        self.check_parts(parts.len());
        let id = self.ty(ty);
        self.op(Op::CompositeConstruct, id, &parts)
    }

    /// A value of `to` from the first leaves of `parts`. One leaf alone fills all.
    pub(super) fn recast(&mut self, parts: &[(Value, &Type)], to: &Type) -> Value {
        let is_direct = match to {
            Type::Array(element, Length::Fixed(length)) => {
                parts.len() == *length as usize && parts.iter().all(|(_, ty)| *ty == &**element)
            }
            Type::Struct(definition) => definition
                .fields()
                .iter()
                .map(|field| Some(&field.ty).filter(|_| field.bits.is_none()))
                .eq(parts.iter().map(|(_, ty)| Some(*ty))),
            &Type::Numeric(scalar, Shape::Vector(lanes @ 2..)) => {
                let count = |(_, ty): &(Value, &Type)| {
                    ty.numeric()
                        .filter(|(own, shape)| *own == scalar && shape.wide().is_none())
                        .map(|it| it.1.lanes())
                };
                parts.len() > 1
                    && parts.iter().map(count).sum::<Option<usize>>() == Some(lanes.into())
            }
            _ => false,
        };
        if is_direct && parts.len() < 65_000 {
            let ty = self.ty(to);
            return self.op(
                Op::CompositeConstruct,
                ty,
                &parts.iter().map(|(part, _)| part.id).collect::<Vec<_>>(),
            );
        }
        let (mut leaves, most) = (Vec::new(), to.leaves().unwrap_or_default() as usize);
        parts.iter().for_each(|&(part, ty)| self.take_apart(part, ty, most, &mut leaves));
        self.put_together(to, &mut leaves.into_iter().cycle())
    }

    pub(super) fn read_bits(
        &mut self,
        word: Value,
        whole: &Type,
        (start, width): (u32, u32),
        ty: &Type,
    ) -> Value {
        let (Some((from, _)), Some((to, _))) = (whole.numeric(), ty.numeric()) else { return word };
        // Shifts, since Vulkan extracts bits only from 32.
        let [up, down] = [start + width, width]
            .map(|end| self.number(from, Shape::Scalar, (from.width() - end).into()).id);
        let high = self.op(Op::ShiftLeftLogical, word.ty, &[word.id, up]);
        let bits = self.op(
            if to.is_signed() { Op::ShiftRightArithmetic } else { Op::ShiftRightLogical },
            word.ty,
            &[high.id, down],
        );
        self.convert(bits, from, (to, Shape::Scalar))
    }

    pub(super) fn write_bits(
        &mut self,
        word: Value,
        whole: &Type,
        (start, width): (u32, u32),
        value: Value,
        ty: &Type,
    ) -> Value {
        let (Some((to, _)), Some((from, _))) = (whole.numeric(), ty.numeric()) else { return word };
        let mask = u64::MAX >> (64 - width) << start;
        let [shift, own, others] =
            [start.into(), mask, !mask].map(|bits| self.number(to, Shape::Scalar, bits).id);
        let value = self.convert(value, from, (to, Shape::Scalar));
        let moved = self.op(Op::ShiftLeftLogical, word.ty, &[value.id, shift]);
        let parts = [[moved.id, own], [word.id, others]]
            .map(|pair| self.op(Op::BitwiseAnd, word.ty, &pair).id);
        self.op(Op::BitwiseOr, word.ty, &parts)
    }
}

/// The operands of a constant scalar.
pub(super) fn words(scalar: Scalar, bits: u64) -> Vec<Operand> {
    let scalar = scalar.stored();
    // A short integer with a sign fills its word with that.
    let bits = if scalar.is_float() { scalar.encode(bits) } else { scalar.normalise(bits) };
    [bits as u32, (bits >> 32) as u32]
        .into_iter()
        .take(scalar.width().div_ceil(32) as usize)
        .map(Operand::Literal)
        .collect()
}
