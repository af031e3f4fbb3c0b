// Operations on one lane. Floats are passed as their bits. None of them can trap.

macro_rules! functions {
    ($($name:ident($($input:ident: $ty:ty),*) -> $result:ty = $body:expr;)*) => {
        $(#[inline(always)] pub fn $name($($input: $ty),*) -> $result { $body })*
    };
}

pub mod flags {
    functions! {
        and(a: bool, b: bool) -> bool = a & b;
        or(a: bool, b: bool) -> bool = a | b;
        xor(a: bool, b: bool) -> bool = a ^ b;
        select(c: bool, a: bool, b: bool) -> bool = if c { a } else { b };
    }
}

macro_rules! numbers {
    ($u:ident $i:ident $f:ident, $double_u:ident $double_i:ident, $sqrt:literal $fma:literal) => {
        extern "C" {
            #[link_name = $sqrt]
            fn c_sqrt(x: $f) -> $f;
            #[link_name = $fma]
            fn c_fma(a: $f, b: $f, c: $f) -> $f;
        }
        const SIGN: $u = 1 << ($u::BITS - 1);
        /// From here on every float is whole.
        const WHOLE: $f = 1.0 / $f::EPSILON;
        functions! {
            real(a: $u) -> $f = $f::from_bits(a);
            add(a: $u, b: $u) -> $u = a.wrapping_add(b);
            sub(a: $u, b: $u) -> $u = a.wrapping_sub(b);
            mul(a: $u, b: $u) -> $u = a.wrapping_mul(b);
            and(a: $u, b: $u) -> $u = a & b;
            or(a: $u, b: $u) -> $u = a | b;
            xor(a: $u, b: $u) -> $u = a ^ b;
            select(c: bool, a: $u, b: $u) -> $u = if c { a } else { b };
            shl(a: $u, b: $u) -> $u = a.wrapping_shl(b as u32);
            shr(a: $u, b: $u) -> $u = a.wrapping_shr(b as u32);
            sar(a: $u, b: $u) -> $u = (a as $i).wrapping_shr(b as u32) as $u;
            min(a: $u, b: $u) -> $u = select(a < b, a, b);
            max(a: $u, b: $u) -> $u = select(a < b, b, a);
            smin(a: $u, b: $u) -> $u = select(less(a, b), a, b);
            smax(a: $u, b: $u) -> $u = select(less(a, b), b, a);
            eq(a: $u, b: $u) -> bool = a == b;
            below(a: $u, b: $u) -> bool = a < b;
            less(a: $u, b: $u) -> bool = (a as $i) < b as $i;
            // By zero, these give what the guards for drivers do.
            div(a: $u, b: $u) -> $u = if b == 0 { !0 } else { a / b };
            rem(a: $u, b: $u) -> $u = if b == 0 { !0 } else { a % b };
            sdiv(a: $u, b: $u) -> $u = if b == 0 { !0 } else { (a as $i).wrapping_div(b as $i) as $u };
            srem(a: $u, b: $u) -> $u = if b == 0 { a } else { (a as $i).wrapping_rem(b as $i) as $u };
            mul_high(a: $u, b: $u) -> $u = (a as $double_u * b as $double_u >> $u::BITS) as $u;
            smul_high(a: $u, b: $u) -> $u = (a as $i as $double_i * b as $i as $double_i >> $u::BITS) as $u;
            count_ones(a: $u) -> $u = a.count_ones() as $u;
            leading_zeros(a: $u) -> $u = a.leading_zeros() as $u;
            trailing_zeros(a: $u) -> $u = a.trailing_zeros() as $u;
            reverse(a: $u) -> $u = a.reverse_bits();
            fadd(a: $u, b: $u) -> $u = (real(a) + real(b)).to_bits();
            fsub(a: $u, b: $u) -> $u = (real(a) - real(b)).to_bits();
            fmul(a: $u, b: $u) -> $u = (real(a) * real(b)).to_bits();
            fdiv(a: $u, b: $u) -> $u = (real(a) / real(b)).to_bits();
            // SAFETY: the C library's function takes any numbers.
            fused(a: $u, b: $u, c: $u) -> $u = unsafe { c_fma(real(a), real(b), real(c)).to_bits() };
            mul_add(a: $u, b: $u, c: $u) -> $u =
                if cfg!(any(target_feature = "fma", target_arch = "aarch64")) { fused(a, b, c) } else { fadd(fmul(a, b), c) };
            // SAFETY: as above.
            sqrt(a: $u) -> $u = unsafe { if real(a) >= 0.0 { c_sqrt(real(a)) } else { $f::NAN } }.to_bits();
            fmin(a: $u, b: $u) -> $u = real(a).min(real(b)).to_bits();
            fmax(a: $u, b: $u) -> $u = real(a).max(real(b)).to_bits();
            round(a: $u) -> $u = select(real(a & !SIGN) < WHOLE, (real(a & !SIGN) + WHOLE - WHOLE).to_bits() | a & SIGN, a);
            floor(a: $u) -> $u = select(flt(a, round(a)), (real(round(a)) - 1.0).to_bits(), round(a));
            ceil(a: $u) -> $u = floor(a ^ SIGN) ^ SIGN;
            trunc(a: $u) -> $u = floor(a & !SIGN) | a & SIGN;
            feq(a: $u, b: $u) -> bool = real(a) == real(b);
            flt(a: $u, b: $u) -> bool = real(a) < real(b);
            fle(a: $u, b: $u) -> bool = real(a) <= real(b);
            from_signed(a: $u) -> $u = (a as $i as $f).to_bits();
            from_unsigned(a: $u) -> $u = (a as $f).to_bits();
            to_signed(a: $u) -> $u = real(a) as $i as $u;
            to_unsigned(a: $u) -> $u = real(a) as $u;
        }
    };
}

pub mod words {
    numbers!(u32 i32 f32, u64 i64, "sqrtf" "fmaf");

    functions! {
        pack(low: u32, high: u32) -> u64 = low as u64 | (high as u64) << 32;
        to_double(a: u32) -> u64 = (real(a) as f64).to_bits();
    }

    #[inline]
    pub fn from_half(half: u32) -> u32 {
        let size = (half & 0x7fff) << 13;
        // Scaling moves the exponent, and makes a subnormal number normal.
        let finite = (real(size) * real(239 << 23)).to_bits();
        select(size >= 0x7c00 << 13, size | 0xff << 23, finite) | (half & 0x8000) << 16
    }

    #[inline]
    pub fn to_half(a: u32) -> u32 {
        let size = a & !SIGN;
        // Beside one half, a float's last bit is worth that of a subnormal `half`.
        let subnormal = (real(size) + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
        let normal = size.wrapping_sub(112 << 23).wrapping_add(0xfff + (size >> 13 & 1)) >> 13;
        let finite = select(size < 113 << 23, subnormal, min(normal, 0x7c00));
        select(size > 0xff << 23, 0x7e00, finite) | a >> 16 & 0x8000
    }
}

pub mod longs {
    numbers!(u64 i64 f64, u128 i128, "sqrt" "fma");

    functions! {
        low(a: u64) -> u32 = a as u32;
        high(a: u64) -> u32 = (a >> 32) as u32;
        from_double(a: u64) -> u32 = (real(a) as f32).to_bits();
        long_to_float(a: u64) -> u32 = (a as i64 as f32).to_bits();
        unsigned_long_to_float(a: u64) -> u32 = (a as f32).to_bits();
    }
}
