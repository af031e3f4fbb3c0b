// What takes clang 19.
#include <port/bpf.h>
#include <bpf/bpf_core_read.h>

#define ARENA __attribute__((address_space(1)))

struct {
    __uint(type, 33);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 4);
} arena SEC(".maps");

int ARENA shared = 6;
int ARENA *ARENA pointer = &shared;

SEC("?syscall") int bump(void *context) { return ++*pointer; }

struct list_head { struct list_head *prev; };
struct list_head___longer { struct list_head *next, *prev, *third; };
struct list_head___retyped { long next; };
enum perf_callchain_context { PERF_CONTEXT_USER = 1ull << 40 };

long answers[4];

SEC("tc") int ask(void *context) {
    answers[0] = bpf_core_type_matches(struct list_head);
    answers[1] = bpf_core_type_matches(struct list_head___longer);
    answers[2] = bpf_core_type_matches(struct list_head___retyped);
    answers[3] = bpf_core_enum_value(enum perf_callchain_context, PERF_CONTEXT_USER);
    return 0;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
