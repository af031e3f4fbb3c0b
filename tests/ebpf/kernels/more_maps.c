// Storage, user rings, sizes that the loader sets, and records as tools send them.
#include <port/bpf.h>

#define STORAGE(name, kind)                   \
    struct {                                  \
        __uint(type, kind);                   \
        __uint(map_flags, BPF_F_NO_PREALLOC); \
        __type(key, int);                     \
        __type(value, __u64);                 \
    } name SEC(".maps")

STORAGE(per_task, BPF_MAP_TYPE_TASK_STORAGE);
STORAGE(per_socket, BPF_MAP_TYPE_SK_STORAGE);
STORAGE(per_inode, BPF_MAP_TYPE_INODE_STORAGE);
STORAGE(per_cgroup, 32);

struct {
    __uint(type, BPF_MAP_TYPE_USER_RINGBUF);
    __uint(max_entries, 4096);
    __type(value, __u64);
} orders SEC(".maps");

__u64 total;

static long add(struct bpf_dynptr *record, void *context) {
    __u64 value = 0;
    bpf_dynptr_read(&value, sizeof(value), record, 0, 0);
    total += value;
    return 0;
}

SEC("tc") int drain(void *context) { return bpf_user_ringbuf_drain(&orders, add, 0, 0); }

struct {
    __uint(type, BPF_MAP_TYPE_STACK_TRACE);
    __uint(key_size, 4);
    __uint(max_entries, 4);
} stacks SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 4096);
    __uint(numa_node, 0);
    __type(key, __u32);
    __type(value, __u64);
} counts SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __uint(numa_node, 999);
    __type(key, __u32);
    __type(value, __u64);
} far_away SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 2);
    __type(key, __u32);
    __type(value, __u32);
} by_cpu SEC(".maps");

struct prefix { __u32 length; __u8 address[16]; };

struct {
    __uint(type, BPF_MAP_TYPE_LPM_TRIE);
    __uint(max_entries, 8);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, struct prefix);
    __type(value, __u32);
} routes SEC(".maps");

struct locked { struct bpf_spin_lock lock; __u32 count; };

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
    __uint(max_entries, 1);
    __type(key, __u32);
    __array(values, struct {
        __uint(type, BPF_MAP_TYPE_ARRAY);
        __uint(max_entries, 1);
        __type(key, __u32);
        __type(value, struct locked);
    });
} with_locks SEC(".maps");

enum what { STARTED = 1, ENDED };
struct start { enum what what; __u32 process; char words[32]; };
struct end { enum what what; int status; };

PORT_RINGBUF(starts, struct start, 4096);
PORT_PERFBUF(samples, struct start);

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 4096);
} events SEC(".maps");
PORT_RECORD_CASE(events, what, STARTED, struct start);
PORT_RECORD_CASE(events, what, ENDED, struct end);

SEC("tc") int emit(struct __sk_buff *skb) {
    struct start start = {STARTED, 7, "ls -l and more"};
    struct end end = {ENDED, -1}, unknown = {9, 0};
    bpf_ringbuf_output(&starts, &start, 8 + 5, 0);
    bpf_ringbuf_output(&starts, &start, 6, 0);
    bpf_ringbuf_output(&events, &start, 8 + 2, 0);
    bpf_ringbuf_output(&events, &unknown, sizeof(unknown), 0);
    bpf_ringbuf_output(&events, &end, sizeof(end), 0);
    return 0;
}

SEC("tc") int sample(struct __sk_buff *skb) {
    struct start start = {STARTED, 8, "perf"};
    return bpf_perf_event_output(skb, &samples, BPF_F_CURRENT_CPU, &start, 8 + 4);
}

struct bpf_spin_lock lock SEC(".data.locked");
__u64 guarded_total SEC(".data.locked") = 1;
__u16 step SEC(".data.locked") = 2;

SEC("tc") int add_step(void *context) { return guarded_total += step; }

struct peer { __be32 address; __be16 port, part : 4; char name[6]; __s8 levels[2]; } peer;

SEC("tc") int first_bytes(void *context) { return *(__u8 *)&peer.address << 8 | *(__u8 *)&peer.port; }

char LICENSE[] SEC("license") = "Dual MIT/GPL";
