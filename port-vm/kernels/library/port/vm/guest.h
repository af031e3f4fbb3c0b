// A guest, as Rust has checked and decoded it.
#ifndef PORT_VM_GUEST_H
#define PORT_VM_GUEST_H

#include "kernel.h"

enum {
    PORT_VM_INSTRUCTIONS = 1 << 16,
    PORT_VM_REGION_BYTES = 1 << 16,
    PORT_VM_FRAME_BYTES = 512,
    PORT_VM_FRAMES = PORT_VM_REGION_BYTES / PORT_VM_FRAME_BYTES,
    // Registers beyond the guest's own: one that is always zero, one that nothing reads, and those
    // that hold the guest's `numbers`.
    PORT_VM_ZERO = 11,
    PORT_VM_SINK,
    PORT_VM_FIRST_NUMBER,
    PORT_VM_NUMBERS = 32 - PORT_VM_FIRST_NUMBER,
};

// An address is a region's number in its upper 32 bits, and an offset in the lower.
enum { PORT_VM_MEMORY = 1, PORT_VM_STACK, PORT_VM_DATA, PORT_VM_CONSTANTS };

// The helpers that a guest may call, under the kernel's numbers.
enum { PORT_VM_TIME = 5, PORT_VM_RANDOM = 7, PORT_VM_CPU = 8 };

// eBPF has no indirect jump, so dispatch is a tree of comparisons. The order here shapes that tree.
enum __attribute__((packed)) port_vm_operation {
    ADD,

    ADD32,
    AND, OR, XOR, LSH, RSH, MUL, SUB, ARSH,
    AND32, OR32, XOR32, LSH32, RSH32, MUL32, SUB32, ARSH32,

    LOAD64, LOAD32, LOAD16, LOAD8, STORE64, STORE32, STORE16, STORE8,

    DIV, MOD, SDIV, SMOD, DIV32, MOD32, SDIV32, SMOD32,
    EXTEND, EXTEND32, SWAP, LOAD_SIGNED, LOAD_PACKET,
    ATOMIC_ADD, ATOMIC_OR, ATOMIC_AND, ATOMIC_XOR, EXCHANGE, COMPARE_EXCHANGE,
    HELPER, READ_OUTSIDE_FRAME, WRITE_OUTSIDE_FRAME,

    // These first write the sum of their operands, as `ADD` does.
    CALL, EXIT, JA,

    // These jump if the operands have no bit in common, or some. They write those bits.
    AND_JEQ, AND_JNE,

    // These first write their second operand.
    JEQ, JNE, JGT, JLT, JEQ32, JNE32, JGT32, JLT32, JSGT, JSLT, JSGT32, JSLT32,
    JGE, JLE, JSGE, JSLE, JGE32, JLE32, JSGE32, JSLE32,
};

// The operands are the register `a`, and the register `b` plus `immediate`. With the zero register,
// that one form covers immediates, moves and negation. Registers are named by their byte offsets.
struct port_vm_instruction {
    enum port_vm_operation operation;
    u8 result, a, b;
    // A jump's target, a store's offset, or the bytes of a rare load, a swap or an extension.
    u16 detail;
    // How many instructions before it are folded into it. They take fuel, and touch only registers.
    u8 folded;
    // The upper bits, 0 or 32, that `CALL` to `AND_JNE` clear in what they write.
    u8 cleared;
    u64 immediate;
};

struct port_vm_guest {
    struct port_vm_instruction code[PORT_VM_INSTRUCTIONS];
    // The place of each in the bytecode, where a wide immediate takes two.
    u16 origins[PORT_VM_INSTRUCTIONS];
    // Tells guests apart, and is never zero.
    u64 identity;
    // What folded jumps compare with, since their immediate is taken.
    u64 numbers[PORT_VM_NUMBERS];
    u32 data_length, constants_length;
    u8 data[PORT_VM_REGION_BYTES], constants[PORT_VM_REGION_BYTES];
};

#endif
