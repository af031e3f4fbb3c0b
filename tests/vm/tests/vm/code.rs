//! Bytecode, written by its fields.

use port_vm::Guest;

pub type Slot = [u8; 8];

pub const EXIT: Slot = op(0x95, 0, 0, 0, 0);

pub const fn op(opcode: u8, destination: u8, source: u8, offset: i16, immediate: i32) -> Slot {
    let ([low, high], [a, b, c, d]) = (offset.to_le_bytes(), immediate.to_le_bytes());
    [opcode, source << 4 | destination, low, high, a, b, c, d]
}

pub const fn set(register: u8, value: i32) -> Slot {
    op(0xb7, register, 0, 0, value)
}

pub const fn add(register: u8, value: i32) -> Slot {
    op(0x07, register, 0, 0, value)
}

pub const fn copy(to: u8, from: u8) -> Slot {
    op(0xbf, to, from, 0, 0)
}

pub const fn call(distance: i32) -> Slot {
    op(0x85, 0, 1, 0, distance)
}

pub const fn wide(register: u8, value: u64) -> [Slot; 2] {
    [op(0x18, register, 0, 0, value as i32), op(0, 0, 0, 0, (value >> 32) as i32)]
}

#[track_caller]
pub fn guest(code: &[Slot]) -> Guest {
    Guest::from_bytecode(code.as_flattened()).unwrap()
}
