// The most used transcendental functions, without branches or tables, so that they can be widened.
// Polynomials are Taylor's, or least-squares fits of the relative error where a range is named.

#define FUSED _Pragma("OPENCL FP_CONTRACT ON")
// Adding this leaves the nearest integer in the low bits.
#define ROUNDER 0x1.8p23f
#define WIDE_ROUNDER 0x1.8p52
#define LN2 0.69314718055994530942
#define LOG2E 1.44269504088896340736
// Keeps a NaN.
#define WITHIN(x, low, high) (x < low ? low : x > high ? high : x)

// e^r - 1, for r up to ln(2) / 2.
ONCE(small_expm1, static float small_expm1(float r) { FUSED
    float tail = 1 / 24.f + r * (1 / 120.f + r * (1 / 720.f + r * (1 / 5040.f)));
    return r + r * r * (0.5f + r * (1 / 6.f + r * tail)); })
// In two steps, since the result may be subnormal or overflow.
ONCE(scaled, static float scaled(float x, int n) {
    return x * AS(float, (uint)(n >> 1) + 127 << 23) * AS(float, (uint)(n - (n >> 1)) + 127 << 23); })
#define INTEGER_IN(rounded) (int)(AS(uint, rounded) - AS(uint, ROUNDER))
// x less n times ln(2), whose first part has few enough bits to multiply exactly.
#define LESS_LN2(x, n) (x - n * 0x1.62ep-1f - n * (float)(LN2 - 0x1.62ep-1))

ONCE(single_exp, static float single_exp(float x) { FUSED
    x = WITHIN(x, -105.f, 89.f);
    float rounded = x * (float)LOG2E + ROUNDER, n = rounded - ROUNDER;
    return scaled(1 + small_expm1(LESS_LN2(x, n)), INTEGER_IN(rounded)); })
ONCE(single_exp2, static float single_exp2(float x) {
    x = WITHIN(x, -152.f, 129.f);
    float rounded = x + ROUNDER;
    return scaled(1 + small_expm1((x - (rounded - ROUNDER)) * (float)LN2), INTEGER_IN(rounded)); })
// The same from an exponent with more digits.
ONCE(narrow_exp2, static float narrow_exp2(double x) {
    x = WITHIN(x, -152.0, 129.0);
    float rounded = (float)x + ROUNDER;
    return scaled(1 + small_expm1((float)(x - (rounded - ROUNDER)) * (float)LN2), INTEGER_IN(rounded)); })
ONCE(single_tanh, static float single_tanh(float x) { FUSED
    float a = __builtin_fabsf(x);
    a = 2 * (a > 10 ? 10 : a);
    float rounded = a * (float)LOG2E + ROUNDER, n = rounded - ROUNDER;
    float power = AS(float, (uint)INTEGER_IN(rounded) + 127 << 23);
    float less_one = power * small_expm1(LESS_LN2(a, n)) + (power - 1);
    return __builtin_copysignf(less_one / (less_one + 2), x); })

// Splits x into 2^e times a number between the roots of 1/2 and 2, and gives that less one.
ONCE(near_one, static float near_one(float x, private float *e) {
    bool is_tiny = x < 0x1p-126f;
    uint bits = AS(uint, is_tiny ? x * 0x1p24f : x) - 0x3f3504f3;
    *e = ((int)bits >> 23) - (is_tiny ? 24 : 0);
    return AS(float, (bits & 0x7fffff) + 0x3f3504f3) - 1; })
// ln(1 + f) is 2 atanh(s), and 2s is f - sf.
ONCE(small_log1p, static float small_log1p(float f) { FUSED
    float s = f / (2 + f), z = s * s;
    return f - s * (f - z * (2 / 3.f + z * (2 / 5.f + z * (2 / 7.f + z * (2 / 9.f))))); })
#define LOGARITHM(x, ordinary) (x > 0 && x < INFINITY ? ordinary : x == 0 ? -INFINITY : x < 0 ? NAN : x)
ONCE(single_log, static float single_log(float x) { FUSED
    float e, rest = small_log1p(near_one(x, &e));
    float r = e * 0x1.62ep-1f + (e * (float)(LN2 - 0x1.62ep-1) + rest);
    return LOGARITHM(x, r); })
ONCE(single_log2, static float single_log2(float x) { FUSED
    float e, rest = small_log1p(near_one(x, &e)), r = e + (rest + rest * (float)(LOG2E - 1));
    return LOGARITHM(x, r); })
// The same with nine digits. Only the series' first term needs them, and it takes no second division.
ONCE(wide_log2, static double wide_log2(float x) { FUSED
    float e, f = near_one(x, &e), inverse = 1 / (2 + f);
    double rough = f * inverse, exact = rough + (f - rough * (2.0 + f)) * inverse;
    float s = exact, z = s * s, tail = s * z * (2 / 3.f + z * (2 / 5.f + z * (2 / 7.f + z * (2 / 9.f + z * (2 / 11.f)))));
    return (2 * exact + tail) * LOG2E + LOGARITHM(x, e); })
