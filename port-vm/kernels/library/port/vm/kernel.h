// What the interpreter uses of the kernel's interface, so that it needs no system header.
#ifndef PORT_VM_KERNEL_H
#define PORT_VM_KERNEL_H

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "port-vm needs a little-endian target"
#endif

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char s8;
typedef short s16;
typedef int s32;
typedef long long s64;

#define SEC(name) __attribute__((section(name), used))
#define INLINE inline __attribute__((always_inline))
// The verifier checks such a function once, alone, and so takes its pointers to be nullable.
#define GLOBAL __attribute__((noinline))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
// Hides a value from the optimiser, which would drop or move a check that the verifier needs.
#define opaque(variable) asm volatile("" : "+r"(variable))

#define __uint(name, value) int(*name)[value]
#define __type(name, type) __typeof__(type) *name
#define __array(name, type) __typeof__(type) *name[]

#define BPF_MAP_TYPE_ARRAY 2
#define BPF_MAP_TYPE_ARRAY_OF_MAPS 12
#define BPF_F_MMAPABLE 1024

#define bpf_map_lookup_elem ((void *(*)(void *map, const void *key))1)
#define bpf_ktime_get_ns ((u64(*)(void))5)
#define bpf_get_prandom_u32 ((u32(*)(void))7)
#define bpf_get_smp_processor_id ((u32(*)(void))8)
#define bpf_skb_load_bytes ((long (*)(void *packet, u32 offset, void *to, u64 length))26)
#define bpf_loop ((long (*)(u32 turns, void *callback, void *context, u64 flags))181)
#define bpf_xdp_get_buff_len ((u64(*)(void *packet))188)
#define bpf_xdp_load_bytes ((long (*)(void *packet, u32 offset, void *to, u64 length))189)

#endif
