// Looks up the first word of a packet in a search tree that the host built.
#include <port/port.h>

#define TREE_FORMAT PORT_FORMAT(6, 1, 1)
#define MAX_DEPTH 16

// A reference that is zero leads to the root, which is no node's child.
struct Branch {
    port_u32 key;
    port_u32 value;
    port_i16 children[2];
};

PORT_STORAGE_MAP(tree, 1);
struct Branch found;

SEC("xdp") int find(struct xdp_md *context) {
    const port_u32 *packet = (void *)(long)context->data;
    if ((void *)(packet + 1) > (void *)(long)context->data_end)
        return XDP_ABORTED;
    port_u32 wanted = *packet;

    port_position at = port_root(&tree);
    for (int depth = 0; depth < MAX_DEPTH; depth++) {
        port_u32 key = port_load(&tree, at);
        if (key == wanted) {
            found = (struct Branch){.key = key, .value = port_load(&tree, at + 1)};
            return XDP_PASS;
        }
        port_ref child = PORT_LOAD(i16, &tree, at + 2, wanted > key);
        if (child == 0)
            break;
        at = port_follow(&tree, at, child, TREE_FORMAT);
    }
    return XDP_DROP;
}
