//! What exists before an entry point's first instruction: ids, arguments, constants and variables.

use super::reader::{Bound, Item, Reader, Result, Scalar, lacking, malformed};
use crate::ir::builtins::{Kind, Pure, Routine};
use crate::shader::code::{ARGUMENTS, GROUP, Value, WAVE, ZERO, word};
use port_spirv::ir::{Entry, Global, Id, Instruction, Operand};
use port_spirv::spec::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};

/// A thread's place in its group.
struct Seat {
    size: [u32; 3],
    local: [Value; 3],
    lane: Value,
}

impl Reader<'_> {
    /// Gives the index of each lane's thread in its group.
    pub fn start(&mut self, entry: &Entry, size: [u32; 3]) -> Result<Value> {
        let in_quads = entry.modes.iter().any(|it| it.is(ExecutionMode::DerivativeGroupQuadsKHR));
        let seat = self.seat(size, in_quads);
        for index in 0..self.target.entry.parameters.len() as u32 {
            let resource = self.code.get(Routine::Argument, &[ARGUMENTS, word(index)]);
            let bound = self.bind(resource);
            self.bound.push(bound);
        }
        let mut globals = self.module.reach_from(vec![entry.function.0]).globals;
        globals.retain(|&id| self.module.global(id).is_some_and(|it| !it.is_debug()));
        for id in globals {
            let item = match self.module.global(id) {
                Some(Global::Value(instruction)) => self.constant(id, instruction)?,
                Some(Global::Variable(variable)) if variable.class == StorageClass::Input => {
                    let values = self.built_in(id, &seat)?;
                    self.fixed_variable(variable.pointer, values)?
                }
                Some(Global::Variable(it)) => {
                    self.variable(it.pointer, it.class, it.initialiser)?
                }
                _ => continue,
            };
            self.define(id, item, false);
        }
        Ok(self.thread)
    }

    pub fn bind(&mut self, resource: Value) -> Bound {
        let [start, size] =
            [Routine::Start, Routine::Size].map(|it| self.code.get(it, &[resource]));
        Bound { resource, start, size }
    }

    /// `left * factor + right`.
    pub fn scale(&mut self, left: Value, factor: u32, right: Value) -> Value {
        let product = self.code.two(Pure::Mul, left, word(factor));
        self.code.two(Pure::Add, product, right)
    }

    fn seat(&mut self, size @ [width, height, depth]: [u32; 3], in_quads: bool) -> Seat {
        let (lanes, lane) = (self.target.lanes, self.code.get(Routine::Lane, &[]));
        let first = self.code.two(Pure::Mul, WAVE, word(lanes));
        let index = self.code.two(Pure::Add, first, lane);
        let mut digit = |number: Value, weight: u32, base: u32| {
            let quotient = self.code.two(Pure::Divide, number, word(weight));
            self.code.two(Pure::Remainder, quotient, word(base))
        };
        // What is the same for a whole wave is worked out from its first thread.
        let z =
            digit(if width * height % lanes == 0 { first } else { index }, width * height, depth);
        let [x, y] = if in_quads {
            let [column, row] =
                [digit(index, 4, width.div_ceil(2)), digit(index, 2 * width, height.div_ceil(2))];
            let [right, down] = [digit(index, 1, 2), digit(index, 2, 2)];
            [self.scale(column, 2, right), self.scale(row, 2, down)]
        } else if width % lanes == 0 {
            let [start, y] = [digit(first, 1, width), digit(first, width, height)];
            [self.code.two(Pure::Add, start, lane), y]
        } else {
            [digit(index, 1, width), digit(index, width, height)]
        };
        self.thread = index;
        if in_quads {
            let row = self.scale(z, height, y);
            self.thread = self.scale(row, width, x);
        }
        Seat { size, local: [x, y, z], lane }
    }

    fn built_in(&mut self, id: Id, Seat { size, local, lane }: &Seat) -> Result<Vec<Value>> {
        let which = self.module.notes(id).number(Decoration::BuiltIn).and_then(BuiltIn::from_u32);
        let mut of_group =
            |routine| [0, 1, 2].map(|axis| self.code.get(routine, &[GROUP, word(axis)]));
        let lanes = self.target.lanes;
        Ok(match which.ok_or_else(malformed)? {
            BuiltIn::LocalInvocationId => local.to_vec(),
            BuiltIn::LocalInvocationIndex => vec![self.thread],
            BuiltIn::WorkgroupId => of_group(Routine::GroupId).into(),
            BuiltIn::NumWorkgroups => of_group(Routine::GroupCount).into(),
            BuiltIn::GlobalInvocationId => {
                let (group, offset) = (of_group(Routine::GroupId), of_group(Routine::GridOffset));
                let id = |axis: usize| {
                    let first = self.scale(group[axis], size[axis], offset[axis]);
                    self.code.two(Pure::Add, first, local[axis])
                };
                (0..3).map(id).collect()
            }
            BuiltIn::SubgroupSize => vec![word(lanes)],
            BuiltIn::SubgroupLocalInvocationId => vec![*lane],
            BuiltIn::SubgroupId => vec![WAVE],
            BuiltIn::NumSubgroups => vec![word(size.iter().product::<u32>().div_ceil(lanes))],
            mask @ (BuiltIn::SubgroupEqMask
            | BuiltIn::SubgroupLtMask
            | BuiltIn::SubgroupLeMask
            | BuiltIn::SubgroupGtMask
            | BuiltIn::SubgroupGeMask) => {
                let (pattern, is_below) = match mask {
                    BuiltIn::SubgroupEqMask => (1, false),
                    BuiltIn::SubgroupGeMask | BuiltIn::SubgroupLtMask => {
                        (!0, mask == BuiltIn::SubgroupLtMask)
                    }
                    _ => (!1, mask == BuiltIn::SubgroupLeMask),
                };
                let bits = self.code.two(Pure::ShiftLeft, word(pattern), *lane);
                let bits = self.code.two(Pure::Xor, bits, word(if is_below { !0 } else { 0 }));
                vec![
                    self.code.two(Pure::And, bits, word(u32::MAX >> (32 - lanes))),
                    ZERO,
                    ZERO,
                    ZERO,
                ]
            }
            other => return Err(lacking(other)),
        })
    }

    fn constant(&mut self, id: Id, instruction: &Instruction) -> Result<Item> {
        let bits = match instruction.op {
            Op::ConstantTrue | Op::SpecConstantTrue => 1,
            Op::ConstantFalse | Op::SpecConstantFalse => 0,
            Op::Constant | Op::SpecConstant => {
                let words = instruction.operands.iter().rev().filter_map(Operand::literal);
                words.fold(0, |all, it| all << 32 | u64::from(it))
            }
            Op::SpecConstantOp => {
                let (op, operands) = instruction.operands.split_first().ok_or_else(malformed)?;
                let op = op.literal().and_then(Op::from_u32).ok_or_else(malformed)?;
                return self.instruction(&Instruction {
                    op,
                    result: instruction.result,
                    operands: operands.to_vec(),
                });
            }
            _ => return self.instruction(instruction),
        };
        let scalar = self.scalar_in(id)?;
        let mut value = scalar.bits(bits);
        if let Some(number) = self.module.notes(id).number(Decoration::SpecId) {
            let given = self.code.get(
                Routine::Specialised,
                &[GROUP, word(number), Value::Constant(Kind::Long, bits)],
            );
            let words = self.split(given);
            value = self.join(&mut words.into_iter(), scalar.kind());
            value = self.fit(value, Scalar::Int(scalar.width()));
        }
        Ok(Item::of(vec![if scalar == Scalar::Float(16) {
            self.code.one(Pure::FromHalf, value)
        } else {
            value
        }]))
    }
}
