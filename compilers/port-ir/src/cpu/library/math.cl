// Math, common and geometric functions. The rarer transcendental ones go to the host's C library.

#define EXACT1(name) FLOATS(name, T_T, return BY_TYPE(__builtin_##name, x))
#define EXACT2(name) FLOATS(name, T_TT, return BY_TYPE(__builtin_##name, x, y))
#define DECLARE1(name) PURE float __port_libm_##name##f(float); PURE double __port_libm_##name(double);
#define LIBM1(name) DECLARE1(name) FLOATS(name, T_T, return BY_TYPE(__port_libm_##name, x))
// A `half` is worked on as a `float`.
#define ON_WIDER1(function) (sizeof(T) <= 4 ? (T)function((float)x) : (T)function((double)x))
#define ON_WIDER2(function) (sizeof(T) <= 4 ? (T)function((float)x, (float)y) : (T)function((double)x, (double)y))
#define OWN1(name, own) FLOATS(name, T_T, return ON_WIDER1(own))
#define OWN2(name, own) FLOATS(name, T_TT, return ON_WIDER2(own))
// The C library takes over unless `holds`.
#define OWN_IF(name, holds, value) DECLARE1(name) FLOATS(name, T_T, return holds ? (T)(value) : BY_TYPE(__port_libm_##name, x))
#define DECLARE2(name) PURE float __port_libm_##name##f(float, float); PURE double __port_libm_##name(double, double);
#define LIBM2(name) DECLARE2(name) FLOATS(name, T_TT, return BY_TYPE(__port_libm_##name, x, y))

