// What the running kernel must supply, and ways to lay out code and data.
#include <linux/bpf.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

struct bpf_iter_num { __u64 opaque; } __attribute__((aligned(8)));
extern int bpf_iter_num_new(struct bpf_iter_num *it, int start, int end) __weak __ksym;
extern int *bpf_iter_num_next(struct bpf_iter_num *it) __weak __ksym;
extern void bpf_iter_num_destroy(struct bpf_iter_num *it) __weak __ksym;
extern int in_no_kernel(void) __weak __ksym;
extern const void schedule __ksym, no_such_symbol __weak __ksym;

extern __u32 CONFIG_HZ __kconfig, LINUX_KERNEL_VERSION __kconfig;
extern _Bool CONFIG_BPF_SYSCALL __kconfig;
extern char CONFIG_DEFAULT_HOSTNAME[8] __kconfig __weak;
extern enum libbpf_tristate CONFIG_PORT_ABSENT __kconfig __weak;

struct task_struct { int tgid; } __attribute__((preserve_access_index));
struct syscall_trace_enter { unsigned long args[0]; } __attribute__((preserve_access_index));
enum perf_callchain_context { PERF_CONTEXT_USER = 1 };

struct facts { __u64 schedule, absent; __u32 hertz, version, has_bpf, tristate; char host[8]; };
const struct facts *unused;

SEC("syscall") int describe(struct facts *facts) {
    facts->schedule = (__u64)&schedule;
    facts->absent = (__u64)&no_such_symbol;
    facts->hertz = CONFIG_HZ;
    facts->version = LINUX_KERNEL_VERSION;
    facts->has_bpf = CONFIG_BPF_SYSCALL;
    facts->tristate = CONFIG_PORT_ABSENT;
    for (int index = 0; index < 8; index++)
        facts->host[index] = CONFIG_DEFAULT_HOSTNAME[index];
    return 7;
}

SEC("?tc") int sum(void *context) {
    struct bpf_iter_num numbers;
    int total = 0, *next;
    bpf_iter_num_new(&numbers, 0, 10);
    while ((next = bpf_iter_num_next(&numbers)))
        total += *next;
    bpf_iter_num_destroy(&numbers);
    return total;
}

const volatile _Bool is_reached;

SEC("tc") int guarded(void *context) { return is_reached ? in_no_kernel() : 7; }

SEC("tc") int own_process(void *context) {
    struct task_struct *task = (void *)bpf_get_current_task_btf();
    return task->tgid;
}

SEC("tc") int wide_enum(void *context) {
    return bpf_core_enum_value_exists(enum perf_callchain_context, PERF_CONTEXT_USER);
}

SEC("tp") int flexible(struct syscall_trace_enter *call) { return call->args[1] != 0; }

__hidden __noinline int first_byte(__u8 *start, __u8 *end) { return start + 1 > end ? -1 : *start; }
__noinline __attribute__((aligned(64))) int twice(int value) { return 2 * value; }

SEC("tc") int calls(struct __sk_buff *skb) {
    return twice(9 + first_byte((void *)(long)skb->data, (void *)(long)skb->data_end));
}

int numbers[3] = {1, 2, 3};
int *last = &numbers[2];
const char *greeting = "hello";

SEC("syscall") int follow(void *context) {
    int number = 0;
    char letter = 0;
    bpf_probe_read_kernel(&number, sizeof(number), last);
    bpf_probe_read_kernel(&letter, 1, greeting + 1);
    return 1000 * number + letter;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
