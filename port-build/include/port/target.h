// Which language this is, what it has, and its keywords.
#ifndef PORT_TARGET_H
#define PORT_TARGET_H

#if defined(__OPENCL_C_VERSION__)
#define PORT_OPENCL 1
#elif defined(__bpf__)
#define PORT_EBPF 1
#elif !defined(PORT_HLSL)
#define PORT_C 1
#endif

#ifndef PORT_HLSL
// Integers of 8 bits, a `port_size` of 64, and vectors of 8 and 16 lanes.
#define PORT_HAS_ALL_WIDTHS 1
#endif
#ifndef PORT_EBPF
#define PORT_HAS_F32 1
#endif
#if defined(PORT_C) || defined(PORT_HLSL) || defined(cl_khr_fp64)
#define PORT_HAS_F64 1
#endif

#ifdef PORT_OPENCL
#define PORT_GLOBAL __global
#define PORT_LOCAL __local
#define PORT_CONSTANT __constant
#define PORT_PRIVATE __private
#define PORT_KERNEL __kernel
#define PORT_READ_ONLY __read_only
#define PORT_WRITE_ONLY __write_only
#define PORT_READ_WRITE __read_write
#else
#define PORT_GLOBAL
#define PORT_LOCAL
#define PORT_CONSTANT
#define PORT_PRIVATE
#define PORT_KERNEL
#define PORT_READ_ONLY
#define PORT_WRITE_ONLY
#define PORT_READ_WRITE
#endif

// Starts a function that is defined in a header.
#if defined(PORT_HLSL)
#define PORT_INLINE
#elif defined(PORT_EBPF)
#define PORT_INLINE static inline __attribute__((always_inline))
#else
#define PORT_INLINE static inline
#endif

// A parameter that a function changes: declare it `PORT_INOUT(T) x`, use it as `PORT_AT(x)`, and
// give it a variable as `PORT_PASS(variable)`.
#ifdef PORT_HLSL
#define PORT_INOUT(type) inout type
#define PORT_AT(parameter) parameter
#define PORT_PASS(variable) variable
#else
#define PORT_INOUT(type) type *
#define PORT_AT(parameter) (*(parameter))
#define PORT_PASS(variable) (&(variable))
#endif

#endif
