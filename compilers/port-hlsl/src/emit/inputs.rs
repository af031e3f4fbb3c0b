//! The inputs of a fragment shader at other places than the pixel's own: within it, or at a vertex.

use super::expressions::form;
use super::state::{Chain, Emitter};
use crate::problem::Problem;
use crate::typed::scalar::Scalar;
use crate::typed::tree::{Expr, Primitive};
use crate::typed::types::Shape;
use port_spirv::ir::{Id, Value};
use port_spirv::spec::{Capability, GlslStd450Op as Std, Op};

impl Emitter<'_> {
    /// The first operand is an input, or some lanes of one.
    pub(super) fn evaluate(&mut self, how: &Primitive, operands: &[Expr], expr: &Expr) -> Value {
        let (input, lanes) = operands[0].without_swizzle();
        let mut entries =
            self.program.entries.iter().filter(|entry| Some(entry.function) == self.frame.function);
        let found = entries.find_map(|entry| {
            entry.inputs.iter().find(|(path, _)| Some(path) == input.field_path().as_ref())
        });
        let Some(&(_, global)) = found else {
            let what = "evaluating anything but an input, in its entry point itself";
            let ty = self.ty(&expr.ty);
            return self.refuse(|span| Problem::unsupported(what, span), ty);
        };
        let (variable, place) = (self.global(global), self.values(&operands[1..]));
        let held = &self.program.global(global).ty;
        let value = match how {
            Primitive::Interpolate(_) if held.numeric().is_none() => {
                let (what, ty) =
                    ("interpolating an input that is also read at a vertex", self.ty(&expr.ty));
                return self.refuse(|span| Problem::unsupported(what, span), ty);
            }
            &Primitive::Interpolate(op) => self.interpolate(op, variable, place),
            _ => {
                let pointer = self.pointer(&Chain::of(variable).then(place[0]));
                let value = self.op(Op::Load, self.module.pointee(pointer.ty), &[pointer.id]);
                let (stored, _) = held.innermost().numeric().unwrap_or(form(input));
                self.convert(value, stored, form(input))
            }
        };
        lanes.map_or(value, |lanes| self.swizzle(value, form(input).1, lanes, form(expr)))
    }

    fn interpolate(&mut self, op: Std, variable: Value, mut place: Vec<Value>) -> Value {
        self.module.require(Capability::InterpolationFunction);
        if op == Std::InterpolateAtOffset {
            // HLSL counts in sixteenths of a pixel.
            let pair = (Scalar::F32, Shape::Vector(2));
            let steps = [
                self.convert(place[0], Scalar::I32, pair),
                self.number(pair.0, pair.1, 0.0625f64.to_bits()),
            ];
            place[0] = self.lane_wise(Op::FMul, pair, &steps);
        }
        let operands: Vec<Id> = [variable].iter().chain(&place).map(|it| it.id).collect();
        self.standard(op, self.module.pointee(variable.ty), &operands)
    }
}
