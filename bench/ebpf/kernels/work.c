#include <port/bpf.h>

#define ENTRIES 20000

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, ENTRIES);
    __type(key, __u32);
    __type(value, __u64);
} table SEC(".maps");

struct event { __u64 sequence, payload[3]; };

PORT_RINGBUF(events, struct event, 1 << 20);

SEC("xdp") int emit(struct xdp_md *context) {
    struct event event = {1};
    return bpf_ringbuf_output(&events, &event, sizeof(event), BPF_RB_NO_WAKEUP) ? XDP_DROP : XDP_PASS;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
