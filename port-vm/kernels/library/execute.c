// The interpreter's inner loop. A call costs several instructions' time, so all of it is inline.
#include "port/vm/machine.h"

// In fuel. Long enough to hide the cost of starting a batch, and short enough for a verifier
// that follows every turn of the loop.
#define BATCH 128

typedef const struct port_vm_instruction instruction_t;
typedef struct port_vm_machine machine_t;

enum flow { STOP, GO_ON };

// Keeps an operation's last instructions from being merged with another's, which would cost a jump.
#define APART() asm volatile("" ::"i"(__COUNTER__) : "memory")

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
    APART();
    return STOP;
}

#define LOAD(type)                                        \
    if (!is_within(machine->readable, b, sizeof(type)))   \
        return stop(machine, PORT_VM_BAD_READ, b);        \
    *result = *(type *)locate(machine, b);                \
    APART();                                              \
    return GO_ON

#define STORE(type)                                           \
    if (!is_within(machine->writable, address, sizeof(type))) \
        return stop(machine, PORT_VM_BAD_WRITE, address);     \
    *(type *)locate(machine, address) = b;                    \
    APART();                                                  \
    return GO_ON

static INLINE enum flow access(machine_t *machine, instruction_t *instruction,
                               enum port_vm_operation operation, u64 a, u64 b) {
    if (operation < STORE64) {
        u64 *result = register_at(machine, instruction->result);
        switch (operation) {
        case LOAD64: LOAD(u64);
        case LOAD32: LOAD(u32);
        case LOAD16: LOAD(u16);
        default: LOAD(u8);
        }
    }
    u64 address = a + (s16)instruction->detail;
    switch (operation) {
    case STORE64: STORE(u64);
    case STORE32: STORE(u32);
    case STORE16: STORE(u16);
    default: STORE(u8);
    }
}

#define GIVE(value)    \
    *result = (value); \
    APART();           \
    return