// Functions with a second result behind `out`, in every address space.
#define LIFT_OUT1(N, name, T, O, SPACE) T##N BUILTIN name(T##N x, SPACE O##N *out) \
    { T##N r; O##N o; LANES(N) { O lane; r[i] = name(x[i], &lane); o[i] = lane; } *out = o; return r; }
#define LIFT_OUT2(N, name, T, SPACE) T##N BUILTIN name(T##N x, T##N y, SPACE int##N *out) \
    { T##N r; int##N o; LANES(N) { int lane; r[i] = name(x[i], y[i], &lane); o[i] = lane; } *out = o; return r; }
#define SCALAR_OUT1(SPACE, name, T, O, ...) T BUILTIN name(T x, SPACE O *out) __VA_ARGS__
#define SCALAR_OUT2(SPACE, name, T, ...) T BUILTIN name(T x, T y, SPACE int *out) __VA_ARGS__
#define VECTOR_OUT1(SPACE, name, T, O) WIDTHS(LIFT_OUT1, name, T, O, SPACE)
#define VECTOR_OUT2(SPACE, name, T) WIDTHS(LIFT_OUT2, name, T, SPACE)
#define OUT1(name, T, O, ...) WRITABLE(SCALAR_OUT1, name, T, O, __VA_ARGS__) WRITABLE(VECTOR_OUT1, name, T, O)
#define T_TpT(name, T, S, U, ...) OUT1(name, T, T, BODY(T, S, U, __VA_ARGS__))
#define T_TpI(name, T, S, U, ...) OUT1(name, T, int, BODY(T, S, U, __VA_ARGS__))
#define T_TTpI(name, T, S, U, ...) \
    WRITABLE(SCALAR_OUT2, name, T, BODY(T, S, U, __VA_ARGS__)) WRITABLE(VECTOR_OUT2, name, T)

EXACT1(ceil)
EXACT1(fabs)
EXACT1(floor)
EXACT1(rint)
EXACT1(round)
EXACT1(sqrt)
EXACT1(trunc)
EXACT2(copysign)
EXACT2(fmax)
EXACT2(fmin)
FLOATS(fmax, T_Ts)
FLOATS(fmin, T_Ts)
FLOATS(fma, T_TTT, return sizeof(T) == 2 ? (T)((double)x * y + z) : BY_TYPE(__builtin_fma, x, y, z))
FLOATS(mad, T_TTT, { _Pragma("OPENCL FP_CONTRACT ON") return x * y + z; })

OWN1(acos, own_acos)
OWN_IF(acosh, x >= 1 & x < 0x1p60f, ON_WIDER1(own_acosh))
OWN1(asin, own_asin)
OWN_IF(asinh, fabs(x) < 0x1p60f, ON_WIDER1(own_asinh))
OWN1(atan, own_atan)
OWN1(atanh, own_atanh)
OWN1(cbrt, own_cbrt)
OWN_IF(cos, IS_REDUCIBLE(x), ON_WIDER1(own_cos))
OWN_IF(cosh, fabs(x) < 80, ON_WIDER1(own_cosh))
OWN1(cospi, own_cospi)
OWN1(erf, own_erf)
OWN1(erfc, own_erfc)
OWN1(exp, own_exp)
OWN1(exp2, own_exp2)
OWN1(exp10, own_exp10)
OWN1(expm1, own_expm1)
OWN_IF(lgamma, sizeof(T) <= 4 & x > 0 & x < 0x1p60f, single_lgamma(x))
OWN1(log, own_log)
OWN1(log10, own_log10)
OWN1(log1p, own_log1p)
OWN1(log2, own_log2)
LIBM1(logb)
OWN_IF(sin, IS_REDUCIBLE(x), ON_WIDER1(own_sin))
OWN_IF(sinh, fabs(x) < 80, ON_WIDER1(own_sinh))
OWN1(sinpi, own_sinpi)
OWN_IF(tan, IS_REDUCIBLE(x), ON_WIDER1(own_tan))
OWN1(tanh, own_tanh)
OWN_IF(tgamma, sizeof(T) <= 4 & x > 0 & x < 36, single_tgamma(x))
OWN2(atan2, own_atan2)
OWN2(hypot, own_hypot)
FLOATS(fdim, T_TT, return x <= y ? 0 : x - y)
DECLARE2(fmod)
FLOATS(fmod, T_TT,
    bool is_near = sizeof(T) <= 4 & fabs(x) < fabs(y) * 0x1p24f & fabs(y) < INFINITY;
    return is_near ? (T)single_fmod(x, y) : BY_TYPE(__port_libm_fmod, x, y))
LIBM2(remainder)

PURE double __port_libm_pow(double, double);
PURE double __port_libm_ldexp(double, int);
#define IS_FINITE(x) (__builtin_fabs(x) < INFINITY)

FLOATS(pow, T_TT,
    if (sizeof(T) <= 4) return single_pow(x, y);
    double r = double_pow(x, y);
    return r == r ? r : __port_libm_pow(x, y))
FLOATS(nextafter, T_TT,
    if (x != x || y != y || x == y) return x == y ? y : x + y;
    return x == 0 ? copysign(AS(T, (U)1), y) : AS(T, (U)(AS(U, x) + ((x < y) == (x > 0) ? 1 : -1))))
FLOATS(ldexp, T_TI, return sizeof(T) <= 4 ? x * AS(double, WITHIN(y, -400, 400) + 1023L << 52) : __port_libm_ldexp(x, y))
FLOATS(ldexp, T_Ti)
FLOATS(rsqrt, T_T, return 1 / sqrt(x))
FLOATS(acospi, T_T, return acos(x) / PI)
FLOATS(asinpi, T_T, return asin(x) / PI)
FLOATS(atanpi, T_T, return atan((double)x) / PI)
FLOATS(atan2pi, T_TT, return atan2((double)x, (double)y) / PI)
FLOATS(tanpi, T_T, return sinpi((double)x) / cospi((double)x))

FLOATS(pown, T_TI, return sizeof(T) <= 4 && y > -(1 << 24) && y < 1 << 24 ? single_pow(x, y) : pow((double)x, (double)y))
FLOATS(powr, T_TT,
    bool is_undefined = x < 0 || x != x || y != y || (y == 0 && (x == 0 || x == INFINITY)) || (x == 1 && !IS_FINITE(y));
    return is_undefined ? NAN : pow(fabs(x), y))
// 1 / y is inexact; `rest` is what it lacks.
FLOATS(rootn, T_TI,
    if (y == 0 || (x < 0 && y % 2 == 0)) return NAN;
    double a = fabs((double)x), power = 1.0 / y, rest = fma(-power, (double)y, 1.0) / y, r = pow(a, power);
    if (r != 0 && IS_FINITE(r)) r += r * rest * log(a);
    return y % 2 ? copysign(r, (double)x) : r)

FLOATS(ilogb, I_T, return x == 0 ? LOWEST(int) : IS_FINITE(x) ? (int)logb(x) : HIGHEST(int))
FLOATS(maxmag, T_TT, return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y))
FLOATS(minmag, T_TT, return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y))
FLOATS(nan, T_U, return AS(T, (U)(AS(U, (T)NAN) | (x & HIGHEST(S)))))

