// Every kind of CO-RE relocation, on types that `stand_in.c` lays out in another way.
#include <linux/bpf.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct pair { int second; };
struct thing___old {
    int moved, absent;
    unsigned small, widened;
    int negative;
    unsigned flags : 2;
    unsigned was_plain;
    struct pair pairs[8];
    int tail[];
};
struct twice { int differs, same; };
struct nowhere { int member; };
#pragma clang attribute pop
enum colour { GREEN, BLUE };
typedef int (*callback)(int, struct thing___old *);
typedef int (*callback___other)(int);

long answers[20];
unsigned char memory[256] __attribute__((aligned(8)));

SEC("tc") int ask(void *context) {
    struct thing___old *thing = (void *)memory;
    struct twice *twice = (void *)memory;
    long *next = answers;
    *next++ = bpf_core_field_offset(thing->moved);
    *next++ = bpf_core_field_size(thing->widened);
    *next++ = bpf_core_field_exists(thing->absent);
    *next++ = bpf_core_field_offset(thing->pairs[2].second);
    *next++ = bpf_core_field_exists(thing->pairs[5].second);
    *next++ = bpf_core_field_offset(thing->tail[30]);
    *next++ = bpf_core_field_offset(twice->same);
    *next++ = bpf_core_type_size(struct thing___old);
    *next++ = bpf_core_type_exists(struct nowhere) ? bpf_core_type_size(struct nowhere) : -1L;
    *next++ = bpf_core_type_exists(callback);
    *next++ = bpf_core_type_exists(callback___other);
    *next++ = bpf_core_enum_value(enum colour, GREEN);
    *next++ = bpf_core_enum_value_exists(enum colour, BLUE) ? bpf_core_enum_value(enum colour, BLUE) : -1;
    *next++ = bpf_core_type_id_kernel(struct pair) != 0;
    *next++ = bpf_core_type_id_local(struct pair) != 0;
    *next++ = thing->small;
    *next++ = BPF_CORE_READ_BITFIELD(thing, flags);
    *next++ = bpf_core_field_size(thing->negative) == 4 ? thing->negative : -1;
    *next++ = bpf_core_field_exists(thing->absent) ? thing->was_plain : -1L;
    *next++ = thing->moved;
    return 0;
}

SEC("?tc") int reads_absent(void *context) {
    return ((struct thing___old *)memory)->absent;
}

SEC("?tc") int reads_resized(void *context) {
    return ((struct thing___old *)memory)->negative;
}

SEC("?tc") int reads_ambiguous(void *context) {
    return ((struct twice *)memory)->differs;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
