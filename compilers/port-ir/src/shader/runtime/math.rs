// Elementary functions without branches or tables. Polynomials are Taylor's, but for `atan`, whose
// fit is that of the OpenCL library.

use core::f32::consts::{FRAC_2_PI, FRAC_PI_2, LN_2, LOG2_E};

const SIGN: u32 = 1 << 31;
/// Adding this leaves the nearest integer in the low bits.
const ROUNDER: f32 = 12582912.0;
/// The two parts of ln(2), of which the first has few enough bits to multiply exactly.
const LN_2_HIGH: f32 = 0.693115234375;
const LN_2_LOW: f32 = 3.1946184945309415e-5;

macro_rules! polynomial {
    ($x:ident; $last:expr) => { real($last) };
    ($x:ident; $first:expr, $($rest:expr),*) => { mul_add(polynomial!($x; $($rest),*), $x, real($first)) };
}

macro_rules! elementary {
    ($($function:item)*) => { $(#[cfg_attr(quick, inline(never))] #[cfg_attr(not(quick), inline(always))] $function)* };
}

elementary! {
    /// Keeps a NaN.
    fn within(x: Words, low: f32, high: f32) -> Words {
        select(flt(x, real(low)), real(low), select(flt(real(high), x), real(high), x))
    }

    /// e^r - 1, for r up to ln(2) / 2.
    fn small_expm1(r: Words) -> Words {
        mul_add(fmul(r, r), polynomial!(r; 0.5, 1. / 6., 1. / 24., 1. / 120., 1. / 720., 1. / 5040.), r)
    }

    /// e^r times two to the integer in `rounded`, in two steps since that may be out of range.
    fn scaled_exp(r: Words, rounded: Words) -> Words {
        let n = sub(rounded, real(ROUNDER));
        let (half, power) = (sar(n, splat(1)), |n| shl(add(n, splat(127)), splat(23)));
        fmul(fmul(fadd(small_expm1(r), real(1.0)), power(half)), power(sub(n, half)))
    }

    /// x less a whole number of ln(2), and that number plus `ROUNDER`.
    fn less_ln_2(x: Words) -> [Words; 2] {
        let rounded = mul_add(x, real(LOG2_E), real(ROUNDER));
        let n = fsub(real(ROUNDER), rounded);
        [mul_add(n, real(LN_2_LOW), mul_add(n, real(LN_2_HIGH), x)), rounded]
    }

    pub fn exp(x: Words) -> Words {
        let [r, rounded] = less_ln_2(within(x, -105.0, 89.0));
        scaled_exp(r, rounded)
    }

    pub fn exp2(x: Words) -> Words {
        let x = within(x, -152.0, 129.0);
        let rounded = fadd(x, real(ROUNDER));
        scaled_exp(fmul(fsub(x, fsub(rounded, real(ROUNDER))), real(LN_2)), rounded)
    }

    pub fn tanh(x: Words) -> Words {
        let size = within(and(x, splat(!SIGN)), 0.0, 10.0);
        let [r, rounded] = less_ln_2(fadd(size, size));
        let power = shl(add(sub(rounded, real(ROUNDER)), splat(127)), splat(23));
        let less_one = mul_add(power, small_expm1(r), fsub(power, real(1.0)));
        or(fdiv(less_one, fadd(less_one, real(2.0))), and(x, splat(SIGN)))
    }

    /// Splits x into 2^e times a number near one, and gives e and the logarithm of that number.
    /// For an x with no finite logarithm, e is the result.
    fn split_log(x: Words) -> [Words; 2] {
        let (is_tiny, root_of_half) = (flt(x, real(f32::MIN_POSITIVE)), splat(0x3f3504f3));
        let bits = sub(select(is_tiny, fmul(x, real(16777216.0)), x), root_of_half);
        let e = from_signed(sub(sar(bits, splat(23)), select(is_tiny, splat(24), splat(0))));
        let f = fsub(add(and(bits, splat(0x7fffff)), root_of_half), real(1.0));
        // ln(1 + f) is 2 atanh(s), and 2s is f - sf.
        let s = fdiv(f, fadd(f, real(2.0)));
        let z = fmul(s, s);
        let rest = mul_add(s, fsub(fmul(z, polynomial!(z; 2. / 3., 2. / 5., 2. / 7., 2. / 9.)), f), f);
        let special = select(feq(x, splat(0)), real(f32::NEG_INFINITY), select(flt(x, splat(0)), real(f32::NAN), x));
        [select(below(sub(x, splat(1)), real(f32::MAX)), e, special), rest]
    }

    pub fn log(x: Words) -> Words {
        let [e, rest] = split_log(x);
        mul_add(e, real(LN_2_HIGH), mul_add(e, real(LN_2_LOW), rest))
    }

    pub fn log2(x: Words) -> Words {
        let [e, rest] = split_log(x);
        mul_add(rest, real(LOG2_E), e)
    }

    /// The sine of x, so many quarter turns on. Its error grows with x from about 10,000.
    fn turned_sin(x: Words, quarters: u32) -> Words {
        let rounded = mul_add(x, real(FRAC_2_PI), real(ROUNDER));
        let n = fsub(real(ROUNDER), rounded);
        let r = mul_add(n, real(4.837512969970703e-4), mul_add(n, real(1.5703125), x));
        let r = within(mul_add(n, real(7.549789954891882e-8), r), -1.0, 1.0);
        let (z, quarters) = (fmul(r, r), add(rounded, splat(quarters)));
        let sine = mul_add(fmul(r, z), polynomial!(z; -1. / 6., 1. / 120., -1. / 5040., 1. / 362880.), r);
        let cosine = polynomial!(z; 1.0, -0.5, 1. / 24., -1. / 720., 1. / 40320., -1. / 3628800.);
        let is_even = eq(and(quarters, splat(1)), splat(0));
        xor(select(is_even, sine, cosine), shl(and(quarters, splat(2)), splat(30)))
    }

    pub fn sin(x: Words) -> Words {
        turned_sin(x, 0)
    }

    pub fn cos(x: Words) -> Words {
        turned_sin(x, 1)
    }

    pub fn atan(x: Words) -> Words {
        let size = and(x, splat(!SIGN));
        let is_steep = flt(real(1.0), size);
        let a = select(is_steep, fdiv(real(1.0), size), size);
        let z = fmul(a, a);
        let fit = polynomial!(z; -0.333332777, 0.199981138, -0.142603949, 0.109342352, -0.0835506842,
            0.0571784563, -0.0304383114, 0.0105330823, -0.00171113748);
        let r = mul_add(fmul(a, z), fit, a);
        or(select(is_steep, fsub(real(FRAC_PI_2), r), r), and(x, splat(SIGN)))
    }
}
