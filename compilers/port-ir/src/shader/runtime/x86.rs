// What AVX2 and AVX-512 share. Each `unsafe` block of theirs needs only the instructions that the
// crate is compiled for, or changes a type between two that take any bits.

use core::arch::x86_64::*;

macro_rules! by_intrinsic {
    ($($name:ident($($input:ident),*) -> $result:ty = $intrinsic:expr;)*) => {
        functions! { $($name($($input: Words),*) -> $result = unsafe { transmute($intrinsic($(transmute($input)),*)) };)* }
    };
}

/// Direct3D's rules, from instructions that treat NaN and overflow otherwise.
mod derived {
    use super::*;
    functions! {
        fmin(a: Words, b: Words) -> Words = select(feq(b, b), lower_or_second(a, b), a);
        fmax(a: Words, b: Words) -> Words = select(feq(b, b), higher_or_second(a, b), a);
        to_signed(a: Words) -> Words = select(
            flt(a, real(2147483648.0)),
            to_signed_or_lowest(a),
            select(feq(a, a), splat(i32::MAX as u32), splat(0)),
        );
    }
}
