// Declarations that tell Port the types which eBPF C leaves unsaid.
// Include <linux/bpf.h> or "vmlinux.h" first.
#ifndef PORT_BPF_H
#define PORT_BPF_H

#if !defined(__VMLINUX_H__) && !defined(__BPF_HELPERS__)
#include <linux/bpf.h>
#endif
#include <bpf/bpf_helpers.h>

// Names the record type of the ring or perf buffer `name`.
// libbpf refuses a ring whose definition has a value type, so a pointer beside it holds the type.
#define PORT_RECORD(name, record) \
    const __typeof__(record) *port_record_##name __attribute__((used, weak))

// Says that the records of `name` whose `member` is `value` are of type `record`. Rust gets an enum
// with a variant for each such case. `value` is one word: an enumerator, a macro or a number.
#define PORT_RECORD_CASE(name, member, value, record)                       \
    const struct {                                                          \
        char (*tag)[(value) + 1ull];                                        \
        char (*offset)[__builtin_offsetof(record, member) + 1];             \
        char (*size)[sizeof(((record *)0)->member) + 1];                    \
        PORT_CASE_MEMBER(record);                                           \
    } *port_case_##name##_port_tag_##value __attribute__((used, weak))
#define PORT_CASE_MEMBER(type) __typeof__(type) record

// Gives the map `name` an entry for each CPU of the machine that loads it.
#define PORT_ENTRY_FOR_EACH_CPU(name) char port_each_cpu_##name __attribute__((used, weak))

// Defines a ring buffer of `bytes` bytes, a power of two, whose records are of type `record`.
#define PORT_RINGBUF(name, record, bytes)   \
    struct {                                \
        __uint(type, BPF_MAP_TYPE_RINGBUF); \
        __uint(max_entries, bytes);         \
    } name SEC(".maps");                    \
    PORT_RECORD(name, record)

// Defines a perf buffer, one for each CPU, whose records are of type `record`.
#define PORT_PERFBUF(name, record)                   \
    struct {                                         \
        __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY); \
        __uint(key_size, 4);                         \
        __uint(value_size, 4);                       \
    } name SEC(".maps");                             \
    PORT_RECORD(name, record)

#endif