FLOATS(fract, T_TpT,
    *out = floor(x);
    if (x == 0 || x != x) return x;
    return IS_FINITE(x) ? fmin(x - floor(x), AS(T, (U)(AS(U, (T)1) - 1))) : copysign((T)0, x))
FLOATS(modf, T_TpT, *out = trunc(x); return copysign(fabs(x) == INFINITY ? 0 : x - trunc(x), x))
FLOATS(sincos, T_TpT, *out = cos(x); return sin(x))
FLOATS(frexp, T_TpI, int e = x != 0 && IS_FINITE(x) ? ilogb(x) + 1 : 0; *out = e; return ldexp(x, -e))
FLOATS(lgamma_r, T_TpI,
    *out = x > 0 ? 1 : x == floor(x) || x != x ? 0 : fmod(floor(x), (T)2) == 0 ? 1 : -1;
    return lgamma(x))
// OpenCL wants seven bits of the quotient, where C promises three.
FLOATS(remquo, T_TTpI,
    double b = fabs((double)y), a = fmod(fabs((double)x), 128 * b);
    double q = rint(a / b - remainder(a, b) / b);
    *out = q == q ? ((x < 0) != (y < 0) ? -1 : 1) * ((int)q & 127) : 0;
    return remainder(x, y))

// Of the forms that may be less exact, only `powr` is.
#define RELAXED1(name, ...) SINGLE(name, T_T, return __VA_ARGS__)
#define RELAXED2(name, ...) SINGLE(name, T_TT, return __VA_ARGS__)
RELAXED1(half_cos, cos(x))
RELAXED1(half_exp, exp(x))
RELAXED1(half_exp2, exp2(x))
RELAXED1(half_exp10, exp10(x))
RELAXED1(half_log, log(x))
RELAXED1(half_log2, log2(x))
RELAXED1(half_log10, log10(x))
RELAXED1(half_rsqrt, rsqrt(x))
RELAXED1(half_sin, sin(x))
RELAXED1(half_sqrt, sqrt(x))
RELAXED1(half_tan, tan(x))
RELAXED1(half_recip, 1 / x)
RELAXED2(half_divide, x / y)
RELAXED2(half_powr, exp2(y * log2(x)))

NUMBERS(max, T_TT, return x < y ? y : x)
NUMBERS(max, T_Ts)
NUMBERS(min, T_TT, return y < x ? y : x)
NUMBERS(min, T_Ts)
INTEGERS(clamp, T_TTT, return min(max(x, y), z))
FLOATS(clamp, T_TTT, return fmin(fmax(x, y), z))
NUMBERS(clamp, T_Tss)
FLOATS(degrees, T_T, return x * (T)(180 / PI))
FLOATS(radians, T_T, return x * (T)(PI / 180))
FLOATS(mix, T_TTT, return x + (y - x) * z)
FLOATS(mix, T_TTs)
FLOATS(step, T_TT, return y < x ? 0 : 1)
FLOATS(step, T_sT)
FLOATS(smoothstep, T_TTT, T t = clamp((z - x) / (y - x), (T)0, (T)1); return t * t * (3 - 2 * t))
FLOATS(smoothstep, T_ssT)
FLOATS(sign, T_T, return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0)

