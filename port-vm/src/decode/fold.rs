//! Folds moves and additions into the instruction after them, which saves a dispatch each.
//!
//! What is folded writes only a register, and registers are lost at a fault. So nothing shows but
//! the fuel, which `folded` keeps exact.

use super::instruction::ZERO as ZERO_NUMBER;
use crate::kernel::{self, port_vm_instruction as Instruction, port_vm_operation as Op};
use std::ops::Range;

const ZERO: u8 = 8 * ZERO_NUMBER;

/// A batch must have the fuel for any one instruction.
const MOST_FOLDED: u8 = 7;

/// Each comparison beside the same one with its operands swapped, for 64 bits and then for 32.
const MIRRORED: [[[Op; 2]; 6]; 2] = [
    [
        [Op::JEQ; 2],
        [Op::JNE; 2],
        [Op::JGT, Op::JLT],
        [Op::JGE, Op::JLE],
        [Op::JSGT, Op::JSLT],
        [Op::JSGE, Op::JSLE],
    ],
    [
        [Op::JEQ32; 2],
        [Op::JNE32; 2],
        [Op::JGT32, Op::JLT32],
        [Op::JGE32, Op::JLE32],
        [Op::JSGT32, Op::JSLT32],
        [Op::JSGE32, Op::JSLE32],
    ],
];

/// One instruction of the bytecode.
pub(super) struct Plain {
    pub(super) instruction: Instruction,
    pub(super) slots: Range<usize>,
    /// The index of the one that it jumps to or calls.
    pub(super) target: Option<u16>,
}

/// What the interpreter runs. The members are those of `port_vm_guest`.
#[derive(Clone, Default)]
pub(crate) struct Code {
    pub(crate) instructions: Vec<Instruction>,
    pub(crate) origins: Vec<u16>,
    pub(crate) numbers: Vec<u64>,
}

pub(super) fn fold(plain: &[Plain]) -> Code {
    let mut is_target = vec![false; plain.len()];
    plain.iter().filter_map(|it| it.target).for_each(|it| is_target[usize::from(it)] = true);
    let (mut code, mut places) = (Code::default(), Vec::new());
    for (index, Plain { instruction, slots, .. }) in plain.iter().enumerate() {
        // The place of a folded instruction is counted back from its origin, a slot each.
        let follows = index > 0 && !is_target[index] && plain[index - 1].slots.len() == 1;
        let first = code.instructions.last().filter(|it| follows && it.folded < MOST_FOLDED);
        let joined = first.and_then(|first| {
            let joined = join(first, *instruction, &mut code.numbers)?;
            Some(Instruction { folded: first.folded + 1, ..joined })
        });
        if joined.is_some() {
            code.instructions.pop();
            code.origins.pop();
        }
        places.push(code.instructions.len());
        code.instructions.push(joined.unwrap_or(*instruction));
        code.origins.push(slots.start as u16);
    }
    for (plain, &place) in plain.iter().zip(&places) {
        if let Some(target) = plain.target {
            code.instructions[place].detail = places[usize::from(target)] as u16;
        }
    }
    code
}

/// One instruction that does what both do.
fn join(first: &Instruction, second: Instruction, numbers: &mut Vec<u64>) -> Option<Instruction> {
    let narrow = matches!(first.operation, Op::ADD32 | Op::AND32);
    let takes_over =
        |operation| Instruction { operation, cleared: if narrow { 32 } else { 0 }, ..*first };
    let compares_with_zero = (second.a, second.b, second.immediate) == (first.result, ZERO, 0);
    match (first.operation, second.operation) {
        (Op::ADD | Op::ADD32, Op::CALL | Op::EXIT | Op::JA) => Some(takes_over(second.operation)),
        (Op::AND | Op::AND32, Op::JEQ) | (Op::AND32, Op::JEQ32) if compares_with_zero => {
            Some(takes_over(Op::AND_JEQ))
        }
        (Op::AND | Op::AND32, Op::JNE) | (Op::AND32, Op::JNE32) if compares_with_zero => {
            Some(takes_over(Op::AND_JNE))
        }
        (Op::ADD | Op::ADD32, _) => {
            let register = match (first.a, first.b) {
                (ZERO, register) | (register, ZERO) => register,
                _ => return None,
            };
            let sum = Sum { result: first.result, register, immediate: first.immediate, narrow };
            sum.into_operation(second).or_else(|| sum.into_comparison(second, numbers))
        }
        _ => None,
    }
}

/// A move, or the addition of an immediate.
#[derive(Clone, Copy)]
struct Sum {
    result: u8,
    register: u8,
    immediate: u64,
    /// Whether it keeps only 32 bits.
    narrow: bool,
}

impl Sum {
    /// Has arithmetic or a load that overwrites the sum read its parts instead.
    fn into_operation(self, mut second: Instruction) -> Option<Instruction> {
        let is = |first: Op, last: Op| (first.value..=last.value).contains(&second.operation.value);
        let reads_32_bits = is(Op::ADD32, Op::ADD32) || is(Op::AND32, Op::ARSH32);
        let is_fit = if self.narrow { reads_32_bits } else { is(Op::ADD, Op::LOAD8) };
        // Only `b` has an immediate, and only in an addition may it stand for that of `a`.
        let takes_a = self.immediate == 0 || is(Op::ADD, Op::ADD32);
        if !is_fit || second.result != self.result || (second.a == self.result && !takes_a) {
            return None;
        }
        for operand in [&mut second.a, &mut second.b] {
            if *operand == self.result {
                *operand = self.register;
                second.immediate = second.immediate.wrapping_add(self.immediate);
            }
        }
        Some(second)
    }

    /// Makes the sum the second operand of a comparison of its width, which then writes it.
    fn into_comparison(self, second: Instruction, numbers: &mut Vec<u64>) -> Option<Instruction> {
        let pairs = MIRRORED[usize::from(self.narrow)];
        let [one, other] = pairs.into_iter().find(|pair| pair.contains(&second.operation))?;
        let mirrored = if second.operation == one { other } else { one };
        let (operation, a) = match (second.a == self.result, second.b == self.result) {
            (false, true) => (second.operation, second.a),
            (true, false) if second.immediate == 0 => (mirrored, second.b),
            (true, false) => (mirrored, register_for(second.immediate, numbers)?),
            _ => return None,
        };
        let Self { result, register: b, immediate, .. } = self;
        Some(Instruction { operation, result, a, b, immediate, ..second })
    }
}

/// The register that holds `number`, unless all hold others.
fn register_for(number: u64, numbers: &mut Vec<u64>) -> Option<u8> {
    if !numbers.contains(&number) && numbers.len() < kernel::PORT_VM_NUMBERS as usize {
        numbers.push(number);
    }
    let index = numbers.iter().position(|it| *it == number)?;
    Some(8 * (kernel::PORT_VM_FIRST_NUMBER as u8 + index as u8))
}
