// Math, common and geometric functions. The rarer transcendental ones go to the host's C library.

// The `float` or the `double` form of a function, whichever T is.
#define BY_TYPE(name, ...) (sizeof(T) <= 4 ? (T)name##f(__VA_ARGS__) : (T)name(__VA_ARGS__))
#define EXACT1(name) FLOATS(name, T_T, return BY_TYPE(__builtin_##name, x))
#define EXACT2(name) FLOATS(name, T_TT, return BY_TYPE(__builtin_##name, x, y))
#define DECLARE1(name) PURE float __port_libm_##name##f(float); PURE double __port_libm_##name(double);
#define LIBM1(name) DECLARE1(name) FLOATS(name, T_T, return BY_TYPE(__port_libm_##name, x))
// With a form of its own for all but `double`.
#define OWN1(name, single) DECLARE1(name) FLOATS(name, T_T, return sizeof(T) <= 4 ? (T)(single) : (T)__port_libm_##name(x))
// The same where `holds`.
#define OWN_IF(name, holds, single) OWN1(name, holds ? single : __port_libm_##name##f(x))
#define PERIODIC(name, single, wide) DECLARE1(name) FLOATS(name, T_T, \
    return !IS_REDUCIBLE(x) ? BY_TYPE(__port_libm_##name, x) : sizeof(T) <= 4 ? (T)(single) : (T)(wide))
#define DECLARE2(name) PURE float __port_libm_##name##f(float, float); PURE double __port_libm_##name(double, double);
#define LIBM2(name) DECLARE2(name) FLOATS(name, T_TT, return BY_TYPE(__port_libm_##name, x, y))
#define OWN2(name, single) DECLARE2(name) FLOATS(name, T_TT, return sizeof(T) <= 4 ? (T)(single) : (T)__port_libm_##name(x, y))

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

OWN1(acos, single_acos(x))
OWN_IF(acosh, x >= 1 & x < 0x1p60f, single_acosh(x))
OWN1(asin, single_asin(x))
OWN_IF(asinh, fabs(x) < 0x1p60f, single_asinh(x))
OWN1(atan, single_atan(x))
OWN1(atanh, single_atanh(x))
PERIODIC(cos, turned_sin(x, 1), double_turned_sin(x, 1))
OWN_IF(cosh, fabs(x) < 80, single_cosh(x))
OWN1(erf, single_erf(x))
OWN1(erfc, single_erfc(x))
FLOATS(exp, T_T, return sizeof(T) <= 4 ? (T)single_exp(x) : (T)double_exp(x))
OWN1(exp2, single_exp2(x))
OWN1(expm1, single_expm1(x))
LIBM1(lgamma)
FLOATS(log, T_T, return sizeof(T) <= 4 ? (T)single_log(x) : (T)double_log(x))
OWN1(log10, single_log10(x))
OWN1(log1p, single_log1p(x))
OWN1(log2, single_log2(x))
LIBM1(logb)
PERIODIC(sin, turned_sin(x, 0), double_turned_sin(x, 0))
OWN_IF(sinh, fabs(x) < 80, single_sinh(x))
PERIODIC(tan, turned_sin(x, 0) / turned_sin(x, 1), double_turned_sin(x, 0) / double_turned_sin(x, 1))
OWN1(tanh, single_tanh(x))
LIBM1(tgamma)
OWN2(atan2, single_atan2(x, y))
FLOATS(fdim, T_TT, return x <= y ? 0 : x - y)
OWN2(fmod, fabs(x) < fabs(y) * 0x1p24f & fabs(y) < INFINITY ? single_fmod(x, y) : __port_libm_fmodf(x, y))
LIBM2(remainder)

PURE double __port_libm_cbrt(double);
PURE double __port_libm_pow(double, double);
PURE double __port_libm_hypot(double, double);
PURE double __port_libm_ldexp(double, int);
#define IS_FINITE(x) (__builtin_fabs(x) < INFINITY)

FLOATS(pow, T_TT,
    if (sizeof(T) <= 4) return single_pow(x, y);
    double r = double_pow(x, y);
    return r == r ? r : __port_libm_pow(x, y))
FLOATS(nextafter, T_TT,
    if (x != x || y != y || x == y) return x == y ? y : x + y;
    return x == 0 ? copysign(AS(T, (U)1), y) : AS(T, (U)(AS(U, x) + ((x < y) == (x > 0) ? 1 : -1))))
// Some C libraries are over OpenCL's two ulp here, which one step of Newton's method mends.
FLOATS(cbrt, T_T,
    if (sizeof(T) <= 4) return single_cbrt(x);
    double r = __port_libm_cbrt(x);
    return r != 0 && IS_FINITE(r) ? r - (r - x / (r * r)) / 3 : r)
FLOATS(hypot, T_TT,
    if (sizeof(T) > 4) return __port_libm_hypot(x, y);
    float larger = fmax((float)fabs(x), (float)fabs(y)), scale = larger > 0x1p60f ? 0x1p-70f : 1, back = larger > 0x1p60f ? 0x1p70f : 1;
    scale = larger < 0x1p-50f ? 0x1p100f : scale, back = larger < 0x1p-50f ? 0x1p-100f : back;
    float a = x * scale, b = y * scale, r = sqrt(mad(a, a, b * b)) * back;
    return larger == INFINITY ? INFINITY : r)
FLOATS(ldexp, T_TI, return sizeof(T) <= 4 ? x * AS(double, WITHIN(y, -400, 400) + 1023L << 52) : __port_libm_ldexp(x, y))
FLOATS(ldexp, T_Ti)
FLOATS(rsqrt, T_T, return 1 / sqrt(x))
FLOATS(exp10, T_T, return sizeof(T) <= 4 ? narrow_exp2(x * 3.32192809488736234787) : pow(10.0, (double)x))
FLOATS(acospi, T_T, return acos(x) / PI)
FLOATS(asinpi, T_T, return asin(x) / PI)
FLOATS(atanpi, T_T, return atan((double)x) / PI)
FLOATS(atan2pi, T_TT, return atan2((double)x, (double)y) / PI)

// The argument is reduced exactly, before it meets the inexact pi.
FLOATS(sinpi, T_T,
    double r = x - 2 * rint((double)x / 2), a = fabs(r);
    a = a > 0.5 ? 1 - a : a;
    return a == 0 ? copysign((T)0, x) : copysign(sin(PI * a), r))
FLOATS(cospi, T_T,
    double a = fabs(x - 2 * rint((double)x / 2));
    return a < 0.25 ? cos(PI * a) : sin(PI * (0.5 - a)))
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

// The forms that may be less exact are not.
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
RELAXED2(half_powr, powr(x, y))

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
