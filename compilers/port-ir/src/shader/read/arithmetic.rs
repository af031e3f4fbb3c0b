//! Instructions that work number by number.

use super::reader::{Reader, Result, Scalar, ids, malformed};
use crate::ir::builtins::{Kind, Pure};
use crate::shader::code::{Value, word};
use port_spirv::ir::{self, Operand};
use port_spirv::spec::Op;

impl Reader<'_> {
    /// None if `op` is of another kind.
    pub fn arithmetic(
        &mut self,
        op: Op,
        result: ir::Value,
        operands: &[Operand],
    ) -> Result<Option<Vec<Value>>> {
        let Ok([first]) = ids(operands) else { return Ok(None) };
        let Ok(inputs) = operands
            .iter()
            .filter_map(Operand::id)
            .map(|it| self.values(it))
            .collect::<Result<Vec<_>>>()
        else {
            return Ok(None);
        };
        let (from, to, fuses) =
            (self.scalar_in(first)?, self.scalar_of(result.ty)?, self.fuses(result));
        if op == Op::Bitcast {
            return Ok(Some(self.reinterpret(&inputs[0], from, to)));
        }
        let (mut results, mut seconds) = (Vec::new(), Vec::new());
        for lane in lanes(&inputs)? {
            let value = match *lane {
                [a] => self.unary(op, a, from, to),
                [a, b] => {
                    seconds.extend(self.overflow(op, a, b, from));
                    self.binary(op, a, b, from, fuses)
                }
                _ => self.bit_field(op, &lane, from),
            };
            let Some(value) = value else { return Ok(None) };
            results.push(self.fit(value, to));
        }
        Ok(Some([results, seconds].concat()))
    }

    pub fn negate(&mut self, value: Value) -> Value {
        let sign = self.sign_bit(value);
        self.code.two(Pure::Xor, value, sign)
    }

    pub fn magnitude(&mut self, value: Value) -> Value {
        let kind = self.code.kind(value);
        self.code.two(
            Pure::And,
            value,
            Value::Constant(kind, u64::MAX >> if kind == Kind::Long { 1 } else { 33 }),
        )
    }

    pub fn sign_bit(&self, value: Value) -> Value {
        let kind = self.code.kind(value);
        Value::Constant(kind, 1 << if kind == Kind::Long { 63 } else { 31 })
    }

    fn unary(&mut self, op: Op, a: Value, from: Scalar, to: Scalar) -> Option<Value> {
        Some(match op {
            Op::SNegate => self.code.two(Pure::Sub, from.bits(0), a),
            Op::FNegate => self.negate(a),
            Op::Not => self.code.two(Pure::Xor, a, from.bits(u64::MAX)),
            Op::LogicalNot => self.code.not(a),
            Op::IsNan => {
                let is_number = self.code.two(Pure::FloatEqual, a, a);
                self.code.not(is_number)
            }
            Op::IsInf => {
                let size = self.magnitude(a);
                self.code.two(Pure::FloatEqual, size, from.real(f64::INFINITY))
            }
            Op::BitCount => {
                let count = self.code.one(Pure::CountOnes, a);
                self.resize(count, to.kind())
            }
            Op::BitReverse => {
                let reversed = self.code.one(Pure::Reverse, a);
                self.code.two(
                    Pure::ShiftRight,
                    reversed,
                    from.bits(32u32.saturating_sub(from.width()).into()),
                )
            }
            Op::QuantizeToF16 => self.fit(a, Scalar::Float(16)),
            Op::UConvert => self.resize(a, to.kind()),
            Op::SConvert => self.signed_in(a, from, to.kind()),
            Op::FConvert => self.float_in(a, to.kind()),
            Op::ConvertFToS | Op::ConvertFToU => {
                let a = self
                    .float_in(a, if to.kind() == Kind::Long { Kind::Long } else { from.kind() });
                let whole = self
                    .code
                    .one(if op == Op::ConvertFToS { Pure::ToSigned } else { Pure::ToUnsigned }, a);
                self.saturate(whole, to, op == Op::ConvertFToS)
            }
            Op::ConvertSToF | Op::ConvertUToF => {
                let (is_signed, kind) = (
                    op == Op::ConvertSToF,
                    if to.kind() == Kind::Long { Kind::Long } else { from.kind() },
                );
                let a =
                    if is_signed { self.signed_in(a, from, kind) } else { self.resize(a, kind) };
                let operation = match (kind == to.kind(), is_signed) {
                    (true, true) => Pure::FromSigned,
                    (true, false) => Pure::FromUnsigned,
                    (false, true) => Pure::LongToFloat,
                    (false, false) => Pure::UnsignedLongToFloat,
                };
                self.code.one(operation, a)
            }
            _ => return None,
        })
    }

    /// The nearest `to`, for a whole number that may be wider.
    fn saturate(&mut self, whole: Value, to: Scalar, is_signed: bool) -> Value {
        let wide = Scalar::Int(if self.code.kind(whole) == Kind::Long { 64 } else { 32 });
        let highest = u64::MAX >> (64 - to.width() + u32::from(is_signed));
        let within = match is_signed {
            _ if wide.width() == to.width() => whole,
            true => {
                let at_least = self.code.two(Pure::SignedMax, whole, wide.bits(!highest));
                self.code.two(Pure::SignedMin, at_least, wide.bits(highest))
            }
            false => self.code.two(Pure::Min, whole, wide.bits(highest)),
        };
        self.resize(within, to.kind())
    }

    pub fn signed_in(&mut self, value: Value, from: Scalar, kind: Kind) -> Value {
        let value = self.sign_extend(value, from);
        if (from.kind(), kind) != (Kind::Word, Kind::Long) {
            return self.resize(value, kind);
        }
        let high = self.code.two(Pure::SignedShiftRight, value, word(31));
        self.code.two(Pure::Pack, value, high)
    }

    pub fn float_in(&mut self, value: Value, kind: Kind) -> Value {
        match (self.code.kind(value), kind) {
            (Kind::Word, Kind::Long) => self.code.one(Pure::ToDouble, value),
            (Kind::Long, Kind::Word) => self.code.one(Pure::FromDouble, value),
            _ => value,
        }
    }

    /// `operation` on two signed integers.
    pub fn signed(&mut self, operation: Pure, a: Value, b: Value, scalar: Scalar) -> Value {
        let [a, b] = [a, b].map(|it| self.sign_extend(it, scalar));
        self.code.two(operation, a, b)
    }

    /// `a + b` or `a - b`, as one step with a product among them.
    fn sum(&mut self, a: Value, b: Value, subtracts: bool, fuses: bool) -> Value {
        let factors = |it: Value| self.products.get(&it.var()?).copied().filter(|_| fuses);
        match (factors(a), factors(b)) {
            (_, Some([x, y])) => {
                let x = if subtracts { self.negate(x) } else { x };
                self.code.pure(Pure::MulAdd, &[x, y, a])
            }
            (Some([x, y]), _) => {
                let b = if subtracts { self.negate(b) } else { b };
                self.code.pure(Pure::MulAdd, &[x, y, b])
            }
            _ => self.code.two(if subtracts { Pure::FloatSub } else { Pure::FloatAdd }, a, b),
        }
    }

    fn binary(&mut self, op: Op, a: Value, b: Value, scalar: Scalar, fuses: bool) -> Option<Value> {
        let plain = match op {
            Op::IAdd | Op::IAddCarry => Pure::Add,
            Op::ISub | Op::ISubBorrow => Pure::Sub,
            Op::IMul | Op::UMulExtended | Op::SMulExtended => Pure::Mul,
            Op::UDiv => Pure::Divide,
            Op::UMod => Pure::Remainder,
            Op::BitwiseAnd | Op::LogicalAnd => Pure::And,
            Op::BitwiseOr | Op::LogicalOr => Pure::Or,
            Op::BitwiseXor | Op::LogicalNotEqual => Pure::Xor,
            Op::FDiv => Pure::FloatDivide,
            Op::SDiv => return Some(self.signed(Pure::SignedDivide, a, b, scalar)),
            Op::SRem => return Some(self.signed(Pure::SignedRemainder, a, b, scalar)),
            Op::SMod => {
                let (rest, b) =
                    (self.signed(Pure::SignedRemainder, a, b, scalar), self.sign_extend(b, scalar));
                let (signs, moved) =
                    (self.code.two(Pure::Xor, rest, b), self.code.two(Pure::Add, rest, b));
                let differ = self.code.two(Pure::Less, signs, scalar.bits(0));
                let is_some = self.code.two(Pure::Below, scalar.bits(0), rest);
                let moves = self.code.two(Pure::And, differ, is_some);
                return Some(self.code.select(moves, moved, rest));
            }
            Op::FAdd | Op::FSub => return Some(self.sum(a, b, op == Op::FSub, fuses)),
            Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => {
                let product = self.code.two(Pure::FloatMul, a, b);
                self.products.extend(product.var().filter(|_| fuses).map(|it| (it, [a, b])));
                return Some(product);
            }
            Op::FRem | Op::FMod => {
                let quotient = self.code.two(Pure::FloatDivide, a, b);
                let whole =
                    self.code.one(if op == Op::FRem { Pure::Trunc } else { Pure::Floor }, quotient);
                let taken = self.code.two(Pure::FloatMul, whole, b);
                return Some(self.code.two(Pure::FloatSub, a, taken));
            }
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                return Some(self.shift(op, a, b, scalar));
            }
            _ => return self.comparison(op, a, b, scalar),
        };
        Some(self.code.two(plain, a, b))
    }

    fn shift(&mut self, op: Op, a: Value, count: Value, scalar: Scalar) -> Value {
        let mut count = self.resize(count, scalar.kind());
        if scalar.width() < 32 {
            count = self.code.two(Pure::And, count, word(scalar.width() - 1));
        }
        let shifted = match op {
            Op::ShiftLeftLogical => self.code.two(Pure::ShiftLeft, a, count),
            Op::ShiftRightLogical => self.code.two(Pure::ShiftRight, a, count),
            _ => self.signed(Pure::SignedShiftRight, a, count, scalar),
        };
        if self.target.is_checked && op == Op::ShiftRightLogical && count == word(2) {
            self.addresses.extend(shifted.var().map(|it| (it, a)));
        }
        shifted
    }

    /// The second half of the result, for an instruction that has one.
    fn overflow(&mut self, op: Op, a: Value, b: Value, scalar: Scalar) -> Option<Value> {
        let wraps = match op {
            Op::IAddCarry => {
                let room = self.code.two(Pure::Xor, a, scalar.bits(u64::MAX));
                self.code.two(Pure::Below, room, b)
            }
            Op::ISubBorrow => self.code.two(Pure::Below, a, b),
            Op::UMulExtended | Op::SMulExtended if scalar.width() >= 32 => {
                return Some(self.code.two(
                    if op == Op::UMulExtended { Pure::MulHigh } else { Pure::SignedMulHigh },
                    a,
                    b,
                ));
            }
            _ => return None,
        };
        Some(self.code.select(wraps, scalar.bits(1), scalar.bits(0)))
    }

    fn comparison(&mut self, op: Op, a: Value, b: Value, scalar: Scalar) -> Option<Value> {
        use Pure::{Below, Equal, FloatAtMost, FloatEqual, FloatLess, Less, Xor};
        // The operation, whether its operands trade places, and whether its result is turned around.
        let (operation, swaps, negates) = match op {
            Op::LogicalEqual => (Xor, false, true),
            Op::IEqual => (Equal, false, false),
            Op::INotEqual => (Equal, false, true),
            Op::ULessThan => (Below, false, false),
            Op::UGreaterThan => (Below, true, false),
            Op::ULessThanEqual => (Below, true, true),
            Op::UGreaterThanEqual => (Below, false, true),
            Op::SLessThan => (Less, false, false),
            Op::SGreaterThan => (Less, true, false),
            Op::SLessThanEqual => (Less, true, true),
            Op::SGreaterThanEqual => (Less, false, true),
            Op::FOrdEqual => (FloatEqual, false, false),
            Op::FUnordNotEqual => (FloatEqual, false, true),
            Op::FOrdLessThan => (FloatLess, false, false),
            Op::FOrdGreaterThan => (FloatLess, true, false),
            Op::FUnordGreaterThanEqual => (FloatLess, false, true),
            Op::FUnordLessThanEqual => (FloatLess, true, true),
            Op::FOrdLessThanEqual => (FloatAtMost, false, false),
            Op::FOrdGreaterThanEqual => (FloatAtMost, true, false),
            Op::FUnordGreaterThan => (FloatAtMost, false, true),
            Op::FUnordLessThan => (FloatAtMost, true, true),
            Op::FOrdNotEqual | Op::FUnordEqual => {
                let [less, greater] = [[a, b], [b, a]].map(|it| self.code.pure(FloatLess, &it));
                let differ = self.code.two(Pure::Or, less, greater);
                return Some(if op == Op::FUnordEqual { self.code.not(differ) } else { differ });
            }
            _ => return None,
        };
        let (a, b) = if swaps { (b, a) } else { (a, b) };
        let holds = if operation == Less {
            self.signed(Less, a, b, scalar)
        } else {
            self.code.two(operation, a, b)
        };
        Some(if negates { self.code.not(holds) } else { holds })
    }

    fn bit_field(&mut self, op: Op, inputs: &[Value], scalar: Scalar) -> Option<Value> {
        let (&[base, ref inserted @ .., offset, count], Scalar::Int(_)) = (inputs, scalar) else {
            return None;
        };
        let [offset, count] = [offset, count].map(|it| self.resize(it, scalar.kind()));
        // Shifting by one less keeps a count of all the bits in range.
        let (one, is_empty) = (scalar.bits(1), self.code.two(Pure::Equal, count, scalar.bits(0)));
        let last = self.code.two(Pure::Sub, count, one);
        let top = self.code.two(Pure::ShiftLeft, one, last);
        let top = self.code.select(is_empty, scalar.bits(0), top);
        let below = self.code.two(Pure::Sub, top, one);
        let ones = self.code.two(Pure::Or, top, below);
        let ones = self.code.select(is_empty, scalar.bits(0), ones);
        if let (Op::BitFieldInsert, &[inserted]) = (op, inserted) {
            let [mask, moved] =
                [ones, inserted].map(|it| self.code.two(Pure::ShiftLeft, it, offset));
            let changes = self.code.two(Pure::Xor, base, moved);
            let changes = self.code.two(Pure::And, changes, mask);
            return Some(self.code.two(Pure::Xor, base, changes));
        }
        let moved = self.code.two(Pure::ShiftRight, base, offset);
        let field = self.code.two(Pure::And, moved, ones);
        match op {
            Op::BitFieldUExtract => Some(field),
            Op::BitFieldSExtract => {
                let flipped = self.code.two(Pure::Xor, field, top);
                Some(self.code.two(Pure::Sub, flipped, top))
            }
            _ => None,
        }
    }
}

/// For each number of the first input, what every input has there. A scalar stands for a vector.
pub(super) fn lanes(inputs: &[Vec<Value>]) -> Result<Vec<Vec<Value>>> {
    let count = inputs.iter().map(Vec::len).max().unwrap_or(0);
    let lane = |at: usize| {
        inputs.iter().map(|it| it.get(at).or(it.first()).copied()).collect::<Option<_>>()
    };
    (0..count).map(lane).collect::<Option<_>>().ok_or_else(malformed)
}
