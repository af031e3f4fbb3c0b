//! Half precision, compensated arithmetic and comparison, bit for bit as in `<port/port.h>`.

use crate::f16;
use std::ops::{Add, Mul, Neg, Sub};

/// The nearest half-precision bits, ties to even. A NaN stays one, and becomes quiet.
pub fn f32_to_f16(value: f32) -> u16 {
    f16::from_f32(value).to_bits()
}

/// The exact value of half-precision bits. A NaN becomes quiet.
pub fn f16_to_f32(bits: u16) -> f32 {
    f16::from_bits(bits).to_f32()
}

/// `f32` or `f64`.
pub trait Float: sealed::Float {}

mod sealed {
    use super::{Add, Mul, Neg, Sub};

    pub trait Float:
        Copy
        + PartialOrd
        + Add<Output = Self>
        + Sub<Output = Self>
        + Mul<Output = Self>
        + Neg<Output = Self>
    {
        const ZERO: Self;
        const ONE: Self;
        const EPSILON: Self;
        fn from_count(count: u32) -> Self;
        fn abs(self) -> Self;
        fn is_finite(self) -> bool;
        fn mul_add(self, factor: Self, term: Self) -> Self;
        /// How many floats lie between it and zero, with its sign.
        fn rank(self) -> i64;
    }
}

macro_rules! floats {
    ($($float:ty)*) => {$(
        impl Float for $float {}
        impl sealed::Float for $float {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const EPSILON: Self = <$float>::EPSILON;
            fn from_count(count: u32) -> Self { count as Self }
            fn abs(self) -> Self { self.abs() }
            fn is_finite(self) -> bool { self.is_finite() }
            fn mul_add(self, factor: Self, term: Self) -> Self { self.mul_add(factor, term) }
            fn rank(self) -> i64 { self.abs().to_bits() as i64 * self.signum() as i64 }
        }
    )*};
}
floats!(f32 f64);

/// A rounded result, and what the rounding lost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Compensated<F> {
    /// What plain arithmetic gives.
    pub value: F,
    /// What must be added to that.
    pub error: F,
}

impl<F: Float> Compensated<F> {
    /// The value with its error made good.
    pub fn total(self) -> F {
        self.value + self.error
    }

    fn new(value: F, error: F) -> Self {
        Self { value, error: if value.is_finite() { error } else { F::ZERO } }
    }
}

/// `a + b` and its exact error, which is zero if the sum is not finite.
pub fn two_sum<F: Float>(a: F, b: F) -> Compensated<F> {
    let sum = a + b;
    let b_rounded = sum - a;
    Compensated::new(sum, (a - (sum - b_rounded)) + (b - b_rounded))
}

/// `a * b` and its exact error, which is zero if the product is not finite.
pub fn two_product<F: Float>(a: F, b: F) -> Compensated<F> {
    let product = a * b;
    Compensated::new(product, a.mul_add(b, -product))
}

/// Neumaier's sum: the plain sum, and the sum of each step's error.
pub fn sum<F: Float>(terms: impl IntoIterator<Item = F>) -> Compensated<F> {
    terms.into_iter().fold(Compensated::new(F::ZERO, F::ZERO), |so_far, term| {
        let step = two_sum(so_far.value, term);
        Compensated::new(step.value, so_far.error + step.error)
    })
}

/// The plain product, and each step's error carried through the later factors.
pub fn product<F: Float>(factors: impl IntoIterator<Item = F>) -> Compensated<F> {
    factors.into_iter().fold(Compensated::new(F::ONE, F::ZERO), |so_far, factor| {
        let step = two_product(so_far.value, factor);
        Compensated::new(step.value, so_far.error * factor + step.error)
    })
}

/// Shewchuk's sum, which loses nothing along the way while 16 partial sums can hold it.
pub fn precise_sum<F: Float>(terms: impl IntoIterator<Item = F>) -> F {
    let (mut partials, mut len) = ([F::ZERO; 16], 0);
    for mut term in terms {
        let mut kept = 0;
        for index in 0..len {
            let step = two_sum(term, partials[index]);
            term = step.value;
            // With no room left, the smallest partial goes.
            if step.error != F::ZERO && (index > 0 || len < partials.len()) {
                partials[kept] = step.error;
                kept += 1;
            }
        }
        partials[kept] = term;
        len = kept + 1;
    }
    partials[..len].iter().fold(F::ZERO, |total, &partial| total + partial)
}

/// How many steps from one float to the next lead from `a` to `b`; none unless both are finite.
pub fn ulp_distance<F: Float>(a: F, b: F) -> Option<u64> {
    (a.is_finite() && b.is_finite()).then(|| a.rank().abs_diff(b.rank()))
}

/// Whether `a` and `b` differ by at most `tolerance` ULPs.
///
/// If either is at most 1 in size, the ULP is that of 1. What is not finite equals nothing.
pub fn nearly_equal<F: Float>(a: F, b: F, tolerance: u32) -> bool {
    if a.abs() <= F::ONE || b.abs() <= F::ONE {
        return (a - b).abs() <= F::from_count(tolerance) * F::EPSILON;
    }
    ulp_distance(a, b).is_some_and(|distance| distance <= tolerance.into())
}
