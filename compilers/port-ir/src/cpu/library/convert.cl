// Conversions, loads and stores. Their names spell their options, so the compiler writes a line
// such as `CONVERT(convert_int4_sat_rte, VECTOR, int, 4, 1, RTE)` for each one that a kernel uses.

enum { RTE, RTZ, RTP, RTN };

// From the bits of halves in U to floats F, and back. Both may be vectors.
#define WIDENED(F, U, bits) ({ \
    U magnitude = bits & 0x7fff, finite = AS(U, AS(F, magnitude << 13) * 0x1p112f); /* also what was subnormal */ \
    AS(F, (bits & 0x8000) << 16 | (magnitude >= 0x7c00 ? 0x7f800000 | magnitude << 13 : finite)); })
#define NARROWED(F, U, x) ({ \
    U a = AS(U, x) & 0x7fffffff, normal = a - (112 << 23) + 0xfff + (a >> 13 & 1) >> 13; \
    U tiny = AS(U, AS(F, a) + 0.5f) - AS(uint, 0.5f); /* the hardware rounds what becomes subnormal */ \
    U special = a > AS(uint, INFINITY) ? (U)0x7e00 : (U)0x7c00, finite = a < AS(uint, 0x1p-14f) ? tiny : normal; \
    AS(U, x) >> 16 & 0x8000 | (a >= AS(uint, 0x1p16f) ? special : finite); })
float __half_to_float(ushort bits) { return WIDENED(float, uint, (uint)bits); }
ushort __float_to_half(float x) { return NARROWED(float, uint, x); }

static ushort to_half(double x, int mode) {
    ushort sign = AS(ulong, x) >> 48 & 0x8000;
    double a = __builtin_fabs(x);
    if (!(a < INFINITY))
        return sign | (a == a ? 0x7c00 : 0x7e00);
    bool away = mode == (sign ? RTN : RTP);
    if (a >= 0x1p16)
        return sign | (away || mode == RTE ? 0x7c00 : 0x7bff);
    // Counted in the units of its last place, a carry runs into the exponent by itself.
    long exponent = a < 0x1p-14 ? -14 : (AS(long, a) >> 52) - 1023;
    double units = a * AS(double, 1023 + 10 - exponent << 52);
    units = mode == RTE ? __builtin_rint(units) : away ? __builtin_ceil(units) : units;
    return sign | (exponent + 14 << 10) + (int)units;
}

ushort __double_to_half(double x) { return to_half(x, RTE); }

#define TO_HALF(x, mode) (sizeof(x) == 4 && IS_FLOAT(__typeof__(x)) && mode == RTE ? __float_to_half(x) : to_half(x, mode))

#define ROUNDED(f, x, mode) \
    (mode == RTE ? __builtin_rint##f(x) : mode == RTP ? __builtin_ceil##f(x) : mode == RTN ? __builtin_floor##f(x) : x)
// Whether rounding to nearest went the wrong way, given the sign of what it added.
#define WENT_WRONG(error, x, mode) \
    (mode == RTP ? error < 0 : mode == RTN ? error > 0 : mode == RTZ && (x < 0 ? error < 0 : error > 0))

// One lane. A float that has gone the wrong way is mended by one step of its bits.
#define CONVERT_LANE(name, T, S, U, R, saturate, mode) \
    static R BUILTIN name##_lane(T x) { \
        if (IS_FLOAT(R) && sizeof(R) == 2) return AS(half, (ushort)TO_HALF(x, mode)); \
        if (IS_FLOAT(R)) { \
            R r = x; \
            int error = IS_FLOAT(T) ? (r > x) - (r < x) : r >= 2.0 * (HIGHEST(T) / 2 + 1) ? 1 : ((T)r > x) - ((T)r < x); \
            int step = !WENT_WRONG(error, x, mode) ? 0 : (error > 0) == (x > 0) ? -1 : 1; \
            return sizeof(R) == 4 ? (R)AS(float, AS(int, (float)r) + step) : (R)AS(double, AS(long, (double)r) + step); \
        } \
        if (IS_FLOAT(T)) { \
            x = sizeof(T) == 4 ? (T)ROUNDED(f, (float)x, mode) : (T)ROUNDED(, (double)x, mode); \
            if (!saturate) return x; \
            return x != x ? 0 : x >= (T)HIGHEST(R) ? HIGHEST(R) : x <= (T)LOWEST(R) ? LOWEST(R) : (R)x; \
        } \
        if (saturate && x < 0) return (long)x < (long)LOWEST(R) ? LOWEST(R) : (R)x; \
        return saturate && (ulong)x > (ulong)HIGHEST(R) ? HIGHEST(R) : (R)x; \
    }
#define CONVERT_SCALAR(name, T, S, U, R, N) R BUILTIN name(T x) { return name##_lane(x); }
#define CONVERT_VECTOR(name, T, S, U, R, N) R##N BUILTIN name(T##N x) LANEWISE(N, R, name##_lane(x[i]))
#define CONVERT(name, FORM, R, N, saturate, mode) \
    NUMBERS(name, CONVERT_LANE, R, saturate, mode) NUMBERS(name, CONVERT_##FORM, R, N)

#define VLOAD_FROM(SPACE, name, T, N) \
    T##N BUILTIN name(size_t at, const SPACE T *p) LANEWISE(N, T, p[at * N + i])
#define VSTORE_TO(SPACE, name, T, N) \
    void BUILTIN name(T##N x, size_t at, SPACE T *p) { LANES(N) p[at * N + i] = x[i]; }
#define VLOAD_OF(name, T, S, U, N) READABLE(VLOAD_FROM, name, T, N)
#define VSTORE_OF(name, T, S, U, N) WRITABLE(VSTORE_TO, name, T, N)
#define VLOAD(name, N) NUMBERS(name, VLOAD_OF, N)
#define VSTORE(name, N) NUMBERS(name, VSTORE_OF, N)

// `stride` is the number of lanes, but four for the aligned forms of three.
#define HALF_AT(SPACE, stride) ((SPACE ushort *)p)[at * stride + i]
#define LOAD_HALF_SCALAR(SPACE, name, N, stride) \
    float BUILTIN name(size_t at, const SPACE half *p) { return __half_to_float(((SPACE ushort *)p)[at]); }
#define LOAD_HALF_VECTOR(SPACE, name, N, stride) \
    float##N BUILTIN name(size_t at, const SPACE half *p) LANEWISE(N, float, __half_to_float(HALF_AT(SPACE, stride)))
#define STORE_HALF_SCALAR(SPACE, name, T, N, stride, mode) \
    void BUILTIN name(T x, size_t at, SPACE half *p) { ((SPACE ushort *)p)[at] = TO_HALF(x, mode); }
#define STORE_HALF_VECTOR(SPACE, name, T, N, stride, mode) \
    void BUILTIN name(T##N x, size_t at, SPACE half *p) { LANES(N) HALF_AT(SPACE, stride) = TO_HALF(x[i], mode); }
#define LOAD_HALF(name, FORM, N, stride) READABLE(LOAD_HALF_##FORM, name, N, stride)
#define STORE_HALF(name, FORM, ...) \
    WRITABLE(STORE_HALF_##FORM, name, float, __VA_ARGS__) WRITABLE(STORE_HALF_##FORM, name, double, __VA_ARGS__)
