// Sums and products that keep their rounding errors. Fast-math options undo them.
//
// Lane 0 of a pair is what plain arithmetic gives, and lane 1 is what must be added to that.
#ifndef PORT_COMPENSATED_H
#define PORT_COMPENSATED_H

#include "constants.h"
#include "vector.h"

#ifdef PORT_HAS_F32

// `PORT_EXACT_` marks a variable whose arithmetic must not be rearranged, `PORT_UNFUSED_` a function
// whose products must be rounded, and `PORT_FMA_` gives `a * b + c` with one rounding.
#if defined(PORT_HLSL)
#define PORT_EXACT_ precise
#define PORT_UNFUSED_
#define PORT_FMA_f32_ port_product_error_

// HLSL has no fused operation on floats. Halves of 12 bits have exact products, and so give the same
// where `c` is the negated product.
port_f32 port_product_error_(port_f32 a, port_f32 b, port_f32 c) {
    precise port_f32 a_high = asfloat((asuint(a) + 0x800u) & 0xfffff000u), a_low = a - a_high;
    precise port_f32 b_high = asfloat((asuint(b) + 0x800u) & 0xfffff000u), b_low = b - b_high;
    precise port_f32 error = a_high * b_high + c + a_high * b_low + a_low * b_high + a_low * b_low;
    return error;
}
#elif defined(PORT_OPENCL)
#define PORT_EXACT_
#define PORT_UNFUSED_ _Pragma("OPENCL FP_CONTRACT OFF")
#define PORT_FMA_f32_ fma
#define PORT_FMA_f64_ fma
#else
#include <math.h>
// GCC fuses across statements, and knows no pragma against that.
#define PORT_EXACT_ volatile
#define PORT_UNFUSED_
#define PORT_FMA_f32_ fmaf
#define PORT_FMA_f64_ fma
#endif

#define PORT_PARTIALS_ 16u

#define PORT_COMPENSATED_(type, real, pair)                                                        \
    /* The error of a result that is not finite is zero. */                                        \
    PORT_INLINE pair port_pair_##type##_(real value, real error) {                                 \
        port_bool is_finite = value >= PORT_MIN(type) && value <= PORT_MAX(type);                  \
        return PORT_VEC(type, 2, value, is_finite ? error : (real)0);                              \
    }                                                                                              \
                                                                                                   \
    /* `a + b` and its exact error. */                                                             \
    PORT_INLINE pair port_two_sum_##type(real a, real b) {                                         \
        PORT_EXACT_ real sum = a + b;                                                              \
        PORT_EXACT_ real b_rounded = sum - a;                                                      \
        PORT_EXACT_ real error = (a - (sum - b_rounded)) + (b - b_rounded);                        \
        return port_pair_##type##_(sum, error);                                                    \
    }                                                                                              \
                                                                                                   \
    /* `a * b` and its exact error. */                                                             \
    PORT_INLINE pair port_two_product_##type(real a, real b) {                                     \
        PORT_EXACT_ real product = a * b;                                                          \
        return port_pair_##type##_(product, PORT_FMA_##type##_(a, b, -product));                   \
    }                                                                                              \
                                                                                                   \
    /* One step of Neumaier's sum, which starts at (0, 0). */                                      \
    PORT_INLINE pair port_sum_##type(pair so_far, real term) {                                     \
        pair next = port_two_sum_##type(PORT_LANE(so_far, 0), term);                               \
        PORT_EXACT_ real error = PORT_LANE(so_far, 1) + PORT_LANE(next, 1);                        \
        return port_pair_##type##_(PORT_LANE(next, 0), error);                                     \
    }                                                                                              \
                                                                                                   \
    /* One step of the compensated product, which starts at (1, 0). */                             \
    PORT_INLINE pair port_product_##type(pair so_far, real factor) {                               \
        PORT_UNFUSED_                                                                              \
        pair next = port_two_product_##type(PORT_LANE(so_far, 0), factor);                         \
        PORT_EXACT_ real carried = PORT_LANE(so_far, 1) * factor;                                  \
        PORT_EXACT_ real error = carried + PORT_LANE(next, 1);                                     \
        return port_pair_##type##_(PORT_LANE(next, 0), error);                                     \
    }                                                                                              \
                                                                                                   \
    /* Shewchuk's sum. Set `count` to 0, add each term, and ask for the total. */                  \
    typedef struct {                                                                               \
        real partials[PORT_PARTIALS_];                                                             \
        port_u32 count;                                                                            \
    } port_precise_sum_##type;                                                                     \
                                                                                                   \
    PORT_INLINE void port_precise_add_##type(PORT_INOUT(port_precise_sum_##type) sum, real term) { \
        port_u32 count = PORT_AT(sum).count, kept = 0;                                             \
        for (port_u32 index = 0; index < count; index++) {                                         \
            pair next = port_two_sum_##type(term, PORT_AT(sum).partials[index]);                   \
            term = PORT_LANE(next, 0);                                                             \
            /* With no room left, the smallest partial goes. */                                    \
            if (PORT_LANE(next, 1) != 0 && (index > 0 || count < PORT_PARTIALS_))                  \
                PORT_AT(sum).partials[kept++] = PORT_LANE(next, 1);                                \
        }                                                                                          \
        PORT_AT(sum).partials[kept] = term;                                                        \
        PORT_AT(sum).count = kept + 1u;                                                            \
    }                                                                                              \
                                                                                                   \
    PORT_INLINE real port_precise_total_##type(port_precise_sum_##type sum) {                      \
        PORT_EXACT_ real total = 0;                                                                \
        for (port_u32 index = 0; index < sum.count; index++)                                       \
            total += sum.partials[index];                                                          \
        return total;                                                                              \
    }

PORT_COMPENSATED_(f32, port_f32, port_f32x2)
#if defined(PORT_HAS_F64) && !defined(PORT_HLSL)
PORT_COMPENSATED_(f64, port_f64, port_f64x2)
#endif

#endif
#endif
