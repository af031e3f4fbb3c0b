// What goes wrong in silence unless the build and the maps take care.
#include <port/bpf.h>

#define MAP(name, kind, entries, ...)      \
    struct name {                          \
        __uint(type, BPF_MAP_TYPE_##kind); \
        __uint(max_entries, entries);      \
        __VA_ARGS__;                       \
    } name SEC(".maps")

struct flow { __u8 protocol; __u32 length; };
MAP(blocked, HASH, 4, __type(key, struct flow); __type(value, __u32));

static __noinline int soil_stack(struct xdp_md *packet) {
    volatile __u64 work[8];
    for (int index = 0; index < 8; index++)
        work[index] = ~0ull;
    return work[packet->ingress_ifindex & 7] & 0;
}

#define BLOCKS(name, ...)                                         \
    static __noinline int name##_finds(__u32 length) { __VA_ARGS__; } \
    SEC("xdp") int name(struct xdp_md *packet) {                  \
        soil_stack(packet);                                       \
        return name##_finds(packet->data_end - packet->data) ? XDP_DROP : XDP_PASS; \
    }

BLOCKS(by_initialiser, struct flow key = {6, length}; return !!bpf_map_lookup_elem(&blocked, &key))
BLOCKS(by_members, struct flow key; key.protocol = 6; key.length = length; return !!bpf_map_lookup_elem(&blocked, &key))
BLOCKS(by_assignment, struct flow key; key = (struct flow){6, length}; return !!bpf_map_lookup_elem(&blocked, &key))
BLOCKS(by_literal, return !!bpf_map_lookup_elem(&blocked, &(struct flow){6, length}))

struct pair { struct bpf_spin_lock lock; __u64 first, between[30], last; };
MAP(pairs, ARRAY, 1, __type(key, __u32); __type(value, struct pair));

SEC("tc") int step(struct __sk_buff *packet) {
    __u32 first = 0;
    struct pair *pair = bpf_map_lookup_elem(&pairs, &first);
    if (!pair)
        return 0;
    bpf_spin_lock(&pair->lock);
    pair->first++;
    pair->last++;
    bpf_spin_unlock(&pair->lock);
    return 0;
}

MAP(counts, HASH, 4, __type(key, __u32); __type(value, __u64));
MAP(current, ARRAY_OF_MAPS, 1, __type(key, __u32); __array(values, struct counts)) = {.values = {&counts}};

SEC("tc") int count(struct __sk_buff *packet) {
    __u32 first = 0;
    __u64 one = 1;
    void *map = bpf_map_lookup_elem(&current, &first);
    __u64 *seen = map ? bpf_map_lookup_elem(map, &first) : 0;
    if (seen)
        __sync_fetch_and_add(seen, 1);
    else if (map)
        bpf_map_update_elem(map, &first, &one, BPF_NOEXIST);
    return 0;
}

struct prefix { __u32 bits; __u8 address[4]; };
MAP(routes, LPM_TRIE, 4, __uint(map_flags, BPF_F_NO_PREALLOC); __type(key, struct prefix); __type(value, __u32));

MAP(scratch, ARRAY, 1000, __type(key, __u32); __type(value, __u64));
PORT_ENTRY_FOR_EACH_CPU(scratch);

__u32 leaving;

SEC("tc_egress") int old_egress(struct __sk_buff *skb) { return __sync_fetch_and_add(&leaving, 1), 0; }
SEC("classifier/egress_filter") int older_egress(struct __sk_buff *skb) { return __sync_fetch_and_add(&leaving, 1), 0; }
SEC("tc_out") int undirected(struct __sk_buff *skb) { return 0; }

char LICENSE[] SEC("license") = "Dual MIT/GPL";
