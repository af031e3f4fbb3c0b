//! The values of expressions.

use super::state::{Chain, Emitter, Place};
use crate::syntax::ast::{Binary, Unary};
use crate::typed::scalar::Scalar;
use crate::typed::tree::{Expr, ExprKind, FunctionId};
use crate::typed::types::{Shape, Type};
use port_spirv::ir::{Direction, Id, Value};
use port_spirv::spec::{Op, SelectionControl};

/// The instruction for an operator on operands of this type.
pub(super) fn binary_op(operator: Binary, scalar: Scalar) -> Op {
    let [float, signed, unsigned] = match operator {
        Binary::Equal if scalar == Scalar::Bool => return Op::LogicalEqual,
        Binary::NotEqual if scalar == Scalar::Bool => return Op::LogicalNotEqual,
        Binary::Add => [Op::FAdd, Op::IAdd, Op::IAdd],
        Binary::Subtract => [Op::FSub, Op::ISub, Op::ISub],
        Binary::Multiply => [Op::FMul, Op::IMul, Op::IMul],
        Binary::Divide => [Op::FDiv, Op::SDiv, Op::UDiv],
        Binary::Remainder => [Op::FRem, Op::SRem, Op::UMod],
        Binary::ShiftLeft => [Op::ShiftLeftLogical; 3],
        Binary::ShiftRight => [Op::Nop, Op::ShiftRightArithmetic, Op::ShiftRightLogical],
        Binary::BitAnd => [Op::BitwiseAnd; 3],
        Binary::BitOr => [Op::BitwiseOr; 3],
        Binary::BitXor => [Op::BitwiseXor; 3],
        Binary::Less => [Op::FOrdLessThan, Op::SLessThan, Op::ULessThan],
        Binary::LessEqual => [Op::FOrdLessThanEqual, Op::SLessThanEqual, Op::ULessThanEqual],
        Binary::Greater => [Op::FOrdGreaterThan, Op::SGreaterThan, Op::UGreaterThan],
        Binary::GreaterEqual => {
            [Op::FOrdGreaterThanEqual, Op::SGreaterThanEqual, Op::UGreaterThanEqual]
        }
        Binary::Equal => [Op::FOrdEqual, Op::IEqual, Op::IEqual],
        Binary::NotEqual => [Op::FUnordNotEqual, Op::INotEqual, Op::INotEqual],
        Binary::And => [Op::LogicalAnd; 3],
        Binary::Or => [Op::LogicalOr; 3],
    };
    if scalar.is_float() {
        float
    } else if scalar.is_signed() {
        signed
    } else {
        unsigned
    }
}

pub(super) fn unary_op(operator: Unary, scalar: Scalar) -> Op {
    match operator {
        Unary::Plus => Op::CopyObject,
        Unary::Negate if scalar.is_float() => Op::FNegate,
        Unary::Negate => Op::SNegate,
        Unary::Not => Op::LogicalNot,
        Unary::Invert => Op::Not,
    }
}

/// The scalar and the shape of what the checker has made a number.
pub(super) fn form(expr: &Expr) -> (Scalar, Shape) {
    expr.ty.numeric().unwrap_or((Scalar::U32, Shape::Scalar))
}

