// The program behind `Vm`. Rust fills both maps in place, and test-runs it until the guest stops.
#include <port/vm/machine.h>

#define SLICE_NANOSECONDS 1000000

#define SHARED_WITH_RUST(name, contents)   \
    struct {                               \
        __uint(type, BPF_MAP_TYPE_ARRAY);  \
        __uint(map_flags, BPF_F_MMAPABLE); \
        __uint(max_entries, 1);            \
        __type(key, u32);                  \
        __type(value, contents);           \
    } name SEC(".maps")

SHARED_WITH_RUST(machines, struct port_vm_machine);
SHARED_WITH_RUST(guests, struct port_vm_guest);

SEC("socket") int run_slice(void *packet) {
    u32 first = 0;
    struct port_vm_machine *machine = bpf_map_lookup_elem(&machines, &first);
    struct port_vm_guest *guest = bpf_map_lookup_elem(&guests, &first);
    if (!machine || !guest)
        return PORT_VM_NO_MACHINE;
    if (machine->result.status == PORT_VM_NEW)
        port_vm_start(machine, guest, 1);
    return port_vm_resume(machine, guest, SLICE_NANOSECONDS);
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
