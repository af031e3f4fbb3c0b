// Hooks of the whole kernel, for a virtual machine only.
#include <port/bpf.h>

// The registers under the kernel's own names, as in its vmlinux.h.
#define __VMLINUX_H__
struct pt_regs { unsigned long di; } __attribute__((preserve_access_index));
struct user_pt_regs { unsigned long regs[31]; };
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_tracing.h>

const volatile __u32 thread;
__u64 hits[8], cookies, argument;

static __always_inline int hit(int index, __u64 cookie) {
    if ((__u32)bpf_get_current_pid_tgid() != thread)
        return 0;
    hits[index] += 1;
    cookies += cookie;
    return 1;
}

SEC("kprobe/__x64_sys_getpgid") int probe_in(void *context) { return hit(0, bpf_get_attach_cookie(context)), 0; }
SEC("kretprobe/__x64_sys_getpgid") int probe_out(void *context) { return hit(1, 0), 0; }
SEC("fentry/__x64_sys_getpgid") int enter(void *context) { return hit(2, bpf_get_attach_cookie(context)), 0; }
SEC("fexit/__x64_sys_getpgid") int leave(void *context) { return hit(3, 0), 0; }
SEC("kprobe.multi/__x64_sys_getpg?d") int many(void *context) { return hit(4, bpf_get_attach_cookie(context)), 0; }

SEC("ksyscall/getpgid") int BPF_KSYSCALL(call, int process) {
    if (hit(5, 0))
        argument = process;
    return 0;
}

SEC("?lsm/task_getpgid") int forbid(void *context) { return hit(6, 0) ? -13 : 0; }
SEC("?fentry/veth:veth_xmit") int in_module(void *context) { return hit(7, 0), 0; }

struct veth_priv { unsigned requested_headroom; } __attribute__((preserve_access_index));
struct rq { int cpu; } __attribute__((preserve_access_index));
extern const struct rq runqueues __ksym;

SEC("raw_tp") int own_cpu(void *context) {
    struct rq *queue = bpf_this_cpu_ptr(&runqueues);
    return 100 + queue->cpu;
}

SEC("tc") int type_of_module(void *context) {
    return __builtin_preserve_field_info(((struct veth_priv *)0)->requested_headroom, 0);
}

// A congestion control, with its members in an order of its own.
struct sock { int unused; };
struct tcp_congestion_ops {
    char name[16];
    __u32 (*undo_cwnd)(struct sock *);
    void (*in_no_kernel)(struct sock *);
    void (*cong_avoid)(struct sock *, __u32, __u32);
    __u32 (*ssthresh)(struct sock *);
    void (*init)(struct sock *);
};

__u32 connections;
extern __u32 tcp_reno_ssthresh(struct sock *) __ksym;

SEC("struct_ops") void start(void *context) { __sync_fetch_and_add(&connections, 1); }
SEC("struct_ops") void avoid(void *context) {}
SEC("struct_ops") __u32 undo(void *context) { return 10; }
SEC("struct_ops") __u32 threshold(struct sock **context) { return tcp_reno_ssthresh(context[0]); }

#define CONTROL(text) {text, (void *)undo, 0, (void *)avoid, (void *)threshold, (void *)start}
SEC(".struct_ops") struct tcp_congestion_ops control = CONTROL("port");
SEC("?.struct_ops.link") struct tcp_congestion_ops linked = CONTROL("port_linked");

char LICENSE[] SEC("license") = "Dual MIT/GPL";
