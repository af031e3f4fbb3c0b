// Integer and relational functions.

#define SATURATED(wide) (wide > HIGHEST(T) ? HIGHEST(T) : wide < LOWEST(T) ? LOWEST(T) : (T)wide)

INTEGERS(abs, U_T, return x < 0 ? -(U)x : x)
INTEGERS(abs_diff, U_TT, return x > y ? (U)x - (U)y : (U)y - (U)x)
INTEGERS(add_sat, T_TT, T r; return __builtin_add_overflow(x, y, &r) ? (y < 0 ? LOWEST(T) : HIGHEST(T)) : r)
INTEGERS(sub_sat, T_TT, T r; return __builtin_sub_overflow(x, y, &r) ? (y < 0 ? HIGHEST(T) : LOWEST(T)) : r)
INTEGERS(hadd, T_TT, return (x >> 1) + (y >> 1) + (x & y & 1))
INTEGERS(rhadd, T_TT, return (x >> 1) + (y >> 1) + ((x | y) & 1))
INTEGERS(clz, T_T, return x == 0 ? BITS(T) : __builtin_clzl((U)x) - (64 - BITS(T)))
INTEGERS(ctz, T_T, return x == 0 ? BITS(T) : __builtin_ctzl((U)x))
INTEGERS(popcount, T_T, return __builtin_popcountl((U)x))
INTEGERS(rotate, T_TT, int n = y & (BITS(T) - 1); return (U)x << n | (U)x >> (-n & (BITS(T) - 1)))
WORDS(mul24, T_TT, return (U)x * (U)y)
WORDS(mad24, T_TTT, return (U)x * (U)y + (U)z)

NARROW(mul_hi, T_TT, return (ulong)x * (ulong)y >> BITS(T))
LONGS(mul_hi, T_TT,
    U a = (U)x >> 32, b = (uint)x, c = (U)y >> 32, d = (uint)y;
    U middle = a * d + (b * d >> 32), high = a * c + (middle >> 32) + ((uint)middle + b * c >> 32);
    return high - (x < 0 ? y : 0) - (y < 0 ? x : 0))
INTEGERS(mad_hi, T_TTT, return (U)mul_hi(x, y) + (U)z)
NARROW(mad_sat, T_TTT,
    ulong wide = (ulong)x * (ulong)y + (ulong)z;
    return IS_SIGNED(T) ? SATURATED((long)wide) : SATURATED(wide))
LONGS(mad_sat, T_TTT,
    U low = (U)x * (U)y + (U)z;
    T high = (U)mul_hi(x, y) + (low < (U)z) - (z < 0);
    return high == ((T)low < 0 ? -1 : 0) ? low : high < 0 ? LOWEST(T) : HIGHEST(T))

#define UPSAMPLE(name, R, X, Y) MAP2(name, R, X, Y, { return (ulong)x << BITS(X) | y; })
UPSAMPLE(upsample, short, char, uchar)
UPSAMPLE(upsample, ushort, uchar, uchar)
UPSAMPLE(upsample, int, short, ushort)
UPSAMPLE(upsample, uint, ushort, ushort)
UPSAMPLE(upsample, long, int, uint)
UPSAMPLE(upsample, ulong, uint, uint)

// A test gives 1 for a scalar, and all ones in each lane of a vector.
#define LIFT_TEST1(N, name, T, S) S##N BUILTIN name(T##N x) LANEWISE(N, S, -name(x[i]))
#define LIFT_TEST2(N, name, T, S) S##N BUILTIN name(T##N x, T##N y) LANEWISE(N, S, -name(x[i], y[i]))
#define TEST1(name, T, S, U, test) int BUILTIN name(T x) BODY(T, S, U, return test) WIDTHS(LIFT_TEST1, name, T, S)
#define TEST2(name, T, S, U, test) int BUILTIN name(T x, T y) { return test; } WIDTHS(LIFT_TEST2, name, T, S)
FLOATS(isequal, TEST2, x == y)
FLOATS(isnotequal, TEST2, x != y)
FLOATS(isgreater, TEST2, x > y)
FLOATS(isgreaterequal, TEST2, x >= y)
FLOATS(isless, TEST2, x < y)
FLOATS(islessequal, TEST2, x <= y)
FLOATS(islessgreater, TEST2, x < y || x > y)
FLOATS(isordered, TEST2, x == x && y == y)
FLOATS(isunordered, TEST2, x != x || y != y)
FLOATS(isfinite, TEST1, fabs(x) < INFINITY)
FLOATS(isinf, TEST1, fabs(x) == INFINITY)
FLOATS(isnan, TEST1, x != x)
FLOATS(isnormal, TEST1, __builtin_isnormal(x))
FLOATS(signbit, TEST1, AS(S, x) < 0)

