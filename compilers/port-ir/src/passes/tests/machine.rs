//! An interpreter for as much of `ir` as the tests' functions come to.

use crate::ir::builtins::{Builtin, Routine};
use crate::ir::{
    Binary, Cast, Function, Instruction, Opcode, Operand, Order, Predicate, Type, Types, Value,
};
use std::collections::{BTreeMap, HashMap};

/// A number for each lane, or one for all.
type Lanes = Vec<u64>;

const UNDEFINED: u64 = 0xbad_bad;

pub(super) struct Machine<'a> {
    pub functions: &'a [Function],
    /// The value that starts at each address.
    pub memory: BTreeMap<u64, Lanes>,
    /// What builtins have stored, by its offset.
    pub output: BTreeMap<u64, u64>,
    /// The blocks that it may still run.
    pub fuel: usize,
}

fn lane(lanes: &Lanes, index: usize) -> u64 {
    lanes[index % lanes.len()]
}

fn value(values: &HashMap<&str, Lanes>, operand: &Operand) -> Lanes {
    let count = operand.ty.lanes().0 as usize;
    match &operand.value {
        Value::Local(name) => values[&**name].clone(),
        Value::Aggregate(_, lanes) => lanes.iter().flat_map(|it| value(values, it)).collect(),
        Value::Integer(number) => vec![fit(*number as u64, &operand.ty)],
        Value::Zero => vec![0; count],
        _ => vec![fit(UNDEFINED, &operand.ty); count],
    }
}

fn fit(number: u64, ty: &Type) -> u64 {
    if let Type::Integer(bits) = ty.lanes().1 { number & u64::MAX >> (64 - bits) } else { number }
}

