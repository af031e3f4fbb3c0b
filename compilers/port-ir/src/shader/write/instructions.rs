//! Statements, for as much of `ir` as the passes make of a shader.

use super::builtins::{self, pure};
use super::operands::{is_wide, list, name, plain, scalar_type, wide};
use crate::ir::builtins::{Builtin, Pure};
use crate::ir::{
    Binary, Cast, Function, Instruction, Opcode, Operand, Order, Predicate, Type, Types, Value,
};
use std::collections::{HashMap, HashSet};
use std::fmt::Write;

pub(super) struct Statements<'a> {
    /// The values that are used beyond their blocks, and so perhaps beyond their scopes.
    travelling: HashSet<&'a str>,
    /// The stack slots that are plain variables.
    variables: HashSet<&'a str>,
    /// What the function starts with.
    pub declarations: String,
    pub text: String,
}

impl<'a> Statements<'a> {
    pub fn new(function: &'a Function) -> Self {
        let mut homes = HashMap::new();
        for (index, block) in function.blocks.iter().enumerate() {
            homes.extend(
                block.instructions.iter().filter_map(|it| Some((it.result.as_deref()?, index))),
            );
        }
        let travels = |(name, user): &(&str, usize)| homes.get(name) != Some(user);
        let travelling =
            function.uses_by_block().into_iter().filter(travels).map(|it| it.0).collect();
        let (declarations, text) = Default::default();
        Self { travelling, variables: HashSet::new(), declarations, text }
    }

    /// Gives none for an instruction that Rust has no spelling of.
    pub fn add(&mut self, instruction: &'a Instruction) -> Option<()> {
        let (result, operands) = (instruction.result.as_deref(), &*instruction.operands);
        let is_variable =
            |it: &Operand| it.local_name().is_some_and(|it| self.variables.contains(it));
        let expression = match (&instruction.opcode, operands) {
            (Opcode::Phi, _) => {
                return writeln!(self.declarations, "let mut {};", name(result?)).ok();
            }
            (Opcode::Alloca(Type::Array(bytes, _)), _) => {
                self.room(result?, &format!("[0u64; {}]", bytes.div_ceil(8)))
            }
            (Opcode::Builtin(Builtin::Stack(words)), _) => {
                self.room(result?, &format!("MaybeUninit::<[Words; {words}]>::uninit()"))
            }
            (Opcode::Alloca(ty), _) => {
                self.variables.insert(result?);
                let zero = plain(&Operand::new(ty, Value::Zero));
                return writeln!(self.declarations, "let mut {} = {zero};", name(result?)).ok();
            }
            (Opcode::Load, [slot]) if is_variable(slot) => plain(slot),
            (Opcode::Store, [value, slot]) if is_variable(slot) => {
                format!("{} = {}", plain(slot), plain(value))
            }
            (Opcode::Builtin(builtin), _) => builtins::call(builtin, &instruction.ty, operands)?,
            _ => expression(instruction)?,
        };
        match result {
            Some(result) if self.travelling.contains(result) => {
                _ = writeln!(self.declarations, "let mut {};", name(result));
                writeln!(self.text, "{} = {expression};", name(result)).ok()
            }
            Some(result) => writeln!(self.text, "let {} = {expression};", name(result)).ok(),
            None => writeln!(self.text, "{expression};").ok(),
        }
    }

    /// The address of memory that lasts as long as the function runs.
    fn room(&mut self, result: &str, contents: &str) -> String {
        _ = writeln!(self.declarations, "let mut {}_room = {contents};", name(result));
        format!("&raw mut {}_room as *mut u8", name(result))
    }
}

fn expression(instruction: &Instruction) -> Option<String> {
    let Instruction { opcode, ty, operands, .. } = instruction;
    Some(match (opcode, &**operands) {
        (Opcode::Binary(operator), _) => pure(arithmetic(*operator)?, operands),
        (Opcode::Select, _) => pure(Pure::Select, operands),
        (Opcode::Compare(Predicate::Equal), _) => pure(Pure::Equal, operands),
        (Opcode::Compare(Predicate::Unsigned(Order::Less)), _) => pure(Pure::Below, operands),
        (Opcode::Compare(Predicate::Unequal), [left, right]) if !is_wide(ty) => {
            format!("{} != {}", plain(left), plain(right))
        }
        (Opcode::Cast(_) | Opcode::Freeze, [from]) if from.ty == *ty => plain(from),
        (Opcode::Cast(cast), [from]) => conversion(*cast, from, ty)?,
        (Opcode::Splat, [scalar]) => wide(scalar),
        (Opcode::ExtractLane, [all, lane]) => {
            format!("{}.lanes()[{} as usize % LANES]", plain(all), plain(lane))
        }
        (Opcode::ExtractMember(path), [all]) => format!("{}{path:?}", plain(all)),
        (Opcode::Address(element), [base, index]) if !is_wide(ty) => {
            let size = Types::default().size(element);
            format!("{}.wrapping_add({} as usize * {size})", plain(base), plain(index))
        }
        (Opcode::Load, [from]) => format!("*({} as *const {})", plain(from), scalar_type(ty)),
        (Opcode::Store, [value, to]) => {
            format!("*({} as *mut {}) = {}", plain(to), scalar_type(&value.ty), plain(value))
        }
        (Opcode::Call(_), _) => call(instruction)?,
        _ => return None,
    })
}

fn arithmetic(operator: Binary) -> Option<Pure> {
    Some(match operator {
        Binary::Add => Pure::Add,
        Binary::Mul => Pure::Mul,
        Binary::And => Pure::And,
        Binary::Or => Pure::Or,
        Binary::Xor => Pure::Xor,
        _ => return None,
    })
}

fn conversion(cast: Cast, from: &Operand, to: &Type) -> Option<String> {
    let value = plain(from);
    Some(match (cast, from.ty.lanes().1, to.lanes().1) {
        (Cast::Bits, &Type::BOOL, _) => format!("bits({value})"),
        (Cast::Truncate | Cast::ZeroExtend, ..) if !is_wide(to) => {
            format!("{value} as {}", scalar_type(to))
        }
        (Cast::ZeroExtend, &Type::BOOL, &Type::BYTE) => {
            format!("select({value}, splat(1), splat(0))")
        }
        (Cast::Truncate, &Type::BYTE, &Type::BOOL) => format!("below(splat(0), {value})"),
        _ => return None,
    })
}

fn call(instruction: &Instruction) -> Option<String> {
    let arguments = Vec::from_iter(instruction.operands.iter().map(plain));
    let bits = |ty: &Type| 8 * Types::default().size(ty.lanes().1);
    Some(match (instruction.intrinsic(), &*arguments) {
        (None, _) => format!("{}({})", name(instruction.callee()?), list(arguments)),
        (Some("ctlz"), [value, _]) => format!("longs::leading_zeros({value})"),
        (Some("memmove"), [to, from, size, _]) => {
            format!("{to}.copy_from({from}, {size} as usize)")
        }
        (Some("masked.load"), [from, ..]) => format!("kept_{}({from})", bits(&instruction.ty)),
        (Some("masked.store"), [value, to, _, mask]) => {
            format!("keep_{}({to}, {value}, {mask})", bits(&instruction.operands[0].ty))
        }
        _ => return None,
    })
}
