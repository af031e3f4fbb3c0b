// The interpreter's inner loop. A call costs several instructions' time, so all of it is inline.
#include "port/vm/machine.h"

// Long enough to hide the cost of starting a batch, and short enough for a verifier that follows
// every turn of the loop.
#define BATCH 128

typedef const struct port_vm_instruction instruction_t;
typedef struct port_vm_machine machine_t;

enum flow { STOP, GO_ON };

static INLINE u64 *register_at(machine_t *machine, u8 offset) {
    return __builtin_assume_aligned((u8 *)machine->registers + offset, 8);
}

// An access that wraps around starts in region 7, whose end is zero.
static INLINE int is_within(const u64 ends[8], u64 address, u64 width) {
    return likely(address + (width - 1) < ends[address >> 32 & 7]);
}

static INLINE enum flow stop(machine_t *machine, enum port_vm_status status, u64 value) {
    machine->result.status = status;
    machine->result.value = value;
    return STOP;
}

static INLINE enum flow load(machine_t *machine, u64 address, u64 width, u64 *value) {
    if (!is_within(machine->readable, address, width))
        return stop(machine, PORT_VM_BAD_READ, address);
    void *at = locate(machine, address);
    switch (width) {
    case 8: *value = *(u64 *)at; break;
    case 4: *value = *(u32 *)at; break;
    case 2: *value = *(u16 *)at; break;
    default: *value = *(u8 *)at;
    }
    return GO_ON;
}

static INLINE enum flow store(machine_t *machine, u64 address, u64 width, u64 value) {
    if (!is_within(machine->writable, address, width))
        return stop(machine, PORT_VM_BAD_WRITE, address);
    void *at = locate(machine, address);
    switch (width) {
    case 8: *(u64 *)at = value; break;
    case 4: *(u32 *)at = value; break;
    case 2: *(u16 *)at = value; break;
    default: *(u8 *)at = value;
    }
    return GO_ON;
}

static INLINE u64 arithmetic(enum port_vm_operation operation, u64 a, u64 b) {
    switch (operation) {
    case ADD32: return (u32)(a + b);
    case AND: return a & b;
    case OR: return a | b;
    case XOR: return a ^ b;
    case LSH: return a << (b & 63);
    case RSH: return a >> (b & 63);
    case MUL: return a * b;
    case SUB: return a - b;
    case ARSH: return (s64)a >> (b & 63);
    case AND32: return (u32)(a & b);
    case OR32: return (u32)(a | b);
    case XOR32: return (u32)(a ^ b);
    case LSH32: return (u32)a << (b & 31);
    case RSH32: return (u32)a >> (b & 31);
    case MUL32: return (u32)(a * b);
    case SUB32: return (u32)(a - b);
    default: return (u32)((s32)a >> (b & 31));
    }
}

static INLINE enum flow access(machine_t *machine, instruction_t *instruction,
                               enum port_vm_operation operation, u64 a, u64 b) {
    if (operation < STORE64) {
        u64 *result = register_at(machine, instruction->result);
        switch (operation) {
        case LOAD64: return load(machine, b, 8, result);
        case LOAD32: return load(machine, b, 4, result);
        case LOAD16: return load(machine, b, 2, result);
        default: return load(machine, b, 1, result);
        }
    }
    u64 address = a + (s16)instruction->detail;
    switch (operation) {
    case STORE64: return store(machine, address, 8, b);
    case STORE32: return store(machine, address, 4, b);
    case STORE16: return store(machine, address, 2, b);
    default: return store(machine, address, 1, b);
    }
}

static INLINE enum flow call(machine_t *machine, u64 target, u64 *next) {
    u64 depth = machine->depth;
    if (unlikely(depth >= PORT_VM_FRAMES - 1))
        return stop(machine, PORT_VM_TOO_DEEP, 0);
    struct port_vm_frame *frame = &machine->frames[depth];
    __builtin_memcpy(frame->saved, &machine->registers[6], sizeof(frame->saved));
    frame->next = *next;
    *next = target;
    enter_frame(machine, depth + 1);
    if (unlikely(depth == machine->deepest))
        clear_frame(machine, depth + 1);
    return GO_ON;
}

