//! The operations that intrinsics come down to.

use super::expressions::{binary_op, form};
use super::state::{Chain, Emitter, Place};
use crate::problem::Problem;
use crate::syntax::ast::Binary;
use crate::typed::scalar::Scalar;
use crate::typed::tree::{Expr, Primitive};
use crate::typed::types::{Shape, Type};
use port_model::Kind;
use port_spirv::ir::{self, Global, Id, Operand, Value};
use port_spirv::spec::{
    BuiltIn, Capability, Decoration, GlslStd450Op as Std, GroupOperation, MemorySemantics, Op,
    Scope, StorageClass,
};

fn ids(values: &[Value]) -> Vec<Id> {
    values.iter().map(|value| value.id).collect()
}

impl Emitter<'_> {
    pub(super) fn primitive(
        &mut self,
        primitive: &Primitive,
        operands: &[Expr],
        expr: &Expr,
    ) -> Value {
        let ty = self.ty(&expr.ty);
        // These need more of their first operand than its value.
        match primitive {
            Primitive::Atomic(op) => return self.atomic(*op, operands, expr),
            Primitive::LoadBytes => return self.load_bytes(operands, &expr.ty),
            Primitive::StoreBytes => return self.store_bytes(operands),
            Primitive::Dimensions => return self.dimensions(operands, expr),
            Primitive::Interpolate(_) | Primitive::AtVertex => {
                return self.evaluate(primitive, operands, expr);
            }
            Primitive::Length => {
                let buffer = self.handle(&operands[0]);
                return self.op_with(
                    Op::ArrayLength,
                    ty,
                    vec![Operand::Id(buffer.id), Operand::Literal(0)],
                );
            }
            _ => {}
        }
        let (values, result) = (self.values(operands), form(expr));
        self.mark(expr.span);
        match *primitive {
            Primitive::Op(Op::Bitcast) if values[0].ty == ty => values[0],
            Primitive::Op(op) => {
                match op {
                    Op::ImageSparseTexelsResident => {
                        self.module.require(Capability::SparseResidency)
                    }
                    _ if (Op::DPdxFine..=Op::FwidthCoarse).contains(&op) => {
                        self.module.require(Capability::DerivativeControl)
                    }
                    _ => {}
                }
                self.lane_wise(op, result, &values)
            }
            Primitive::Standard(op) => self.by_rows(result, &values, |this, shape, operands| {
                let ty = this.numeric(result.0, shape);
                this.standard(op, ty, operands)
            }),
            Primitive::Wave(op, operation) => self.wave(op, operation, &values, result),
            Primitive::Select => self.lane_wise(Op::Select, result, &values),
            Primitive::Reduce(op) => match form(&operands[0]).1 {
                shape if shape.wide().is_none() && shape.lanes() > 1 => {
                    self.op(op, ty, &[values[0].id])
                }
                shape => {
                    let (lanes, join) = (
                        self.lanes(values[0], shape),
                        if op == Op::Any { Op::LogicalOr } else { Op::LogicalAnd },
                    );
                    lanes[1..]
                        .iter()
                        .fold(lanes[0], |all, lane| self.op(join, ty, &[all.id, lane.id]))
                }
            },
            Primitive::Product => self.product(
                [values[0], values[1]],
                [form(&operands[0]).1, form(&operands[1]).1],
                result,
            ),
            Primitive::Determinant if values[0].ty == ty => values[0],
            Primitive::Determinant => self.standard(Std::Determinant, ty, &[values[0].id]),
            Primitive::Split(part) => {
                let exponent = self.scalar(Scalar::I32);
                let pair = self.module.intern(ir::Type::Struct(vec![values[0].ty, exponent]));
                let both = self.standard(Std::FrexpStruct, pair, &[values[0].id]);
                self.extract(both, part)
            }
            Primitive::Input(built_in) => self.input(built_in, &expr.ty),
            Primitive::Barrier(memory, waits) => {
                let scope = if memory == MemorySemantics::WORKGROUP_MEMORY {
                    Scope::Workgroup
                } else {
                    Scope::Device
                };
                let all = [
                    Scope::Workgroup as u32,
                    scope as u32,
                    (memory | MemorySemantics::ACQUIRE_RELEASE).bits(),
                ]
                .map(|it| self.module.uint(it).id);
                if waits {
                    self.act(Op::ControlBarrier, &all)
                } else {
                    self.act(Op::MemoryBarrier, &all[1..])
                }
                self.nothing()
            }
            Primitive::NonUniform => {
                self.module.require(Capability::ShaderNonUniform);
                values[0]
            }
            Primitive::Discard => {
                self.end(Op::Kill, &[]);
                self.nothing()
            }
            Primitive::Print(ref format) => {
                self.check_parts(format.len() / 4 + values.len());
                self.module.extensions.insert("SPV_KHR_non_semantic_info".to_owned());
                let format = self.module.add(Global::String(format.to_string()));
                self.extended(
                    "NonSemantic.DebugPrintf",
                    1,
                    ty,
                    &[&[format], &ids(&values)[..]].concat(),
                )
            }
            _ => self.nothing(),
        }
    }

    fn input(&mut self, built_in: BuiltIn, ty: &Type) -> Value {
        if built_in != BuiltIn::HelperInvocation {
            self.module.require(Capability::GroupNonUniform);
        }
        let id = self.ty(ty);
        let variable = *self.inputs.entry(built_in).or_insert_with(|| {
            let variable = self.module.add_variable(StorageClass::Input, id, None);
            self.module.notes_mut(variable.id).decorate(Decoration::BuiltIn, &[built_in as u32]);
            variable
        });
        self.load(&Place::Memory(Chain::of(variable)), ty)
    }

    fn wave(
        &mut self,
        op: Op,
        operation: Option<GroupOperation>,
        values: &[Value],
        result: (Scalar, Shape),
    ) -> Value {
        self.module.require(match op {
            Op::GroupNonUniformElect => Capability::GroupNonUniform,
            Op::GroupNonUniformAll | Op::GroupNonUniformAny | Op::GroupNonUniformAllEqual => {
                Capability::GroupNonUniformVote
            }
            Op::GroupNonUniformShuffle => Capability::GroupNonUniformShuffle,
            Op::GroupNonUniformQuadSwap | Op::GroupNonUniformQuadBroadcast => {
                Capability::GroupNonUniformQuad
            }
            _ if op < Op::GroupNonUniformShuffle => Capability::GroupNonUniformBallot,
            _ => Capability::GroupNonUniformArithmetic,
        });
        let scope = Operand::Id(self.module.uint(Scope::Subgroup as u32).id);
        self.by_rows(result, values, |this, shape, operands| {
            let (ty, operation) =
                (this.numeric(result.0, shape), operation.map(|it| Operand::Literal(it as u32)));
            this.op_with(
                op,
                ty,
                [scope]
                    .into_iter()
                    .chain(operation)
                    .chain(operands.iter().copied().map(Operand::Id))
                    .collect(),
            )
        })
    }

    fn product(
        &mut self,
        [a, b]: [Value; 2],
        [left, right]: [Shape; 2],
        (scalar, shape): (Scalar, Shape),
    ) -> Value {
        let ty = self.numeric(scalar, shape);
        let is_vector = |shape: Shape| matches!(shape, Shape::Vector(2..));
        // A row of HLSL is a column of SPIR-V, so the operands change sides.
        let op = match (left.wide(), right.wide()) {
            (Some(_), Some(_)) => Some(Op::MatrixTimesMatrix),
            (Some(_), None) if is_vector(right) => Some(Op::VectorTimesMatrix),
            (None, Some(_)) if is_vector(left) => Some(Op::MatrixTimesVector),
            _ => (is_vector(left) && is_vector(right)).then_some(Op::Dot),
        };
        if let Some(op) = op.filter(|_| scalar.is_float()) {
            return self.op(op, ty, &[b.id, a.id]);
        }
        let inner =
            if let Shape::Matrix(_, columns) = left { columns.into() } else { left.lanes() };
        let (rows, columns, lane) =
            (self.lanes(a, left), self.lanes(b, right), self.scalar(scalar));
        let [times, plus] =
            [Binary::Multiply, Binary::Add].map(|operator| binary_op(operator, scalar));
        let (width, mut sums) = (columns.len() / inner, Vec::new());
        for (row, column) in
            rows.chunks(inner).flat_map(|row| (0..width).map(move |column| (row, column)))
        {
            let terms: Vec<Value> = row
                .iter()
                .zip(columns[column..].iter().step_by(width))
                .map(|(x, y)| self.op(times, lane, &[x.id, y.id]))
                .collect();
            sums.push(
                terms[1..]
                    .iter()
                    .fold(terms[0], |sum, term| self.op(plus, lane, &[sum.id, term.id])),
            );
        }
        self.of_lanes(scalar, shape, &sums)
    }

    fn atomic(&mut self, op: Op, operands: &[Expr], expr: &Expr) -> Value {
        let (place, scalar) = (self.place(&operands[0]), form(expr).0);
        // The value comes before what it is compared with.
        let mut values = self.values(&operands[1..]);
        values.reverse();
        self.mark(expr.span);
        let place = match place {
            Place::Lanes(texel, ty, _) if ty.leaves() == Some(1) => *texel,
            other => other,
        };
        let pointer = match place {
            Place::Memory(chain) => Some(self.pointer(&chain)),
            Place::Lanes(whole, ty, lanes)
                if let Some(chain) = self.lane_place(&whole, &ty, lanes[0]) =>
            {
                Some(self.pointer(&chain))
            }
            Place::Texel(image, _, coordinate) => {
                let (lane, sample) = (self.scalar(scalar), self.module.uint(0));
                let ty = self.module.pointer_type(StorageClass::Image, lane);
                Some(self.op(Op::ImageTexelPointer, ty, &[image.id, coordinate.id, sample.id]))
            }
            _ => None,
        };
        let ty = self.scalar(scalar);
        let Some(pointer) = pointer else {
            return self.refuse(
                |span| {
                    Problem::new(
                        Kind::Type,
                        "an atomic operation needs a whole integer in memory",
                        span,
                    )
                },
                ty,
            );
        };
        if scalar.width() == 64 {
            self.module.require(Capability::Int64Atomics);
        }
        // A word of a buffer of bytes has no sign, though what is done to it may have. Where that has
        // 64 bits, the linker redirects the pointer.
        let is_own = self.module.pointee(pointer.ty) == ty;
        let held = if is_own { scalar } else { Scalar::integer(scalar.width(), false) };
        let values: Vec<Value> = values
            .into_iter()
            .map(|value| self.convert(value, scalar, (held, Shape::Scalar)))
            .collect();
        let old = self.atomic_at(op, pointer, &values);
        self.convert(old, held, (scalar, Shape::Scalar))
    }

    pub(super) fn atomic_at(&mut self, op: Op, pointer: Value, values: &[Value]) -> Value {
        let is_shared =
            matches!(self.module.pointer(pointer.ty), Some((StorageClass::Workgroup, _)));
        let [scope, relaxed] = [if is_shared { Scope::Workgroup } else { Scope::Device } as u32, 0]
            .map(|it| self.module.uint(it).id);
        let operands =
            [&[pointer.id, scope], &vec![relaxed; values.len()][..], &ids(values)].concat();
        self.op(op, values[0].ty, &operands)
    }
}
