// The built-in functions of OpenCL C. This file has the means to write each one once.
//
// A definition in the other files starts in the first column with `MACRO(name, ..`, and is compiled
// only if a kernel, or another compiled definition, uses `name`. It may use only those above it.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#pragma OPENCL FP_CONTRACT OFF

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef ulong size_t;
// Only their names matter, for the symbols of the functions that take them.
typedef enum memory_order { any_order } memory_order;
typedef enum memory_scope { any_scope } memory_scope;

void __with_a_pointer(global char *pointer) {}

#define BUILTIN __attribute__((overloadable))
#define PURE __attribute__((const, nothrow))
#define ONCE(name, ...) __VA_ARGS__

// Types. M gets a type with the signed and unsigned integers of its size.
#define WIDE(name, M, ...) M(name, float, int, uint, __VA_ARGS__) M(name, double, long, ulong, __VA_ARGS__)
#ifdef WITH_HALVES
#define HALVES(name, M, ...) M(name, half, short, ushort, __VA_ARGS__)
#else
#define HALVES(...)
#endif
#define FLOATS(name, M, ...) WIDE(name, M, __VA_ARGS__) HALVES(name, M, __VA_ARGS__)
#define SINGLE(name, M, ...) M(name, float, int, uint, __VA_ARGS__)
#define WORDS(name, M, ...) M(name, int, int, uint, __VA_ARGS__) M(name, uint, int, uint, __VA_ARGS__)
#define LONGS(name, M, ...) M(name, long, long, ulong, __VA_ARGS__) M(name, ulong, long, ulong, __VA_ARGS__)
#define NARROW(name, M, ...) \
    M(name, char, char, uchar, __VA_ARGS__) M(name, uchar, char, uchar, __VA_ARGS__) \
    M(name, short, short, ushort, __VA_ARGS__) M(name, ushort, short, ushort, __VA_ARGS__) \
    WORDS(name, M, __VA_ARGS__)
#define INTEGERS(name, M, ...) NARROW(name, M, __VA_ARGS__) LONGS(name, M, __VA_ARGS__)
#define NUMBERS(name, M, ...) INTEGERS(name, M, __VA_ARGS__) FLOATS(name, M, __VA_ARGS__)

#define WIDTHS(M, ...) \
    M(2, __VA_ARGS__) M(3, __VA_ARGS__) M(4, __VA_ARGS__) M(8, __VA_ARGS__) M(16, __VA_ARGS__)
#define WRITABLE(M, ...) \
    M(global, __VA_ARGS__) M(local, __VA_ARGS__) M(private, __VA_ARGS__) M(generic, __VA_ARGS__)
#define READABLE(M, ...) WRITABLE(M, __VA_ARGS__) M(constant, __VA_ARGS__)

#define VECTOR(N, T) typedef T T##N __attribute__((ext_vector_type(N)));
#define VECTORS(name, T, ...) WIDTHS(VECTOR, T)
NUMBERS(, VECTORS)

#define BITS(T) (8 * (int)sizeof(T))
#define IS_FLOAT(T) ((T)0.5 != 0)
#define IS_SIGNED(T) ((T)-1 < 0)
#define HIGHEST(T) ((T)(~0UL >> (64 - BITS(T) + IS_SIGNED(T))))
#define LOWEST(T) ((T)(IS_SIGNED(T) ? -HIGHEST(T) - 1 : 0))
#define AS(T, x) __builtin_astype(x, T)
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define UNPACK(...) __VA_ARGS__
#define PI 3.14159265358979323846

#define LANES(N) _Pragma("unroll") for (int i = 0; i < N; i++)
#define LANEWISE(N, R, lane) { R##N r; LANES(N) r[i] = lane; return r; }
// In a body, T is the type of x, and S and U are the signed and unsigned integers of its size.
#define BODY(T_, S_, U_, ...) { typedef T_ T; typedef S_ S; typedef U_ U; __VA_ARGS__; }

// A function of the scalars x, y and z, and the same lane by lane.
#define LIFT1(N, name, R, X) R##N BUILTIN name(X##N x) LANEWISE(N, R, name(x[i]))
#define LIFT2(N, name, R, X, Y) R##N BUILTIN name(X##N x, Y##N y) LANEWISE(N, R, name(x[i], y[i]))
#define LIFT3(N, name, X, Z) \
    X##N BUILTIN name(X##N x, X##N y, Z##N z) LANEWISE(N, X, name(x[i], y[i], z[i]))
#define MAP1(name, R, X, body) R BUILTIN name(X x) body WIDTHS(LIFT1, name, R, X)
#define MAP2(name, R, X, Y, body) R BUILTIN name(X x, Y y) body WIDTHS(LIFT2, name, R, X, Y)

// Signatures, named after the result and the parameters. I is `int`, and a small s is a scalar
// among vectors.
#define T_T(name, T, S, U, ...) MAP1(name, T, T, BODY(T, S, U, __VA_ARGS__))
#define U_T(name, T, S, U, ...) MAP1(name, U, T, BODY(T, S, U, __VA_ARGS__))
#define I_T(name, T, S, U, ...) MAP1(name, int, T, BODY(T, S, U, __VA_ARGS__))
#define T_U(name, T, S, U, ...) MAP1(name, T, U, BODY(T, S, U, __VA_ARGS__))
#define T_TT(name, T, S, U, ...) MAP2(name, T, T, T, BODY(T, S, U, __VA_ARGS__))
#define U_TT(name, T, S, U, ...) MAP2(name, U, T, T, BODY(T, S, U, __VA_ARGS__))
#define T_TI(name, T, S, U, ...) MAP2(name, T, T, int, BODY(T, S, U, __VA_ARGS__))
#define T_TTT(name, T, S, U, ...) \
    T BUILTIN name(T x, T y, T z) BODY(T, S, U, __VA_ARGS__) WIDTHS(LIFT3, name, T, T)

#define SPREAD_Ts(N, name, T, Y) T##N BUILTIN name(T##N x, Y y) LANEWISE(N, T, name(x[i], y))
#define SPREAD_sT(N, name, T) T##N BUILTIN name(T x, T##N y) LANEWISE(N, T, name(x, y[i]))
#define SPREAD_Tss(N, name, T) T##N BUILTIN name(T##N x, T y, T z) LANEWISE(N, T, name(x[i], y, z))
#define SPREAD_TTs(N, name, T) T##N BUILTIN name(T##N x, T##N y, T z) LANEWISE(N, T, name(x[i], y[i], z))
#define SPREAD_ssT(N, name, T) T##N BUILTIN name(T x, T y, T##N z) LANEWISE(N, T, name(x, y, z[i]))
#define T_Ts(name, T, ...) WIDTHS(SPREAD_Ts, name, T, T)
#define T_Ti(name, T, ...) WIDTHS(SPREAD_Ts, name, T, int)
#define T_sT(name, T, ...) WIDTHS(SPREAD_sT, name, T)
#define T_Tss(name, T, ...) WIDTHS(SPREAD_Tss, name, T)
#define T_TTs(name, T, ...) WIDTHS(SPREAD_TTs, name, T)
#define T_ssT(name, T, ...) WIDTHS(SPREAD_ssT, name, T)
