// Bit utilities. A `type` is `u8`, `u16`, `u32` or `u64`, and shifts stay below its width.
#ifndef PORT_BITS_H
#define PORT_BITS_H

#include "constants.h"

#define PORT_WIDTH_u8_ 8
#define PORT_WIDTH_u16_ 16
#define PORT_WIDTH_u32_ 32
#define PORT_WIDTH_u64_ 64

#define PORT_BIT(type, n) ((port_##type)((port_##type)1 << (n)))

// The lowest `n` bits, for any `n` from 0 to the width. Two shifts keep each below the width.
#define PORT_MASK(type, n) ((port_##type)(((port_##type)1 << (n) / 2 << ((n) + 1) / 2) - 1u))

// The lowest `n` bits of `x`, those above them, and the `n` that start at bit `first`.
#define PORT_LOW_BITS(type, x, n) ((port_##type)((x) & PORT_MASK(type, n)))
#define PORT_HIGH_BITS(type, x, n) ((port_##type)((port_##type)(x) >> (n)))
#define PORT_FIELD(type, x, first, n) PORT_LOW_BITS(type, PORT_HIGH_BITS(type, x, first), n)

// `high` above the `n` bits of `low`; and the same for two halves of `type`.
#define PORT_CONCAT(type, high, low, n) \
    ((port_##type)((port_##type)(high) << (n) | PORT_LOW_BITS(type, low, n)))
#define PORT_UPSAMPLE(type, high, low) PORT_CONCAT(type, high, low, PORT_WIDTH_##type##_ / 2)

// `x / 2^n` rounded up, and `x` rounded up to a multiple of `2^n`.
#define PORT_DIVIDE_UP(type, x, n) \
    ((port_##type)(PORT_HIGH_BITS(type, x, n) + (PORT_LOW_BITS(type, x, n) != 0 ? 1u : 0u)))
#define PORT_ROUND_UP(type, x, n) ((port_##type)(PORT_DIVIDE_UP(type, x, n) << (n)))

// A byte from eight conditions, the lowest bit first.
#define PORT_BYTE(b0, b1, b2, b3, b4, b5, b6, b7)                                \
    (((b0) ? 1u : 0u) | ((b1) ? 2u : 0u) | ((b2) ? 4u : 0u) | ((b3) ? 8u : 0u) | \
     ((b4) ? 16u : 0u) | ((b5) ? 32u : 0u) | ((b6) ? 64u : 0u) | ((b7) ? 128u : 0u))

PORT_INLINE port_u32 port_popcount_u32(port_u32 x) {
#if defined(PORT_HLSL)
    return countbits(x);
#elif defined(PORT_OPENCL)
    return popcount(x);
#else
    x -= x >> 1 & 0x55555555u;
    x = (x & 0x33333333u) + (x >> 2 & 0x33333333u);
    return ((x + (x >> 4)) & 0x0f0f0f0fu) * 0x01010101u >> 24;
#endif
}

// Leading and trailing zeros; zero has as many as its width.
PORT_INLINE port_u32 port_clz_u32(port_u32 x) {
#if defined(PORT_HLSL)
    return 31u - (port_u32)firstbithigh(x);
#elif defined(PORT_OPENCL)
    return clz(x);
#else
    for (port_u32 shift = 1; shift < 32; shift *= 2)
        x |= x >> shift;
    return port_popcount_u32(~x);
#endif
}
PORT_INLINE port_u32 port_ctz_u32(port_u32 x) { return port_popcount_u32(~x & (x - 1u)); }

#define PORT_NARROW_COUNTS_(type, width)                         \
    PORT_INLINE port_u32 port_popcount_##type(port_u32 x) {      \
        return port_popcount_u32(x & PORT_MAX(type));            \
    }                                                            \
    PORT_INLINE port_u32 port_clz_##type(port_u32 x) {           \
        return port_clz_u32(x & PORT_MAX(type)) - (32u - width); \
    }                                                            \
    PORT_INLINE port_u32 port_ctz_##type(port_u32 x) { return port_ctz_u32(x | 1u << width); }
PORT_NARROW_COUNTS_(u8, 8u)
PORT_NARROW_COUNTS_(u16, 16u)

PORT_INLINE port_u32 port_popcount_u64(port_u64 x) {
    return port_popcount_u32((port_u32)x) + port_popcount_u32((port_u32)(x >> 32));
}
PORT_INLINE port_u32 port_clz_u64(port_u64 x) {
    return x >> 32 ? port_clz_u32((port_u32)(x >> 32)) : 32 + port_clz_u32((port_u32)x);
}
PORT_INLINE port_u32 port_ctz_u64(port_u64 x) { return port_popcount_u64(~x & (x - 1)); }

// The position of set bit number `n` of `mask`, counted from 0 at the lowest; 32 if there is none.
PORT_INLINE port_u32 port_nth_bit(port_u32 mask, port_u32 n) {
    for (port_u32 passed = 0; passed < n && passed < 32; passed++)
        mask &= mask - 1u;
    return port_ctz_u32(mask);
}

#endif