static INLINE void arithmetic(enum port_vm_operation operation, u64 a, u64 b, u64 *result) {
    switch (operation) {
    case ADD32: GIVE((u32)(a + b));
    case AND: GIVE(a & b);
    case OR: GIVE(a | b);
    case XOR: GIVE(a ^ b);
    case LSH: GIVE(a << (b & 63));
    case RSH: GIVE(a >> (b & 63));
    case MUL: GIVE(a * b);
    case SUB: GIVE(a - b);
    case ARSH: GIVE((s64)a >> (b & 63));
    case AND32: GIVE((u32)(a & b));
    case OR32: GIVE((u32)(a | b));
    case XOR32: GIVE((u32)(a ^ b));
    case LSH32: GIVE((u32)a << (b & 31));
    case RSH32: GIVE((u32)a >> (b & 31));
    case MUL32: GIVE((u32)(a * b));
    case SUB32: GIVE((u32)(a - b));
    default: GIVE((u32)((s32)a >> (b & 31)));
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

#define JUMP_IF(condition)                                \
    if (condition) {                                      \
        *next = instruction->detail * sizeof(*instruction); \
        APART();                                          \
    }                                                     \
    return

#define COMPARE(type, relation)             \
    *result = sizeof(type) == 4 ? (u32)b : b; \
    JUMP_IF((type)a relation (type)b)

static INLINE void compare(instruction_t *instruction, enum port_vm_operation operation, u64 a,
                           u64 b, u64 *result, u64 *next) {
    if (operation <= JLT) {
        switch (operation) {
        case JEQ: COMPARE(u64, ==);
        case JNE: COMPARE(u64, !=);
        case JGT: COMPARE(u64, >);
        default: COMPARE(u64, <);
        }
    }
    opaque(operation);
    switch (operation) {
    case JEQ32: COMPARE(u32, ==);
    case JNE32: COMPARE(u32, !=);
    case JGT32: COMPARE(u32, >);
    case JLT32: COMPARE(u32, <);
    case JSGT: COMPARE(s64, >);
    case JSLT: COMPARE(s64, <);
    case JSGT32: COMPARE(s32, >);
    case JSLT32: COMPARE(s32, <);
    case JGE: COMPARE(u64, >=);
    case JLE: COMPARE(u64, <=);
    case JSGE: COMPARE(s64, >=);
    case JSLE: COMPARE(s64, <=);
    case JGE32: COMPARE(u32, >=);
    case JLE32: COMPARE(u32, <=);
    case JSGE32: COMPARE(s32, >=);
    default: COMPARE(s32, <=);
    }
}

static INLINE void test(instruction_t *instruction, enum port_vm_operation operation, u64 bits,
                        u64 *next) {
    if (operation == AND_JEQ) {
        JUMP_IF(!bits);
    }
    JUMP_IF(bits);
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

static INLINE enum flow step(machine_t *machine, instruction_t *instruction,
                             enum port_vm_operation operation, u64 a, u64 b, u64 *next) {
    if (operation < LOAD64) {
        u64 *result = register_at(machine, instruction->result);
        if (operation == ADD) {
            *result = a + b;
            APART();
        } else {
            arithmetic(operation, a, b, result);
        }
    } else if (operation >= CALL) {
        u64 *result = register_at(machine, instruction->result);
        if (operation >= JEQ) {
            compare(instruction, operation, a, b, result, next);
            return GO_ON;
        }
        u64 kept = ~0ull >> instruction->cleared;
        if (operation >= AND_JEQ) {
            test(instruction, operation, *result = a & b & kept, next);
            return GO_ON;
        }
        *result = (a + b) & kept;
        if (operation == EXIT)
            return leave(machine, next);
        u64 target = instruction->detail * sizeof(*instruction);
        if (operation == CALL)
            return call(machine, target, next);
        *next = target;
    } else {
        if (likely(operation < DIV))
            return access(machine, instruction, operation, a, b);
        opaque(operation);
        return rare(machine, instruction, operation, a, b);
    }
    return GO_ON;
}

// Rust has checked every jump, so the mask is only for the verifier.
static INLINE instruction_t *fetch(const struct port_vm_guest *guest, u64 offset) {
    offset &= sizeof(guest->code) - sizeof(guest->code[0]);
    return __builtin_assume_aligned((const u8 *)guest->code + offset, 8);
}

static INLINE u32 origin(const struct port_vm_guest *guest, u64 offset) {
    return guest->origins[offset / sizeof(instruction_t) % PORT_VM_INSTRUCTIONS];
}

GLOBAL int port_vm_execute(machine_t *machine, struct port_vm_guest *guest) {
    if (!machine || !guest)
        return PORT_VM_NO_GUEST;
    u64 next = machine->next, left = machine->fuel, folded = fetch(guest, next)->folded;
    if (left <= folded) {
        machine->result.instruction = origin(guest, next) - folded + left;
        return machine->result.status = PORT_VM_OUT_OF_FUEL;
    }
    if (left > BATCH)
        left = BATCH;
    machine->fuel -= left;

    instruction_t *instruction = fetch(guest, next);
    opaque(instruction);
    // With the operands before the test, clang leaves the test at the top, where it is not a jump.
    for (;;) {
        u64 b = *register_at(machine, instruction->b) + instruction->immediate;
        u64 a = *register_at(machine, instruction->a);
        next += sizeof(*instruction);
        left = left - 1 - instruction->folded;
        opaque(a);
        opaque(b);
        opaque(next);
        opaque(left);
        if (unlikely((s64)left < 0))
            break;
        if (unlikely(step(machine, instruction, instruction->operation, a, b, &next) == STOP))
            break;
        instruction = fetch(guest, next);
        // Linux 6.1 refuses code that falls into the top of a loop from within it, but takes a
        // jump there. Every kernel then removes this one. Hiding `machine` keeps clang from
        // computing its members' addresses before the loop, and running out of registers.
        asm volatile("goto +0" : "+r"(machine), "+r"(instruction), "+r"(next), "+r"(left));
    }
    // Clang lays eBPF out in the source's order, so within the loop this would be jumped over.
    opaque(left);
    if ((s64)left < 0) {
        next -= sizeof(instruction_t);
        left += 1 + fetch(guest, next)->folded;
    }
    // An instruction that stops the batch has not jumped.
    machine->result.instruction = origin(guest, next - sizeof(instruction_t));
    machine->fuel += left;
    machine->next = next;
    return machine->result.status;
}
