// A small tracer that reads the kernel's types, as the tools of bcc do. It is loaded, never attached.
#include <linux/bpf.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct inode { unsigned long i_ino; };
struct file { struct inode *f_inode; };
struct mm_struct { struct file *exe_file; unsigned long arg_start; };
struct task_struct { int tgid; struct task_struct *real_parent; struct mm_struct *mm; char comm[16]; };
struct trace_event_raw_sys_exit { long ret; };
#pragma clang attribute pop

struct process { __u32 id, parent; __u64 inode, arguments; long result; char name[16]; };

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 64);
    __type(key, __u32);
    __type(value, struct process);
} processes SEC(".maps");

const volatile __u32 only;
__u64 failures;

SEC("tp/syscalls/sys_enter_execve") int enter(void *context) {
    struct task_struct *task = (void *)bpf_get_current_task();
    struct process process = {BPF_CORE_READ(task, tgid), BPF_CORE_READ(task, real_parent, tgid)};
    if (only && process.parent != only)
        return 0;
    process.inode = BPF_CORE_READ(task, mm, exe_file, f_inode, i_ino);
    process.arguments = BPF_CORE_READ(task, mm, arg_start);
    BPF_CORE_READ_STR_INTO(&process.name, task, comm);
    return bpf_map_update_elem(&processes, &process.id, &process, BPF_ANY);
}

SEC("tp/syscalls/sys_exit_execve") int leave(struct trace_event_raw_sys_exit *call) {
    __u32 id = bpf_get_current_pid_tgid() >> 32;
    struct process *process = bpf_map_lookup_elem(&processes, &id);
    if (process && (process->result = call->ret) < 0)
        __sync_fetch_and_add(&failures, 1);
    return 0;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
