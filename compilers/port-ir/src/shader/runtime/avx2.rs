// A wave in one register of AVX2.

pub type Words = __m256i;

/// Each lane is all ones or all zeros.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Flags(__m256i);

#[inline(always)]
pub fn bits(a: Flags) -> u32 {
    unsafe { _mm256_movemask_ps(transmute(a)) as u32 }
}

#[inline(always)]
pub fn flags_of(bits: u32) -> Flags {
    let own = shl(splat(1), IOTA);
    eq(and(splat(bits), own), own)
}

const HAS_ROWS: bool = true;

pub mod wide_flags {
    use super::*;
    functions! {
        splat(a: bool) -> Flags = Flags(wide_words::splat((a as u32).wrapping_neg()));
        and(a: Flags, b: Flags) -> Flags = Flags(wide_words::and(a.0, b.0));
        or(a: Flags, b: Flags) -> Flags = Flags(wide_words::or(a.0, b.0));
        xor(a: Flags, b: Flags) -> Flags = Flags(wide_words::xor(a.0, b.0));
        without(a: Flags, b: Flags) -> Flags = Flags(unsafe { _mm256_andnot_si256(b.0, a.0) });
        select(c: Flags, a: Flags, b: Flags) -> Flags = or(and(a, c), without(b, c));
    }
}

pub mod wide_words {
    pub use super::derived::*;
    use super::*;
    by_intrinsic! {
        add(a, b) -> Words = _mm256_add_epi32;
        sub(a, b) -> Words = _mm256_sub_epi32;
        mul(a, b) -> Words = _mm256_mullo_epi32;
        and(a, b) -> Words = _mm256_and_si256;
        or(a, b) -> Words = _mm256_or_si256;
        xor(a, b) -> Words = _mm256_xor_si256;
        min(a, b) -> Words = _mm256_min_epu32;
        max(a, b) -> Words = _mm256_max_epu32;
        smin(a, b) -> Words = _mm256_min_epi32;
        smax(a, b) -> Words = _mm256_max_epi32;
        eq(a, b) -> Flags = _mm256_cmpeq_epi32;
        greater(a, b) -> Flags = _mm256_cmpgt_epi32;
        fadd(a, b) -> Words = _mm256_add_ps;
        fsub(a, b) -> Words = _mm256_sub_ps;
        fmul(a, b) -> Words = _mm256_mul_ps;
        fdiv(a, b) -> Words = _mm256_div_ps;
        mul_add(a, b, c) -> Words = _mm256_fmadd_ps;
        lower_or_second(a, b) -> Words = _mm256_min_ps;
        higher_or_second(a, b) -> Words = _mm256_max_ps;
        sqrt(a) -> Words = _mm256_sqrt_ps;
        round(a) -> Words = _mm256_round_ps::<8>;
        floor(a) -> Words = _mm256_round_ps::<9>;
        ceil(a) -> Words = _mm256_round_ps::<10>;
        trunc(a) -> Words = _mm256_round_ps::<11>;
        feq(a, b) -> Flags = _mm256_cmp_ps::<_CMP_EQ_OQ>;
        flt(a, b) -> Flags = _mm256_cmp_ps::<_CMP_LT_OQ>;
        fle(a, b) -> Flags = _mm256_cmp_ps::<_CMP_LE_OQ>;
        from_signed(a) -> Words = _mm256_cvtepi32_ps;
        to_signed_or_lowest(a) -> Words = _mm256_cvttps_epi32;
    }
    functions! {
        splat(a: u32) -> Words = unsafe { _mm256_set1_epi32(a as i32) };
        select(c: Flags, a: Words, b: Words) -> Words =
            unsafe { transmute(_mm256_blendv_ps(transmute(b), transmute(a), transmute(c))) };
        shl(a: Words, b: Words) -> Words = unsafe { _mm256_sllv_epi32(a, and(b, splat(31))) };
        shr(a: Words, b: Words) -> Words = unsafe { _mm256_srlv_epi32(a, and(b, splat(31))) };
        sar(a: Words, b: Words) -> Words = unsafe { _mm256_srav_epi32(a, and(b, splat(31))) };
        less(a: Words, b: Words) -> Flags = greater(b, a);
        below(a: Words, b: Words) -> Flags = less(xor(a, splat(1 << 31)), xor(b, splat(1 << 31)));
        permute(lanes: Words, a: Words) -> Words = unsafe { _mm256_permutevar8x32_epi32(a, lanes) };
        from_unsigned(a: Words) -> Words =
            mul_add(from_signed(shr(a, splat(16))), real(65536.0), from_signed(and(a, splat(0xffff))));
    }

    #[inline(always)]
    pub fn to_unsigned(a: Words) -> Words {
        let (a, half) = (higher_or_second(a, splat(0)), real(2147483648.0));
        select(flt(a, half), to_signed_or_lowest(a), xor(to_signed(fsub(a, half)), splat(1 << 31)))
    }
}

/// Hides where a value came from, so that it is not loaded a second time after its check.
#[inline(always)]
unsafe fn settled(mut a: Words) -> Words {
    core::arch::asm!("/* {0} */", inout(ymm_reg) a, options(nomem, nostack, preserves_flags));
    a
}

#[inline(always)]
unsafe fn load_row(from: *mut u8, m: Flags) -> Words {
    _mm256_maskload_epi32(from as _, m.0)
}

#[inline(always)]
unsafe fn store_row(to: *mut u8, m: Flags, a: Words) {
    // Some processors take long over a masked store.
    if is_all(m) { _mm256_storeu_si256(to as _, a) } else { _mm256_maskstore_epi32(to as _, m.0, a) }
}

#[inline(always)]
unsafe fn gather(start: *mut u8, offsets: Words, m: Flags) -> Words {
    _mm256_mask_i32gather_epi32::<1>(_mm256_setzero_si256(), start as _, offsets, m.0)
}

#[inline(never)]
unsafe fn scatter(start: *mut u8, offsets: Words, m: Flags, a: Words) {
    for lane in Each(bits(m)) {
        store_word(start, word_of(&offsets, lane), true, word_of(&a, lane));
    }
}
