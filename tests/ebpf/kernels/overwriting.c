#include <port/bpf.h>

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(map_flags, 1 << 19); // BPF_F_RB_OVERWRITE
    __uint(max_entries, 4096);
} newest SEC(".maps");

SEC("xdp") int pass(struct xdp_md *context) { return XDP_PASS; }
