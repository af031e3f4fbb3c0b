//! Array elements that are wider than their value.

use super::bytes;
use bytemuck::{Pod, Zeroable};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};

/// A `T` and the padding that makes it `STRIDE` bytes long. It dereferences to the `T`.
///
/// ```
/// let mut normal = port_rt::Padded::<[f32; 3], 16>::new([0.0, 0.0, 1.0]);
/// normal[0] = 0.5;
/// assert_eq!((*normal, size_of_val(&normal)), ([0.5, 0.0, 1.0], 16));
/// ```
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Padded<T, const STRIDE: usize> {
    alignment: [T; 0],
    bytes: [u8; STRIDE],
}

/// A type that can be padded to `STRIDE` bytes.
///
/// # Safety
///
/// Its alignment divides `STRIDE`.
pub unsafe trait AlignsTo<const STRIDE: usize> {}

macro_rules! aligns_to {
    ($($scalar:ty),* => $strides:tt) => { $(aligns_to!(@ $scalar $strides);)* };
    (@ $scalar:ty [$($stride:literal)*]) => {$(
        const _: () = assert!($stride % align_of::<$scalar>() == 0);
        // SAFETY: asserted above.
        unsafe impl AlignsTo<$stride> for $scalar {}
    )*};
}

#[cfg(feature = "half")]
aligns_to!(half::f16 => [2 4 8 16 32 48 64 128]);
aligns_to!(u8, i8, u16, i16 => [2 4 8 16 32 48 64 128]);
aligns_to!(u32, i32, f32 => [4 8 16 32 48 64 128]);
aligns_to!(u64, i64, f64 => [8 16 32 48 64 128]);

// SAFETY: an array has the alignment of its elements.
unsafe impl<T: AlignsTo<STRIDE>, const N: usize, const STRIDE: usize> AlignsTo<STRIDE> for [T; N] {}
// SAFETY: a `Padded` has the alignment of its value.
unsafe impl<T: AlignsTo<OUTER>, const S: usize, const OUTER: usize> AlignsTo<OUTER>
    for Padded<T, S>
{
}

// SAFETY: it holds only bytes.
unsafe impl<T, const STRIDE: usize> Zeroable for Padded<T, STRIDE> {}
// SAFETY: it holds only bytes, and by `AlignsTo` they need no padding after them.
unsafe impl<T: Pod + AlignsTo<STRIDE>, const STRIDE: usize> Pod for Padded<T, STRIDE> {}

impl<T: Pod, const STRIDE: usize> Padded<T, STRIDE> {
    /// `value`, followed by zeros.
    pub const fn new(value: T) -> Self {
        const { assert!(size_of::<T>() <= STRIDE, "the value is wider than the stride") };
        let mut padded = Self { alignment: [], bytes: [0; STRIDE] };
        bytes::write(&mut padded.bytes, 0, value);
        padded
    }

    /// A copy of the value.
    pub const fn get(self) -> T {
        bytes::read(&self.bytes, 0)
    }
}

impl<T: Pod, const STRIDE: usize> Deref for Padded<T, STRIDE> {
    type Target = T;

    fn deref(&self) -> &T {
        bytemuck::from_bytes(&self.bytes[..size_of::<T>()])
    }
}

impl<T: Pod, const STRIDE: usize> DerefMut for Padded<T, STRIDE> {
    fn deref_mut(&mut self) -> &mut T {
        bytemuck::from_bytes_mut(&mut self.bytes[..size_of::<T>()])
    }
}

impl<T: Pod, const STRIDE: usize> From<T> for Padded<T, STRIDE> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: Pod, const STRIDE: usize> Default for Padded<T, STRIDE> {
    fn default() -> Self {
        Zeroable::zeroed()
    }
}

impl<T: Pod + fmt::Debug, const STRIDE: usize> fmt::Debug for Padded<T, STRIDE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: Pod + PartialEq, const STRIDE: usize> PartialEq for Padded<T, STRIDE> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Pod + Eq, const STRIDE: usize> Eq for Padded<T, STRIDE> {}

impl<T: Pod + Hash, const STRIDE: usize> Hash for Padded<T, STRIDE> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}
