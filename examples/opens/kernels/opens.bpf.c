#include <port/bpf.h>
#include <asm/ptrace.h>
#include <asm/unistd.h>
#include <bpf/bpf_tracing.h>

#ifdef __TARGET_ARCH_x86
typedef struct pt_regs registers;
#else
typedef struct user_pt_regs registers;
#endif

struct open_event {
    // A descriptor, or a negative error number.
    int result;
    char command[16];
    char path[1024];
};

PORT_RINGBUF(events, struct open_event, 1 << 22);

// The launcher's descendants by task, each with the path of the call that it is in, or 0.
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 16384);
    __type(key, __u64);
    __type(value, __u64);
} traced SEC(".maps");

// The launcher, as its own namespace of process ids knows it.
const volatile __u64 namespace_device, namespace_inode;
const volatile __u32 launcher;

__u64 missed;

static __u64 *current_entry(void) {
    __u64 task = bpf_get_current_task();
    return bpf_map_lookup_elem(&traced, &task);
}

SEC("raw_tp/sched_process_fork") int follow(struct bpf_raw_tracepoint_args *context) {
    struct bpf_pidns_info ids = {0};
    bpf_get_ns_current_pid_tgid(namespace_device, namespace_inode, &ids, sizeof(ids));
    __u64 child = context->args[1], none = 0;
    if ((ids.tgid == launcher || current_entry()) && bpf_map_update_elem(&traced, &child, &none, BPF_ANY))
        __sync_fetch_and_add(&missed, 1);
    return 0;
}

SEC("raw_tp/sched_process_exit") int forget(void *context) {
    __u64 task = bpf_get_current_task();
    bpf_map_delete_elem(&traced, &task);
    return 0;
}

SEC("raw_tp/sys_enter") int enter(struct bpf_raw_tracepoint_args *context) {
    __u64 call = context->args[1], *path = current_entry();
    registers saved;
    if (!path || bpf_probe_read_kernel(&saved, sizeof(saved), (void *)context->args[0]))
        return 0;
    if (call == __NR_openat || call == __NR_openat2)
        *path = PT_REGS_PARM2((struct pt_regs *)&saved);
#ifdef __NR_open
    if (call == __NR_open)
        *path = PT_REGS_PARM1((struct pt_regs *)&saved);
#endif
    return 0;
}

// By the end of the call, the path's page is in memory.
SEC("raw_tp/sys_exit") int leave(struct bpf_raw_tracepoint_args *context) {
    __u64 *path = current_entry();
    if (!path || !*path)
        return 0;
    struct open_event *event = bpf_ringbuf_reserve(&events, sizeof(*event), 0);
    if (event) {
        event->result = context->args[1];
        bpf_get_current_comm(event->command, sizeof(event->command));
        bpf_probe_read_user_str(event->path, sizeof(event->path), (void *)*path);
        bpf_ringbuf_submit(event, 0);
    } else {
        __sync_fetch_and_add(&missed, 1);
    }
    *path = 0;
    return 0;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
