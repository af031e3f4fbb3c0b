//! Constant expressions of scalars, with HLSL's types and conversions.

use super::token::{Kind, Token};
use port_model::{Number, Scalar};

const MAX_DEPTH: usize = 128;
/// From the loosest to the tightest.
const PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
/// An operation has the later of its operands' types.
const RANKS: [Scalar; 6] =
    [Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64, Scalar::F32, Scalar::F64];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Value {
    Integer(Scalar, i128),
    Float(Scalar, f64),
}

impl Value {
    pub fn scalar(self) -> Scalar {
        let (Self::Integer(scalar, _) | Self::Float(scalar, _)) = self;
        scalar
    }

    pub fn integer(self) -> i128 {
        match self {
            Self::Integer(_, value) => value,
            Self::Float(_, value) => value as i128,
        }
    }

    fn float(self) -> f64 {
        match self {
            Self::Integer(_, value) => value as f64,
            Self::Float(_, value) => value,
        }
    }

    fn is_true(self) -> bool {
        self.float() != 0.0
    }

    fn truth(holds: bool) -> Self {
        Self::Integer(Scalar::I32, holds.into())
    }

    pub fn to(self, scalar: Scalar) -> Self {
        let unused_bits = 128 - scalar.size() * 8;
        match scalar {
            Scalar::F64 => Self::Float(scalar, self.float()),
            Scalar::F32 => Self::Float(scalar, f64::from(self.float() as f32)),
            Scalar::Bool => Self::Integer(Scalar::U32, self.is_true().into()),
            _ if scalar.is_signed() => {
                Self::Integer(scalar, self.integer() << unused_bits >> unused_bits)
            }
            _ => Self::Integer(scalar, self.integer() & (u128::MAX >> unused_bits) as i128),
        }
    }

    pub fn number(self) -> Number {
        let bits = match self {
            Self::Float(Scalar::F32, value) => (value as f32).to_bits().into(),
            Self::Float(_, value) => value.to_bits(),
            Self::Integer(scalar, value) => value as u64 & u64::MAX >> (64 - scalar.size() * 8),
        };
        Number { scalar: self.scalar(), bits }
    }
}

/// The scalar type that a keyword names, if its width is the same under all settings.
pub(crate) fn scalar_named(name: &str) -> Option<Scalar> {
    Some(match name {
        "bool" => Scalar::Bool,
        "int" | "int32_t" => Scalar::I32,
        "uint" | "dword" | "uint32_t" => Scalar::U32,
        "int16_t" => Scalar::I16,
        "uint16_t" => Scalar::U16,
        "int64_t" => Scalar::I64,
        "uint64_t" => Scalar::U64,
        "float" | "float32_t" => Scalar::F32,
        "double" | "float64_t" => Scalar::F64,
        _ => return None,
    })
}

pub(crate) fn literal(text: &str) -> Option<Value> {
    let text = text.to_ascii_lowercase();
    if !text.starts_with("0x") && text.contains(['.', 'e', 'f']) {
        let scalar = if text.contains('l') { Scalar::F64 } else { Scalar::F32 };
        return Some(
            Value::Float(scalar, text.trim_end_matches(['f', 'h', 'l']).parse().ok()?).to(scalar),
        );
    }
    let digits = text.trim_end_matches(['u', 'l']);
    let (suffix, radix) = (&text[digits.len()..], if digits.starts_with('0') { 8 } else { 10 });
    let (digits, radix) = digits.strip_prefix("0x").map_or((digits, radix), |digits| (digits, 16));
    let value = u64::from_str_radix(digits, radix).ok()?.into();
    let fits = |&scalar: &Scalar| {
        Value::Integer(scalar, value).to(scalar).integer() == value
            && !(suffix.contains('u') && scalar.is_signed())
            && !(suffix.contains('l') && scalar.size() < 8)
    };
    Some(Value::Integer(RANKS[..4].iter().copied().find(fits)?, value))
}

/// The value of all of `tokens`, if they are a constant expression. `lookup` knows named constants.
/// Literals of the same kind as `widest`, and with no suffix, have that type.
pub(crate) fn evaluate(
    tokens: &[Token],
    widest: Option<Scalar>,
    lookup: &dyn Fn(&str) -> Option<Value>,
) -> Option<Value> {
    Parser { rest: tokens, lookup, widest, is_condition: false, is_skipped: false, depth: 0 }
        .whole()
}

/// The truth of an `#if`, in which integers have 64 bits and every name but `unknowable` is zero.
pub(crate) fn evaluate_condition(tokens: &[Token], unknowable: &str) -> Option<bool> {
    let lookup = &|name: &str| (name != unknowable).then_some(Value::truth(false));
    let widest = Some(Scalar::I64);
    let parser =
        Parser { rest: tokens, lookup, widest, is_condition: true, is_skipped: false, depth: 0 };
    parser.whole().map(Value::is_true)
}

struct Parser<'a> {
    rest: &'a [Token],
    lookup: &'a dyn Fn(&str) -> Option<Value>,
    widest: Option<Scalar>,
    is_condition: bool,
    /// Whether this part of a condition needs no value, as the `8 / N` of `#if N && 8 / N`.
    is_skipped: bool,
    depth: usize,
}