impl<'a> Machine<'a> {
    /// Gives none if the fuel runs out.
    pub fn call(&mut self, name: &str, arguments: &[Lanes]) -> Option<()> {
        let function = self.functions.iter().find(|it| it.name == name).unwrap();
        let names = function.parameters.iter().map(|it| &*it.name);
        let mut values: HashMap<&str, Lanes> = names.zip(arguments.iter().cloned()).collect();
        let (mut block, mut from) = (&function.blocks[0], "");
        loop {
            self.fuel = self.fuel.checked_sub(1)?;
            let count = block.instructions.iter().take_while(|it| it.opcode == Opcode::Phi).count();
            let ((last, _), (phis, rest)) =
                (block.instructions.split_last()?, block.instructions.split_at(count));
            let given = |phi: &'a Instruction| {
                let edge = phi.labels.iter().position(|label| label == from).unwrap();
                (phi.result.as_deref().unwrap(), value(&values, &phi.operands[edge]))
            };
            values.extend(Vec::from_iter(phis.iter().map(given)));
            for instruction in &rest[..rest.len() - 1] {
                let inputs =
                    Vec::from_iter(instruction.operands.iter().map(|it| value(&values, it)));
                let result = self.run(instruction, &inputs)?;
                values.extend(instruction.result.as_deref().map(|name| (name, result)));
            }
            let inputs = Vec::from_iter(last.operands.iter().map(|it| value(&values, it)[0]));
            let way = match (&last.opcode, &*inputs) {
                (Opcode::Branch, [condition]) => usize::from(*condition == 0),
                (Opcode::Switch, [chosen, cases @ ..]) => {
                    cases.iter().position(|case| case == chosen).map_or(0, |at| at + 1)
                }
                (Opcode::Return, _) => return Some(()),
                _ => 0,
            };
            from = &block.label;
            block = function.blocks.iter().find(|it| it.label == last.labels[way]).unwrap();
        }
    }

    fn load(&self, address: u64) -> Lanes {
        self.memory.get(&address).cloned().unwrap_or(vec![UNDEFINED])
    }

    fn run(&mut self, instruction: &Instruction, inputs: &[Lanes]) -> Option<Lanes> {
        let Instruction { opcode, ty, operands, .. } = instruction;
        let width = inputs.iter().map(Vec::len).max().unwrap_or(1);
        let is_active = |index: &usize| inputs.last().is_some_and(|mask| lane(mask, *index) == 1);
        match (opcode, instruction.intrinsic(), inputs) {
            (Opcode::Alloca(_), ..) => {
                let address = self.memory.last_key_value().map_or(0, |(last, _)| last + 1024);
                self.memory.insert(address, vec![UNDEFINED]);
                return Some(vec![address]);
            }
            (Opcode::Load, _, [address]) => return Some(self.load(address[0])),
            (Opcode::Store, _, [stored, address]) => {
                _ = self.memory.insert(address[0], stored.clone())
            }
            (_, Some("masked.load"), [address, ..]) => {
                return Some(
                    (0..ty.lanes().0).map(|at| self.load(address[0] + 4 * at)[0]).collect(),
                );
            }
            (_, Some("masked.store"), [stored, address, ..]) => {
                for at in (0..width).filter(is_active) {
                    self.memory.insert(address[0] + 4 * at as u64, vec![lane(stored, at)]);
                }
            }
            (_, Some("memmove"), [to, from, size, _]) => {
                for at in (0..size[0]).step_by(4) {
                    self.memory.insert(to[0] + at, self.load(from[0] + at));
                }
            }
            (Opcode::Builtin(Builtin::Store(_)), _, [_, offset, stored, ..]) => {
                // What all lanes agree on is stored whatever the mask.
                let is_uniform = operands[..3].iter().all(|it| it.ty.lanes().0 == 1);
                let lanes = (0..width).filter(|at| is_uniform || is_active(at));
                self.output.extend(lanes.map(|at| (lane(offset, at), lane(stored, at))));
            }
            (Opcode::Builtin(Builtin::Call(Routine::First)), _, [all, _]) => {
                return Some(vec![lane(all, (0..width).find(is_active).unwrap())]);
            }
            _ if instruction.is_barrier() => {}
            (Opcode::Call(_), None, _) => self.call(instruction.callee()?, inputs)?,
            (Opcode::ExtractLane, _, [all, at]) => return Some(vec![lane(all, at[0] as usize)]),
            (Opcode::Cast(Cast::Bits), _, [flags]) if operands[0].ty != *ty => {
                let lanes = (0..operands[0].ty.lanes().0 as usize).map(|at| lane(flags, at) << at);
                return Some(vec![lanes.sum()]);
            }
            _ => {
                let each =
                    |at| pure(instruction, &Vec::from_iter(inputs.iter().map(|it| lane(it, at))));
                return Some((0..ty.lanes().0 as usize).map(|at| fit(each(at), ty)).collect());
            }
        }
        Some(Vec::new())
    }
}

fn pure(instruction: &Instruction, inputs: &[u64]) -> u64 {
    match (&instruction.opcode, inputs) {
        (Opcode::Binary(Binary::Add), [a, b]) => a.wrapping_add(*b),
        (Opcode::Binary(Binary::Mul), [a, b]) => a.wrapping_mul(*b),
        (Opcode::Binary(Binary::And), [a, b]) => a & b,
        (Opcode::Binary(Binary::Or), [a, b]) => a | b,
        (Opcode::Binary(Binary::Xor), [a, b]) => a ^ b,
        (Opcode::Binary(Binary::LShr), [a, b]) => a >> b,
        (Opcode::Compare(Predicate::Equal), [a, b]) => (a == b).into(),
        (Opcode::Compare(Predicate::Unequal), [a, b]) => (a != b).into(),
        (Opcode::Compare(Predicate::Unsigned(Order::Less)), [a, b]) => (a < b).into(),
        (Opcode::Select, &[condition, then, otherwise]) => {
            if condition == 1 {
                then
            } else {
                otherwise
            }
        }
        (Opcode::Address(element), [base, index]) => base + index * Types::default().size(element),
        (Opcode::Cast(_) | Opcode::Freeze | Opcode::Splat, [only]) => *only,
        (Opcode::Call(_), [bits, _]) if instruction.intrinsic() == Some("ctlz") => {
            bits.leading_zeros().into()
        }
        _ => panic!("the machine cannot run {instruction:?}"),
    }
}