ONCE(single_pow, static float single_pow(float x, float y) {
    float a = __builtin_fabsf(x), r = narrow_exp2(y * wide_log2(a));
    bool is_whole = __builtin_truncf(y) == y, is_odd = is_whole & __builtin_truncf(y * 0.5f) * 2 != y;
    r = is_odd ? __builtin_copysignf(r, x) : r;
    r = x < 0 & a < INFINITY & !is_whole ? NAN : r;
    return y == 0 | x == 1 | (a == 1 & __builtin_fabsf(y) == INFINITY) ? 1 : r; })

// Beyond this, only the C library has enough digits of pi.
#define IS_REDUCIBLE(x) (__builtin_fabsf(x) < 0x1p17f)
// The sine of x, so many quarter turns on.
ONCE(turned_sin, static float turned_sin(float x, uint quarters) { FUSED
    float rounded = x * (float)(2 / PI) + ROUNDER, n = ROUNDER - rounded;
    float r = __builtin_fmaf(n, 0x1.921fb6p0f, x);
    r = __builtin_fmaf(n, -0x1.ee59dap-50f, __builtin_fmaf(n, -0x1.777a5cp-25f, r));
    float z = r * r;
    float sine = r + r * z * (-1 / 6.f + z * (1 / 120.f + z * (-1 / 5040.f + z * (1 / 362880.f))));
    float cosine = 1 + z * (-0.5f + z * (1 / 24.f + z * (-1 / 720.f + z * (1 / 40320.f - z * (1 / 3628800.f)))));
    quarters += AS(uint, rounded);
    return AS(float, AS(uint, quarters & 1 ? cosine : x == 0 ? x : sine) ^ (quarters & 2) << 30); })

// A fit of atan(a) / a for a up to 1.
ONCE(single_atan, static float single_atan(float x) { FUSED
    float given = __builtin_fabsf(x), inverse = 1 / given, a = given > 1 ? inverse : given, z = a * a;
    float tail = -0.0835506842f + z * (0.0571784563f + z * (-0.0304383114f + z * (0.0105330823f - z * 0.00171113748f)));
    float r = a + a * z * (-0.333332777f + z * (0.199981138f + z * (-0.142603949f + z * (0.109342352f + z * tail))));
    return __builtin_copysignf(given > 1 ? (float)(PI / 2) - r : r, x); })

// A fit of erfc(a) exp(a^2) / t for a up to 10.5, past which nothing is left of it.
ONCE(single_erfc, static float single_erfc(float x) { FUSED
    float a = __builtin_fabsf(x);
    a = a > 10.5f ? 10.5f : a;
    float t = 2 / (2 + a), u = t - 0.5f;
    float tail = -0.102922648f + u * (0.0973510072f + u * (0.0462642945f + u * (-0.067481786f + u * 0.0120546594f)));
    float fit = 0.510791361f + u * (0.687160969f + u * (0.558943093f + u * (0.145741358f + u * (-0.172023341f + u * tail))));
    float square = a * a, r = t * fit * (1 - __builtin_fmaf(a, a, -square)) * single_exp(-square);
    return x < 0 ? 2 - r : r; })
// A fit of erf(x) / x for x up to 1.
ONCE(single_erf, static float single_erf(float x) { FUSED
    float z = x * x, far = __builtin_copysignf(1 - single_erfc(__builtin_fabsf(x)), x);
    float tail = -0.0268536918f + z * (0.00518809911f + z * (-0.000800818903f + z * 7.84725926e-05f));
    return z < 1 ? x * (1.12837911f + z * (-0.37612626f + z * (0.112835824f + z * tail))) : far; })

#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33
ONCE(double_exp, static double double_exp(double x) { FUSED
    x = WITHIN(x, -746.0, 710.0);
    double rounded = x * LOG2E + WIDE_ROUNDER, n = rounded - WIDE_ROUNDER, r = x - n * LN2_HIGH - n * LN2_LOW;
    double tail = 1 / 40320. + r * (1 / 362880. + r * (1 / 3628800. + r * (1 / 39916800. + r * (1 / 479001600. + r * (1 / 6227020800.)))));
    double sum = r + r * r * (0.5 + r * (1 / 6. + r * (1 / 24. + r * (1 / 120. + r * (1 / 720. + r * (1 / 5040. + r * tail))))));
    ulong biased = AS(ulong, rounded) - AS(ulong, WIDE_ROUNDER) + 2046;
    return (1 + sum) * AS(double, biased / 2 << 52) * AS(double, biased - biased / 2 << 52); })
ONCE(double_log, static double double_log(double x) { FUSED
    bool is_tiny = x < 0x1p-1022;
    ulong bits = AS(ulong, is_tiny ? x * 0x1p54 : x) - 0x3fe6a09e667f3bcd;
    double e = ((int)(bits >> 32) >> 20) - (is_tiny ? 54 : 0);
    double f = AS(double, (bits & 0xfffffffffffff) + 0x3fe6a09e667f3bcd) - 1, s = f / (2 + f), z = s * s;
    double tail = 2 / 13. + z * (2 / 15. + z * (2 / 17. + z * (2 / 19. + z * (2 / 21.))));
    double rest = f - s * (f - z * (2 / 3. + z * (2 / 5. + z * (2 / 7. + z * (2 / 9. + z * (2 / 11. + z * tail))))));
    double r = e * LN2_HIGH + (e * LN2_LOW + rest);
    return LOGARITHM(x, r); })