static INLINE enum flow leave(machine_t *machine, u64 *next) {
    u64 depth = machine->depth - 1;
    opaque(depth);
    if (unlikely(depth >= PORT_VM_FRAMES))
        return stop(machine, PORT_VM_EXITED, machine->registers[0]);
    struct port_vm_frame *frame = &machine->frames[depth];
    __builtin_memcpy(&machine->registers[6], frame->saved, sizeof(frame->saved));
    *next = frame->next;
    enter_frame(machine, depth);
    return GO_ON;
}

static INLINE int holds(enum port_vm_operation condition, u64 a, u64 b) {
    if (condition <= JA) {
        switch (condition) {
        case JEQ: return a == b;
        case JNE: return a != b;
        case JGT: return a > b;
        case JLT: return a < b;
        default: return 1;
        }
    }
    switch (condition) {
    case JEQ32: return (u32)a == (u32)b;
    case JNE32: return (u32)a != (u32)b;
    case JGT32: return (u32)a > (u32)b;
    case JLT32: return (u32)a < (u32)b;
    case JSGT: return (s64)a > (s64)b;
    case JSLT: return (s64)a < (s64)b;
    case JSGT32: return (s32)a > (s32)b;
    case JSLT32: return (s32)a < (s32)b;
    case JGE: return a >= b;
    case JLE: return a <= b;
    case JSGE: return (s64)a >= (s64)b;
    case JSLE: return (s64)a <= (s64)b;
    case JSET: return (a & b) != 0;
    case JGE32: return (u32)a >= (u32)b;
    case JLE32: return (u32)a <= (u32)b;
    case JSGE32: return (s32)a >= (s32)b;
    case JSLE32: return (s32)a <= (s32)b;
    default: return (u32)(a & b) != 0;
    }
}

static INLINE u64 quotient(u64 a, u64 b) {
    return b ? a / b : 0;
}

static INLINE u64 modulo(u64 a, u64 b) {
    return b ? a % b : a;
}

// Negates `value` if `sign` is negative. Before Linux 6.6, eBPF divides only unsigned numbers.
static INLINE u64 with_sign(u64 value, s64 sign) {
    u64 mask = sign >> 63;
    opaque(mask);
    return (value ^ mask) - mask;
}

static INLINE u64 signed_quotient(s64 a, s64 b) {
    return with_sign(quotient(with_sign(a, a), with_sign(b, b)), a ^ b);
}

static INLINE u64 signed_modulo(s64 a, s64 b) {
    return with_sign(modulo(with_sign(a, a), with_sign(b, b)), a);
}

static INLINE u64 extend(u64 value, u64 width) {
    u64 spare = -8 * width & 63;
    return (s64)(value << spare) >> spare;
}

static INLINE u64 swap(u64 value, u64 width) {
    return __builtin_bswap64(value) >> (-8 * width & 63);
}

// A machine runs on one CPU at a time, so plain accesses are atomic enough.
// The instruction's immediate is the width.
static INLINE enum flow atomic(machine_t *machine, instruction_t *instruction, u64 a) {
    // Reading the instruction again spares every other operation a register.
    opaque(instruction);
    u64 address = a + (s16)instruction->detail, width = instruction->immediate;
    if (!is_within(machine->writable, address, width))
        return stop(machine, PORT_VM_BAD_WRITE, address);
    u64 *at = locate(machine, address), mask = ~0ull >> (-8 * width & 63);
    u64 old = *at & mask, new = *register_at(machine, instruction->b);
    switch (instruction->operation) {
    case ATOMIC_ADD: new += old; break;
    case ATOMIC_OR: new |= old; break;
    case ATOMIC_AND: new &= old; break;
    case ATOMIC_XOR: new ^= old; break;
    case COMPARE_EXCHANGE: new = old == (machine->registers[0] & mask) ? new : old; break;
    default: break;
    }
    *at ^= (old ^ new) & mask;
    *register_at(machine, instruction->result) = old;
    machine->registers[PORT_VM_ZERO] = 0; // It takes the result of those that fetch nothing.
    return GO_ON;
}

