//! One instruction, with ids told apart from literals.

use rspirv::spirv::{ImageOperands, Op};
use smallvec::SmallVec;

/// The name of a result. Zero stands for none.
pub(crate) type Id = u32;

/// One word after an instruction's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Operand {
    Id(Id),
    Literal(u32),
}

impl Operand {
    pub fn word(self) -> u32 {
        let (Self::Id(word) | Self::Literal(word)) = self;
        word
    }

    /// The words of a literal string.
    pub fn string(text: &str) -> impl Iterator<Item = Self> + use<> {
        let mut bytes = text.as_bytes().to_vec();
        bytes.resize(text.len() / 4 * 4 + 4, 0);
        let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        words.into_iter().map(Self::Literal)
    }
}

/// An instruction. Its accessors are total, so that no malformed module can make a pass panic.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Instruction {
    pub op: Op,
    pub ty: Id,
    pub id: Id,
    /// Most have three at most, and so need no allocation.
    pub operands: SmallVec<[Operand; 3]>,
}

impl Instruction {
    pub fn new(op: Op, ty: Id, id: Id, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self { op, ty, id, operands: operands.into_iter().collect() }
    }

    /// An instruction whose operands are all ids.
    pub fn of_ids(op: Op, ty: Id, id: Id, operands: &[Id]) -> Self {
        Self::new(op, ty, id, operands.iter().copied().map(Operand::Id))
    }

    /// The operand at `index`, or zero.
    pub fn word(&self, index: usize) -> u32 {
        self.operands.get(index).map_or(0, |operand| operand.word())
    }

    /// The operands from `index` on.
    pub fn words_from(&self, index: usize) -> impl Iterator<Item = u32> {
        self.operands.iter().skip(index).map(|operand| operand.word())
    }

    /// Changes the operand at `index`, if there is one.
    pub fn set_word(&mut self, index: usize, value: u32) {
        if let Some(Operand::Id(word) | Operand::Literal(word)) = self.operands.get_mut(index) {
            *word = value;
        }
    }

    /// The string that starts at operand `index`.
    pub fn string(&self, index: usize) -> String {
        let bytes = self.words_from(index).flat_map(u32::to_le_bytes).take_while(|&byte| byte != 0);
        String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
    }

    /// Every id that it uses, its type included.
    pub fn uses(&self) -> impl Iterator<Item = Id> {
        let operands = self.operands.iter().filter_map(|operand| match operand {
            Operand::Id(id) => Some(*id),
            Operand::Literal(_) => None,
        });
        (self.ty != 0).then_some(self.ty).into_iter().chain(operands)
    }

    /// Replaces every id that it uses or defines.
    pub fn map_ids(&mut self, mut map: impl FnMut(Id) -> Id) {
        for id in [&mut self.ty, &mut self.id] {
            if *id != 0 {
                *id = map(*id);
            }
        }
        for operand in &mut self.operands {
            if let Operand::Id(id) = operand {
                *id = map(*id);
            }
        }
    }

    pub fn is_access_chain(&self) -> bool {
        matches!(self.op, Op::AccessChain | Op::InBoundsAccessChain)
    }

    pub fn is_storage_image(&self) -> bool {
        self.op == Op::TypeImage && self.word(5) == 2
    }

    /// The mask of an image instruction, which is its only literal.
    pub fn image_operands(&self) -> Option<ImageOperands> {
        let mask = self.operands.iter().find(|operand| matches!(operand, Operand::Literal(_)))?;
        Some(ImageOperands::from_bits_retain(mask.word()))
    }

    pub fn is_line(&self) -> bool {
        matches!(self.op, Op::Line | Op::NoLine)
    }

    pub fn is_spec_constant(&self) -> bool {
        matches!(self.op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse)
    }
}