#define LIFT_FOLD(N, name, T, op) int BUILTIN name(T##N x) { T r = x[0]; LANES(N) r op x[i]; return r < 0; }
#define FOLD(name, T, S, U, op) int BUILTIN name(T x) { return x < 0; } WIDTHS(LIFT_FOLD, name, T, op)
INTEGERS(any, FOLD, |=)
INTEGERS(all, FOLD, &=)

#define LIFT_SELECT(N, name, T, S, Z) \
    T##N BUILTIN name(T##N x, T##N y, Z##N z) LANEWISE(N, T, (S)z[i] < 0 ? y[i] : x[i])
#define SELECT_BY(name, T, S, Z) \
    T BUILTIN name(T x, T y, Z z) { return z ? y : x; } WIDTHS(LIFT_SELECT, name, T, S, Z)
#define SELECT(name, T, S, U, ...) SELECT_BY(name, T, S, S) SELECT_BY(name, T, S, U)
NUMBERS(select, SELECT)
NUMBERS(bitselect, T_TTT, return AS(T, (U)(AS(U, x) & ~AS(U, z) | AS(U, y) & AS(U, z))))

#define SHUFFLE1(M, N, name, T, U) \
    T##N BUILTIN name(T##M x, U##N mask) LANEWISE(N, T, x[mask[i] % M])
#define SHUFFLE2(M, N, name, T, U) \
    T##N BUILTIN name(T##M x, T##M y, U##N mask) LANEWISE(N, T, mask[i] & M ? y[mask[i] % M] : x[mask[i] % M])
#define SHUFFLE_TO(N, F, ...) F(2, N, __VA_ARGS__) F(4, N, __VA_ARGS__) F(8, N, __VA_ARGS__) F(16, N, __VA_ARGS__)
#define SHUFFLES(name, T, S, U, F) \
    SHUFFLE_TO(2, F, name, T, U) SHUFFLE_TO(4, F, name, T, U) SHUFFLE_TO(8, F, name, T, U) SHUFFLE_TO(16, F, name, T, U)
NUMBERS(shuffle, SHUFFLES, SHUFFLE1)
NUMBERS(shuffle2, SHUFFLES, SHUFFLE2)

// Dot products of four bytes.
#define DOT(name, R, X, Y) R BUILTIN name(X##4 x, Y##4 y) { return x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w; }
#define DOT_ONTO(name, R, X, Y) R BUILTIN name(X##4 x, Y##4 y, R sum) { return add_sat(dot(x, y), sum); }
#define SIGNS(name, M) M(name, uint, uchar, uchar) M(name, int, char, char) M(name, int, uchar, char) M(name, int, char, uchar)
#define PACKED(name, R, X, Y) R BUILTIN name(uint x, uint y) { return dot(AS(X##4, x), AS(Y##4, y)); }
#define PACKED_ONTO(name, R, X, Y) R BUILTIN name(uint x, uint y, R sum) { return dot_acc_sat(AS(X##4, x), AS(Y##4, y), sum); }
SIGNS(dot, DOT)
SIGNS(dot_acc_sat, DOT_ONTO) // uses dot and add_sat
PACKED(dot_4x8packed_uu_uint, uint, uchar, uchar) // uses dot
PACKED(dot_4x8packed_ss_int, int, char, char) // uses dot
PACKED(dot_4x8packed_us_int, int, uchar, char) // uses dot
PACKED(dot_4x8packed_su_int, int, char, uchar) // uses dot
PACKED_ONTO(dot_acc_sat_4x8packed_uu_uint, uint, uchar, uchar) // uses dot_acc_sat
PACKED_ONTO(dot_acc_sat_4x8packed_ss_int, int, char, char) // uses dot_acc_sat
PACKED_ONTO(dot_acc_sat_4x8packed_us_int, int, uchar, char) // uses dot_acc_sat
PACKED_ONTO(dot_acc_sat_4x8packed_su_int, int, char, uchar) // uses dot_acc_sat
