#include "flows.h"

struct flow_stats {
    __u64 packets;
    __u64 bytes;
};

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1 << 18);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, struct flow_key);
    __type(value, struct flow_stats);
} flows SEC(".maps");

// For a replayed packet, of which only the headers are here: its length on the wire.
__u32 wire_length;

__u64 not_ip;
__u64 no_room;

SEC("xdp") int count(struct xdp_md *context) {
    struct flow_key key;
    __builtin_memset(&key, 0, sizeof(key));
    if (!parse(context, &key)) {
        __sync_fetch_and_add(&not_ip, 1);
        return XDP_PASS;
    }
    struct flow_stats none = {0}, *stats = bpf_map_lookup_elem(&flows, &key);
    if (!stats) {
        bpf_map_update_elem(&flows, &key, &none, BPF_NOEXIST);
        stats = bpf_map_lookup_elem(&flows, &key);
    }
    if (!stats) {
        __sync_fetch_and_add(&no_room, 1);
        return XDP_PASS;
    }
    __sync_fetch_and_add(&stats->packets, 1);
    __sync_fetch_and_add(&stats->bytes, wire_length ?: bpf_xdp_get_buff_len(context));
    return XDP_PASS;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
