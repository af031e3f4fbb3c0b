//! Types as a compiler laid them out. Sizes and offsets count bytes unless they say bits.

use crate::Location;
use serde::{Deserialize, Serialize};

/// A number as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "named after the Rust types")]
pub enum Scalar {
    U8,
    U16,
    U32,
    U64,
    U128,
    I8,
    I16,
    I32,
    I64,
    I128,
    F16,
    F32,
    F64,
    /// C's one-byte `_Bool`. HLSL stores its `bool` as a `U32`.
    Bool,
    /// A 64-bit pointer, which means something only on the device.
    Address,
    /// eBPF's `__be16`, which is big-endian on every target.
    Be16,
    Be32,
    Be64,
    /// An element of an array of plain `char` in eBPF, which is text.
    Char,
}

impl Scalar {
    /// The integer of `size` bytes, if there is one.
    pub fn integer(size: u64, signed: bool) -> Option<Self> {
        let kinds = match signed {
            true => [Self::I8, Self::I16, Self::I32, Self::I64, Self::I128],
            false => [Self::U8, Self::U16, Self::U32, Self::U64, Self::U128],
        };
        kinds.into_iter().find(|kind| kind.size() == size)
    }

    /// The floating-point number of `size` bytes, if there is one.
    pub fn float(size: u64) -> Option<Self> {
        [Self::F16, Self::F32, Self::F64].into_iter().find(|kind| kind.size() == size)
    }

    /// Its size, which is also its natural alignment.
    pub fn size(self) -> u64 {
        match self {
            Self::U8 | Self::I8 | Self::Bool | Self::Char => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Be16 => 2,
            Self::U32 | Self::I32 | Self::F32 | Self::Be32 => 4,
            Self::U64 | Self::I64 | Self::F64 | Self::Address | Self::Be64 => 8,
            Self::U128 | Self::I128 => 16,
        }
    }

    /// Whether it is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::I128)
    }

    /// The name of the Rust type that stores it.
    pub fn rust_name(self) -> &'static str {
        match self {
            Self::U8 | Self::Bool => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 | Self::Address => "u64",
            Self::U128 => "u128",
            Self::I8 | Self::Char => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::I128 => "i128",
            Self::F16 => "f16",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::Be16 => "Be16",
            Self::Be32 => "Be32",
            Self::Be64 => "Be64",
        }
    }
}

/// An index into [`Interface::definitions`](crate::Interface::definitions).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TypeId(pub usize);

/// A type that host and device can share.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Type {
    /// One number.
    Scalar(Scalar),
    /// Numbers with no gaps. The unused lane of an OpenCL 3-vector is padding of what holds it.
    Vector(Scalar, u64),
    /// Rows or columns, whichever are contiguous in memory.
    Matrix {
        /// Each stored row or column: a [`Type::Vector`] and its stride.
        vector: Box<Element>,
        /// How many are stored.
        count: u64,
        /// Whether they are the source's rows.
        row_major: bool,
    },
    /// So many elements.
    Array(Box<Element>, u64),
    /// A struct's last member, with as many elements as follow the struct.
    OpenArray(Box<Element>),
    /// A struct, union, enum or typedef.
    Defined(TypeId),
}

/// A type as it stands in an array or a buffer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Element {
    /// The element's type.
    pub ty: Type,
    /// The distance between elements: at least the type's size.
    pub stride: u64,
}

/// A type with a name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    /// The name in the source, or one made from its use if it has none there.
    pub name: String,
    /// Appended to the name if a different definition shares it: an HLSL layout such as
    /// `uniform`, or a C file's stem. One without a qualifier keeps the plain name.
    pub qualifier: Option<String>,
    /// Where it is declared.
    pub location: Option<Location>,
    /// What it is.
    pub body: Body,
}

/// What a [`Definition`] defines.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Body {
    /// A struct or a union.
    Record(Record),
    /// An integer, and names for some of its values.
    Enum(Scalar, Vec<(String, i128)>),
    /// A typedef.
    Alias(Type),
}

/// A struct or a union. Members of anonymous members are listed as its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Record {
    /// Its size with tail padding, without any open array.
    pub size: u64,
    /// Its alignment, which divides the size. In HLSL, that of its widest scalar.
    pub align: u64,
    /// In source order.
    pub fields: Vec<Field>,
}

/// A member of a [`Record`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    /// The name in the source.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// Its first byte.
    pub offset: u64,
    /// Present for a bitfield.
    pub bits: Option<Bits>,
    /// Whether it lies in a union, and so may overlap other members.
    pub in_union: bool,
}

impl Field {
    /// An ordinary member.
    pub fn new(name: impl Into<String>, ty: Type, offset: u64) -> Self {
        Self { name: name.into(), ty, offset, bits: None, in_union: false }
    }
}

/// The extent of a bitfield.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Bits {
    /// Bits to skip in the field's first byte, below 8: the low ones on a little-endian target,
    /// the high ones on a big-endian one.
    pub skip: u32,
    /// Its width in bits.
    pub width: u32,
}

/// A number with its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Number {
    /// Its type.
    pub scalar: Scalar,
    /// Its bit pattern, zero-extended.
    pub bits: u64,
}
