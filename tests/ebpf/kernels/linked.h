#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <stdint.h>

struct limits {
    uint8_t low;
    uint64_t high;
};

struct totals_map {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 2);
    __type(key, uint32_t);
    __type(value, uint64_t);
};

extern struct totals_map totals SEC(".maps");
extern uint64_t packets;
int scaled(int length);
