#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <string.h>

static struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u8);
} state SEC(".maps");

static volatile __u32 hits = 221;

SEC("tc") int mark(struct __sk_buff *skb) {
    __u32 zero = 0;
    __u8 seven;
    hits += 1;
    memset(&seven, 7, sizeof(seven));
    return bpf_map_update_elem(&state, &zero, &seven, BPF_ANY);
}
