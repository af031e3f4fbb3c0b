// Starts a run, and drives it batch by batch.
#include "port/vm/machine.h"

// The most turns that `bpf_loop` takes.
#define MOST_TURNS (1 << 23)
// Short runs never pay for the clock.
#define BATCHES_PER_READING 64

struct block {
    u64 words[8];
};

struct copy {
    struct block *to;
    const struct block *from;
};

static long copy_block(u64 index, struct copy *copy) {
    index %= PORT_VM_REGION_BYTES / sizeof(struct block);
    copy->to[index] = copy->from[index];
    return 0;
}

static INLINE void fill(struct port_vm_machine *machine, u64 region, const void *from, u32 length) {
    struct copy copy = {locate(machine, start_of(region)), from};
    if (length)
        bpf_loop((length - 1) / sizeof(struct block) + 1, copy_block, &copy, 0);
}

static INLINE void allow(struct port_vm_machine *machine, u64 region, u64 length, int may_write) {
    machine->readable[region] = start_of(region) + length;
    machine->writable[region] = may_write ? start_of(region) + length : 0;
}

GLOBAL int port_vm_start(struct port_vm_machine *machine, struct port_vm_guest *guest,
                         int may_write) {
    if (!machine || !guest)
        return PORT_VM_NO_GUEST;
    // What an earlier run left beyond the regions' ends is out of reach, and can stay.
    allow(machine, PORT_VM_MEMORY, machine->memory_length, may_write);
    allow(machine, PORT_VM_DATA, guest->data_length, 1);
    allow(machine, PORT_VM_CONSTANTS, guest->constants_length, 0);
    fill(machine, PORT_VM_DATA, guest->data, guest->data_length);
    if (machine->resident != guest->identity)
        fill(machine, PORT_VM_CONSTANTS, guest->constants, guest->constants_length);
    machine->resident = guest->identity;

    __builtin_memset(machine->registers, 0, (PORT_VM_ZERO + 1) * sizeof(u64));
    __builtin_memcpy(&machine->registers[PORT_VM_FIRST_NUMBER], guest->numbers, sizeof(guest->numbers));
    machine->registers[1] = start_of(PORT_VM_MEMORY);
    machine->registers[2] = machine->memory_length;
    enter_frame(machine, 0);
    clear_frame(machine, 0);
    machine->next = 0;
    return machine->result.status = PORT_VM_RUNNING;
}

struct slice {
    struct port_vm_machine *machine;
    struct port_vm_guest *guest;
    u64 nanoseconds;
};

static long run_batch(u64 index, struct slice *slice) {
    struct port_vm_machine *machine = slice->machine;
    int status = port_vm_execute(machine, slice->guest);
    if (status == PORT_VM_IN_HELPER)
        status = port_vm_call_helper(machine);
    if (status != PORT_VM_RUNNING)
        return 1;
    if (!slice->nanoseconds || (u32)(index + 1) % BATCHES_PER_READING)
        return 0;
    u64 now = bpf_ktime_get_ns();
    if (!machine->deadline)
        machine->deadline = now + slice->nanoseconds;
    return now >= machine->deadline;
}

GLOBAL int port_vm_resume(struct port_vm_machine *machine, struct port_vm_guest *guest,
                          u64 nanoseconds) {
    if (!machine || !guest)
        return PORT_VM_NO_GUEST;
    struct slice slice = {machine, guest, nanoseconds};
    machine->deadline = 0;
    bpf_loop(MOST_TURNS, run_batch, &slice, 0);
    return machine->result.status;
}
