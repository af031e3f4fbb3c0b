#include "linked.h"

struct totals_map totals SEC(".maps");

const volatile uint32_t scale = 3;
const volatile _Bool verbose = 1;
const volatile struct limits limits = {1, 1000};

uint64_t packets;
uint64_t neighbour;
uint16_t last_length = 7;
_Bool enabled = 1;
static volatile uint32_t calls;

__noinline int scaled(int length) {
    calls += 1;
    return enabled && length < limits.high ? length * scale + verbose : 0;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
