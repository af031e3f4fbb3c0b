// The whole state of a run, and the steps that advance it.
#ifndef PORT_VM_MACHINE_H
#define PORT_VM_MACHINE_H

#include "../vm.h"
#include "guest.h"

// What a call puts aside.
struct port_vm_frame {
    u64 saved[4];
    u64 next;
};

struct port_vm_machine {
    // Long enough for any byte offset, which so needs no check.
    u64 registers[33];
    // Where each region ends, for reading and for writing. It is zero where that is forbidden.
    u64 readable[8], writable[8];
    // The byte offset in `code` of the next instruction.
    u64 next;
    u64 fuel;
    // When this slice of the run ends, once the clock has been read.
    u64 deadline;
    // The calls in progress, and the most so far. Frames beyond those hold an earlier run's bytes.
    u64 depth, deepest;
    // The identity of the guest whose constants are in place.
    u64 resident;
    u64 in_use;
    u64 memory_length;
    struct port_vm_result result;
    struct port_vm_frame frames[PORT_VM_FRAMES];
    // Each region is at its number modulo four. The verifier needs the slack at the end.
    u8 regions[4 * PORT_VM_REGION_BYTES + 8];
};

static INLINE u64 start_of(u64 region) {
    return region << 32;
}

// Where the byte at an address is kept. Whether the guest may touch it is another matter.
static INLINE void *locate(struct port_vm_machine *machine, u64 address) {
    u64 offset = (address >> 16 | address) & (4 * PORT_VM_REGION_BYTES - 1);
    // The JIT does unaligned accesses well, and clang would split them into bytes.
    return __builtin_assume_aligned(machine->regions + offset, 8);
}

// Moves r10 and the end of the stack to the frame at `depth`. Frames go upwards, so that the stack
// is checked as every region is, and a pointer into a frame that has returned is a fault.
static INLINE void enter_frame(struct port_vm_machine *machine, u64 depth) {
    u64 end = start_of(PORT_VM_STACK) + (depth + 1) * PORT_VM_FRAME_BYTES;
    machine->depth = depth;
    machine->registers[10] = end;
    machine->readable[PORT_VM_STACK] = machine->writable[PORT_VM_STACK] = end;
}

static INLINE void clear_frame(struct port_vm_machine *machine, u64 depth) {
    volatile u64 *words = locate(machine, start_of(PORT_VM_STACK));
    words += depth % PORT_VM_FRAMES * (PORT_VM_FRAME_BYTES / 8);
#pragma unroll
    for (int index = 0; index < PORT_VM_FRAME_BYTES / 8; index++)
        words[index] = 0;
    machine->deepest = depth;
}

// Readies `machine` for `guest`. The caller has set the memory, its length and the fuel.
int port_vm_start(struct port_vm_machine *machine, struct port_vm_guest *guest, int may_write);

// Runs until the guest stops, or for about `nanoseconds` if that is not zero.
int port_vm_resume(struct port_vm_machine *machine, struct port_vm_guest *guest, u64 nanoseconds);

// Runs one batch of instructions, and returns the new status.
int port_vm_execute(struct port_vm_machine *machine, struct port_vm_guest *guest);

// Runs the helper at which a batch has stopped, and returns the new status.
int port_vm_call_helper(struct port_vm_machine *machine);

#endif
