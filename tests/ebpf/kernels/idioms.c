// What programs for libbpf commonly do, and names that generated code uses too.
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

enum { config = 1, loaded, new_value };

struct Module {
    struct bpf_spin_lock lock;
    __u32 count;
};

static struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct Module);
} state SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, __u64);
} per_task SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_USER_RINGBUF);
    __uint(max_entries, 4096);
} from_user SEC(".maps");

const volatile char label[8] = "port";
static const __u32 squares[] = {0, 1, 4, 9};
__u32 type SEC(".data.own") = 5;
__u32 totals[4];
static __u32 hits = 111;

static long add(__u32 index, void *sum) {
    *(__u32 *)sum += totals[index & 3] = squares[index & 3];
    return 0;
}

SEC("tc") int load(struct __sk_buff *skb) {
    __u32 zero = 0, sum = type + label[1];
    struct Module *value = bpf_map_lookup_elem(&state, &zero);
    if (!value)
        return 0;
    bpf_loop(4, add, &sum, 0);
    bpf_spin_lock(&value->lock);
    value->count = sum;
    bpf_spin_unlock(&value->lock);
    if (skb->len == hits++)
        bpf_printk("%s", "never");
    return 1;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
