// The most used transcendental functions of `float`, without tables or loops, so that they can be widened.
// Polynomials are least-squares fits of the relative error, over the range that they are used on.

#define FUSED _Pragma("OPENCL FP_CONTRACT ON")
// Adding this leaves the nearest integer in the low bits.
#define ROUNDER 0x1.8p23f
#define LN2 0.69314718055994530942
#define LOG2E 1.44269504088896340736
// Keeps a NaN.
#define WITHIN(x, low, high) ({ __typeof__(x) above = x < low ? low : x; above > high ? high : above; })

// e^r - 1, for r up to ln(2) / 2.
ONCE(small_expm1, static float small_expm1(float r) { FUSED
    return r + r * r * (0.49999998f + r * (0.166665432f + r * (0.041667202f + r * (0.00836658113f + r * 0.00138824956f)))); })
// In two steps, since the result may be subnormal or overflow.
ONCE(scaled, static float scaled(float x, int n) {
    return x * AS(float, (uint)(n >> 1) + 127 << 23) * AS(float, (uint)(n - (n >> 1)) + 127 << 23); })
#define INTEGER_IN(rounded) (int)(AS(uint, rounded) - AS(uint, ROUNDER))
// x less n times ln(2), whose first part has few enough bits to multiply exactly.
#define LESS_LN2(x, n) (x - n * 0x1.62ep-1f - n * (float)(LN2 - 0x1.62ep-1))

ONCE(own_exp, static float BUILTIN own_exp(float x) { FUSED
    float rounded = x * (float)LOG2E + ROUNDER, n = rounded - ROUNDER, digits = 1 + small_expm1(LESS_LN2(x, n));
    float r = AS(float, AS(uint, digits) + (AS(uint, rounded) << 23));
    // The result may be no normal number. A vector mostly skips this.
    if (!(__builtin_fabsf(x) < 86)) {
        r = scaled(digits, INTEGER_IN(rounded));
        r = x < -105 ? 0 : r;
        r = x > 89 ? INFINITY : r;
        r = x != x ? x : r;
    }
    return r; })
ONCE(own_exp2, static float BUILTIN own_exp2(float x) {
    x = WITHIN(x, -152.f, 129.f);
    float rounded = x + ROUNDER;
    return scaled(1 + small_expm1((x - (rounded - ROUNDER)) * (float)LN2), INTEGER_IN(rounded)); })
// The same from an exponent with more digits.
ONCE(narrow_exp2, static float narrow_exp2(double x) {
    x = WITHIN(x, -152.0, 129.0);
    float rounded = (float)x + ROUNDER;
    return scaled(1 + small_expm1((float)(x - (rounded - ROUNDER)) * (float)LN2), INTEGER_IN(rounded)); })
ONCE(own_exp10, static float BUILTIN own_exp10(float x) { return narrow_exp2(x * 3.32192809488736234787); })
// Half the power of two, which cannot overflow before the result does.
ONCE(own_expm1, static float BUILTIN own_expm1(float x) { FUSED
    x = WITHIN(x, -20.f, 89.f);
    float rounded = x * (float)LOG2E + ROUNDER, n = rounded - ROUNDER, small = small_expm1(LESS_LN2(x, n));
    float half_power = AS(float, (uint)INTEGER_IN(rounded) + 126 << 23);
    return x == 0 ? x : n == 0 ? small : 2 * (half_power * small + (half_power - 0.5f)); })
ONCE(own_tanh, static float BUILTIN own_tanh(float x) { FUSED
    float a = __builtin_fabsf(x);
    a = 2 * (a > 10 ? 10 : a);
    float rounded = a * (float)LOG2E + ROUNDER, n = rounded - ROUNDER;
    float power = AS(float, (uint)INTEGER_IN(rounded) + 127 << 23);
    float less_one = power * small_expm1(LESS_LN2(a, n)) + (power - 1);
    return __builtin_copysignf(less_one / (less_one + 2), x); })

// Splits a normal x into 2^(e + raised) times a number between the roots of 1/2 and 2, and gives that less one.
ONCE(normal_near_one, static float normal_near_one(float x, int raised, private float *e) {
    uint bits = AS(uint, x) - 0x3f3504f3;
    *e = ((int)bits >> 23) - raised;
    return AS(float, (bits & 0x7fffff) + 0x3f3504f3) - 1; })
ONCE(near_one, static float near_one(float x, private float *e) {
    bool is_tiny = x < 0x1p-126f;
    return normal_near_one(is_tiny ? x * 0x1p24f : x, is_tiny ? 24 : 0, e); })
