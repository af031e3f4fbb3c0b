// A packet counter in several versions, for upgrades.
#include <port/bpf.h>

#if VERSION == 1
struct stats { __u64 packets, bytes; __s16 delta; __u8 flags : 3; __u8 last[2]; };
#elif VERSION == 2
struct stats { __u64 bytes, packets; __s16 delta; __u8 flags : 3; __u8 last[2]; };
#elif VERSION == 3
struct stats { __u32 added; __s64 delta; __u64 packets, bytes; __u16 lead : 4, flags : 9; __u16 last[3]; };
__u32 fresh = 42;
#else
struct stats { __u64 packets; __u32 bytes; __s16 delta; __u8 flags : 3; __u8 last[2]; };
#endif

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 16);
    __type(key, __u32);
    __type(value, struct stats);
} counts SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_QUEUE);
    __uint(max_entries, 4);
    __type(value, struct stats);
} queued SEC(".maps");

const volatile __u32 generation;
__u32 seen = 1, last_generation = 1, mixed = 1;

SEC("tc") int finish(struct __sk_buff *skb) {
    __sync_fetch_and_add(&seen, 1);
    last_generation = generation;
    if (skb->cb[0] != generation)
        mixed = 2;
    return -1;
}

struct {
    __uint(type, BPF_MAP_TYPE_PROG_ARRAY);
    __uint(max_entries, 2);
    __uint(key_size, 4);
    __array(values, int(struct __sk_buff *));
} steps SEC(".maps") = {.values = {finish}};

SEC("tc/egress") int count(struct __sk_buff *skb) {
    skb->cb[0] = generation;
    bpf_tail_call(skb, &steps, 0);
    return -1;
}

__u32 arrived = 1;

SEC("xdp") int arrive(void *context) {
    __sync_fetch_and_add(&arrived, 1);
    return XDP_PASS;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
