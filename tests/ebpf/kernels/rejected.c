// Programs that the verifier refuses at once. All are optional, so that a test loads one.
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64);
} counts SEC(".maps");

SEC("?xdp") int unchecked_packet(struct xdp_md *context) {
    __u8 *packet = (void *)(long)context->data;
    return packet[12] == 8 ? XDP_PASS : XDP_DROP;
}

static __noinline void add_one(__u32 key) {
    __u64 *count = bpf_map_lookup_elem(&counts, &key);
    *count += 1;
}

SEC("?xdp") int null_value(struct xdp_md *context) {
    add_one(context->ingress_ifindex);
    return XDP_PASS;
}

// This file declares no licence.
SEC("?xdp") int unlicensed(struct xdp_md *context) {
    bpf_printk("hello");
    return XDP_PASS;
}
