// Mathematical constants and the limits of types: `PORT_PI(f32)`, `PORT_MAX(u16)`.
#ifndef PORT_CONSTANTS_H
#define PORT_CONSTANTS_H

#include "scalar.h"

#define PORT_LITERAL_f32_(digits) digits##f
#ifdef PORT_HLSL
#define PORT_LITERAL_f64_(digits) digits##L
#else
#define PORT_LITERAL_f64_(digits) digits
#endif
#ifdef PORT_DEFAULT_FLOAT_64
#define PORT_LITERAL_float_ PORT_LITERAL_f64_
#else
#define PORT_LITERAL_float_ PORT_LITERAL_f32_
#endif

#define PORT_E(type) PORT_LITERAL_##type##_(2.71828182845904523536)
#define PORT_LOG2_E(type) PORT_LITERAL_##type##_(1.44269504088896340736)
#define PORT_LOG10_E(type) PORT_LITERAL_##type##_(0.434294481903251827651)
#define PORT_LN_2(type) PORT_LITERAL_##type##_(0.693147180559945309417)
#define PORT_LN_10(type) PORT_LITERAL_##type##_(2.30258509299404568402)
#define PORT_PI(type) PORT_LITERAL_##type##_(3.14159265358979323846)
#define PORT_PI_OVER_2(type) PORT_LITERAL_##type##_(1.57079632679489661923)
#define PORT_PI_OVER_4(type) PORT_LITERAL_##type##_(0.785398163397448309616)
#define PORT_1_OVER_PI(type) PORT_LITERAL_##type##_(0.318309886183790671538)
#define PORT_2_OVER_PI(type) PORT_LITERAL_##type##_(0.636619772367581343076)
#define PORT_2_OVER_SQRT_PI(type) PORT_LITERAL_##type##_(1.12837916709551257390)
#define PORT_SQRT_2(type) PORT_LITERAL_##type##_(1.41421356237309504880)
#define PORT_1_OVER_SQRT_2(type) PORT_LITERAL_##type##_(0.707106781186547524401)

#define PORT_INFINITY(type) ((port_##type)port_f32_from_bits(0x7f800000u))
#define PORT_NAN(type) ((port_##type)port_f32_from_bits(0x7fc00000u))

// The least and the greatest finite value, and the step from 1 to the next float.
#define PORT_MIN(type) PORT_MIN_##type##_
#define PORT_MAX(type) PORT_MAX_##type##_
#define PORT_EPSILON(type) PORT_EPSILON_##type##_

#define PORT_MIN_u8_ 0u
#define PORT_MAX_u8_ 0xffu
#define PORT_MIN_u16_ 0u
#define PORT_MAX_u16_ 0xffffu
#define PORT_MIN_u32_ 0u
#define PORT_MAX_u32_ 0xffffffffu
#define PORT_MIN_u64_ ((port_u64)0)
#define PORT_MAX_u64_ (~(port_u64)0)
#define PORT_MIN_i8_ (-128)
#define PORT_MAX_i8_ 127
#define PORT_MIN_i16_ (-32768)
#define PORT_MAX_i16_ 32767
#define PORT_MIN_i32_ (-PORT_MAX_i32_ - 1)
#define PORT_MAX_i32_ 2147483647
#define PORT_MIN_i64_ (-PORT_MAX_i64_ - 1)
#define PORT_MAX_i64_ ((port_i64)(PORT_MAX_u64_ >> 1))
#define PORT_MIN_f32_ (-PORT_MAX_f32_)
#define PORT_MAX_f32_ 3.40282346638528859812e38f
#define PORT_EPSILON_f32_ 1.1920928955078125e-7f
#define PORT_MIN_f64_ (-PORT_MAX_f64_)
#define PORT_MAX_f64_ PORT_LITERAL_f64_(1.7976931348623157e308)
#define PORT_EPSILON_f64_ PORT_LITERAL_f64_(2.2204460492503131e-16)

#endif
