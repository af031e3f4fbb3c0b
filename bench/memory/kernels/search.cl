// One search of a binary tree, through indices and through references. Each gives the key's depth.
#include <port/port.h>

#define TREE_FORMAT PORT_FORMAT(2, 0, 0)

// A missing child is zero.
struct Branch {
    uint key;
    int children[2];
};

kernel void by_index(global const struct Branch *tree, global const uint *keys, global uint *depths) {
    uint wanted = keys[get_global_id(0)], depth = 0;
    for (uint at = 0; tree[at].key != wanted; depth++) {
        int child = tree[at].children[wanted > tree[at].key];
        if (child == 0)
            break;
        at = child;
    }
    depths[get_global_id(0)] = depth;
}

kernel void by_reference(PORT_STORAGE tree, global const uint *keys, global uint *depths) {
    uint wanted = keys[get_global_id(0)], depth = 0;
    for (port_position at = port_root(tree); port_load(tree, at) != wanted; depth++) {
        port_ref child = PORT_LOAD(i32, tree, at + 1, wanted > port_load(tree, at));
        if (child == 0)
            break;
        at = port_follow(tree, at, child, TREE_FORMAT);
    }
    depths[get_global_id(0)] = depth;
}
