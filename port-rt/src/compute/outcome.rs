//! Passing on what a closure returns, beside what Port makes of running it.

use super::buffer::Buffer;
use super::image::{Image, Shape};

/// What the closure of [`Device::record`](crate::Device::record) or
/// [`Device::time`](crate::Device::time) returns.
///
/// After `()` they give their own result alone, and after anything else the pair of both.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed on as it is",
    note = "return it in a tuple: `Ok((value,))`"
)]
pub trait Outcome {
    /// This and a `T` together.
    type With<T>;

    /// Puts them together.
    fn with<T>(self, result: T) -> Self::With<T>;
}

impl Outcome for () {
    type With<T> = T;

    fn with<T>(self, result: T) -> T {
        result
    }
}

macro_rules! pairs {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<$($generics)*> Outcome for $ty {
            type With<T> = (Self, T);

            fn with<T>(self, result: T) -> (Self, T) {
                (self, result)
            }
        }
    )*};
    ($($ty:ty),*) => { pairs! { $([] $ty;)* } };
}

pairs! {
    [A] Buffer<A>;
    [A, B: Shape] Image<A, B>;
    [A] Box<A>;
    [A] Option<A>;
    [A] Vec<A>;
    [A, const N: usize] [A; N];
    [A] (A,);
    [A, B] (A, B);
    [A, B, C] (A, B, C);
    [A, B, C, D] (A, B, C, D);
}
pairs!(bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64, String);