// ln(1 + f) is 2 atanh(s), and 2s is f - sf.
ONCE(small_log1p, static float small_log1p(float f) { FUSED
    float s = f / (2 + f), z = s * s;
    return f - s * (f - z * (0.666667767f + z * (0.399774946f + z * 0.298730946f))); })
// One choice at a time, since LLVM makes branches of nested ones.
#define LOGARITHM(x, ordinary) ({ __typeof__(x) odd = x < 0 ? NAN : x; odd = x == 0 ? -INFINITY : odd; x > 0 & x < INFINITY ? ordinary : odd; })
ONCE(normal_log, static float normal_log(float x, int raised) { FUSED
    float e, rest = small_log1p(normal_near_one(x, raised, &e));
    return e * 0x1.62ep-1f + (e * (float)(LN2 - 0x1.62ep-1) + rest); })
ONCE(own_log, static float BUILTIN own_log(float x) {
    float r = normal_log(x, 0);
    // It is subnormal, or has no finite logarithm. A vector mostly skips this.
    if (AS(uint, x) - 0x00800000 >= 0x7f000000)
        r = LOGARITHM(x, normal_log(x * 0x1p24f, 24));
    return r; })
ONCE(own_log2, static float BUILTIN own_log2(float x) { FUSED
    float e, rest = small_log1p(near_one(x, &e)), r = e + (rest + rest * (float)(LOG2E - 1));
    return LOGARITHM(x, r); })
// What rounding 1 + x lost is added back.
ONCE(own_log1p, static float BUILTIN own_log1p(float x) { FUSED
    float sum = 1 + x, e, f = near_one(sum, &e), lost = e == 0 | e > 24 ? 0 : (x - (sum - 1)) / sum;
    float r = e * 0x1.62ep-1f + (e * (float)(LN2 - 0x1.62ep-1) + lost + small_log1p(e == 0 ? x : f));
    return x == 0 ? x : LOGARITHM(sum, r); })
// log2(x) with nine digits, as a sum, for a positive and finite x. Only the series' first term needs them, and takes no second division.
#define TWICE_LOG2E (float)(2 * LOG2E)
ONCE(long_log2, static float long_log2(float x, private float *low) { FUSED
    float e, f = near_one(x, &e), inverse = 1 / (2 + f), s = f * inverse, z = s * s;
    float s_low = __builtin_fmaf(-s, f, f - 2 * s) * inverse, first = s * TWICE_LOG2E;
    float tail = s_low + z * (s_low + s * (0.333333328f + z * (0.200001681f + z * (0.142686187f + z * 0.117917925f))));
    float first_low = __builtin_fmaf(s, TWICE_LOG2E, -first) + s * (float)(2 * LOG2E - TWICE_LOG2E), high = e + first;
    *low = e - high + first + first_low + tail * TWICE_LOG2E;
    return high; })
ONCE(own_log10, static float BUILTIN own_log10(float x) {
    float low, high = long_log2(x, &low), r = ((double)high + low) * 0.30102999566398119521;
    return LOGARITHM(x, r); })
ONCE(single_pow, static float single_pow(float x, float y) {
    float a = __builtin_fabsf(x), low, high = long_log2(a, &low), power = y * high;
    float rest = __builtin_fabsf(power) < 160 ? __builtin_fmaf(y, low, __builtin_fmaf(y, high, -power)) : 0;
    power = WITHIN(power, -160.f, 160.f);
    float rounded = power + rest + ROUNDER;
    float r = scaled(1 + small_expm1((power - (rounded - ROUNDER) + rest) * (float)LN2), INTEGER_IN(rounded));
    // Lanes seldom come this way, so a vector mostly skips it.
    if (!(x > 0 & x < INFINITY & __builtin_fabsf(y) < INFINITY)) {
        bool is_whole = __builtin_truncf(y) == y, is_odd = is_whole & __builtin_truncf(y * 0.5f) * 2 != y;
        float limit = (a < 1) == (y < 0) ? INFINITY : 0;
        r = a == 0 | a == INFINITY | __builtin_fabsf(y) == INFINITY ? limit : r;
        r = is_odd ? __builtin_copysignf(r, x) : r;
        r = x != x | y != y | (x < 0 & a < INFINITY & !is_whole) ? NAN : r;
        r = y == 0 | x == 1 | (a == 1 & __builtin_fabsf(y) == INFINITY) ? 1 : r;
    }
    // Where a square is asked for by a constant, nothing else is left.
    float square = x * x;
    return y == 2 ? square : r; })
