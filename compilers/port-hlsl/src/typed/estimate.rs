//! Works out what `fold` leaves to the device, where the language needs a constant all the same: as in
//! an array whose length is `ceil(log2(N))`.

use super::fold::fold;
use super::program::{GlobalKind, Program};
use super::tree::{Expr, ExprKind, FunctionId, Primitive, Statement};
use super::types::Shape;
use port_spirv::spec::{GlslStd450Op as Std, Op};

/// The most operations that one estimate takes.
const MAX_STEPS: u32 = 1000;

/// `expr` as a constant if it depends on nothing but constants, and otherwise as it is.
pub(crate) fn estimate(program: &Program, expr: Expr) -> Expr {
    if expr.constant().is_some() {
        return expr;
    }
    Estimate { program, takes_defaults: false, steps: 0 }.of(&expr, &[]).unwrap_or(expr)
}

/// The value of `expr` when each specialisation constant has its default.
pub(crate) fn by_default(program: &Program, expr: &Expr) -> Option<Expr> {
    Estimate { program, takes_defaults: true, steps: 0 }.of(expr, &[])
}

struct Estimate<'a> {
    program: &'a Program,
    takes_defaults: bool,
    steps: u32,
}

impl Estimate<'_> {
    /// `locals` are the arguments of the function that `expr` is in.
    fn of(&mut self, expr: &Expr, locals: &[Expr]) -> Option<Expr> {
        self.steps = Some(self.steps + 1).filter(|&steps| steps < MAX_STEPS)?;
        let (program, takes_defaults) = (self.program, self.takes_defaults);
        let mut part = |part: &Expr| self.of(part, locals);
        let kind = match &expr.kind {
            ExprKind::Constant(_) => expr.kind.clone(),
            ExprKind::Local(id) => locals.get(id.0)?.kind.clone(),
            ExprKind::Global(id) if program.global(*id).is_const => match &program.global(*id).kind
            {
                GlobalKind::Special(_, bits) if takes_defaults => {
                    ExprKind::Constant([*bits].into())
                }
                GlobalKind::Derived(value) => part(value)?.kind,
                _ => {
                    let &(_, function) = program.initialisers.iter().find(|it| it.0 == *id)?;
                    self.call(function, &[])?.kind
                }
            },
            ExprKind::Call(function, arguments) => {
                let arguments: Vec<Expr> = arguments.iter().map(part).collect::<Option<_>>()?;
                self.call(*function, &arguments)?.kind
            }
            ExprKind::Conditional(parts) => {
                let is_taken = part(&parts[0])?.constant()?[0] == 1;
                part(&parts[if is_taken { 1 } else { 2 }])?.kind
            }
            ExprKind::Sequence(all) if all.len() == 1 => part(&all[0])?.kind,
            ExprKind::Convert(value) => ExprKind::Convert(part(value)?.into()),
            ExprKind::Swizzle(whole, lanes) => {
                ExprKind::Swizzle(part(whole)?.into(), lanes.clone())
            }
            ExprKind::Unary(operator, value) => ExprKind::Unary(*operator, part(value)?.into()),
            ExprKind::Binary(operator, both) => {
                ExprKind::Binary(*operator, [part(&both[0])?, part(&both[1])?].into())
            }
            ExprKind::Flat(parts) => ExprKind::Flat(parts.iter().map(part).collect::<Option<_>>()?),
            ExprKind::Primitive(primitive, operands) => {
                let operands: Vec<Expr> = operands.iter().map(part).collect::<Option<_>>()?;
                rounded(primitive, &operands, expr)
                    .unwrap_or(ExprKind::Primitive(primitive.clone(), operands))
            }
            _ => return None,
        };
        Some(fold(Expr::new(expr.ty.clone(), kind, expr.span))).filter(|it| it.constant().is_some())
    }

    fn call(&mut self, function: FunctionId, arguments: &[Expr]) -> Option<Expr> {
        match &self.program.function(function).body.as_ref()?.statements[..] {
            [Statement::Return(Some(value))] => self.of(value, arguments),
            _ => None,
        }
    }
}

/// The operations on floats that devices may round differently.
fn rounded(primitive: &Primitive, operands: &[Expr], expr: &Expr) -> Option<ExprKind> {
    let (scalar, shape) = expr.ty.numeric().filter(|(scalar, _)| scalar.is_float())?;
    let at = |operand: usize, lane: usize| {
        Some(f64::from_bits(*operands.get(operand)?.constant()?.get(lane)?))
    };
    let dot = |other| (0..4).filter_map(|lane| Some(at(0, lane)? * at(other, lane)?)).sum::<f64>();
    let lane = |lane: usize| {
        let (a, b, c) = (at(0, lane)?, at(1, lane), at(2, lane));
        let value = match primitive {
            Primitive::Product if shape == Shape::Scalar => dot(1),
            Primitive::Op(Op::FRem) => a % b?,
            Primitive::Standard(op) => match op {
                Std::Sqrt => a.sqrt(),
                Std::InverseSqrt => a.sqrt().recip(),
                Std::Exp => a.exp(),
                Std::Exp2 => a.exp2(),
                Std::Log => a.ln(),
                Std::Log2 => a.log2(),
                Std::Pow => a.powf(b?),
                Std::Sin => a.sin(),
                Std::Cos => a.cos(),
                Std::Tan => a.tan(),
                Std::Atan => a.atan(),
                Std::Fract => a - a.floor(),
                Std::Fma => a.mul_add(b?, c?),
                Std::FMix => a + (b? - a) * c?,
                Std::Length => dot(0).sqrt(),
                _ => return None,
            },
            _ => return None,
        };
        Some(scalar.normalise(value.to_bits()))
    };
    (0..shape.lanes()).map(lane).collect::<Option<_>>().map(ExprKind::Constant)
}
