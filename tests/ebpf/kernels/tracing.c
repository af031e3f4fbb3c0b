#include "vmlinux.h"
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

// Every program ignores all but one thread, which is named within its namespace.
const volatile __u64 namespace_device, namespace_inode;
const volatile __u32 thread;

__u32 tracepoints, raw_tracepoints, typed_tracepoints, entries, exits, kprobes;
__u64 argument, result;
__s64 stack_id = -1;
_Bool relocated;

struct {
    __uint(type, BPF_MAP_TYPE_STACK_TRACE);
    __uint(max_entries, 16);
    __type(key, __u32);
    __type(value, __u64[16]);
} stacks SEC(".maps");

static __always_inline _Bool is_ours(void) {
    __u32 ids[2] = {0};
    bpf_get_ns_current_pid_tgid(namespace_device, namespace_inode, (void *)ids, sizeof(ids));
    return ids[0] == thread;
}

SEC("tp/syscalls/sys_enter_getpgid") int on_tracepoint(void *context) {
    if (!is_ours())
        return 0;
    struct task_struct *task = (void *)bpf_get_current_task();
    relocated = BPF_CORE_READ(task, pid) == (int)bpf_get_current_pid_tgid();
    stack_id = bpf_get_stackid(context, &stacks, BPF_F_USER_STACK);
    tracepoints += 1;
    return 0;
}

SEC("raw_tp/sys_enter") int on_raw_tracepoint(void *context) {
    if (is_ours())
        raw_tracepoints += 1;
    return 0;
}

SEC("tp_btf/sys_exit") int on_typed_tracepoint(void *context) {
    if (is_ours())
        typed_tracepoints += 1;
    return 0;
}

SEC("?fentry/vfs_write") int on_entry(void *context) {
    if (is_ours())
        entries += 1;
    return 0;
}

SEC("?fexit") int on_exit(void *context) {
    if (is_ours())
        exits += 1;
    return 0;
}

SEC("kprobe/vfs_write") int on_kprobe(void *context) {
    if (is_ours())
        kprobes += 1;
    return 0;
}

SEC("uprobe//proc/self/exe:port_probed") int BPF_KPROBE(on_call, __u64 value) {
    if (is_ours())
        argument = value;
    return 0;
}

SEC("uretprobe") int BPF_KRETPROBE(on_return, __u64 value) {
    if (is_ours())
        result = value;
    return 0;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
