//! Seeded random guests. They are data for the one loaded interpreter.

use crate::code::{EXIT, Slot, add, call, op, set, wide};
use crate::{FUEL, fault, model, vm};
use port_vm::Fault;
use test_support::Random;

/// The bytes that random accesses reach. The registers are stored after them at the end.
const SCRATCH: usize = 32;
/// r1 keeps the memory's address, and r9 counts turns.
const REGISTERS: [u8; 8] = [0, 2, 3, 4, 5, 6, 7, 8];

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Whole,
    /// Few registers, with many moves and additions, which are folded into what follows.
    Foldable,
    /// rbpf 0.4 lacks the newer instructions. It also parts from the RFC in a 32-bit modulo by zero
    /// and in unsigned comparisons with a negative immediate, and overflows in 64-bit negation.
    Rbpf,
}

fn number(random: &mut Random) -> u64 {
    let edge = 1_u64 << *random.pick(&[0, 5, 6, 7, 15, 31, 32, 63]);
    let choices = [0, edge, edge - 1, edge.wrapping_neg(), random.bits(), random.bits()];
    *random.pick(&choices)
}

/// One instruction, which jumps over at most `room` others.
fn instruction(random: &mut Random, dialect: Dialect, room: usize) -> Slot {
    let registers = if dialect == Dialect::Foldable { &[0, 6] } else { &REGISTERS[..] };
    let (to, from) = (*random.pick(registers), *random.pick(registers));
    let (immediate, place) = (number(random) as i32, random.below(SCRATCH - 7) as i16);
    let (size, class) = (*random.pick(&[0x00, 0x08, 0x10, 0x18]), *random.pick(&[4, 7]));
    let (skip, bits) = (random.below(room.min(4) + 1) as i16, *random.pick(&[16, 32, 64]));
    let by_register = random.below(2) == 0;
    let binary = |opcode: u8, offset, immediate| match by_register {
        true => op(opcode | 8, to, from, offset, 0),
        false => op(opcode, to, 0, offset, immediate),
    };
    if dialect == Dialect::Foldable && random.below(2) == 0 {
        return binary(*random.pick(&[0x00, 0xb0, 0x50]) | class, 0, immediate);
    }
    let is_rbpf = dialect == Dialect::Rbpf;
    match random.below(if is_rbpf { 12 } else { 19 }) {
        0..5 => match random.below(13) as u8 {
            8 => op(0x80 | if is_rbpf { 4 } else { class }, to, 0, 0, 0),
            9 if is_rbpf => binary(0x97, 0, immediate),
            code => binary(code << 4 | class, 0, immediate),
        },
        5..8 => {
            let code = *random.pick(&[1, 2, 3, 4, 5, 6, 7, 0xa, 0xb, 0xc, 0xd]);
            let immediate = if is_rbpf { immediate & i32::MAX } else { immediate };
            binary(code << 4 | *random.pick(&[5, 6]), skip, immediate)
        }
        8 => op(*random.pick(&[0xd4, 0xdc]), to, 0, 0, bits),
        9 => op(0x61 | size, to, 1, place, 0),
        10 => op(0x62 | size, 1, 0, place, immediate),
        11 => op(0x63 | size, 1, from, place, 0),
        12 | 13 => binary(*random.pick(&[0x30, 0x90]) | class, 1, immediate),
        14 => op(0xb8 | class, to, from, 8 << random.below(if class == 4 { 2 } else { 3 }), 0),
        15 => op(*random.pick(&[0x81, 0x89, 0x91]), to, 1, place, 0),
        16 => *random.pick(&[
            op(0xd7, to, 0, 0, bits),
            op(5, 0, 0, skip, 0),
            op(6, 0, 0, 0, skip.into()),
        ]),
        _ => {
            let code = *random.pick(&[0, 1, 0x40, 0x41, 0x50, 0x51, 0xa0, 0xa1, 0xe1, 0xf1]);
            op(*random.pick(&[0xc3, 0xdb]), 1, from, place, code)
        }
    }
}

/// A loop around random code and a call to more of it.
pub fn program(random: &mut Random, dialect: Dialect) -> Vec<Slot> {
    let mut code: Vec<Slot> = REGISTERS.iter().flat_map(|&it| wide(it, number(random))).collect();
    let mut block = || -> Vec<Slot> {
        (0..random.below(30)).rev().map(|room| instruction(random, dialect, room)).collect()
    };
    let (body, callee) = (block(), block());
    code.push(set(9, 3));
    code.extend(&body);
    code.push(call(REGISTERS.len() as i32 + 3));
    code.extend([add(9, -1), op(0x55, 9, 0, -(body.len() as i16) - 3, 0)]);
    code.extend(REGISTERS.map(|it| op(0x7b, 1, it, SCRATCH as i16 + 8 * i16::from(it), 0)));
    code.push(EXIT);
    code.extend(callee);
    code.push(EXIT);
    code
}

type Outcome = (u64, Vec<u8>);

fn compare(dialect: Dialect, mut also: impl FnMut(&[Slot], Vec<u8>, &Outcome)) {
    let Some(mut vm) = vm() else { return };
    for seed in 0..10_000 {
        let random = &mut Random(seed);
        let code = program(random, dialect);
        let memory: Vec<u8> =
            (0..SCRATCH / 8 + 9).flat_map(|_| number(random).to_le_bytes()).collect();
        let (mut judged, mut ours) = (memory.clone(), memory.clone());
        let (guest, mut trace) = (crate::code::guest(&code), Vec::new());
        let expected = (model::run(&code, &mut judged, &mut trace), judged);
        let r0 = vm.run(&guest, &mut ours, trace.len() as u64).unwrap();
        assert_eq!((r0, ours), expected, "seed {seed}");
        for fuel in [random.below(trace.len()), trace.len() - 1] {
            let run = vm.run(&guest, &mut memory.clone(), fuel as u64);
            assert_eq!(fault(run), (trace[fuel], Fault::OutOfFuel), "seed {seed}");
        }
        also(&code, memory, &expected);
    }
}

#[test]
fn the_whole_instruction_set_follows_the_rfc() {
    compare(Dialect::Whole, |_, _, _| {});
}

#[test]
fn folding_changes_no_result_and_no_fuel() {
    compare(Dialect::Foldable, |_, _, _| {});
}

#[test]
fn loops_may_count_to_more_numbers_than_there_are_registers() {
    let Some(mut vm) = vm() else { return };
    let count_to = |end| [add(0, 1), add(2, 1), op(0xa5, 2, 0, -3, 3 * end)];
    let code = [(1..=40).flat_map(count_to).collect(), vec![EXIT]].concat();
    assert_eq!(vm.run(&crate::code::guest(&code), &mut [], FUEL).unwrap(), 120);
}

#[test]
fn rbpf_agrees() {
    compare(Dialect::Rbpf, |code, mut memory, expected| {
        let rbpf = rbpf::EbpfVmRaw::new(Some(code.as_flattened())).unwrap();
        let r0 = rbpf.execute_program(&mut memory).unwrap();
        assert_eq!(&(r0, memory), expected, "{code:02x?}");
    });
}
