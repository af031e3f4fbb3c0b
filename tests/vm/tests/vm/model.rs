//! RFC 9669, transcribed with no thought of speed, to judge random guests.

use crate::code::Slot;

fn signed(value: u64, bits: u32) -> i128 {
    i128::from((value << (64 - bits)) as i64 >> (64 - bits))
}

fn unsigned(value: u64, bits: u32) -> u64 {
    value & (u64::MAX >> (64 - bits))
}

fn arithmetic(code: u8, offset: i16, bits: u32, a: u64, b: u64) -> u64 {
    let [(a, signed_a), (b, signed_b)] = [a, b].map(|it| (unsigned(it, bits), signed(it, bits)));
    let shift = b % u64::from(bits);
    let value = match (code, offset) {
        (0x0, 0) => a.wrapping_add(b),
        (0x1, 0) => a.wrapping_sub(b),
        (0x2, 0) => a.wrapping_mul(b),
        (0x3, 0) => a.checked_div(b).unwrap_or(0),
        (0x3, 1) => signed_a.checked_div(signed_b).unwrap_or(0) as u64,
        (0x4, 0) => a | b,
        (0x5, 0) => a & b,
        (0x6, 0) => a << shift,
        (0x7, 0) => a >> shift,
        (0x8, 0) => a.wrapping_neg(),
        (0x9, 0) => a.checked_rem(b).unwrap_or(a),
        (0x9, 1) => signed_a.checked_rem(signed_b).unwrap_or(signed_a) as u64,
        (0xa, 0) => a ^ b,
        (0xb, 0) => b,
        (0xb, _) => signed(b, offset as u32) as u64,
        (0xc, 0) => (signed_a >> shift) as u64,
        _ => panic!("no such arithmetic"),
    };
    unsigned(value, bits)
}

fn holds(code: u8, bits: u32, a: u64, b: u64) -> bool {
    let [(a, signed_a), (b, signed_b)] = [a, b].map(|it| (unsigned(it, bits), signed(it, bits)));
    match code {
        0x1 => a == b,
        0x2 => a > b,
        0x3 => a >= b,
        0x4 => a & b != 0,
        0x5 => a != b,
        0x6 => signed_a > signed_b,
        0x7 => signed_a >= signed_b,
        0xa => a < b,
        0xb => a <= b,
        0xc => signed_a < signed_b,
        0xd => signed_a <= signed_b,
        _ => panic!("no such comparison"),
    }
}

/// Runs code that keeps to `memory`, which is at address zero, and lists each slot that it runs.
pub fn run(code: &[Slot], memory: &mut [u8], trace: &mut Vec<usize>) -> u64 {
    let (mut r, mut next, mut callers) = ([0_u64; 11], 0, Vec::new());
    loop {
        trace.push(next);
        let [opcode, registers, low, high, immediate @ ..] = code[next];
        let (to, from) = (usize::from(registers & 15), usize::from(registers >> 4));
        let (offset, immediate) = (i16::from_le_bytes([low, high]), i32::from_le_bytes(immediate));
        let operand = if opcode & 8 != 0 { r[from] } else { immediate as u64 };
        let bits = if matches!(opcode & 7, 4 | 6) { 32 } else { 64 };
        let jump = |distance: i32| (next + 1).strict_add_signed(distance as isize);
        next = match (opcode, opcode & 7) {
            (0x05, _) => jump(offset.into()),
            (0x06, _) => jump(immediate),
            (0x85, _) => {
                callers.push((next + 1, r));
                jump(immediate)
            }
            (0x95, _) => {
                let Some((back, saved)) = callers.pop() else { return r[0] };
                r[6..].copy_from_slice(&saved[6..]);
                back
            }
            (_, 5 | 6) if holds(opcode >> 4, bits, r[to], operand) => jump(offset.into()),
            (_, 5 | 6) => next + 1,
            (0x18, _) => {
                let upper = u64::from_le_bytes(code[next + 1]) >> 32 << 32;
                r[to] = upper | u64::from(immediate as u32);
                next + 2
            }
            (0xd4, _) => {
                r[to] = unsigned(r[to], immediate as u32);
                next + 1
            }
            (0xdc | 0xd7, _) => {
                r[to] = r[to].swap_bytes() >> (64 - immediate);
                next + 1
            }
            (_, 4 | 7) => {
                r[to] = arithmetic(opcode >> 4, offset, bits, r[to], operand);
                next + 1
            }
            (_, class) => {
                let width = [4, 2, 1, 8][usize::from(opcode >> 3 & 3)];
                let address = r[if class == 1 { from } else { to }] as usize + offset as usize;
                let (bytes, bits) = (&mut memory[address..][..width], 8 * width as u32);
                let old = bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
                let (new, fetched) = match (class, opcode >> 5, immediate) {
                    (1, 3, _) => (old, Some((to, old))),
                    (1, 4, _) => (old, Some((to, signed(old, bits) as u64))),
                    (2, 3, _) => (immediate as u64, None),
                    (3, 3, _) => (r[from], None),
                    (3, 6, 0xe1) => (r[from], Some((from, old))),
                    (3, 6, 0xf1) if unsigned(r[0], bits) == old => (r[from], Some((0, old))),
                    (3, 6, 0xf1) => (old, Some((0, old))),
                    _ => (
                        arithmetic(immediate as u8 >> 4, 0, bits, old, r[from]),
                        (immediate & 1 != 0).then_some((from, old)),
                    ),
                };
                bytes.copy_from_slice(&new.to_le_bytes()[..width]);
                if let Some((register, value)) = fetched {
                    r[register] = value;
                }
                next + 1
            }
        }
    }
}
