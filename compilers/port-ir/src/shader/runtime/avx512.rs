// A wave in one register of AVX-512.

pub type Words = __m512i;
pub type Flags = u16;

#[inline(always)]
pub fn bits(a: Flags) -> u32 {
    a as u32
}

#[inline(always)]
pub fn flags_of(bits: u32) -> Flags {
    bits as u16
}

const HAS_ROWS: bool = true;

pub mod wide_flags {
    use super::*;
    functions! {
        splat(a: bool) -> Flags = (a as u16).wrapping_neg();
        and(a: Flags, b: Flags) -> Flags = unsafe { _kand_mask16(a, b) };
        or(a: Flags, b: Flags) -> Flags = unsafe { _kor_mask16(a, b) };
        xor(a: Flags, b: Flags) -> Flags = unsafe { _kxor_mask16(a, b) };
        without(a: Flags, b: Flags) -> Flags = unsafe { _kandn_mask16(b, a) };
        select(c: Flags, a: Flags, b: Flags) -> Flags = or(and(a, c), without(b, c));
    }
}

pub mod wide_words {
    pub use super::derived::*;
    use super::*;
    by_intrinsic! {
        add(a, b) -> Words = _mm512_add_epi32;
        sub(a, b) -> Words = _mm512_sub_epi32;
        mul(a, b) -> Words = _mm512_mullo_epi32;
        and(a, b) -> Words = _mm512_and_si512;
        or(a, b) -> Words = _mm512_or_si512;
        xor(a, b) -> Words = _mm512_xor_si512;
        min(a, b) -> Words = _mm512_min_epu32;
        max(a, b) -> Words = _mm512_max_epu32;
        smin(a, b) -> Words = _mm512_min_epi32;
        smax(a, b) -> Words = _mm512_max_epi32;
        eq(a, b) -> Flags = _mm512_cmpeq_epi32_mask;
        below(a, b) -> Flags = _mm512_cmplt_epu32_mask;
        less(a, b) -> Flags = _mm512_cmplt_epi32_mask;
        fadd(a, b) -> Words = _mm512_add_ps;
        fsub(a, b) -> Words = _mm512_sub_ps;
        fmul(a, b) -> Words = _mm512_mul_ps;
        fdiv(a, b) -> Words = _mm512_div_ps;
        mul_add(a, b, c) -> Words = _mm512_fmadd_ps;
        lower_or_second(a, b) -> Words = _mm512_min_ps;
        higher_or_second(a, b) -> Words = _mm512_max_ps;
        sqrt(a) -> Words = _mm512_sqrt_ps;
        round(a) -> Words = _mm512_roundscale_ps::<8>;
        floor(a) -> Words = _mm512_roundscale_ps::<9>;
        ceil(a) -> Words = _mm512_roundscale_ps::<10>;
        trunc(a) -> Words = _mm512_roundscale_ps::<11>;
        feq(a, b) -> Flags = _mm512_cmp_ps_mask::<_CMP_EQ_OQ>;
        flt(a, b) -> Flags = _mm512_cmp_ps_mask::<_CMP_LT_OQ>;
        fle(a, b) -> Flags = _mm512_cmp_ps_mask::<_CMP_LE_OQ>;
        from_signed(a) -> Words = _mm512_cvtepi32_ps;
        from_unsigned(a) -> Words = _mm512_cvtepu32_ps;
        to_signed_or_lowest(a) -> Words = _mm512_cvttps_epi32;
        permute(lanes, a) -> Words = _mm512_permutexvar_epi32;
    }
    functions! {
        splat(a: u32) -> Words = unsafe { _mm512_set1_epi32(a as i32) };
        select(c: Flags, a: Words, b: Words) -> Words = unsafe { _mm512_mask_blend_epi32(c, b, a) };
        shl(a: Words, b: Words) -> Words = unsafe { _mm512_sllv_epi32(a, and(b, splat(31))) };
        shr(a: Words, b: Words) -> Words = unsafe { _mm512_srlv_epi32(a, and(b, splat(31))) };
        sar(a: Words, b: Words) -> Words = unsafe { _mm512_srav_epi32(a, and(b, splat(31))) };
        to_unsigned(a: Words) -> Words = unsafe { _mm512_cvttps_epu32(transmute(higher_or_second(a, splat(0)))) };
    }
}

/// Hides where a value came from, so that it is not loaded a second time after its check.
#[inline(always)]
unsafe fn settled(mut a: Words) -> Words {
    core::arch::asm!("/* {0} */", inout(zmm_reg) a, options(nomem, nostack, preserves_flags));
    a
}

#[inline(always)]
unsafe fn load_row(from: *mut u8, m: Flags) -> Words {
    _mm512_maskz_loadu_epi32(m, from as _)
}

#[inline(always)]
unsafe fn store_row(to: *mut u8, m: Flags, a: Words) {
    _mm512_mask_storeu_epi32(to as _, m, a)
}

#[inline(always)]
unsafe fn gather(start: *mut u8, offsets: Words, m: Flags) -> Words {
    _mm512_mask_i32gather_epi32::<1>(_mm512_setzero_si512(), m, offsets, start as _)
}

#[inline(always)]
unsafe fn scatter(start: *mut u8, offsets: Words, m: Flags, a: Words) {
    _mm512_mask_i32scatter_epi32::<1>(start as _, m, offsets, a)
}
