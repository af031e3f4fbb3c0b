// The input of the snapshots. `object.o` is this, from `clang-14 --target=bpfel -mcpu=v3 -O2 -g
// -ffile-compilation-dir=. -c object.c`, so that they do not change with the installed compiler.
#define SEC(name) __attribute__((section(name), used))
#define NOINLINE __attribute__((noinline))

struct value { unsigned long packets; short delta; };
struct { int (*type)[1]; int (*max_entries)[8]; int *key; struct value *value; } counts SEC(".maps");

struct task_struct { int pid; unsigned flags : 3; } __attribute__((preserve_access_index));
struct task_struct___kernel { long first; unsigned lead : 2, flags : 5; int pid; } *kernel;
struct value___grown { int added; long delta; unsigned long packets; } *grown;

extern unsigned CONFIG_HZ __attribute__((section(".kconfig")));
extern int kfunc(int) __attribute__((weak, section(".ksyms")));

const volatile int scale = 3;
float ratio;
int total = 1, *pointer = &total;

static void *(*lookup)(void *, void *) = (void *)1;

NOINLINE __attribute__((visibility("hidden"))) int leaf(int number) { return number * scale; }
NOINLINE static int middle(struct task_struct *task) { return leaf(task->pid) + CONFIG_HZ; }

SEC("kprobe/vfs_read") int probe(struct task_struct *task) {
    total += middle(task) + __builtin_preserve_field_info(task->flags, 4);
    return lookup(&counts, &total) ? kfunc(1) : 0;
}

SEC("xdp") int jumped_to(void *context) { return leaf(2); }

struct { int (*type)[3]; int (*max_entries)[2]; int *key; int (*values[])(void *); } jumps SEC(".maps") = {
    .values = {[1] = jumped_to},
};

char LICENSE[] SEC("license") = "Dual MIT/GPL";