impl Parser<'_> {
    fn whole(mut self) -> Option<Value> {
        self.conditional().filter(|_| self.rest.is_empty())
    }

    fn eat(&mut self, text: &str) -> Option<()> {
        self.rest = self.rest.split_first().filter(|(first, _)| first.is(text))?.1;
        Some(())
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Option<Value>) -> Option<Value> {
        self.depth += 1;
        let value = if self.depth > MAX_DEPTH { None } else { parse(self) };
        self.depth -= 1;
        value
    }

    /// Parses a side of `&&`, `||` or `?:`, which may not count.
    fn side(&mut self, counts: bool, parse: impl Fn(&mut Self) -> Option<Value>) -> Option<Value> {
        let outer = self.is_skipped;
        self.is_skipped |= self.is_condition && !counts;
        let value = parse(self);
        self.is_skipped = outer;
        value
    }

    fn conditional(&mut self) -> Option<Value> {
        let condition = self.binary(0)?;
        if self.eat("?").is_none() {
            return Some(condition);
        }
        let yes = self.side(condition.is_true(), |this| this.nested(Self::conditional))?;
        self.eat(":")?;
        let no = self.side(!condition.is_true(), |this| this.nested(Self::conditional))?;
        Some(if condition.is_true() { yes } else { no }.to(common(yes, no)))
    }

    fn binary(&mut self, loosest: usize) -> Option<Value> {
        let mut left = self.nested(Self::unary)?;
        while let Some((operator, rest)) = self.rest.split_first()
            && let Some(level) = PRECEDENCE.iter().position(|level| operator.is_any(level))
            && level >= loosest
        {
            self.rest = rest;
            let is_decided = operator.is(if left.is_true() { "||" } else { "&&" });
            let right = self.side(!is_decided, |this| this.binary(level + 1))?;
            let of_its_type = self.is_skipped.then(|| right.to(common(left, right)));
            left = apply(&operator.text, left, right).or(of_its_type)?;
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Value> {
        let token = self.rest.split_off_first()?;
        match (&*token.text, self.rest) {
            ("+", _) => self.nested(Self::unary),
            ("-", _) => match self.nested(Self::unary)? {
                // The least `int` has no literal of its own.
                Value::Integer(Scalar::U32, 0x8000_0000) => {
                    Some(Value::Integer(Scalar::I32, i32::MIN.into()))
                }
                value => apply("*", Value::Integer(Scalar::I32, -1), value),
            },
            ("~", _) => apply("^", Value::Integer(Scalar::I32, -1), self.nested(Self::unary)?),
            ("!", _) => Some(Value::truth(!self.nested(Self::unary)?.is_true())),
            ("(", [name, close, rest @ ..])
                if close.is(")") && scalar_named(&name.text).is_some() =>
            {
                self.rest = rest;
                Some(self.nested(Self::unary)?.to(scalar_named(&name.text)?))
            }
            ("(", _) => self.conditional().filter(|_| self.eat(")").is_some()),
            ("true" | "false", _) => Some(Value::truth(token.is("true"))),
            (name, [open, ..]) if open.is("(") => {
                Some(self.nested(Self::unary)?.to(scalar_named(name)?))
            }
            (text, _) if token.kind == Kind::Number => {
                let (value, has_suffix) = (literal(text)?, text.ends_with(['u', 'U']));
                Some(match (value.scalar(), self.widest) {
                    (Scalar::F32, Some(Scalar::F64)) => {
                        text.parse().map_or(value, |exact| Value::Float(Scalar::F64, exact))
                    }
                    (Scalar::I32 | Scalar::U32, Some(Scalar::I64)) if !has_suffix => {
                        value.to(Scalar::I64)
                    }
                    (Scalar::U32, _) if self.is_condition => value.to(Scalar::U64),
                    _ => value,
                })
            }
            (name, _) if token.is_word() => {
                let mut name = name.to_owned();
                while self.eat("::").is_some() {
                    name = format!("{name}::{}", self.rest.split_off_first()?.text);
                }
                (self.lookup)(&name).or(self.is_skipped.then_some(Value::truth(false)))
            }
            _ => None,
        }
    }
}

fn common(left: Value, right: Value) -> Scalar {
    RANKS
        .into_iter()
        .rfind(|&rank| rank == left.scalar() || rank == right.scalar())
        .unwrap_or(Scalar::I32)
}

fn apply(operator: &str, left: Value, right: Value) -> Option<Value> {
    let scalar = common(left, if matches!(operator, "<<" | ">>") { left } else { right });
    let (left, right) = (left.to(scalar), right.to(scalar));
    let order = match left {
        Value::Integer(_, left) => left.cmp(&right.integer()),
        Value::Float(_, left) => left.partial_cmp(&right.float())?,
    };
    let value = match (operator, left, right) {
        ("||", ..) => return Some(Value::truth(left.is_true() || right.is_true())),
        ("&&", ..) => return Some(Value::truth(left.is_true() && right.is_true())),
        ("==" | "!=", ..) => return Some(Value::truth(order.is_eq() == (operator == "=="))),
        ("<" | ">=", ..) => return Some(Value::truth(order.is_lt() == (operator == "<"))),
        (">" | "<=", ..) => return Some(Value::truth(order.is_gt() == (operator == ">"))),
        (_, Value::Float(_, a), Value::Float(_, b)) => Value::Float(
            scalar,
            match operator {
                "+" => a + b,
                "-" => a - b,
                "*" => a * b,
                "/" => a / b,
                "%" => a % b,
                _ => return None,
            },
        ),
        _ => {
            let (a, b) = (left.integer(), right.integer());
            let shift = b & i128::from(scalar.size() * 8 - 1);
            Value::Integer(
                scalar,
                match operator {
                    "+" => a + b,
                    "-" => a - b,
                    "*" => a.wrapping_mul(b),
                    "/" => a.checked_div(b)?,
                    "%" => a.checked_rem(b)?,
                    "&" => a & b,
                    "|" => a | b,
                    "^" => a ^ b,
                    "<<" => a << shift,
                    _ => a >> shift,
                },
            )
        }
    };
    Some(value.to(scalar))
}