// Geometric functions. In a body, V is the type of x, which has N lanes.
#define LANE(x) ((private T *)&(x))[i]
#define GEOMETRIC(N_, T_, V_, head, ...) BUILTIN head { typedef T_ T; typedef V_ V; enum { N = N_ }; __VA_ARGS__; }
#define UP_TO_4(M, name, T, ...) \
    M(1, name, T, T, __VA_ARGS__) M(2, name, T, T##2, __VA_ARGS__) \
    M(3, name, T, T##3, __VA_ARGS__) M(4, name, T, T##4, __VA_ARGS__)
#define ONE_s_V(N, name, T, V, ...) GEOMETRIC(N, T, V, T name(V x), __VA_ARGS__)
#define ONE_s_VV(N, name, T, V, ...) GEOMETRIC(N, T, V, T name(V x, V y), __VA_ARGS__)
#define ONE_V_V(N, name, T, V, ...) GEOMETRIC(N, T, V, V name(V x), __VA_ARGS__)
#define s_V(name, T, S, U, ...) UP_TO_4(ONE_s_V, name, T, __VA_ARGS__)
#define s_VV(name, T, S, U, ...) UP_TO_4(ONE_s_VV, name, T, __VA_ARGS__)
#define V_V(name, T, S, U, ...) UP_TO_4(ONE_V_V, name, T, __VA_ARGS__)
#define CROSS(name, T, ...) \
    T##3 BUILTIN name(T##3 x, T##3 y) { return x.yzx * y.zxy - x.zxy * y.yzx; } \
    T##4 BUILTIN name(T##4 x, T##4 y) { return (T##4)(name(x.xyz, y.xyz), 0); }
// A power of two that keeps the squares of a vector in range, given their plain sum.
#define RESCUE(sum) (sizeof(T) == 4 \
    ? (sum < 0x1p-100f ? 0x1p100f : sum == INFINITY ? 0x1p-66f : 1) \
    : (T)(sum < 0x1p-900 ? 0x1p600 : sum == INFINITY ? 0x1p-514 : 1))

FLOATS(cross, CROSS)
FLOATS(dot, s_VV, T sum = -0.0f; LANES(N) sum = mad(LANE(x), LANE(y), sum); return sum)
HALVES(length, s_V, float sum = 0; LANES(N) sum += (float)LANE(x) * LANE(x); return sqrt(sum))
WIDE(length, s_V, T sum = dot(x, x), scale = RESCUE(sum); return sqrt(dot(x * scale, x * scale)) / scale)
FLOATS(distance, s_VV, return length(x - y))
HALVES(normalize, V_V,
    float sum = 0;
    LANES(N) sum += (float)LANE(x) * LANE(x);
    if (sum == INFINITY) { sum = 0; LANES(N) sum += fabs(LANE(x) = copysign((T)!IS_FINITE(LANE(x)), LANE(x))); }
    if (sum != 0) LANES(N) LANE(x) = LANE(x) / sqrt(sum);
    return x)
WIDE(normalize, V_V,
    T sum = dot(x, x);
    x *= RESCUE(sum);
    if (dot(x, x) == INFINITY) LANES(N) LANE(x) = copysign((T)!IS_FINITE(LANE(x)), LANE(x));
    return dot(x, x) == 0 ? x : x / sqrt(dot(x, x)))
SINGLE(fast_length, s_V, return sqrt(dot(x, x)))
SINGLE(fast_distance, s_VV, return fast_length(x - y))
SINGLE(fast_normalize, V_V, return dot(x, x) == 0 ? x : x * rsqrt(dot(x, x)))
