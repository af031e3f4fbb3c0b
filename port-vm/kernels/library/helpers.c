// The helpers that guests may call.
#include "port/vm/machine.h"

GLOBAL int port_vm_call_helper(struct port_vm_machine *machine) {
    if (!machine)
        return PORT_VM_NO_MACHINE;
    // Rust has refused every other number.
    switch (machine->result.value) {
    case PORT_VM_TIME: machine->registers[0] = bpf_ktime_get_ns(); break;
    case PORT_VM_RANDOM: machine->registers[0] = bpf_get_prandom_u32(); break;
    case PORT_VM_CPU: machine->registers[0] = bpf_get_smp_processor_id(); break;
    }
    return machine->result.status = PORT_VM_RUNNING;
}
