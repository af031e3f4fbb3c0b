//! Marks that carry what the tokens knew through glslang, to its output.
//!
//! A value is marked by multiplying it by a variable that stands for one. That suits every numeric
//! type and shape, and stops constant folding. The multiplication is taken out afterwards.

use crate::spirv::{Function, Id, Instruction, Module};
use rspirv::spirv::Op;
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Mark {
    /// Not to be folded, as glslang would fold it wrongly.
    Opaque,
    /// The result of `mul`, which glslang compiles as it does `*`.
    Product,
    /// The right side of a compound assignment, before glslang converts it.
    Operand,
    /// A size that glslang gave in words, if it is a byte-address buffer's.
    Bytes,
}

impl Mark {
    pub const ALL: [Self; 4] = [Self::Opaque, Self::Product, Self::Operand, Self::Bytes];

    pub fn variable(self) -> &'static str {
        match self {
            Self::Opaque => "__port_opaque",
            Self::Product => "__port_product",
            Self::Operand => "__port_operand",
            Self::Bytes => "__port_bytes",
        }
    }
}

/// The values that had a mark, and the copies of them that stand where it was.
pub(super) type Marked = HashSet<(Mark, Id)>;

pub(super) fn mark_variables(module: &Module) -> HashMap<Id, Mark> {
    let mark = |id| Mark::ALL.into_iter().find(|mark| module.name(id) == mark.variable());
    module.variables().filter_map(|variable| Some((variable.id, mark(variable.id)?))).collect()
}

pub(super) fn take_marks(function: &mut Function, variables: &HashMap<Id, Mark>) -> Marked {
    let (mut ones, mut marked) = (variables.clone(), Marked::new());
    let mut last_size = 0;
    function.body.retain_mut(|inst| {
        if matches!(inst.op, Op::ArrayLength | Op::ImageQuerySize | Op::ImageQuerySizeLod) {
            last_size = inst.id;
        }
        let Some((one, mark)) = inst.uses().find_map(|id| Some((id, *ones.get(&id)?))) else {
            return true;
        };
        match inst.op {
            Op::IMul | Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => {
                let value = inst.word(usize::from(inst.word(0) == one));
                *inst = Instruction::of_ids(Op::CopyObject, inst.ty, inst.id, &[value]);
                marked.insert((mark, if mark == Mark::Product { value } else { inst.id }));
                return true;
            }
            Op::Store => drop(marked.insert((mark, last_size))),
            // A load, a conversion or a splat of the one.
            _ => drop(ones.insert(inst.id, mark)),
        }
        false
    });
    marked
}
