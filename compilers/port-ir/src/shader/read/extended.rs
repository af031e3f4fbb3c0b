//! The instructions of `GLSL.std.450`, by the formulas of its specification.

use super::arithmetic::lanes;
use super::formula::formula;
use super::reader::{Reader, Result, Scalar, ids, lacking, malformed};
use crate::ir::builtins::Kind;
use crate::ir::builtins::Pure::{self, FloatAdd, FloatDivide, FloatLess, FloatMul, FloatSub};
use crate::shader::code::{Value, ZERO, float, word};
use port_spirv::ir::{self, Operand};
use port_spirv::spec::GlslStd450Op as Glsl;
use std::f64::consts::{FRAC_PI_2, PI};

impl Reader<'_> {
    pub fn extended(
        &mut self,
        op: Glsl,
        result: ir::Value,
        operands: &[Operand],
    ) -> Result<Vec<Value>> {
        let [first] = ids(operands)?;
        let (from, results) = (self.scalar_in(first)?, self.scalars_of(result.ty)?);
        let values = match op {
            Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => {
                let is_modf = matches!(op, Glsl::Modf | Glsl::ModfStruct);
                let parts = self
                    .values(first)?
                    .into_iter()
                    .map(|x| if is_modf { self.modf(x) } else { self.frexp(x) });
                let (firsts, seconds): (Vec<_>, Vec<_>) = parts.unzip();
                match ids(operands) {
                    Ok([_, pointer]) => self.store_at(pointer, &seconds).map(|_| firsts)?,
                    Err(_) => [firsts, seconds].concat(),
                }
            }
            _ => {
                let inputs = operands.iter().filter_map(Operand::id).map(|it| self.values(it));
                let mut inputs = inputs.collect::<Result<Vec<_>>>()?;
                if let (Glsl::Ldexp, Ok([_, exponent])) = (op, ids(operands)) {
                    let scalar = self.scalar_in(exponent)?;
                    inputs[1]
                        .iter_mut()
                        .for_each(|it| *it = self.signed_in(*it, scalar, from.kind()));
                }
                match self.of_vectors(op, &inputs, from).or_else(|| self.packed(op, &inputs[0])) {
                    Some(values) => values,
                    None => {
                        let each =
                            lanes(&inputs)?.into_iter().map(|it| self.of_numbers(op, &it, from));
                        each.collect::<Option<_>>().ok_or_else(|| lacking(op))?
                    }
                }
            }
        };
        let fits =
            values.iter().map(|&it| self.code.kind(it)).eq(results.iter().map(|it| it.kind()));
        fits.then(|| {
            values.into_iter().zip(&*results).map(|(value, &it)| self.fit(value, it)).collect()
        })
        .ok_or_else(malformed)
    }

    fn with_sign_of(&mut self, size: Value, signed: Value) -> Value {
        let sign = self.sign_bit(signed);
        formula!(self, Xor(size, And(signed, sign)))
    }

    fn modf(&mut self, x: Value) -> (Value, Value) {
        let whole = self.code.one(Pure::Trunc, x);
        (self.code.two(FloatSub, x, whole), whole)
    }

    /// In `double`, where every `float` is normal.
    fn frexp(&mut self, x: Value) -> (Value, Value) {
        let (wide, long) = (self.float_in(x, Kind::Long), |bits| Value::Constant(Kind::Long, bits));
        let is_zero = formula!(self, FloatEqual(wide, { long(0) }));
        let fraction =
            formula!(self, Or(And(wide, { long(!(0x7ff << 52)) }), { long(1022 << 52) }));
        let exponent = formula!(
            self,
            Sub(And(ShiftRight(High(wide), { word(20) }), { word(0x7ff) }), { word(1022) })
        );
        let fraction = self.float_in(fraction, self.code.kind(x));
        (self.code.select(is_zero, x, fraction), self.code.select(is_zero, ZERO, exponent))
    }

    fn of_numbers(&mut self, op: Glsl, inputs: &[Value], scalar: Scalar) -> Option<Value> {
        if let Scalar::Int(_) = scalar {
            return self.of_integers(op, inputs, scalar);
        }
        let [zero, one] = [0.0, 1.0].map(|it| scalar.real(it));
        Some(match (op, inputs) {
            (Glsl::Round | Glsl::RoundEven, &[x]) => formula!(self, Round(x)),
            (Glsl::Trunc, &[x]) => formula!(self, Trunc(x)),
            (Glsl::Floor, &[x]) => formula!(self, Floor(x)),
            (Glsl::Ceil, &[x]) => formula!(self, Ceil(x)),
            (Glsl::Fract, &[x]) => formula!(self, FloatSub(x, Floor(x))),
            (Glsl::FAbs, &[x]) => self.magnitude(x),
            (Glsl::FSign, &[x]) => formula!(
                self,
                Select(
                    FloatLess(zero, x),
                    one,
                    Select(FloatLess(x, zero), { scalar.real(-1.0) }, zero)
                )
            ),
            (Glsl::Radians, &[x]) => self.code.two(FloatMul, x, scalar.real(PI / 180.0)),
            (Glsl::Degrees, &[x]) => self.code.two(FloatMul, x, scalar.real(180.0 / PI)),
            (Glsl::Sqrt, &[x]) => formula!(self, Sqrt(x)),
            (Glsl::InverseSqrt, &[x]) => formula!(self, FloatDivide(one, Sqrt(x))),
            (Glsl::FMin | Glsl::NMin, &[x, y]) => formula!(self, FloatMin(x, y)),
            (Glsl::FMax | Glsl::NMax, &[x, y]) => formula!(self, FloatMax(x, y)),
            (Glsl::FClamp | Glsl::NClamp, &[x, low, high]) => {
                formula!(self, FloatMin(FloatMax(x, low), high))
            }
            (Glsl::FMix, &[x, y, a]) => formula!(self, MulAdd(y, a, FloatMul(x, FloatSub(one, a)))),
            (Glsl::Step, &[edge, x]) => formula!(self, Select(FloatLess(x, edge), zero, one)),
            (Glsl::SmoothStep, &[low, high, x]) => {
                let t = formula!(
                    self,
                    FloatMin(
                        FloatMax(FloatDivide(FloatSub(x, low), FloatSub(high, low)), zero),
                        one
                    )
                );
                formula!(
                    self,
                    FloatMul(
                        FloatMul(t, t),
                        MulAdd(t, { scalar.real(-2.0) }, { scalar.real(3.0) })
                    )
                )
            }
            (Glsl::Fma, [_, _, _]) => self
                .code
                .pure(if scalar.kind() == Kind::Long { Pure::Fused } else { Pure::MulAdd }, inputs),
            (Glsl::Ldexp, &[x, exponent]) => {
                // In two steps, since the result may be in range where the power of two is not.
                let (bias, shift) =
                    if scalar.kind() == Kind::Long { (1023i64, 52) } else { (127, 23) };
                let int = |number: i64| Scalar::Int(scalar.width().max(32)).bits(number as u64);
                let all = formula!(
                    self,
                    SignedMin(SignedMax(exponent, { int(2 - 2 * bias) }), { int(2 * bias) })
                );
                let half = formula!(self, SignedShiftRight(all, { int(1) }));
                let parts = [half, formula!(self, Sub(all, half))];
                parts.into_iter().fold(x, |x, part| {
                    formula!(self, FloatMul(x, ShiftLeft(Add(part, { int(bias) }), { int(shift) })))
                })
            }
            _ if scalar.kind() == Kind::Word => self.transcendental(op, inputs)?,
            _ => return None,
        })
    }

    fn transcendental(&mut self, op: Glsl, inputs: &[Value]) -> Option<Value> {
        let [half, one] = [0.5, 1.0].map(float);
        Some(match (op, inputs) {
            (Glsl::Exp, &[x]) => formula!(self, Exp(x)),
            (Glsl::Exp2, &[x]) => formula!(self, Exp2(x)),
            (Glsl::Log, &[x]) => formula!(self, Log(x)),
            (Glsl::Log2, &[x]) => formula!(self, Log2(x)),
            (Glsl::Pow, &[x, y]) if y == float(2.0) => formula!(self, FloatMul(x, x)),
            (Glsl::Pow, &[x, y]) => {
                formula!(self, Select(FloatEqual(y, ZERO), one, Exp2(FloatMul(y, Log2(x)))))
            }
            (Glsl::Sin, &[x]) => formula!(self, Sin(x)),
            (Glsl::Cos, &[x]) => formula!(self, Cos(x)),
            (Glsl::Tan, &[x]) => formula!(self, FloatDivide(Sin(x), Cos(x))),
            (Glsl::Atan, &[x]) => formula!(self, Atan(x)),
            (Glsl::Atan2, &[y, x]) => self.angle(y, x),
            (Glsl::Asin | Glsl::Acos, &[x]) => {
                let other = formula!(self, Sqrt(FloatMul(FloatSub(one, x), FloatAdd(one, x))));
                if op == Glsl::Asin { self.angle(x, other) } else { self.angle(other, x) }
            }
            (Glsl::Tanh, &[x]) => formula!(self, Tanh(x)),
            (Glsl::Cosh | Glsl::Sinh, &[x]) => {
                let grown = formula!(self, Exp({ self.magnitude(x) }));
                let cosh = formula!(self, MulAdd(grown, half, FloatDivide(half, grown)));
                if op == Glsl::Cosh { cosh } else { formula!(self, FloatMul(cosh, Tanh(x))) }
            }
            (Glsl::Asinh, &[x]) => {
                let size =
                    formula!(self, Log(FloatAdd({ self.magnitude(x) }, Sqrt(MulAdd(x, x, one)))));
                self.with_sign_of(size, x)
            }
            (Glsl::Acosh, &[x]) => {
                formula!(self, Log(FloatAdd(x, Sqrt(MulAdd(x, x, { float(-1.0) })))))
            }
            (Glsl::Atanh, &[x]) => {
                formula!(self, FloatMul(half, Log(FloatDivide(FloatAdd(one, x), FloatSub(one, x)))))
            }
            _ => return None,
        })
    }

    /// The angle of the point (x, y).
    fn angle(&mut self, y: Value, x: Value) -> Value {
        let [up, across] = [y, x].map(|it| self.magnitude(it));
        let diagonal =
            formula!(self, Select(FloatEqual(up, ZERO), ZERO, { float(FRAC_PI_2 as f32 / 2.0) }));
        let acute =
            formula!(self, Select(FloatEqual(up, across), diagonal, Atan(FloatDivide(up, across))));
        let size = formula!(
            self,
            Select(FloatLess(x, ZERO), FloatSub({ float(PI as f32) }, acute), acute)
        );
        self.with_sign_of(size, y)
    }

    fn of_integers(&mut self, op: Glsl, inputs: &[Value], scalar: Scalar) -> Option<Value> {
        let whole = Scalar::Int(scalar.width().max(32));
        let [zero, one, none, last] =
            [0, 1, u64::MAX, u64::from(whole.width() - 1)].map(|it| whole.bits(it));
        let signed = Vec::from_iter(inputs.iter().map(|&it| self.sign_extend(it, scalar)));
        Some(match (op, inputs, &*signed) {
            (Glsl::SAbs, _, &[x]) => formula!(self, SignedMax(x, Sub(zero, x))),
            (Glsl::SSign, _, &[x]) => formula!(self, SignedMin(SignedMax(x, none), one)),
            (Glsl::SMin, _, &[x, y]) => formula!(self, SignedMin(x, y)),
            (Glsl::SMax, _, &[x, y]) => formula!(self, SignedMax(x, y)),
            (Glsl::SClamp, _, &[x, low, high]) => {
                formula!(self, SignedMin(SignedMax(x, low), high))
            }
            (Glsl::UMin, &[x, y], _) => formula!(self, Min(x, y)),
            (Glsl::UMax, &[x, y], _) => formula!(self, Max(x, y)),
            (Glsl::UClamp, &[x, low, high], _) => formula!(self, Min(Max(x, low), high)),
            (Glsl::FindILsb, &[x], _) => {
                formula!(self, Select(Equal(x, zero), none, TrailingZeros(x)))
            }
            (Glsl::FindUMsb, &[x], _) => formula!(self, Sub(last, LeadingZeros(x))),
            (Glsl::FindSMsb, _, &[x]) => {
                formula!(self, Sub(last, LeadingZeros(Xor(x, SignedShiftRight(x, last)))))
            }
            _ => return None,
        })
    }

    fn each(&mut self, operation: Pure, left: &[Value], right: &[Value]) -> Vec<Value> {
        left.iter()
            .zip(right.iter().cycle())
            .map(|(&a, &b)| self.code.two(operation, a, b))
            .collect()
    }

    fn length_of_vector(&mut self, vector: &[Value], scalar: Scalar) -> Value {
        match vector {
            &[only] => self.magnitude(only),
            _ => formula!(self, Sqrt({ self.dot(vector, vector, scalar, true) })),
        }
    }

    fn of_vectors(
        &mut self,
        op: Glsl,
        inputs: &[Vec<Value>],
        scalar: Scalar,
    ) -> Option<Vec<Value>> {
        // A `half` is rounded once, at the end.
        let scalar = Scalar::Float(scalar.width().max(32));
        let [zero, one] = [0.0, 1.0].map(|it| scalar.real(it));
        Some(match (op, inputs) {
            (Glsl::Length, [x]) => vec![self.length_of_vector(x, scalar)],
            (Glsl::Distance, [x, y]) => {
                let difference = self.each(FloatSub, x, y);
                vec![self.length_of_vector(&difference, scalar)]
            }
            (Glsl::Normalize, [x]) => {
                let factor = formula!(self, FloatDivide(one, { self.length_of_vector(x, scalar) }));
                self.each(FloatMul, x, &[factor])
            }
            (Glsl::Cross, [x, y]) if x.len() == 3 && y.len() == 3 => {
                let minor = |(a, b): (usize, usize)| {
                    formula!(
                        self,
                        FloatSub(FloatMul({ x[a] }, { y[b] }), FloatMul({ x[b] }, { y[a] }))
                    )
                };
                [(1, 2), (2, 0), (0, 1)].map(minor).into()
            }
            (Glsl::FaceForward, [normal, incident, reference]) => {
                let faces = formula!(
                    self,
                    FloatLess({ self.dot(reference, incident, scalar, true) }, zero)
                );
                normal
                    .iter()
                    .map(|&it| formula!(self, Select(faces, it, { self.negate(it) })))
                    .collect()
            }
            (Glsl::Reflect, [incident, normal]) => {
                let along = formula!(
                    self,
                    FloatMul({ self.dot(normal, incident, scalar, true) }, { scalar.real(-2.0) })
                );
                let change = self.each(FloatMul, normal, &[along]);
                self.each(FloatAdd, incident, &change)
            }
            (Glsl::Refract, [incident, normal, ratio]) => {
                let (ratio, along) = (
                    self.float_in(*ratio.first()?, scalar.kind()),
                    self.dot(normal, incident, scalar, true),
                );
                let k = formula!(
                    self,
                    FloatSub(
                        one,
                        FloatMul(FloatMul(ratio, ratio), FloatSub(one, FloatMul(along, along)))
                    )
                );
                let (bend, is_total) = (
                    formula!(self, MulAdd(ratio, along, Sqrt(k))),
                    self.code.two(FloatLess, k, zero),
                );
                let part = |(&i, &n)| {
                    formula!(
                        self,
                        Select(is_total, zero, FloatSub(FloatMul(ratio, i), FloatMul(bend, n)))
                    )
                };
                incident.iter().zip(normal).map(part).collect()
            }
            (Glsl::Determinant, [matrix]) => vec![self.determinant(matrix, one)],
            (Glsl::MatrixInverse, [matrix]) => {
                let (side, whole) = (matrix.len().isqrt(), self.determinant(matrix, one));
                let adjugate = Vec::from_iter(
                    (0..side * side).map(|at| self.cofactor(matrix, at % side, at / side, one)),
                );
                self.each(FloatDivide, &adjugate, &[whole])
            }
            _ => return None,
        })
    }

    fn cofactor(&mut self, matrix: &[Value], column: usize, row: usize, one: Value) -> Value {
        let side = matrix.len().isqrt();
        let kept = (0..side * side).filter(|at| at / side != column && at % side != row);
        let minor = self.determinant(&Vec::from_iter(kept.map(|at| matrix[at])), one);
        if (column + row) % 2 == 1 { self.negate(minor) } else { minor }
    }

    fn determinant(&mut self, matrix: &[Value], one: Value) -> Value {
        let term =
            |row| formula!(self, FloatMul({ matrix[row] }, { self.cofactor(matrix, 0, row, one) }));
        let terms = Vec::from_iter((0..matrix.len().isqrt().min(4)).map(term));
        terms.into_iter().reduce(|sum, term| self.code.two(FloatAdd, sum, term)).unwrap_or(one)
    }

    fn packed(&mut self, op: Glsl, input: &[Value]) -> Option<Vec<Value>> {
        let (single, whole) = (Scalar::Float(32), Scalar::Int(32));
        let (width, is_signed, packs) = match op {
            Glsl::PackHalf2x16 => return Some(self.reinterpret(input, Scalar::Float(16), whole)),
            Glsl::UnpackHalf2x16 => return Some(self.reinterpret(input, whole, Scalar::Float(16))),
            Glsl::PackDouble2x32 => return Some(self.reinterpret(input, whole, Scalar::Float(64))),
            Glsl::UnpackDouble2x32 => {
                return Some(self.reinterpret(input, Scalar::Float(64), whole));
            }
            Glsl::PackSnorm4x8 | Glsl::UnpackSnorm4x8 => (8, true, op == Glsl::PackSnorm4x8),
            Glsl::PackUnorm4x8 | Glsl::UnpackUnorm4x8 => (8, false, op == Glsl::PackUnorm4x8),
            Glsl::PackSnorm2x16 | Glsl::UnpackSnorm2x16 => (16, true, op == Glsl::PackSnorm2x16),
            Glsl::PackUnorm2x16 | Glsl::UnpackUnorm2x16 => (16, false, op == Glsl::PackUnorm2x16),
            _ => return None,
        };
        let (narrow, highest) = (Scalar::Int(width), (1u32 << (width - u32::from(is_signed))) - 1);
        let [scale, lowest, one] =
            [highest.into(), -f64::from(u8::from(is_signed)), 1.0].map(|it| single.real(it));
        if packs {
            let part = |&x| {
                formula!(
                    self,
                    And(ToSigned(Round(FloatMul(FloatMin(FloatMax(x, lowest), one), scale))), {
                        narrow.bits(u64::MAX)
                    })
                )
            };
            let parts = Vec::from_iter(input.iter().map(part));
            return Some(self.reinterpret(&parts, narrow, whole));
        }
        let parts = self.reinterpret(input, whole, narrow).into_iter();
        let number = |part| {
            let part = if is_signed { self.sign_extend(part, narrow) } else { part };
            formula!(self, FloatMax(FloatDivide(FromSigned(part), scale), lowest))
        };
        Some(parts.map(number).collect())
    }
}
