// Functions that follow from the elementary ones in the same way for `float` and for `double`.

// The `float` or the `double` form of a function, whichever T is.
#define BY_TYPE(name, ...) (sizeof(T) <= 4 ? (T)name##f(__VA_ARGS__) : (T)name(__VA_ARGS__))
#define FABS(x) BY_TYPE(__builtin_fabs, x)
#define SQRT(x) BY_TYPE(__builtin_sqrt, x)
#define SIGNED_AS(sign, x) BY_TYPE(__builtin_copysign, x, sign)
#define ONE_OF_ONE(name, T, S, U, ...) static T BUILTIN name(T x) BODY(T, S, U, { FUSED __VA_ARGS__; })
#define ONE_OF_TWO(name, T, S, U, ...) static T BUILTIN name(T x, T y) BODY(T, S, U, { FUSED __VA_ARGS__; })

// These four hold only where no step overflows.
WIDE(own_sinh, ONE_OF_ONE, T t = own_expm1(FABS(x)); return SIGNED_AS(x, (t + t / (t + 1)) / 2))
WIDE(own_cosh, ONE_OF_ONE, T t = own_exp(x); return (t + 1 / t) / 2)
WIDE(own_asinh, ONE_OF_ONE, return SIGNED_AS(x, own_log1p(FABS(x) + x * x / (1 + SQRT(1 + x * x)))))
WIDE(own_acosh, ONE_OF_ONE, return own_log1p(x - 1 + SQRT((x - 1) * (x + 1))))
WIDE(own_atanh, ONE_OF_ONE, T a = FABS(x); return SIGNED_AS(x, own_log1p(2 * a / (1 - a)) / 2))

WIDE(own_atan, ONE_OF_ONE,
    T a = FABS(x), inverse = 1 / a, r = small_atan(a > 1 ? inverse : a);
    return SIGNED_AS(x, a > 1 ? (T)(PI / 2) - r : r))
// The angle of the point that is y along and x up.
WIDE(own_atan2, ONE_OF_TWO,
    T up = FABS(x), along = FABS(y), ratio = (up > along ? along : up) / (up > along ? up : along);
    T r = small_atan(up != along ? ratio : up == 0 ? (T)0 : (T)1);
    r = up > along ? (T)(PI / 2) - r : r;
    return SIGNED_AS(x, AS(S, y) < 0 ? (T)PI - r : r))
WIDE(own_asin, ONE_OF_ONE, T a = FABS(x), r = folded_asin(a); return SIGNED_AS(x, a > 0.5f ? (T)(PI / 2) - 2 * r : r))
WIDE(own_acos, ONE_OF_ONE,
    T r = folded_asin(FABS(x));
    return x > 0.5f ? 2 * r : x < -0.5f ? (T)PI - 2 * r : (T)(PI / 2) - SIGNED_AS(x, r))

// These three hold where the argument `IS_REDUCIBLE`.
WIDE(own_sin, ONE_OF_ONE, return turned_sin(x, 0))
WIDE(own_cos, ONE_OF_ONE, return turned_sin(x, 1))
WIDE(own_tan, ONE_OF_ONE, return turned_sin(x, 0) / turned_sin(x, 1))
// The argument is reduced exactly, before it meets the inexact pi.
#define WITHIN_A_TURN(x) (x - 2 * BY_TYPE(__builtin_rint, x / 2))
WIDE(own_sinpi, ONE_OF_ONE,
    T r = WITHIN_A_TURN(x), a = FABS(r);
    a = a > 0.5f ? 1 - a : a;
    return SIGNED_AS(a == 0 ? x : r, small_sinpi(a)))
WIDE(own_cospi, ONE_OF_ONE, return small_sinpi(0.5f - FABS(WITHIN_A_TURN(x))))

// A power of two keeps the squares in range.
WIDE(own_hypot, ONE_OF_TWO,
    T larger = BY_TYPE(__builtin_fmax, FABS(x), FABS(y)), step = sizeof(T) == 4 ? 0x1p90f : (T)0x1p600;
    T limit = sizeof(T) == 4 ? 0x1p50f : (T)0x1p400, scale = larger > limit ? 1 / step : 1, back = larger > limit ? step : 1;
    scale = larger < 1 / limit ? step : scale, back = larger < 1 / limit ? 1 / step : back;
    T a = x * scale, b = y * scale, r = SQRT(a * a + b * b) * back;
    return larger == INFINITY ? INFINITY : r)
