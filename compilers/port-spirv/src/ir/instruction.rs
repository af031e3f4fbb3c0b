//! One instruction, with ids told apart from literals.

use super::id::{Id, TypeId};
use spirv::Op;

/// A result with its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value {
    /// Its type.
    pub ty: TypeId,
    /// Its name.
    pub id: Id,
}

/// One word after an instruction's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operand {
    /// A reference to something else.
    Id(Id),
    /// A number, an enumerant, or four bytes of a string.
    Literal(u32),
}

impl Operand {
    /// The id that it is, if it is one.
    pub fn id(&self) -> Option<Id> {
        if let Self::Id(id) = *self { Some(id) } else { None }
    }

    /// The literal that it is, if it is one.
    pub fn literal(&self) -> Option<u32> {
        if let Self::Literal(word) = *self { Some(word) } else { None }
    }

    /// The words of a literal string.
    pub fn string(text: &str) -> Vec<Self> {
        let mut bytes = text.as_bytes().to_vec();
        bytes.resize(text.len() / 4 * 4 + 4, 0);
        bytes.as_chunks().0.iter().map(|&word| Self::Literal(u32::from_le_bytes(word))).collect()
    }

    /// The string that `operands` start with, and the operands after it.
    pub fn split_string(operands: &[Self]) -> (String, &[Self]) {
        let (mut bytes, mut rest) = (Vec::with_capacity(operands.len() * 4), operands);
        while let [Self::Literal(word), tail @ ..] = rest {
            bytes.extend_from_slice(&word.to_le_bytes());
            rest = tail;
            if word >> 24 == 0 {
                break;
            }
        }
        while bytes.last() == Some(&0) {
            bytes.pop();
        }
        (String::from_utf8_lossy(&bytes).into_owned(), rest)
    }
}

/// An instruction of a block, or a constant. [`view`](Self::view) names its operands.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instruction {
    /// What it does.
    pub op: Op,
    /// What it gives.
    pub result: Option<Value>,
    /// What it takes.
    pub operands: Vec<Operand>,
}

impl Instruction {
    /// An instruction whose operands are all ids.
    pub fn of_ids(op: Op, result: Option<Value>, ids: &[Id]) -> Self {
        let mut operands = Vec::with_capacity(ids.len());
        for &id in ids {
            operands.push(Operand::Id(id));
        }
        Self { op, result, operands }
    }

    /// The ids among its operands.
    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.operands.iter().filter_map(Operand::id)
    }

    /// Visits every id that it uses, its type included.
    pub fn each_use(&self, mut visit: impl FnMut(Id)) {
        if let Some(result) = self.result {
            visit(result.ty.0);
        }
        let mut rest = self.operands.as_slice();
        while let [operand, tail @ ..] = rest {
            if let Operand::Id(id) = *operand {
                visit(id);
            }
            rest = tail;
        }
    }

    /// Replaces every id that it uses or defines.
    pub fn map_ids(&mut self, mut map: impl FnMut(Id) -> Id) {
        if let Some(Value { ty: TypeId(ty), id }) = &mut self.result {
            (*ty, *id) = (map(*ty), map(*id));
        }
        let mut rest = self.operands.as_mut_slice();
        while let [operand, tail @ ..] = rest {
            if let Operand::Id(id) = operand {
                *id = map(*id);
            }
            rest = tail;
        }
    }

    /// Whether it must end its block.
    pub fn is_terminator(&self) -> bool {
        matches!(
            self.op,
            Op::Branch
                | Op::BranchConditional
                | Op::Switch
                | Op::Return
                | Op::ReturnValue
                | Op::Kill
                | Op::Unreachable
                | Op::TerminateInvocation
                | Op::IgnoreIntersectionKHR
                | Op::TerminateRayKHR
                | Op::EmitMeshTasksEXT
        )
    }

    /// Whether it only says where the code came from.
    pub fn is_line(&self) -> bool {
        matches!(self.op, Op::Line | Op::NoLine)
    }

    /// Whether it is a constant that can be set when the module is loaded.
    pub fn is_spec_constant(&self) -> bool {
        matches!(self.op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse)
    }

    /// Whether it is an atomic operation through its first operand.
    pub fn is_atomic(&self) -> bool {
        (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(self.op as u32))
            || matches!(self.op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
    }
}
