// The same functions of `double`, by the same methods.

#define WIDE_ROUNDER 0x1.8p52
// ln(2) and log10(2), each in two parts, of which the first multiplies an exponent exactly.
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33
#define LG2_HIGH 0x1.34413509f6p-2
#define LG2_LOW 0x1.9fef311f12b36p-42

ONCE(double_small_expm1, static double double_small_expm1(double r) { FUSED
    double far = 2.4801492754385779e-05 + r * (2.7557587195968112e-06 + r * (2.7630381403469116e-07 + r * 2.5000017874956491e-08));
    double tail = 0.0083333333334955819 + r * (0.0013888888943931435 + r * (0.00019841269504898944 + r * far));
    return r + r * r * (0.50000000000000111 + r * (0.1666666666666641 + r * (0.041666666666529149 + r * tail))); })
#define WIDE_INTEGER_IN(rounded) (AS(ulong, rounded) - AS(ulong, WIDE_ROUNDER))
// e^r times two to the power that `rounded` holds.
ONCE(double_scaled, static double double_scaled(double r, double rounded) {
    ulong biased = WIDE_INTEGER_IN(rounded) + 2046;
    return (1 + double_small_expm1(r)) * AS(double, biased / 2 << 52) * AS(double, biased - biased / 2 << 52); })
ONCE(own_exp, static double BUILTIN own_exp(double x) { FUSED
    x = WITHIN(x, -746.0, 710.0);
    double rounded = x * LOG2E + WIDE_ROUNDER, n = rounded - WIDE_ROUNDER;
    return double_scaled(x - n * LN2_HIGH - n * LN2_LOW, rounded); })
ONCE(own_exp2, static double BUILTIN own_exp2(double x) {
    x = WITHIN(x, -1077.0, 1025.0);
    double rounded = x + WIDE_ROUNDER;
    return double_scaled((x - (rounded - WIDE_ROUNDER)) * LN2, rounded); })
ONCE(own_exp10, static double BUILTIN own_exp10(double x) { FUSED
    x = WITHIN(x, -325.0, 309.0);
    double rounded = x * 3.32192809488736234787 + WIDE_ROUNDER, n = rounded - WIDE_ROUNDER;
    return double_scaled((x - n * LG2_HIGH - n * LG2_LOW) * 2.30258509299404568402, rounded); })
ONCE(own_expm1, static double BUILTIN own_expm1(double x) { FUSED
    x = WITHIN(x, -40.0, 710.0);
    double rounded = x * LOG2E + WIDE_ROUNDER, n = rounded - WIDE_ROUNDER;
    double small = double_small_expm1(x - n * LN2_HIGH - n * LN2_LOW), half_power = AS(double, WIDE_INTEGER_IN(rounded) + 1022 << 52);
    double r = 2 * (half_power * small + (half_power - 0.5));
    r = n == 0 ? small : r;
    return x == 0 ? x : r; })
ONCE(own_tanh, static double BUILTIN own_tanh(double x) {
    double a = __builtin_fabs(x), less_one = own_expm1(2 * (a > 20 ? 20 : a));
    return __builtin_copysign(less_one / (less_one + 2), x); })

ONCE(double_near_one, static double double_near_one(double x, private double *e) {
    bool is_tiny = x < 0x1p-1022;
    ulong bits = AS(ulong, is_tiny ? x * 0x1p54 : x) - 0x3fe6a09e667f3bcd;
    *e = ((int)(bits >> 32) >> 20) - (is_tiny ? 54 : 0);
    return AS(double, (bits & 0xfffffffffffff) + 0x3fe6a09e667f3bcd) - 1; })
// 2 atanh(s) / s - 2, where z is the square of s.
ONCE(double_log_series, static double double_log_series(double z) { FUSED
    double tail = 0.22222198475173566 + z * (0.18183569777529193 + z * (0.15313902368986274 + z * 0.14797515802493033));
    return z * (0.66666666666667351 + z * (0.39999999999411046 + z * (0.28571428743271776 + z * tail))); })
ONCE(double_small_log1p, static double double_small_log1p(double f) { FUSED
    double s = f / (2 + f);
    return f - s * (f - double_log_series(s * s)); })
