#include "flows.h"
#include <bpf/bpf_endian.h>
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/ip.h>
#include <linux/ipv6.h>

// Copies a header out of the packet, and says whether the packet is long enough.
#define READ(header, offset) (bpf_xdp_load_bytes(context, offset, &header, sizeof(header)) == 0)

// The start of an IPv6 extension header.
struct extension {
    __u8 next, length;
    __be16 fragment_offset;
};

static int is_extension(__u8 protocol) {
    return protocol == IPPROTO_HOPOPTS || protocol == IPPROTO_ROUTING ||
           protocol == IPPROTO_FRAGMENT || protocol == IPPROTO_DSTOPTS;
}

int parse(struct xdp_md *context, struct flow_key *key) {
    __u32 offset = 2 * ETH_ALEN;
    __be16 type;
    if (!key || !READ(type, offset))
        return 0;
    for (int tags = 0; tags < 2; tags++) {
        if (type != bpf_htons(ETH_P_8021Q) && type != bpf_htons(ETH_P_8021AD))
            break;
        offset += 4;
        if (!READ(type, offset))
            return 0;
    }
    offset += sizeof(type);

    struct iphdr v4;
    struct ipv6hdr v6;
    if (type == bpf_htons(ETH_P_IP) && READ(v4, offset)) {
        key->source[10] = key->source[11] = key->destination[10] = key->destination[11] = 0xff;
        __builtin_memcpy(key->source + 12, &v4.saddr, 4);
        __builtin_memcpy(key->destination + 12, &v4.daddr, 4);
        key->protocol = v4.protocol;
        // Only a first fragment has ports.
        if (v4.frag_off & bpf_htons(0x1fff))
            return 1;
        offset += 4 * v4.ihl;
    } else if (type == bpf_htons(ETH_P_IPV6) && READ(v6, offset)) {
        __builtin_memcpy(key->source, &v6.saddr, 16);
        __builtin_memcpy(key->destination, &v6.daddr, 16);
        key->protocol = v6.nexthdr;
        offset += sizeof(v6);
        struct extension extension;
        for (int count = 0; count < 4 && is_extension(key->protocol) && READ(extension, offset); count++) {
            int is_fragment = key->protocol == IPPROTO_FRAGMENT;
            key->protocol = extension.next;
            if (is_fragment && extension.fragment_offset & bpf_htons(0xfff8))
                return 1;
            offset += 8 + 8 * extension.length;
        }
    } else {
        return 0;
    }

    __be16 ports[2];
    if ((key->protocol == IPPROTO_TCP || key->protocol == IPPROTO_UDP) && READ(ports, offset)) {
        key->source_port = bpf_ntohs(ports[0]);
        key->destination_port = bpf_ntohs(ports[1]);
    }
    return 1;
}
