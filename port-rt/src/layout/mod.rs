//! What generated types are made of, and the comparison of a user's struct with a kernel's.

mod bytes;
mod compare;
mod fault;
mod foreign;
mod network;
mod padded;
mod shape;
mod unaligned;

pub use network::{Be16, Be32, Be64};
pub use padded::Padded;
pub use shape::{Layout, Shape};
pub use unaligned::Unaligned;

use bytemuck::Pod;
use std::borrow::Cow;

/// For generated code only.
pub mod support {
    pub use super::bytes::{Bits, Text, debug, read, write};
    pub use super::compare::Pair;
    pub use super::padded::AlignsTo;
    pub use super::shape::Member;
    pub use bytemuck::zeroed;

    /// Bytes that start at a multiple of 8.
    #[repr(C, align(8))]
    pub struct Aligned<T>(pub T);
}

/// A type with the same bytes and meaning as the kernel's type `K`.
///
/// Get it from `#[derive(Layout)]` with `#[port(matches = K)]`. Buffers and maps of either type
/// then cast to the other, with no copy.
///
/// # Safety
///
/// The two types have one size, and the same numbers at the same offsets.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not known to match the kernel's `{K}`",
    note = "derive `port_rt::Layout` for it, with `#[port(matches = {K})]`"
)]
pub unsafe trait Matches<K: Pod>: Pod {
    /// The same value as the kernel's type.
    fn to_kernel(self) -> K {
        bytemuck::cast(self)
    }

    /// The same value as this type.
    fn from_kernel(value: K) -> Self {
        bytemuck::cast(value)
    }
}

// SAFETY: they are one type.
unsafe impl<K: Pod> Matches<K> for K {}

/// What a map takes for a `K`: a `K` or a type that [`Matches`] it, by value or by reference.
#[diagnostic::on_unimplemented(message = "expected the kernel's `{K}`, found `{Self}`")]
pub trait PassesFor<K> {
    #[doc(hidden)]
    fn bytes(&self) -> Cow<'_, [u8]>;
}

impl<K: Pod> PassesFor<K> for K {
    fn bytes(&self) -> Cow<'_, [u8]> {
        bytemuck::bytes_of(self).into()
    }
}

impl<K: Pod> PassesFor<K> for &K {
    fn bytes(&self) -> Cow<'_, [u8]> {
        bytemuck::bytes_of::<K>(self).into()
    }
}