static INLINE enum flow rare(machine_t *machine, instruction_t *instruction,
                             enum port_vm_operation operation, u64 a, u64 b) {
    u64 value;
    switch (operation) {
    case DIV: value = quotient(a, b); break;
    case MOD: value = modulo(a, b); break;
    case SDIV: value = signed_quotient(a, b); break;
    case SMOD: value = signed_modulo(a, b); break;
    case DIV32: value = quotient((u32)a, (u32)b); break;
    case MOD32: value = modulo((u32)a, (u32)b); break;
    case SDIV32: value = (u32)signed_quotient((s32)a, (s32)b); break;
    case SMOD32: value = (u32)signed_modulo((s32)a, (s32)b); break;
    case EXTEND: value = extend(b, instruction->detail); break;
    case EXTEND32: value = (u32)extend(b, instruction->detail); break;
    case SWAP: value = swap(a, instruction->detail); break;
    case LOAD_PACKET: b = start_of(PORT_VM_MEMORY) + (u32)b; __attribute__((fallthrough));
    case LOAD_SIGNED:
        if (!is_within(machine->readable, b, instruction->detail))
            return stop(machine, PORT_VM_BAD_READ, b);
        value = *(u64 *)locate(machine, b);
        value = operation == LOAD_SIGNED ? extend(value, instruction->detail)
                                         : swap(value, instruction->detail);
        break;
    case HELPER: return stop(machine, PORT_VM_IN_HELPER, b);
    case READ_OUTSIDE_FRAME: return stop(machine, PORT_VM_BAD_READ, b);
    case WRITE_OUTSIDE_FRAME: return stop(machine, PORT_VM_BAD_WRITE, b);
    default: return atomic(machine, instruction, a);
    }
    *register_at(machine, instruction->result) = value;
    return GO_ON;
}

static INLINE enum flow step(machine_t *machine, instruction_t *instruction, u64 *next) {
    enum port_vm_operation operation = instruction->operation;
    u64 a = *register_at(machine, instruction->a);
    u64 b = *register_at(machine, instruction->b) + instruction->immediate;
    *next += sizeof(*instruction);

    if (operation == ADD) {
        *register_at(machine, instruction->result) = a + b;
    } else if (operation >= JEQ) {
        if (holds(operation, a, b))
            *next = instruction->detail * sizeof(*instruction);
    } else if (operation < LOAD64) {
        *register_at(machine, instruction->result) = arithmetic(operation, a, b);
    } else {
        // Otherwise clang computes members' addresses before the loop, and runs out of registers.
        opaque(machine);
        if (likely(operation < CALL))
            return access(machine, instruction, operation, a, b);
        if (operation == CALL)
            return call(machine, instruction->detail * sizeof(*instruction), next);
        if (operation == EXIT)
            return leave(machine, next);
        return rare(machine, instruction, operation, a, b);
    }
    return GO_ON;
}

// Rust has checked every jump, so the mask is only for the verifier.
static INLINE instruction_t *fetch(const struct port_vm_guest *guest, u64 offset) {
    offset &= sizeof(guest->code) - sizeof(guest->code[0]);
    return __builtin_assume_aligned((const u8 *)guest->code + offset, 8);
}

GLOBAL int port_vm_execute(machine_t *machine, struct port_vm_guest *guest) {
    if (!machine || !guest)
        return PORT_VM_NO_GUEST;
    u64 next = machine->next, left = machine->fuel;
    if (!left) {
        machine->result.instruction = fetch(guest, next)->origin;
        return machine->result.status = PORT_VM_OUT_OF_FUEL;
    }
    if (left > BATCH)
        left = BATCH;
    machine->fuel -= left;

    do {
        left--;
        if (unlikely(step(machine, fetch(guest, next), &next) == STOP))
            break;
        // Older verifiers see that the loop ends from `>`, but not from `!=`.
        opaque(left);
    } while (likely((s64)left > 0));

    // An instruction that stops the batch has not jumped.
    machine->result.instruction = fetch(guest, next - sizeof(instruction_t))->origin;
    machine->fuel += left;
    machine->next = next;
    return machine->result.status;
}