ONCE(own_log, static double BUILTIN own_log(double x) { FUSED
    double e, rest = double_small_log1p(double_near_one(x, &e)), r = e * LN2_HIGH + (e * LN2_LOW + rest);
    return LOGARITHM(x, r); })
ONCE(own_log2, static double BUILTIN own_log2(double x) { FUSED
    double e, rest = double_small_log1p(double_near_one(x, &e)), r = e + (rest + rest * 0.44269504088896340736);
    return LOGARITHM(x, r); })
ONCE(own_log10, static double BUILTIN own_log10(double x) { FUSED
    double e, rest = double_small_log1p(double_near_one(x, &e)), r = e * LG2_HIGH + (e * LG2_LOW + rest * 0.43429448190325182765);
    return LOGARITHM(x, r); })
ONCE(own_log1p, static double BUILTIN own_log1p(double x) { FUSED
    double sum = 1 + x, e, f = double_near_one(sum, &e), lost = (x - (sum - 1)) / sum;
    double r = e * LN2_HIGH + (e * LN2_LOW + (e == 0 | e > 53 ? 0 : lost) + double_small_log1p(e == 0 ? x : f));
    r = LOGARITHM(sum, r);
    return x == 0 ? x : r; })
// NaN unless x is positive and the result between e^-128 and e^128, past which the logarithm has too few digits.
ONCE(double_pow, static double double_pow(double x, double y) { FUSED
    double e, f = double_near_one(x, &e), inverse = 1 / (2 + f), s = f * inverse, z = s * s;
    double s_low = __builtin_fma(-s, f, f - 2 * s) * inverse, rough = e * LN2_HIGH + 2 * s;
    double rest = e * LN2_HIGH - rough + 2 * s + e * LN2_LOW + 2 * s_low * (1 + z) + s * double_log_series(z);
    double high = rough + rest, power = y * high, r = own_exp(power);
    r += r * (__builtin_fma(y, high, -power) + y * (rough - high + rest));
    return y == 2 ? x * x : x > 0 & x < INFINITY & __builtin_fabs(power) < 128 ? r : NAN; })
ONCE(turned_sin, static double BUILTIN turned_sin(double x, uint by) { FUSED
    double rounded = x * (2 / PI) + WIDE_ROUNDER, n = WIDE_ROUNDER - rounded, r = __builtin_fma(n, 0x1.921fb54442d18p0, x);
    r = __builtin_fma(n, -0x1.f1976b7ed8fbcp-110, __builtin_fma(n, 0x1.1a62633145c07p-54, r));
    double z = r * r, odd = 2.7557313628527786e-06 + z * (-2.5050747832793436e-08 + z * 1.5896180246146918e-10);
    double even = -2.7557314296352617e-07 + z * (2.0875715380619931e-09 + z * -1.1359225353834335e-11);
    double sine = r + r * z * (-0.16666666666666632 + z * (0.0083333333333222032 + z * (-0.00019841269829632159 + z * odd)));
    double cosine = 1 + z * (-0.5 + z * (0.041666666666666595 + z * (-0.0013888888888873839 + z * (2.4801587289296118e-05 + z * even))));
    ulong quarters = AS(ulong, rounded) + by;
    return AS(double, AS(ulong, quarters & 1 ? cosine : x == 0 ? x : sine) ^ (quarters & 2) << 62); })

ONCE(small_sinpi, static double BUILTIN small_sinpi(double a) { FUSED
    double z = a * a, p = -0.007370430500566244 + z * (0.00046629978159368034 + z * (-2.190339529637888e-05 + z * 7.696683245844007e-07));
    p = -5.167712780049969 + z * (2.550164039877303 + z * (-0.59926452931896 + z * (0.08214588657281206 + z * p)));
    return a * PI + a * (z * p + 1.2246467991473532e-16); })

ONCE(own_cbrt, static double BUILTIN own_cbrt(double x) { FUSED
    double a = __builtin_fabs(x), r = own_exp2(own_log2(a) * (1 / 3.));
    r -= (r - a / (r * r)) * (1 / 3.);
    return a > 0 & a < INFINITY ? __builtin_copysign(r, x) : x; })

