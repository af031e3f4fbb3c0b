//! Tells libbpf's `<bpf/usdt.bpf.h>` where the arguments of a USDT probe are.

use crate::btf::{Btf, Kind};
use crate::error::{Error, Fault, Result};
use elf::abi::{EM_AARCH64, EM_RISCV, EM_X86_64};

/// The header's array of what [`describe`] gives.
pub const DESCRIPTIONS: &str = "__bpf_usdt_specs";
/// Its map from a probe's address to an index of that array, for kernels without cookies.
pub const BY_ADDRESS: &str = "__bpf_usdt_ip_to_spec_id";

const MOST_ARGUMENTS: usize = 12;
const ARGUMENT_SIZE: usize = 16;

/// Where an argument is. A register is its offset in `struct pt_regs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operand {
    Constant(i64),
    Register(u16),
    Memory(u16, i64),
    /// A base, a displacement, an index, and the power of two that scales the index.
    Indexed(u16, i64, u16, u32),
}

/// A `struct __bpf_usdt_spec` for `arguments` such as `-4@%edi 8@16(%rbp)`, as the header in `btf` takes it.
pub fn describe(btf: &Btf, machine: u16, arguments: &str, cookie: u64) -> Result<Vec<u8>> {
    let kinds = btf.named(Kind::Enum, "__bpf_usdt_arg_type").map_or(0, |it| it.count());
    let mut bytes = Vec::new();
    let mut rest = arguments.trim();
    while !rest.is_empty() {
        // An operand in brackets may hold a space.
        let word = rest.find(' ').unwrap_or(rest.len());
        let end = if rest[..word].contains('[') {
            rest.find(']').map_or(rest.len(), |at| at + 1)
        } else {
            word
        };
        let text = &rest[..end];
        rest = rest[end..].trim_start();
        let argument = encode(machine, text, kinds > 3)
            .filter(|_| bytes.len() < MOST_ARGUMENTS * ARGUMENT_SIZE);
        let refusal = || {
            Error::new(
                Fault::Unsupported,
                format!("`<bpf/usdt.bpf.h>` cannot read the argument `{text}`"),
            )
        };
        bytes.extend(argument.ok_or_else(refusal)?);
    }
    let count = (bytes.len() / ARGUMENT_SIZE) as u16;
    bytes.resize(MOST_ARGUMENTS * ARGUMENT_SIZE, 0);
    bytes.extend(cookie.to_ne_bytes());
    bytes.extend(count.to_ne_bytes().into_iter().chain([0; 6]));
    Ok(bytes)
}

fn encode(machine: u16, text: &str, takes_index: bool) -> Option<Vec<u8>> {
    let (size, operand) = text.split_once('@')?;
    let size: i8 = size.parse().ok().filter(|it: &i8| [1, 2, 4, 8].contains(&it.unsigned_abs()))?;
    let operand = match machine {
        EM_X86_64 => x86_64(operand),
        EM_AARCH64 => aarch64(operand),
        EM_RISCV => riscv(operand),
        _ => None,
    };
    let (kind, register, value) = match operand? {
        Operand::Constant(value) => (0, 0, value),
        Operand::Register(register) => (1, register, 0),
        Operand::Memory(register, offset) => (2, register, offset),
        Operand::Indexed(base, offset, index, scale) if takes_index => {
            (3 | u32::from(index) << 8 | scale << 20, base, offset)
        }
        Operand::Indexed(..) => return None,
    };
    let tail = [u8::from(size < 0), 64 - 8 * size.unsigned_abs()];
    Some([&value.to_ne_bytes()[..], &kind.to_ne_bytes(), &register.to_ne_bytes(), &tail].concat())
}

fn number(text: &str) -> Option<i64> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let (digits, radix) = digits.strip_prefix("0x").map_or((digits, 10), |digits| (digits, 16));
    Some((sign * i128::from(u64::from_str_radix(digits, radix).ok()?)) as i64)
}

/// Splits `-8(inside)`.
fn displaced(operand: &str) -> Option<(i64, &str)> {
    let (offset, inside) = operand.strip_suffix(')')?.split_once('(')?;
    Some((if offset.is_empty() { 0 } else { number(offset)? }, inside))
}

fn slot(registers: &str, fits: impl Fn(&str) -> bool) -> Option<u16> {
    registers.split(' ').position(fits).map(|index| 8 * index as u16)
}

fn x86_64(operand: &str) -> Option<Operand> {
    let register = |name: &str| {
        let name = name.trim().strip_prefix('%')?;
        slot("15 14 13 12 bp bx 11 10 9 8 ax cx dx si di - - - - sp", |it| match it.parse::<u8>() {
            Ok(_) => name
                .strip_prefix('r')
                .is_some_and(|name| name.trim_end_matches(['d', 'w', 'b']) == it),
            Err(_) => {
                let low = name.strip_suffix('l') == Some(it.trim_end_matches('x'));
                low || name.strip_prefix(['r', 'e']).unwrap_or(name) == it
            }
        })
    };
    if let Some(constant) = operand.strip_prefix('$') {
        return number(constant).map(Operand::Constant);
    }
    let Some((offset, inside)) = displaced(operand) else {
        return register(operand).map(Operand::Register);
    };
    let indexed = |base, index, scale: &str| {
        let scale = ["1", "2", "4", "8"].iter().position(|it| *it == scale.trim())?;
        Some(Operand::Indexed(register(base)?, offset, register(index)?, scale as u32))
    };
    match inside.split(',').collect::<Vec<_>>()[..] {
        [base] => Some(Operand::Memory(register(base)?, offset)),
        [base, index] => indexed(base, index, "1"),
        [base, index, scale] => indexed(base, index, scale),
        _ => None,
    }
}

fn aarch64(operand: &str) -> Option<Operand> {
    let register = |name: &str| match name.trim() {
        "sp" => Some(8 * 31),
        name => name
            .strip_prefix(['x', 'w'])?
            .parse::<u16>()
            .ok()
            .filter(|it| *it < 31)
            .map(|it| 8 * it),
    };
    match operand.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
        Some(inside) => {
            let (base, offset) = inside.split_once(',').unwrap_or((inside, "0"));
            Some(Operand::Memory(register(base)?, number(offset.trim().trim_start_matches('#'))?))
        }
        None => number(operand)
            .map(Operand::Constant)
            .or_else(|| register(operand).map(Operand::Register)),
    }
}

fn riscv(operand: &str) -> Option<Operand> {
    const REGISTERS: &str = "pc ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6";
    let register = |name: &str| slot(REGISTERS, |it| it == name);
    match displaced(operand) {
        Some((offset, base)) => Some(Operand::Memory(register(base)?, offset)),
        None => number(operand)
            .map(Operand::Constant)
            .or_else(|| register(operand).map(Operand::Register)),
    }
}
