#include "operations.h"

kernel void run(PORT_STORAGE storage, global Answer *answers, uint operation) {
    answers[get_global_id(0)] = answer_to(storage, operation, get_global_id(0));
}

kernel void walk_pointers(PORT_STORAGE storage, global uint *values, uint count) {
    port_pointers table = port_pointers_of(storage);
    if (!table)
        return;
    port_pointer node = port_root_pointer(table);
    for (uint index = 0; index < count; index++) {
        values[index] = node[0];
        node = port_follow_pointer(table, node, PORT_READ(i32, node, 1), LIST_FORMAT);
    }
}
