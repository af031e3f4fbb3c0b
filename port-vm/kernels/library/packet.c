// Runs guests on packets, for programs that link the interpreter.
#include "port/vm/machine.h"

// One for each CPU. A per-CPU map would not take so large a value.
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 64);
    __type(key, u32);
    __type(value, struct port_vm_machine);
} port_vm_machines SEC(".maps");

// `PORT_ENTRY_FOR_EACH_CPU`, without the system headers that <port/bpf.h> includes.
char port_each_cpu_port_vm_machines __attribute__((used, weak));

struct port_vm_slot {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, u32);
    __type(value, struct port_vm_guest);
};

// Each guest has a map of its own, so one pointer swaps it, and the kernel keeps the old one for
// the packets that have begun with it.
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
    __uint(max_entries, 16);
    __type(key, u32);
    __array(values, struct port_vm_slot);
} port_vm_guests SEC(".maps");

static INLINE enum port_vm_status refuse(struct port_vm_result *result, enum port_vm_status why) {
    *result = (struct port_vm_result){.status = why};
    return why;
}

static INLINE enum port_vm_status run(void *packet, u64 length,
                                      long (*copy)(void *, u32, void *, u64), u32 slot, u32 fuel,
                                      struct port_vm_result *result) {
    u32 first = 0, cpu = bpf_get_smp_processor_id();
    void *holder = bpf_map_lookup_elem(&port_vm_guests, &slot);
    struct port_vm_guest *guest = holder ? bpf_map_lookup_elem(holder, &first) : 0;
    if (!guest)
        return refuse(result, PORT_VM_NO_GUEST);
    // Where the kernel lets one program interrupt another, the second must not take the machine.
    struct port_vm_machine *machine = bpf_map_lookup_elem(&port_vm_machines, &cpu);
    if (!machine || __sync_lock_test_and_set(&machine->in_use, 1))
        return refuse(result, PORT_VM_NO_MACHINE);

    u64 last = length - 1;
    opaque(last);
    if (last >= PORT_VM_REGION_BYTES ||
        copy(packet, 0, locate(machine, start_of(PORT_VM_MEMORY)), last + 1)) {
        refuse(result, PORT_VM_BAD_PACKET);
    } else {
        machine->memory_length = length;
        machine->fuel = fuel < PORT_VM_PACKET_FUEL ? fuel : PORT_VM_PACKET_FUEL;
        port_vm_start(machine, guest, 0);
        port_vm_resume(machine, guest, 0);
        *result = machine->result;
    }
    asm volatile("" ::: "memory");
    machine->in_use = 0;
    return result->status;
}

// These two are inlined when the files are linked, so that `packet` is the program's own context.

__attribute__((always_inline)) enum port_vm_status
port_vm_run_xdp(struct xdp_md *packet, u32 slot, u32 fuel, struct port_vm_result *result) {
    return run(packet, bpf_xdp_get_buff_len(packet), bpf_xdp_load_bytes, slot, fuel, result);
}

__attribute__((always_inline)) enum port_vm_status
port_vm_run_skb(struct __sk_buff *packet, u32 slot, u32 fuel, struct port_vm_result *result) {
    u32 length = *(u32 *)packet; // `len` is the first member.
    return run(packet, length, bpf_skb_load_bytes, slot, fuel, result);
}