// A third of the bits gives the reciprocal root to 4%, and each step of Newton's method doubles the digits.
ONCE(own_cbrt, static float BUILTIN own_cbrt(float x) { FUSED
    bool is_tiny = __builtin_fabsf(x) < 0x1p-90f;
    float a = __builtin_fabsf(x) * (is_tiny ? 0x1p72f : 1), third = a * (1 / 3.f);
    float r = AS(float, (int)(1419900000.f - AS(int, a) * (1 / 3.f)));
    r *= 4 / 3.f - third * r * r * r;
    r *= 4 / 3.f - third * r * r * r;
    float root = a * r * r;
    root = (root - __builtin_fmaf(root * root, root, -a) * (r * r * (1 / 3.f))) * (is_tiny ? 0x1p-24f : 1);
    return a > 0 & a < INFINITY ? __builtin_copysignf(root, x) : x; })

// The quotient may have been rounded up to a whole number. Both steps are exact.
ONCE(single_fmod, static float single_fmod(float x, float y) {
    float a = __builtin_fabsf(x), b = __builtin_fabsf(y), r = __builtin_fmaf(-__builtin_truncf(a / b), b, a);
    return __builtin_copysignf(r < 0 ? r + b : r, x); })

// Beyond this, only the C library has enough digits of pi.
#define IS_REDUCIBLE(x) (sizeof(x) <= 4 ? __builtin_fabsf(x) < 0x1p17f : __builtin_fabs(x) < 0x1p30)
// The sine of x, so many quarter turns on.
ONCE(turned_sin, static float BUILTIN turned_sin(float x, uint quarters) { FUSED
    float rounded = x * (float)(2 / PI) + ROUNDER, n = ROUNDER - rounded;
    float r = __builtin_fmaf(n, 0x1.921fb6p0f, x);
    r = __builtin_fmaf(n, -0x1.ee59dap-50f, __builtin_fmaf(n, -0x1.777a5cp-25f, r));
    float z = r * r;
    float sine = r + r * z * (-0.166666535f + z * (0.0083320834f + z * -0.00019504311f));
    float cosine = 1 + z * (-0.5f + z * (0.0416666444f + z * (-0.00138872426f + z * 2.44238775e-05f)));
    quarters += AS(uint, rounded);
    return AS(float, AS(uint, quarters & 1 ? cosine : x == 0 ? x : sine) ^ (quarters & 2) << 30); })
// The sine of pi times a, for a up to 1/2.
ONCE(small_sinpi, static float BUILTIN small_sinpi(float a) { FUSED
    float z = a * a, p = -5.16771057f + z * (2.55008226f + z * (-0.598307802f + z * 0.0776754127f));
    return a * (float)PI + a * (z * p + (float)(PI - (float)PI)); })

// A fit of atan(a) / a for a up to 1.
ONCE(small_atan, static float BUILTIN small_atan(float a) { FUSED
    float z = a * a, tail = -0.0835506842f + z * (0.0571784563f + z * (-0.0304383114f + z * (0.0105330823f - z * 0.00171113748f)));
    return a + a * z * (-0.333332777f + z * (0.199981138f + z * (-0.142603949f + z * (0.109342352f + z * tail)))); })
// A fit of asin(a) for a up to 1/2. Beyond that, this gives half of acos(a).
ONCE(folded_asin, static float BUILTIN folded_asin(float a) { FUSED
    float z = a > 0.5f ? 0.5f - 0.5f * a : a * a, root = __builtin_sqrtf(z), s = a > 0.5f ? root : a;
    return s + s * z * (0.166667411f + z * (0.0749571332f + z * (0.0454219886f + z * (0.0244041022f + z * 0.0418045096f)))); })

// A fit of erfc(a) exp(a^2) / t for a up to 10.5, past which nothing is left of it.
ONCE(own_erfc, static float BUILTIN own_erfc(float x) { FUSED
    float a = __builtin_fabsf(x);
    a = a > 10.5f ? 10.5f : a;
    float t = 2 / (2 + a), u = t - 0.5f;
    float tail = -0.102922648f + u * (0.0973510072f + u * (0.0462642945f + u * (-0.067481786f + u * 0.0120546594f)));
    float fit = 0.510791361f + u * (0.687160969f + u * (0.558943093f + u * (0.145741358f + u * (-0.172023341f + u * tail))));
    float square = a * a, r = t * fit * (1 - __builtin_fmaf(a, a, -square)) * own_exp(-square);
    return x < 0 ? 2 - r : r; })
// A fit of erf(x) / x for x up to 1.
ONCE(own_erf, static float BUILTIN own_erf(float x) { FUSED
    float z = x * x, far = __builtin_copysignf(1 - own_erfc(__builtin_fabsf(x)), x);
    float tail = -0.0268536918f + z * (0.00518809911f + z * (-0.000800818903f + z * 7.84725926e-05f));
    return z < 1 ? x * (1.12837911f + z * (-0.37612626f + z * (0.112835824f + z * tail))) : far; })
