//! Values of any type in a buffer of bytes, which is an array of words in SPIR-V.

use super::state::{Chain, Emitter};
use super::types::slot_type;
use crate::typed::layout::Rule;
use crate::typed::scalar::Scalar;
use crate::typed::tree::Expr;
use crate::typed::types::{Length, Shape, Type};
use port_spirv::ir::{Id, Order, Value};
use port_spirv::spec::Op;

/// A buffer and the address of a byte in it.
#[derive(Clone, Copy)]
struct Address(Value, Value);

/// The members of an array or a struct in SPIR-V, each with its offset and the order of its matrices.
fn parts(ty: &Type, order: Order) -> Vec<(Type, u32, Order)> {
    match ty {
        Type::Array(element, Length::Fixed(length)) => {
            let stride = Rule::Scalar.stride(element, order) as u32;
            (0..*length)
                .map(|index| ((**element).clone(), index.wrapping_mul(stride), order))
                .collect()
        }
        Type::Struct(definition) => {
            let (fields, offsets) =
                (definition.fields(), Rule::Scalar.place(definition.fields()).0);
            let firsts = (0..fields.len())
                .filter(|&index| fields[index].bits.is_none_or(|(start, _)| start == 0));
            firsts
                .map(|index| (slot_type(fields, index), offsets[index] as u32, fields[index].order))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// The offset of each lane, counted along the rows.
fn lane_offsets(scalar: Scalar, shape: Shape, order: Order) -> impl Iterator<Item = u32> {
    let (rows, columns) =
        shape.wide().filter(|_| order == Order::ColumnMajor).unwrap_or((1, shape.lanes() as u8));
    (0..rows * columns)
        .map(move |lane| u32::from(lane % columns * rows + lane / columns) * scalar.width() / 8)
}

impl Emitter<'_> {
    pub(super) fn load_bytes(&mut self, operands: &[Expr], ty: &Type) -> Value {
        let start = Address(self.handle(&operands[0]), self.value(&operands[1]));
        self.read(start, 0, ty, self.settings.order)
    }

    pub(super) fn store_bytes(&mut self, operands: &[Expr]) -> Value {
        let (start, value) = (
            Address(self.handle(&operands[0]), self.value(&operands[1])),
            self.value(&operands[2]),
        );
        self.write(start, 0, (value, &operands[2].ty), self.settings.order);
        self.nothing()
    }

    fn with(&mut self, op: Op, value: Value, number: u32) -> Value {
        let number = self.module.uint(number);
        self.op(op, number.ty, &[value.id, number.id])
    }

    /// The pointer to the word that holds a byte, and that byte's address.
    fn word(&mut self, Address(buffer, start): Address, offset: u32) -> (Value, Value) {
        let address = if offset == 0 { start } else { self.with(Op::IAdd, start, offset) };
        let index = self.with(Op::ShiftRightLogical, address, 2);
        let chain = Chain::of(buffer).then(self.module.uint(0)).then(index);
        (self.pointer(&chain), address)
    }

    /// The lowest bit of the half of a word at `address`.
    fn half_shift(&mut self, address: Value) -> Id {
        let half = self.with(Op::BitwiseAnd, address, 2);
        self.with(Op::IMul, half, 8).id
    }

    fn bitcast(&mut self, value: Value, scalar: Scalar, shape: Shape) -> Value {
        let ty = self.numeric(scalar, shape);
        if ty == value.ty { value } else { self.op(Op::Bitcast, ty, &[value.id]) }
    }

    fn read(&mut self, start: Address, offset: u32, ty: &Type, order: Order) -> Value {
        if let Some((scalar, shape)) = ty.numeric() {
            let lanes: Vec<Value> = lane_offsets(scalar, shape, order)
                .map(|own| self.read_scalar(start, offset.wrapping_add(own), scalar))
                .collect();
            return self.of_lanes(scalar, shape, &lanes);
        }
        let members: Vec<Id> = parts(ty, order)
            .iter()
            .map(|(ty, own, order)| self.read(start, offset.wrapping_add(*own), ty, *order).id)
            .collect();
        let id = self.ty(ty);
        self.check_parts(members.len());
        self.op(Op::CompositeConstruct, id, &members)
    }

    fn read_scalar(&mut self, start: Address, offset: u32, scalar: Scalar) -> Value {
        let ((pointer, address), uint) = (self.word(start, offset), self.module.uint_type());
        let word = self.op(Op::Load, uint, &[pointer.id]);
        let bits = match scalar.width() {
            _ if scalar == Scalar::Bool => {
                return self.convert(word, Scalar::U32, (scalar, Shape::Scalar));
            }
            16 => {
                let shift = self.half_shift(address);
                let low = self.op(Op::ShiftRightLogical, uint, &[word.id, shift]);
                self.convert(low, Scalar::U32, (Scalar::U16, Shape::Scalar))
            }
            64 => {
                let high = self.read_scalar(start, offset.wrapping_add(4), Scalar::U32);
                self.of_lanes(Scalar::U32, Shape::Vector(2), &[word, high])
            }
            _ => word,
        };
        self.bitcast(bits, scalar, Shape::Scalar)
    }

    fn write(&mut self, start: Address, offset: u32, (value, ty): (Value, &Type), order: Order) {
        if let Some((scalar, shape)) = ty.numeric() {
            let lanes = self.lanes(value, shape);
            return lane_offsets(scalar, shape, order).zip(lanes).for_each(|(own, lane)| {
                self.write_scalar(start, offset.wrapping_add(own), lane, scalar)
            });
        }
        for (index, (ty, own, order)) in (0..).zip(parts(ty, order)) {
            let part = self.extract(value, index);
            self.write(start, offset.wrapping_add(own), (part, &ty), order);
        }
    }

    fn write_scalar(&mut self, start: Address, offset: u32, value: Value, scalar: Scalar) {
        if scalar.width() == 64 {
            let words = self.bitcast(value, Scalar::U32, Shape::Vector(2));
            return self.write(
                start,
                offset,
                (words, &Type::vector(Scalar::U32, 2)),
                Order::RowMajor,
            );
        }
        let (pointer, address) = self.word(start, offset);
        if scalar.width() == 32 {
            let word = if scalar == Scalar::Bool {
                self.convert(value, scalar, (Scalar::U32, Shape::Scalar))
            } else {
                self.bitcast(value, Scalar::U32, Shape::Scalar)
            };
            return self.act(Op::Store, &[pointer.id, word.id]);
        }
        // Atomically, since another thread may write the other half of the word.
        let (shift, bits) =
            (self.half_shift(address), self.bitcast(value, Scalar::U16, Shape::Scalar));
        let halves = [
            self.module.uint(0xffff),
            self.convert(bits, Scalar::U16, (Scalar::U32, Shape::Scalar)),
        ];
        let [mask, bits] =
            halves.map(|half| self.op(Op::ShiftLeftLogical, half.ty, &[half.id, shift]));
        let others = self.op(Op::Not, mask.ty, &[mask.id]);
        self.atomic_at(Op::AtomicAnd, pointer, &[others]);
        self.atomic_at(Op::AtomicOr, pointer, &[bits]);
    }
}
