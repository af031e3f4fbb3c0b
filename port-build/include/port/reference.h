// Near and far references. Results count units.
#ifndef PORT_REFERENCE_H
#define PORT_REFERENCE_H

#include "scalar.h"

// A reference of any width, widened with its sign.
typedef port_i32 port_ref;

// How one data structure packs its references: the host's `RefFormat::to_bits`. Each part is below 32.
typedef port_u32 port_format;
#define PORT_FORMAT(index_bits, offset_shift, near_shift) \
    ((index_bits) | (offset_shift) << 8 | (near_shift) << 16)

PORT_INLINE port_bool port_ref_is_near(port_ref ref) { return ref < 0; }

// How far a near reference leads from the start of the node that holds it.
PORT_INLINE port_size port_ref_distance(port_ref ref, port_format format) {
    return (port_size)(0u - (port_u32)ref) << (format >> 16 & 31u);
}

// The entry of the table that a far reference names, and how far it leads from there.
PORT_INLINE port_u32 port_ref_index(port_ref ref, port_format format) {
    return (port_u32)ref & ((1u << (format & 31u)) - 1u);
}
PORT_INLINE port_size port_ref_offset(port_ref ref, port_format format) {
    return (port_size)((port_u32)ref >> (format & 31u)) << (format >> 8 & 31u);
}

#endif
