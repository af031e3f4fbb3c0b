// The 32-bit unit and its views. Lane 0 is the lowest, and narrow lanes come widened to 32 bits.
#ifndef PORT_UNIT_H
#define PORT_UNIT_H

#include "half.h"

typedef port_u32 port_unit;

PORT_INLINE port_u32 port_unit_u8(port_unit unit, port_u32 lane) { return unit >> 8u * lane & 0xffu; }
PORT_INLINE port_u32 port_unit_u16(port_unit unit, port_u32 lane) {
    return unit >> 16u * lane & 0xffffu;
}

// The signed views also give the references of each width.
PORT_INLINE port_i32 port_unit_i8(port_unit unit, port_u32 lane) {
    return (port_i32)(port_unit_u8(unit, lane) ^ 0x80u) - 0x80;
}
PORT_INLINE port_i32 port_unit_i16(port_unit unit, port_u32 lane) {
    return (port_i32)(port_unit_u16(unit, lane) ^ 0x8000u) - 0x8000;
}
PORT_INLINE port_i32 port_unit_i32(port_unit unit) { return (port_i32)unit; }

#ifdef PORT_HAS_F32
PORT_INLINE port_f32 port_unit_f16(port_unit unit, port_u32 lane) {
    return port_f16_to_f32(port_unit_u16(unit, lane));
}
PORT_INLINE port_f32 port_unit_f32(port_unit unit) { return port_f32_from_bits(unit); }
#endif

// `unit` with one lane replaced by the low bits of `value`.
PORT_INLINE port_unit port_unit_with_u8(port_unit unit, port_u32 lane, port_u32 value) {
    return unit ^ ((port_unit_u8(unit, lane) ^ value) & 0xffu) << 8u * lane;
}
PORT_INLINE port_unit port_unit_with_u16(port_unit unit, port_u32 lane, port_u32 value) {
    return unit ^ ((port_unit_u16(unit, lane) ^ value) & 0xffffu) << 16u * lane;
}

#endif
