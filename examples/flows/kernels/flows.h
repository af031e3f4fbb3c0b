#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

// IPv4 addresses are mapped into IPv6. Ports are in the host's byte order, or 0 if there are none.
struct flow_key {
    __u8 source[16];
    __u8 destination[16];
    __u16 source_port;
    __u16 destination_port;
    __u8 protocol;
};

// Fills in a zeroed `key`. Returns 0 if the packet is not IP.
int parse(struct xdp_md *context, struct flow_key *key);
