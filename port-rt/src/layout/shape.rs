//! Layouts as constants.

use super::{Padded, Unaligned};

/// A type whose layout is known at compile time. Derive it.
#[diagnostic::on_unimplemented(
    message = "the layout of `{Self}` cannot be compared with a kernel's",
    note = "use numbers of fixed width, arrays, and structs that derive `port_rt::Layout`",
    note = "glam's and mint's types need port-rt's features `glam` and `mint`"
)]
pub trait Layout {
    #[doc(hidden)]
    const SHAPE: &'static Shape;
}

/// The layout of a type, which only Port can look into.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Empty if it is spelled from its parts.
    pub(super) name: &'static str,
    pub(super) size: usize,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    /// Its name is its type.
    Scalar,
    Array(&'static Shape, usize),
    /// A value at the start, and padding up to the size.
    Holds(&'static Shape),
    Record(&'static [Member]),
}

/// A member of a struct.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub(super) name: &'static str,
    pub(super) offset: usize,
    pub(super) size: usize,
    /// None for a bitfield.
    pub(super) shape: Option<&'static Shape>,
    /// Whether a matching struct may leave it out, or cover its bytes in a way of its own.
    pub(super) optional: bool,
}

impl Shape {
    /// A struct or a union.
    pub const fn record<T>(name: &'static str, members: &'static [Member]) -> Self {
        Self::of::<T>(name, Kind::Record(members))
    }

    pub(super) const fn of<T>(name: &'static str, kind: Kind) -> Self {
        Self { name, size: size_of::<T>(), kind }
    }
}

impl Member {
    /// An ordinary member.
    pub const fn new(name: &'static str, offset: usize, shape: &'static Shape) -> Self {
        Self { name, offset, size: shape.size, shape: Some(shape), optional: false }
    }

    /// A bitfield that touches `size` bytes.
    pub const fn bitfield(name: &'static str, offset: usize, size: usize) -> Self {
        Self { name, offset, size, shape: None, optional: true }
    }

    /// The same as a member of a union, or an open array.
    pub const fn optional(self) -> Self {
        Self { optional: true, ..self }
    }
}

macro_rules! scalars {
    ($($scalar:ident)*) => {$(
        impl Layout for $scalar {
            const SHAPE: &'static Shape = &Shape::of::<Self>(stringify!($scalar), Kind::Scalar);
        }
    )*};
}

scalars!(u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f32 f64);
#[cfg(feature = "half")]
const _: () = {
    use half::f16;
    scalars!(f16);
};

impl<T: Layout, const N: usize> Layout for [T; N] {
    const SHAPE: &'static Shape = &Shape::of::<Self>("", Kind::Array(T::SHAPE, N));
}

impl<T: Layout, const STRIDE: usize> Layout for Padded<T, STRIDE> {
    const SHAPE: &'static Shape = &Shape::of::<Self>("", Kind::Holds(T::SHAPE));
}

impl<T: Layout> Layout for Unaligned<T> {
    const SHAPE: &'static Shape = T::SHAPE;
}
