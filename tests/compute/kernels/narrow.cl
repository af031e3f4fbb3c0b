#include <port/port.h>

// A thread for each byte of one buffer, and each half of a unit of the other.
kernel void number(global port_unit *bytes, global port_unit *halves) {
    uint id = get_global_id(0);
    port_unit own[1] = {0};
    PORT_WRITE(u16, own, 1, 3 * id);
    PORT_WRITE(u8, bytes, id, id);
    PORT_WRITE(u16, halves, id, own[0] >> 16);
}
