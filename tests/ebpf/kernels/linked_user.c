#include "linked.h"

extern uint16_t last_length;
static volatile uint32_t calls = 100;

SEC("xdp_count") int count(struct xdp_md *context) {
    uint32_t length = context->data_end - context->data, first = 0;
    uint64_t *total = bpf_map_lookup_elem(&totals, &first);
    if (total)
        __sync_fetch_and_add(total, scaled(length));
    __sync_fetch_and_add(&packets, 1);
    last_length = length;
    calls += 2;
    return XDP_PASS;
}

SEC("?xdp") int spare(struct xdp_md *context) {
    return XDP_DROP;
}

SEC("xdp") int stamp(struct xdp_md *context) {
    uint8_t *first = (void *)(long)context->data;
    if (first + 1 > (uint8_t *)(long)context->data_end)
        return XDP_ABORTED;
    *first = 0x5a;
    return XDP_TX;
}

static char _license[32] SEC("license") = "Dual MIT/GPL";
