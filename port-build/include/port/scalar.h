// Numbers of fixed width, and conversions between them.
// Macros name a type without its prefix: `PORT_CAST(u32, x)`.
#ifndef PORT_SCALAR_H
#define PORT_SCALAR_H

#include "target.h"

#if defined(PORT_HLSL)
typedef uint port_u32;
typedef int port_i32;
typedef uint64_t port_u64;
typedef int64_t port_i64;
// Macros, so that DXC is asked for types of 16 bits only where they are used.
#define port_u16 uint16_t
#define port_i16 int16_t
#elif defined(PORT_OPENCL)
typedef uchar port_u8;
typedef char port_i8;
typedef ushort port_u16;
typedef short port_i16;
typedef uint port_u32;
typedef int port_i32;
typedef ulong port_u64;
typedef long port_i64;
#else
// Not <stdint.h>, whose names clash with those of vmlinux.h.
typedef unsigned char port_u8;
typedef signed char port_i8;
typedef unsigned short port_u16;
typedef short port_i16;
typedef unsigned int port_u32;
typedef int port_i32;
typedef unsigned long long port_u64;
typedef long long port_i64;
#endif

#if defined(PORT_HLSL) || defined(PORT_OPENCL)
typedef bool port_bool;
#else
typedef _Bool port_bool;
#endif

#ifdef PORT_HAS_F32
typedef float port_f32;
#endif
#ifdef PORT_HAS_F64
#ifdef PORT_OPENCL
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef double port_f64;
#endif

// The widest unsigned integer.
#ifdef PORT_HAS_ALL_WIDTHS
typedef port_u64 port_size;
#else
typedef port_u32 port_size;
#endif

// The default types have 32 bits, or 64 where these macros are defined.
#ifdef PORT_DEFAULT_INT_64
typedef port_i64 port_int;
typedef port_u64 port_uint;
#else
typedef port_i32 port_int;
typedef port_u32 port_uint;
#endif
#ifdef PORT_DEFAULT_FLOAT_64
typedef port_f64 port_float;
#elif defined(PORT_HAS_F32)
typedef port_f32 port_float;
#endif

// Converts as C does, without saturation.
#define PORT_CAST(type, x) ((port_##type)(x))

#define PORT_CLAMP(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))

// Floats as their bits. An `f64` also comes in two words, for devices with no wider integer.
#if defined(PORT_HLSL)
port_u32 port_f32_bits(port_f32 x) { return asuint(x); }
port_f32 port_f32_from_bits(port_u32 bits) { return asfloat(bits); }
port_f64 port_f64_from_words(port_u32 low, port_u32 high) { return asdouble(low, high); }
port_u32 port_f64_word(port_f64 x, port_u32 index) {
    uint low, high;
    asuint(x, low, high);
    return index == 0 ? low : high;
}
port_u64 port_f64_bits(port_f64 x) { return (port_u64)port_f64_word(x, 1) << 32 | port_f64_word(x, 0); }
port_f64 port_f64_from_bits(port_u64 bits) { return asdouble((port_u32)bits, (port_u32)(bits >> 32)); }
#elif defined(PORT_HAS_F32)
#define PORT_PUN_(name, from, to) \
    PORT_INLINE to name(from x) { \
        union {                   \
            from before;          \
            to after;             \
        } both = {x};             \
        return both.after;        \
    }
PORT_PUN_(port_f32_bits, port_f32, port_u32)
PORT_PUN_(port_f32_from_bits, port_u32, port_f32)
#ifdef PORT_HAS_F64
PORT_PUN_(port_f64_bits, port_f64, port_u64)
PORT_PUN_(port_f64_from_bits, port_u64, port_f64)
PORT_INLINE port_f64 port_f64_from_words(port_u32 low, port_u32 high) {
    return port_f64_from_bits((port_u64)high << 32 | low);
}
PORT_INLINE port_u32 port_f64_word(port_f64 x, port_u32 index) {
    return (port_u32)(port_f64_bits(x) >> 32 * index);
}
#endif
#endif

#endif
