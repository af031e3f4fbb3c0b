// Hooks of one process, one network namespace or one socket.
#include <port/bpf.h>
#include <linux/ptrace.h>
#include <stdbool.h>
#include <bpf/usdt.bpf.h>

__u64 hits, cookies, order;
long arguments[4];

static __always_inline int hit(__u64 cookie) {
    __sync_fetch_and_add(&hits, 1);
    __sync_fetch_and_add(&cookies, cookie);
    return 0;
}

SEC("uprobe") int on_call(void *context) { return hit(bpf_get_attach_cookie(context)); }
SEC("?uprobe.multi") int on_calls(void *context) { return hit(bpf_get_attach_cookie(context)); }
SEC("perf_event") int on_sample(void *context) { return hit(0); }

SEC("usdt") int on_probe(struct pt_regs *context) {
    for (int index = 0; index < 3; index++) {
        long value = 0;
        bpf_usdt_arg(context, index, &value);
        arguments[index] += value;
    }
    arguments[3] = bpf_usdt_arg_cnt(context);
    return hit(bpf_usdt_cookie(context));
}

struct task_struct { int tgid; } __attribute__((preserve_access_index));
struct bpf_iter_meta { void *seq; } __attribute__((preserve_access_index));
struct bpf_iter__task { struct bpf_iter_meta *meta; struct task_struct *task; };
struct bpf_iter__bpf_map_elem { struct bpf_iter_meta *meta; void *map, *key; __u64 *value; };

SEC("?iter/task") int threads(struct bpf_iter__task *context) {
    struct task_struct *task = context->task;
    if (task) {
        int process = task->tgid;
        bpf_seq_write(context->meta->seq, &process, sizeof(process));
    }
    return 0;
}

SEC("?iter/bpf_map_elem") int values(struct bpf_iter__bpf_map_elem *context) {
    __u64 *value = context->value;
    if (value)
        bpf_seq_write(context->meta->seq, value, sizeof(*value));
    return 0;
}

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 3);
    __type(key, __u32);
    __type(value, __u64);
} three SEC(".maps");

SEC("tc") int one(void *context) { order = 10 * order + 1; return -1; }
SEC("tc") int two(void *context) { order = 10 * order + 2; return -1; }
SEC("?netkit/primary") int on_netkit(void *context) { return hit(0) - 1; }
SEC("?netfilter") int drop_all(void *context) { return hit(0); }

struct {
    __uint(type, BPF_MAP_TYPE_SOCKMAP);
    __uint(max_entries, 2);
    __type(key, __u32);
    __type(value, __u64);
} sockets SEC(".maps");

SEC("sk_msg") int on_message(struct sk_msg_md *message) { return hit(message->size) + SK_PASS; }
SEC("sk_skb/verdict") int on_data(struct __sk_buff *skb) { return hit(100 * skb->len) + SK_PASS; }
SEC("sk_reuseport") int choose_none(void *context) { return hit(0) + SK_DROP; }

SEC("sk_lookup") int steer(struct bpf_sk_lookup *lookup) {
    __u32 zero = 0;
    struct bpf_sock *socket = bpf_map_lookup_elem(&sockets, &zero);
    if (socket) {
        bpf_sk_assign(lookup, socket, 0);
        bpf_sk_release(socket);
    }
    return SK_PASS;
}

__noinline int verdict(struct __sk_buff *skb) {
    volatile int result = 1;
    return result;
}

SEC("tc") int extensible(struct __sk_buff *skb) { return verdict(skb); }
SEC("freplace/verdict") int other_verdict(struct __sk_buff *skb) { return 2; }

char LICENSE[] SEC("license") = "Dual MIT/GPL";
