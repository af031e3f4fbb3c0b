// Vectors such as `port_f32x3`: the language's own in OpenCL C and HLSL, and structs in C.
// A macro takes the lane type and the number of lanes, and may evaluate an argument once a lane.
#ifndef PORT_VECTOR_H
#define PORT_VECTOR_H

#include "scalar.h"

#if defined(PORT_HLSL) || defined(PORT_OPENCL)
#define PORT_VECTOR_(type, native, lanes, room) typedef native##lanes port_##type##x##lanes;
#else
#define PORT_VECTOR_(type, native, lanes, room)                       \
    typedef struct {                                                  \
        _Alignas(room * sizeof(port_##type)) port_##type lane[lanes]; \
    } port_##type##x##lanes;
#endif

#ifdef PORT_HAS_ALL_WIDTHS
#define PORT_LONG_VECTORS_(type, native) \
    PORT_VECTOR_(type, native, 8, 8) PORT_VECTOR_(type, native, 16, 16)
#else
#define PORT_LONG_VECTORS_(type, native)
#endif
#define PORT_VECTORS_(type, native)  \
    PORT_VECTOR_(type, native, 2, 2) \
    PORT_VECTOR_(type, native, 3, 4) \
    PORT_VECTOR_(type, native, 4, 4) \
    PORT_LONG_VECTORS_(type, native)

PORT_VECTORS_(u32, uint)
PORT_VECTORS_(i32, int)
#ifdef PORT_HAS_ALL_WIDTHS
PORT_VECTORS_(u8, uchar)
PORT_VECTORS_(i8, char)
PORT_VECTORS_(u16, ushort)
PORT_VECTORS_(i16, short)
PORT_VECTORS_(u64, ulong)
PORT_VECTORS_(i64, long)
#else
PORT_VECTORS_(u64, uint64_t)
PORT_VECTORS_(i64, int64_t)
#define port_u16x2 uint16_t2
#define port_u16x3 uint16_t3
#define port_u16x4 uint16_t4
#define port_i16x2 int16_t2
#define port_i16x3 int16_t3
#define port_i16x4 int16_t4
#endif
#ifdef PORT_HAS_F32
PORT_VECTORS_(f32, float)
#endif
#ifdef PORT_HAS_F64
PORT_VECTORS_(f64, double)
#endif

// A vector from its lanes, and one lane to read or assign.
#if defined(PORT_HLSL)
#define PORT_VEC(type, n, ...) port_##type##x##n(__VA_ARGS__)
#define PORT_LANE(v, index) (v)[index]
#elif defined(PORT_OPENCL)
#define PORT_VEC(type, n, rest...) ((port_##type##x##n)(rest))
#define PORT_LANE(v, index) (v)[index]
#else
#define PORT_VEC(type, n, ...) ((port_##type##x##n){{__VA_ARGS__}})
#define PORT_LANE(v, index) (v).lane[index]
#endif

// The vector whose lane `i` is `lane(i, ...)`.
#ifdef PORT_OPENCL
// NVIDIA's driver takes variadic macros only in GNU's spelling.
#define PORT_BUILD_(type, n, lane, rest...) PORT_VEC(type, n, PORT_LANES_##n##_(0, (port_##type)lane, rest))
#define PORT_LANES_2_(i, f, rest...) f((i), rest), f((i + 1), rest)
#define PORT_LANES_3_(i, f, rest...) PORT_LANES_2_(i, f, rest), f((i + 2), rest)
#define PORT_LANES_4_(i, rest...) PORT_LANES_2_(i, rest), PORT_LANES_2_(i + 2, rest)
#define PORT_LANES_8_(i, rest...) PORT_LANES_4_(i, rest), PORT_LANES_4_(i + 4, rest)
#define PORT_LANES_16_(i, rest...) PORT_LANES_8_(i, rest), PORT_LANES_8_(i + 8, rest)
#else
#define PORT_BUILD_(type, n, lane, ...) PORT_VEC(type, n, PORT_LANES_##n##_(0, (port_##type)lane, __VA_ARGS__))
#define PORT_LANES_2_(i, f, ...) f((i), __VA_ARGS__), f((i + 1), __VA_ARGS__)
#define PORT_LANES_3_(i, f, ...) PORT_LANES_2_(i, f, __VA_ARGS__), f((i + 2), __VA_ARGS__)
#define PORT_LANES_4_(i, ...) PORT_LANES_2_(i, __VA_ARGS__), PORT_LANES_2_(i + 2, __VA_ARGS__)
#define PORT_LANES_8_(i, ...) PORT_LANES_4_(i, __VA_ARGS__), PORT_LANES_4_(i + 4, __VA_ARGS__)
#define PORT_LANES_16_(i, ...) PORT_LANES_8_(i, __VA_ARGS__), PORT_LANES_8_(i + 8, __VA_ARGS__)
#endif

#define PORT_SAME_(i, x) (x)
#define PORT_CALL_1_(i, f, a) (f(PORT_LANE(a, i)))
#define PORT_CALL_2_(i, f, a, b) (f(PORT_LANE(a, i), PORT_LANE(b, i)))
#define PORT_CALL_3_(i, f, a, b, c) (f(PORT_LANE(a, i), PORT_LANE(b, i), PORT_LANE(c, i)))
#define PORT_INFIX_(i, a, op, b) (PORT_LANE(a, i) op PORT_LANE(b, i))

// `x` in every lane.
#define PORT_SPLAT(type, n, x) PORT_BUILD_(type, n, PORT_SAME_, x)

// A function, a macro or a prefix operator on each lane. The results are cast to `type`.
#define PORT_MAP(type, n, f, a) PORT_BUILD_(type, n, PORT_CALL_1_, f, a)
#define PORT_MAP2(type, n, f, a, b) PORT_BUILD_(type, n, PORT_CALL_2_, f, a, b)
#define PORT_MAP3(type, n, f, a, b, c) PORT_BUILD_(type, n, PORT_CALL_3_, f, a, b, c)
#define PORT_CONVERT(type, n, v) PORT_MAP(type, n, (port_##type), v)

// A binary operator on each lane; a true comparison gives 1. For a scalar side, use `PORT_SPLAT`.
#define PORT_OP(type, n, a, op, b) PORT_BUILD_(type, n, PORT_INFIX_, a, op, b)

// The three lanes `(y, z, x)`.
#define PORT_ROTATE3(type, v) PORT_VEC(type, 3, PORT_LANE(v, 1), PORT_LANE(v, 2), PORT_LANE(v, 0))

#endif
