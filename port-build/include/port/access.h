// Typed reads, writes and copies.
//
// `units` is anything that gives units under `[]`: an array, a pointer into any address space, or an
// HLSL buffer. An `offset` counts elements of `type`, which may also be `f16`. Arguments may be
// evaluated more than once.
#ifndef PORT_ACCESS_H
#define PORT_ACCESS_H

#include "unit.h"
#include "vector.h"

#define PORT_READ(type, units, offset) PORT_GET_##type##_(offset, PORT_INDEX_, units, 0u)
#define PORT_READ_VEC(type, n, units, offset) \
    PORT_GET_VEC_(PORT_VALUE_##type##_, n, PORT_GET_##type##_, offset, PORT_INDEX_, units, 0u)

// Threads may write different narrow elements of one unit, but not in HLSL.
#define PORT_WRITE(type, units, offset, value)    \
    do {                                          \
        PORT_PUT_##type##_(units, offset, value); \
    } while (0)
#define PORT_WRITE_VEC(type, n, units, offset, v) \
    PORT_PUT_VEC_(PORT_VALUE_##type##_, type, n, units, offset, v)

// Copies `count` units, the first one first.
#define PORT_COPY(to, to_offset, from, from_offset, count)                       \
    do {                                                                         \
        for (port_u32 port_unit_ = 0; port_unit_ < (count); port_unit_++)        \
            (to)[(to_offset) + port_unit_] = (from)[(from_offset) + port_unit_]; \
    } while (0)

// Element `i` after unit `at`, where `fetch(from, position)` gives a unit.
#define PORT_INDEX_(units, position) (units)[position]
#define PORT_GET_u8_(i, fetch, from, at) port_unit_u8(fetch(from, (at) + (i) / 4u), (i) % 4u)
#define PORT_GET_i8_(i, fetch, from, at) port_unit_i8(fetch(from, (at) + (i) / 4u), (i) % 4u)
#define PORT_GET_u16_(i, fetch, from, at) port_unit_u16(fetch(from, (at) + (i) / 2u), (i) % 2u)
#define PORT_GET_i16_(i, fetch, from, at) port_unit_i16(fetch(from, (at) + (i) / 2u), (i) % 2u)
#define PORT_GET_f16_(i, fetch, from, at) port_unit_f16(fetch(from, (at) + (i) / 2u), (i) % 2u)
#define PORT_GET_u32_(i, fetch, from, at) fetch(from, (at) + (i))
#define PORT_GET_i32_(i, fetch, from, at) port_unit_i32(fetch(from, (at) + (i)))
#define PORT_GET_f32_(i, fetch, from, at) port_unit_f32(fetch(from, (at) + (i)))
#define PORT_GET_u64_(i, fetch, from, at) \
    (fetch(from, (at) + 2u * (i)) | (port_u64)fetch(from, (at) + 2u * (i) + 1u) << 32)
#define PORT_GET_i64_(i, fetch, from, at) ((port_i64)PORT_GET_u64_(i, fetch, from, at))
#define PORT_GET_f64_(i, fetch, from, at) \
    port_f64_from_words(fetch(from, (at) + 2u * (i)), fetch(from, (at) + 2u * (i) + 1u))
#define PORT_GET_LANE_(i, get, offset, fetch, from, at) (get((offset) + i, fetch, from, at))
#define PORT_GET_VEC_(type, n, get, offset, fetch, from, at) \
    PORT_BUILD_(type, n, PORT_GET_LANE_, get, offset, fetch, from, at)

#ifndef PORT_HLSL
#if defined(__BIG_ENDIAN__) || (defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define PORT_BYTE_OF_LANE_(lane) (3u - (lane))
#else
#define PORT_BYTE_OF_LANE_(lane) (lane)
#endif
// Stores `count` bytes from `lane` on. Bytes may alias a unit, where a 16-bit integer may not.
#define PORT_DEFINE_STORE_(qualifiers)                                                         \
    PORT_INLINE PORT_OVERLOAD_ void port_store_(qualifiers void *unit, port_u32 lane,          \
                                                port_u32 count, port_u32 value) {              \
        ((qualifiers port_u8 *)unit)[PORT_BYTE_OF_LANE_(lane)] = (port_u8)value;               \
        if (count == 2u)                                                                       \
            ((qualifiers port_u8 *)unit)[PORT_BYTE_OF_LANE_(lane + 1u)] = (port_u8)(value >> 8); \
    }
#ifdef PORT_OPENCL
#define PORT_OVERLOAD_ __attribute__((overloadable))
PORT_DEFINE_STORE_(volatile __global)
PORT_DEFINE_STORE_(volatile __local)
PORT_DEFINE_STORE_(volatile __private)
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_generic_address_space)
PORT_DEFINE_STORE_(volatile __generic)
#endif
#else
#define PORT_OVERLOAD_
PORT_DEFINE_STORE_(volatile)
#endif
#define PORT_STORE_(units, at, lane, count, value) port_store_(&(units)[at], lane, count, value)
#else
#define PORT_BITS_(lane, count, value) (((value) & ((1u << 8u * (count)) - 1u)) << 8u * (lane))
#define PORT_STORE_(units, at, lane, count, value) \
    (units)[at] = ((units)[at] & ~PORT_BITS_(lane, count, ~0u)) | PORT_BITS_(lane, count, value)
#endif

#define PORT_PUT_u8_(units, i, x) PORT_STORE_(units, (i) / 4u, (port_u32)((i) % 4u), 1u, (port_u32)(x))
#define PORT_PUT_u16_(units, i, x) \
    PORT_STORE_(units, (i) / 2u, (port_u32)((i) % 2u * 2u), 2u, (port_u32)(x))
#define PORT_PUT_u32_(units, i, x) (units)[i] = (port_u32)(x)
#define PORT_PUT_i8_(units, i, x) PORT_PUT_u8_(units, i, (port_i32)(x))
#define PORT_PUT_i16_(units, i, x) PORT_PUT_u16_(units, i, (port_i32)(x))
#define PORT_PUT_i32_(units, i, x) PORT_PUT_u32_(units, i, (port_i32)(x))
#define PORT_PUT_f16_(units, i, x) PORT_PUT_u16_(units, i, port_f16_from_f32(x))
#define PORT_PUT_f32_(units, i, x) PORT_PUT_u32_(units, i, port_f32_bits(x))
// These keep the value first, since it may be read from the units that are written.
#define PORT_PUT_u64_(units, i, x)             \
    port_u64 port_value_ = (port_u64)(x);      \
    (units)[2u * (i)] = (port_u32)port_value_; \
    (units)[2u * (i) + 1u] = (port_u32)(port_value_ >> 32)
#define PORT_PUT_i64_(units, i, x) PORT_PUT_u64_(units, i, (port_i64)(x))
#define PORT_PUT_f64_(units, i, x)                     \
    port_f64 port_value_ = (x);                        \
    (units)[2u * (i)] = port_f64_word(port_value_, 0); \
    (units)[2u * (i) + 1u] = port_f64_word(port_value_, 1)
#define PORT_PUT_VEC_(lane, type, n, units, offset, v) PORT_PUT_LANES_(lane, type, n, units, offset, v)
#define PORT_PUT_LANES_(lane, type, n, units, offset, v)                             \
    do {                                                                             \
        port_##lane port_lanes_[n];                                                  \
        port_u32 port_lane_;                                                         \
        for (port_lane_ = 0; port_lane_ < n; port_lane_++)                           \
            port_lanes_[port_lane_] = (port_##lane)PORT_LANE(v, port_lane_);         \
        for (port_lane_ = 0; port_lane_ < n; port_lane_++)                           \
            PORT_WRITE(type, units, (offset) + port_lane_, port_lanes_[port_lane_]); \
    } while (0)

// The lanes of the vector that a read of each type gives.
#ifdef PORT_HAS_ALL_WIDTHS
#define PORT_VALUE_u8_ u8
#define PORT_VALUE_i8_ i8
#define PORT_VALUE_u16_ u16
#define PORT_VALUE_i16_ i16
#else
#define PORT_VALUE_u8_ u32
#define PORT_VALUE_i8_ i32
#define PORT_VALUE_u16_ u32
#define PORT_VALUE_i16_ i32
#endif
#define PORT_VALUE_u32_ u32
#define PORT_VALUE_i32_ i32
#define PORT_VALUE_u64_ u64
#define PORT_VALUE_i64_ i64
#define PORT_VALUE_f16_ f32
#define PORT_VALUE_f32_ f32
#define PORT_VALUE_f64_ f64

#endif
