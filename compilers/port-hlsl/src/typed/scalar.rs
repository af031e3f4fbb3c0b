//! The scalar types, and their values as bits.
//!
//! A constant integer is kept extended to 64 bits by its own sign. A constant float is kept as the
//! bits of a double that has been rounded to the float's precision.

/// In the order of rank among integers, and among floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Scalar {
    Bool,
    /// That of `1`, which takes the type of what it meets.
    LiteralInt,
    I16,
    U16,
    /// These and `MinF16` and `Half` have 32 bits, but are types of their own for overloads.
    MinI16,
    MinU16,
    I32,
    U32,
    I64,
    U64,
    LiteralFloat,
    F16,
    MinF16,
    Half,
    F32,
    F64,
}

impl Scalar {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::LiteralInt | Self::I32 => "int",
            Self::I16 => "int16_t",
            Self::U16 => "uint16_t",
            Self::MinI16 => "min16int",
            Self::MinU16 => "min16uint",
            Self::U32 => "uint",
            Self::I64 => "int64_t",
            Self::U64 => "uint64_t",
            Self::F16 => "float16_t",
            Self::MinF16 => "min16float",
            Self::Half => "half",
            Self::LiteralFloat | Self::F32 => "float",
            Self::F64 => "double",
        }
    }

    #[inline(always)]
    pub fn is_float(self) -> bool {
        self as u8 >= Self::LiteralFloat as u8
    }

    pub fn is_integer(self) -> bool {
        !self.is_float() && !matches!(self, Self::Bool)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::LiteralInt | Self::I16 | Self::MinI16 | Self::I32 | Self::I64)
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Self::LiteralInt | Self::LiteralFloat)
    }

    /// Its bits in memory.
    pub fn width(self) -> u32 {
        match self {
            Self::I16 | Self::U16 | Self::F16 => 16,
            Self::I64 | Self::U64 | Self::F64 => 64,
            _ => 32,
        }
    }

    pub fn integer(width: u32, is_signed: bool) -> Self {
        let [signed, unsigned] = match width {
            16 => [Self::I16, Self::U16],
            64 => [Self::I64, Self::U64],
            _ => [Self::I32, Self::U32],
        };
        if is_signed { signed } else { unsigned }
    }

    /// The type that it is on a device.
    pub fn stored(self) -> Self {
        match self {
            Self::LiteralInt | Self::MinI16 => Self::I32,
            Self::MinU16 => Self::U32,
            Self::LiteralFloat | Self::MinF16 | Self::Half => Self::F32,
            other => other,
        }
    }

    /// The type in which an operator works on these two.
    pub fn common(self, other: Self) -> Self {
        let (low, high) = if (self as u8) < other as u8 { (self, other) } else { (other, self) };
        match (low, high) {
            (Self::Bool, Self::LiteralInt) => Self::I32,
            (Self::LiteralInt | Self::LiteralFloat, _) => high,
            (_, Self::LiteralFloat) => Self::F32,
            // As in DXC, and unlike C: the wider of two integers is unsigned if either is.
            _ if high.is_signed() && low.is_integer() && !low.is_signed() => {
                Self::integer(high.width(), false)
            }
            _ => high,
        }
    }

    /// `bits`, cut or rounded to a value of this type.
    pub fn normalise(self, bits: u64) -> u64 {
        let unused = 64 - self.width();
        match self.stored() {
            _ if self.is_literal() => bits,
            Self::Bool => (bits != 0).into(),
            Self::F64 => bits,
            Self::F32 => f64::from(f64::from_bits(bits) as f32).to_bits(),
            Self::F16 => from_half(to_half(f64::from_bits(bits))).to_bits(),
            _ if self.is_signed() => ((bits << unused).cast_signed() >> unused).cast_unsigned(),
            _ => bits << unused >> unused,
        }
    }

    /// A value of this type as one of `to`.
    pub fn convert(self, bits: u64, to: Self) -> u64 {
        let float = f64::from_bits(bits);
        to.normalise(match (self.is_float(), to.is_float()) {
            (true, false) if to == Self::Bool => (float != 0.0).into(),
            // Out of range, where the language promises nothing, it saturates as Direct3D does.
            (true, false) => {
                let width = if to.is_literal() { 64 } else { to.width() };
                let most = (1i128 << (width - u32::from(to.is_signed()))) - 1;
                (float as i128).clamp(if to.is_signed() { -most - 1 } else { 0 }, most) as u64
            }
            (false, true) => {
                let exact = if self.is_signed() {
                    i128::from(bits.cast_signed())
                } else {
                    i128::from(bits)
                };
                // Through a double it would be rounded twice.
                if to.width() == 32 && !to.is_literal() {
                    f64::from(exact as f32)
                } else {
                    exact as f64
                }
                .to_bits()
            }
            _ => bits,
        })
    }

    /// The bits that a value has in memory.
    pub fn encode(self, bits: u64) -> u64 {
        match self.stored() {
            Self::F32 => (f64::from_bits(bits) as f32).to_bits().into(),
            Self::F16 => to_half(f64::from_bits(bits)).into(),
            _ => bits & u64::MAX >> (64 - self.width()),
        }
    }

    /// The value that has these bits in memory; none for a NaN, whose bits might not survive.
    pub fn decode(self, bits: u64) -> Option<u64> {
        let float = match self.stored() {
            Self::F16 => from_half(bits as u16),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
            _ => return Some(self.normalise(bits)),
        };
        (!float.is_nan()).then_some(float.to_bits())
    }
}

/// Rounds to the nearest half, and a tie to the even one.
fn to_half(value: f64) -> u16 {
    let sign = u16::from(value.is_sign_negative()) << 15;
    let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(-14);
    let steps = (value.abs() * 2f64.powi(10 - exponent)).round_ties_even() as i32;
    // A full count of steps carries into the exponent.
    sign | if value.is_nan() {
        0x7e00
    } else {
        (((exponent + 14) << 10).saturating_add(steps)).min(0x7c00) as u16
    }
}

fn from_half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 0x1f), f64::from(bits & 0x3ff));
    let size = match exponent {
        0 => fraction * 2f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 1 { -size } else { size }
}
