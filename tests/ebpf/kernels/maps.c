#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#define MAP(name, kind, entries, ...)         \
    struct {                                  \
        __uint(type, BPF_MAP_TYPE_##kind);    \
        __uint(max_entries, entries);         \
        __VA_ARGS__;                          \
    } name SEC(".maps")

struct key { __u8 kind; __u32 id; };
struct value { __u64 total; __u16 port; };
struct prefix { __u32 bits; __u8 address[4]; };
enum slot { FIRST, SECOND };

MAP(hash, HASH, 4, __type(key, struct key); __type(value, struct value));
MAP(large, HASH, 50000, __type(key, __u32); __type(value, __u64));
MAP(lru, LRU_HASH, 256, __type(key, __u32); __type(value, __u32));
MAP(sized, HASH, 4, __uint(key_size, 3); __type(value, __u16));
MAP(array, ARRAY, 3, __type(key, enum slot); __type(value, struct value));
MAP(shared, ARRAY, 3, __uint(map_flags, BPF_F_MMAPABLE); __type(key, __u32); __type(value, __u32));
MAP(cpu_hash, PERCPU_HASH, 4, __type(key, __u32); __type(value, __u16));
MAP(cpu_lru, LRU_PERCPU_HASH, 256, __type(key, __u32); __type(value, __u64));
MAP(cpu_array, PERCPU_ARRAY, 2, __type(key, __u32); __type(value, __u32));
MAP(routes, LPM_TRIE, 8, __uint(map_flags, BPF_F_NO_PREALLOC); __type(key, struct prefix); __type(value, __u32));
MAP(queue, QUEUE, 2, __type(value, __u32));
MAP(stack, STACK, 2, __type(value, __u32));
MAP(bloom, BLOOM_FILTER, 64, __type(value, __u64));
MAP(devices, DEVMAP, 4, __type(key, __u32); __type(value, __u32));
MAP(device_hash, DEVMAP_HASH, 4, __type(key, __u32); __type(value, struct bpf_devmap_val));
MAP(cpus, CPUMAP, 1, __type(key, __u32); __type(value, __u32));
MAP(sockets, SOCKMAP, 2, __type(key, __u32); __type(value, __u64));
MAP(socket_hash, SOCKHASH, 2, __type(key, struct key); __type(value, __u32));
MAP(cgroups, CGROUP_ARRAY, 2, __type(key, __u32); __type(value, __u32));

struct table {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u32);
} table SEC(".maps");

MAP(tables, ARRAY_OF_MAPS, 16, __type(key, __u32); __array(values, struct table)) = {.values = {[1] = &table}};
MAP(named_tables, HASH_OF_MAPS, 2, __type(key, __u64); __array(values, struct table));

// Nothing else uses these two types.
struct client { __u16 port; };
typedef union quota { __u64 bytes; __u8 parts[24]; } quota_t;

MAP(tenants, ARRAY_OF_MAPS, 1, __type(key, __u32); __array(values, struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 4);
    __type(key, struct client);
    __type(value, quota_t);
}));

SEC("socket") int read_quota(struct __sk_buff *skb) {
    __u32 slot = 0;
    void *quotas = bpf_map_lookup_elem(&tenants, &slot);
    quota_t *quota = quotas ? bpf_map_lookup_elem(quotas, &(struct client){80}) : 0;
    return quota ? quota->parts[23] : 0;
}

SEC("socket") int eleven(struct __sk_buff *skb) { return 11; }
SEC("socket") int twelve(struct __sk_buff *skb) { return 12; }

MAP(jumps, PROG_ARRAY, 4, __type(key, __u32); __array(values, int(struct __sk_buff *))) = {
    .values = {[0] = eleven, [2] = twelve},
};

__u32 selected;

SEC("socket") int jump(struct __sk_buff *skb) {
    bpf_tail_call(skb, &jumps, selected);
    return 0;
}

SEC("socket") int read_table(struct __sk_buff *skb) {
    __u32 index = selected, zero = 0;
    void *inner = bpf_map_lookup_elem(&tables, &index);
    __u32 *value = inner ? bpf_map_lookup_elem(inner, &zero) : 0;
    return value ? *value : -1;
}

SEC("socket") int touch(struct __sk_buff *skb) {
    struct key key;
    __builtin_memset(&key, 0, sizeof(key));
    key.kind = 1;
    key.id = 2;
    struct value *value = bpf_map_lookup_elem(&hash, &key);
    if (value)
        value->total += value->port;
    __u32 one = 1, *count = bpf_map_lookup_elem(&cpu_array, &one);
    if (count)
        *count += 5;
    if ((count = bpf_map_lookup_elem(&shared, &one)))
        *count *= 2;
    return 0;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
