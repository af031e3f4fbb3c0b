#include <port/bpf.h>

enum level { QUIET, LOUD };

struct event {
    __u64 sequence;
    enum level level;
    __u32 length : 12;
};

PORT_RINGBUF(events, struct event, 4096);
PORT_PERFBUF(samples, struct event);

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 4096);
} untyped SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 4096);
    __type(value, __u32);
} numbers SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
    __uint(max_entries, 1);
    __type(key, __u32);
    __array(values, __typeof__(numbers));
} rings SEC(".maps");

__u64 sequence;

SEC("xdp") int emit(struct xdp_md *context) {
    struct event *event = bpf_ringbuf_reserve(&events, sizeof(*event), 0);
    if (!event)
        return XDP_DROP;
    *event = (struct event){sequence++, LOUD, context->data_end - context->data};
    bpf_ringbuf_submit(event, 0);
    return XDP_PASS;
}

SEC("xdp") int emit_odd(struct xdp_md *context) {
    __u32 number = 0x04030201;
    void *unwanted = bpf_ringbuf_reserve(&events, sizeof(struct event), 0);
    if (unwanted)
        bpf_ringbuf_discard(unwanted, 0);
    bpf_ringbuf_output(&events, &number, 3, 0);
    bpf_ringbuf_output(&untyped, &number, 4, 0);
    bpf_ringbuf_output(&numbers, &number, 4, 0);
    return XDP_PASS;
}

SEC("xdp") int emit_inside(struct xdp_md *context) {
    __u32 slot = 0, number = 7;
    void *ring = bpf_map_lookup_elem(&rings, &slot);
    return ring && !bpf_ringbuf_output(ring, &number, sizeof(number), 0) ? XDP_PASS : XDP_DROP;
}

SEC("xdp") int sample(struct xdp_md *context) {
    struct event event = {0};
    event.sequence = sequence++;
    bpf_perf_event_output(context, &samples, BPF_F_CURRENT_CPU, &event, sizeof(event));
    return XDP_PASS;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