ONCE(small_atan, static double BUILTIN small_atan(double a) { FUSED
    double z = a * a;
    double p = -0.0029178800531302128 + z * (0.0008429680683787323 + z * (-0.00015468510963565017 + z * 1.3478062254603935e-05));
    p = -0.0299821149468369 + z * (0.022080901632891236 + z * (-0.013990981097678674 + z * (0.00726051944205268 + z * p)));
    p = -0.05253793457819337 + z * (0.04723252439567827 + z * (-0.04221610783664613 + z * (0.03669134840645253 + z * p)));
    p = -0.0909090711430331 + z * (0.07692281129676162 + z * (-0.06666414535358575 + z * (0.05880589823976185 + z * p)));
    p = -0.33333333333333093 + z * (0.19999999999955256 + z * (-0.14285714282792272 + z * (0.11111111013365765 + z * p)));
    return a + a * z * p; })
ONCE(folded_asin, static double BUILTIN folded_asin(double a) { FUSED
    double z = a > 0.5 ? 0.5 - 0.5 * a : a * a, root = __builtin_sqrt(z), s = a > 0.5 ? root : a;
    double p = 0.0065116967844064885 + z * (0.019571598497256468 + z * (-0.016290467974172957 + z * 0.0319565116239659));
    p = 0.022371753702814846 + z * (0.01735976825023696 + z * (0.01388462755073442 + z * (0.012173085430720362 + z * p)));
    p = 0.16666666666665383 + z * (0.07500000000342932 + z * (0.04464285682362091 + z * (0.030381959324441543 + z * p)));
    return s + s * z * p; })

ONCE(own_erfc, static double BUILTIN own_erfc(double x) { FUSED
    double a = __builtin_fabs(x);
    a = a > 27.3 ? 27.3 : a;
    double t = 4 / (4 + a), u = t - 0.5;
    double p = -0.0019161170804117141;
    p = -0.013555060876507695 + u * (0.0029163981131071623 + u * (0.006969801049153125 + u * (-0.0007869373336866476 + u * p)));
    p = -0.0037178390274366017 + u * (0.038647036727240604 + u * (0.01918077668136376 + u * (-0.011793063932928437 + u * p)));
    p = 0.39117157317130585 + u * (0.03596284337256114 + u * (-0.11649377047637811 + u * (-0.09053005167950719 + u * p)));
    p = 1.3234063515155305 + u * (1.3920874979865054 + u * (1.222104238279645 + u * (0.8438417032187894 + u * p)));
    p = 0.2739989152501228 + u * (0.4882743645404423 + u * (0.7732087022652188 + u * (1.081707662625919 + u * p)));
    double square = a * a, r = t * p * (1 - __builtin_fma(a, a, -square)) * own_exp(-square);
    return x < 0 ? 2 - r : r; })
ONCE(own_erf, static double BUILTIN own_erf(double x) { FUSED
    double z = x * x, far = __builtin_copysign(1 - own_erfc(__builtin_fabs(x)), x);
    double p = 1.6447516281124821e-06 + z * (-1.620916583917675e-07 + z * (1.3722935120774352e-08 + z * -7.801116143664967e-10));
    p = 0.005223977607418073 + z * (-0.0008548325989456303 + z * (0.00012055295313786549 + z * (-1.4924744542749902e-05 + z * p)));
    p = 1.1283791670955126 + z * (-0.3761263890318355 + z * (0.11283791670945248 + z * (-0.026866170643275507 + z * p)));
    return z < 1 ? x * p : far; })

// Stirling's series for ln(gamma(x + 8)), and what that gamma is times gamma(x). It has the digits for a `float`.
ONCE(shifted_lgamma, static double shifted_lgamma(double x, private double *times) { FUSED
    double y = x + 8, r = 1 / y, z = r * r, pair = x * (x + 7);
    *times = pair * (pair + 6) * (pair + 10) * (pair + 12);
    double series = 1 / 12. + z * (-1 / 360. + z * (1 / 1260. + z * (-1 / 1680. + z * (1 / 1188. - z * (691 / 360360.)))));
    return (y - 0.5) * own_log(y) - y + 0.91893853320467274178 + r * series; })
// These two hold for a positive and finite x.
ONCE(single_lgamma, static float single_lgamma(float x) {
    double times, r = shifted_lgamma(x, &times) - own_log(times);
    return x == 1 | x == 2 ? 0 : r; })
ONCE(single_tgamma, static float single_tgamma(float x) {
    double times, r = own_exp(shifted_lgamma(x, &times));
    return r / times; })