impl Emitter<'_> {
    pub(super) fn values(&mut self, all: &[Expr]) -> Vec<Value> {
        all.iter().map(|expr| self.value(expr)).collect()
    }

    /// What stands for the value of an expression that has none.
    pub(super) fn nothing(&mut self) -> Value {
        self.module.uint(0)
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Value {
        match &expr.kind {
            ExprKind::Constant(leaves) => self.constant(&expr.ty, leaves),
            ExprKind::Convert(value) => {
                let converted = self.value(value);
                self.convert(converted, form(value).0, form(expr))
            }
            ExprKind::Binary(operator, operands) => {
                let values = [self.value(&operands[0]), self.value(&operands[1])];
                self.binary(*operator, values, form(&operands[0]), form(expr).0)
            }
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Swizzle(..)
            | ExprKind::Contents(_)
            | ExprKind::Fixed(_)
            | ExprKind::Counter(_) => {
                let place = self.place(expr);
                self.load(&place, &expr.ty)
            }
            _ => self.rarer_value(expr),
        }
    }

    /// Apart from [`value`](Self::value), so that long chains of operators take little stack.
    fn rarer_value(&mut self, expr: &Expr) -> Value {
        match &expr.kind {
            ExprKind::Flat(parts) => {
                let values: Vec<(Value, &Type)> =
                    parts.iter().map(|part| (self.value(part), &part.ty)).collect();
                self.recast(&values, &expr.ty)
            }
            ExprKind::Unary(operator, value) => {
                let value = self.value(value);
                self.lane_wise(unary_op(*operator, form(expr).0), form(expr), &[value])
            }
            ExprKind::Conditional(parts) => self.conditional(parts),
            ExprKind::Assign { place, value } => {
                let (target, value) = self.assign(place, value);
                if matches!(target, Place::Bits(..)) {
                    self.load(&target, &place.ty)
                } else {
                    value
                }
            }
            ExprKind::Bind { name, is_place, parts } => {
                self.bind_local(*name, *is_place, &parts[0]);
                self.value(&parts[1])
            }
            ExprKind::Sequence(all) => self.values(all).pop().unwrap_or_else(|| self.nothing()),
            ExprKind::Call(function, arguments) => self.call(*function, arguments, expr),
            ExprKind::Primitive(primitive, operands) => self.primitive(primitive, operands, expr),
            ExprKind::Texel(access, operands) => self.access(*access, operands, expr),
            _ => self.null(&expr.ty),
        }
    }

    pub(super) fn binary(
        &mut self,
        operator: Binary,
        [left, mut right]: [Value; 2],
        (scalar, shape): (Scalar, Shape),
        result: Scalar,
    ) -> Value {
        if operator.shifts()
            && self.module.constant(right.id).is_none_or(|count| count >= scalar.width())
        {
            let mask = self.number(scalar, shape, (scalar.width() - 1).into());
            right = self.lane_wise(Op::BitwiseAnd, (scalar, shape), &[right, mask]);
        }
        // Vulkan leaves the remainder of a negative number undefined.
        if operator == Binary::Remainder && scalar.is_signed() {
            let quotient = self.lane_wise(Op::SDiv, (scalar, shape), &[left, right]);
            let whole = self.lane_wise(Op::IMul, (scalar, shape), &[quotient, right]);
            return self.lane_wise(Op::ISub, (scalar, shape), &[left, whole]);
        }
        self.lane_wise(binary_op(operator, scalar), (result, shape), &[left, right])
    }

    fn conditional(&mut self, [condition, yes, no]: &[Expr; 3]) -> Value {
        let condition = self.value(condition);
        if let Some((scalar, shape)) = yes.ty.numeric().filter(|_| yes.is_idle() && no.is_idle()) {
            let operands = [
                self.swizzle(
                    condition,
                    Shape::Scalar,
                    &vec![0; shape.lanes()],
                    (Scalar::Bool, shape),
                ),
                self.value(yes),
                self.value(no),
            ];
            return self.lane_wise(Op::Select, (scalar, shape), &operands);
        }
        let ty = if yes.ty == Type::Void { &Type::UINT } else { &yes.ty };
        let id = self.ty(ty);
        let result = Place::Memory(Chain::of(self.variable(id)));
        self.branch(condition, SelectionControl::NONE, true, |this, is_taken| {
            let value = this.value(if is_taken { yes } else { no });
            if yes.ty != Type::Void {
                this.store(&result, ty, value);
            }
        });
        self.load(&result, ty)
    }

    fn call(&mut self, id: FunctionId, arguments: &[Expr], call: &Expr) -> Value {
        let (function, mut copies) = (self.program.function(id), Vec::new());
        let mut operands: Vec<Id> = vec![self.function_id(id, self.frame.is_precise).0];
        for (argument, (ty, direction)) in arguments.iter().zip(&function.parameters) {
            if *direction == Direction::In {
                let value = self.value(argument);
                operands
                    .push(if function.linkage.is_some() { self.spill(value) } else { value }.id);
                continue;
            }
            let (place, is_fixed) =
                (self.place(argument), matches!(argument.kind, ExprKind::Fixed(_)));
            let changes_it = || {
                self.program.reaches(
                    id,
                    |body| &body.own_methods,
                    |body| body.is_none_or(|it| it.locals[0].is_written),
                )
            };
            match &place {
                Place::Memory(chain) if argument.ty == *ty && !(is_fixed && changes_it()) => {
                    operands.push(self.pointer(chain).id)
                }
                _ => {
                    let value = self.load(&place, &argument.ty);
                    let value = if argument.ty == *ty {
                        value
                    } else {
                        self.recast(&[(value, &argument.ty)], ty)
                    };
                    let copy = self.spill(value);
                    operands.push(copy.id);
                    copies.extend((!is_fixed).then_some((copy, ty, place, &argument.ty)));
                }
            }
        }
        self.mark(call.span);
        let ty = self.ty(&call.ty);
        let result = self.op(Op::FunctionCall, ty, &operands);
        for (copy, from, place, to) in
            copies.into_iter().filter(|(_, _, place, _)| !matches!(place, Place::Value(_)))
        {
            let value = self.load(&Place::Memory(Chain::of(copy)), from);
            let value = if from == to { value } else { self.recast(&[(value, from)], to) };
            self.store(&place, to, value);
        }
        result
    }
}
