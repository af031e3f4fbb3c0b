#include <linux/bpf.h>
#include <linux/pkt_cls.h>
#include <bpf/bpf_helpers.h>

__u32 at_xdp, arriving, leaving;

SEC("xdp") int on_xdp(struct xdp_md *context) {
    __sync_fetch_and_add(&at_xdp, 1);
    return XDP_PASS;
}

SEC("tc") int on_arrival(struct __sk_buff *skb) {
    __sync_fetch_and_add(&arriving, 1);
    return TC_ACT_OK;
}

SEC("tcx/egress") int on_departure(struct __sk_buff *skb) {
    __sync_fetch_and_add(&leaving, 1);
    return TC_ACT_OK;
}

// Lets through the datagrams with an even length.
SEC("socket1") int even_only(struct __sk_buff *skb) {
    return skb->len % 2 ? 0 : skb->len;
}
