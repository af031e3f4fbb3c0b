// Comparison of floats in units of the last place.
#ifndef PORT_ULP_H
#define PORT_ULP_H

#include "constants.h"

// How many steps from one float to the next lead from `a` to `b`; all ones unless both are finite.
#define PORT_ULP_DISTANCE_(type, bits, infinity)                                            \
    PORT_INLINE port_##bits port_ulp_distance_##type##_bits(port_##bits a, port_##bits b) { \
        port_##bits size_mask = PORT_MAX(bits) >> 1, x = a & size_mask, y = b & size_mask;  \
        if (x >= (infinity) || y >= (infinity))                                             \
            return PORT_MAX(bits);                                                          \
        return (a ^ b) > size_mask ? x + y : x > y ? x - y : y - x;                         \
    }

// `port_nearly_equal` allows `tolerance` such steps, which are those of 1 if either side is at most
// 1 in size. What is not finite equals nothing.
#define PORT_ULP_FLOATS_(type, bits)                                                                   \
    PORT_INLINE port_##bits port_ulp_distance_##type(port_##type a, port_##type b) {                   \
        return port_ulp_distance_##type##_bits(port_##type##_bits(a), port_##type##_bits(b));          \
    }                                                                                                  \
    PORT_INLINE port_bool port_nearly_equal_##type(port_##type a, port_##type b, port_u32 tolerance) { \
        port_##bits steps = port_ulp_distance_##type(a, b);                                            \
        port_##type allowed = (port_##type)tolerance * PORT_EPSILON(type);                             \
        if (steps == PORT_MAX(bits))                                                                   \
            return 0 != 0;                                                                             \
        if ((a >= -1 && a <= 1) || (b >= -1 && b <= 1))                                                \
            return a - b <= allowed && b - a <= allowed;                                               \
        return steps <= tolerance;                                                                     \
    }

PORT_ULP_DISTANCE_(f32, u32, 0x7f800000u)
#ifdef PORT_HAS_F32
PORT_ULP_FLOATS_(f32, u32)
#endif
PORT_ULP_DISTANCE_(f64, u64, (port_u64)0x7ff << 52)
#ifdef PORT_HAS_F64
PORT_ULP_FLOATS_(f64, u64)
#endif

#endif
