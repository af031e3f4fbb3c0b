// Half precision, in integer arithmetic so that every target agrees on every bit.
#ifndef PORT_HALF_H
#define PORT_HALF_H

#include "bits.h"

// The nearest half to the `f32` with these bits, ties to even. A NaN stays one, and becomes quiet.
PORT_INLINE port_u32 port_f16_from_f32_bits(port_u32 bits) {
    port_u32 top = bits >> 16 & 0x8000u, size = bits & 0x7fffffffu;
    if (size > 0x7f800000u)
        return top | 0x7e00u | (size >> 13 & 0x3ffu);
    if (size >= 0x477ff000u) // 65520
        return top | 0x7c00u;
    if (size <= 0x33000000u) // 2^-25
        return top;
    port_u32 digits = size - 0x38000000u, dropped = 13;
    if (size < 0x38800000u) { // 2^-14, below which halves are subnormal
        digits = (size & 0x7fffffu) | 0x800000u;
        dropped = 126u - (size >> 23);
    }
    return top | (digits + (1u << (dropped - 1u)) - 1u + (digits >> dropped & 1u)) >> dropped;
}

// The bits of the `f32` that equals the half in the low 16 of `bits`. A NaN becomes quiet.
PORT_INLINE port_u32 port_f16_to_f32_bits(port_u32 bits) {
    port_u32 top = (bits & 0x8000u) << 16, size = bits & 0x7fffu;
    if (size >= 0x7c00u)
        return top | (size > 0x7c00u ? 0x7fc00000u : 0x7f800000u) | size << 13;
    if (size >= 0x400u)
        return top | ((size << 13) + 0x38000000u);
    if (size == 0)
        return top;
    port_u32 missing = port_clz_u32(size) - 21u;
    return top | ((size << (13u + missing)) + ((112u - missing) << 23));
}

#ifdef PORT_HAS_F32
PORT_INLINE port_u32 port_f16_from_f32(port_f32 x) { return port_f16_from_f32_bits(port_f32_bits(x)); }
PORT_INLINE port_f32 port_f16_to_f32(port_u32 bits) {
    return port_f32_from_bits(port_f16_to_f32_bits(bits));
}
#endif

#endif
