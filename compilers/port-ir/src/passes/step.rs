//! A kernel as a function of one work-item, which finds all that it needs through its parameters.

use super::abi::{self, Layout};
use crate::ir::{Binary, Block, Emitter, Function, Instruction, Operand, Parameter, Type};

/// The parameter that says at which barrier to go on; 0 for the start.
pub(crate) const RESUME: &str = ".resume";

/// A step that is being made. Its first block has only what never changes for a work-item.
pub(crate) struct Step {
    pub function: Function,
    /// What is yet to join the first block.
    pub prologue: Emitter,
    /// One work-item's share of the items' memory, which is an array for each variable.
    pub items: Layout,
}

impl Step {
    /// `prologue` defines the words `item` and `count`: the work-item's index, and how many there are.
    pub fn new(mut function: Function, mut prologue: Emitter) -> Self {
        prologue.push(Instruction::jump(&function.blocks[0].label));
        function.blocks.insert(0, Block::new(".prologue", prologue.take()));
        function.parameters = abi::region_parameters();
        function.parameters.push(Parameter::new(&Type::I32, RESUME));
        Self { function, prologue, items: Layout::default() }
    }

    /// Adds what `prologue` has gathered to the end of the first block.
    pub fn settle(&mut self) {
        self.function.blocks[0].extend(self.prologue.take());
    }

    /// The address of new memory that the work-item keeps across barriers.
    pub fn keep(&mut self, size: u64, align: u64) -> Instruction {
        self.keep_for(&abi::word("item"), size, align)
    }

    /// The same for the work-item of the index `item`.
    pub fn keep_for(&mut self, item: &Operand, size: u64, align: u64) -> Instruction {
        let size = size.next_multiple_of(align);
        let (offset, code) = (self.items.place(size, align), &mut self.prologue);
        let array =
            code.emit(Instruction::binary(Binary::Mul, &abi::word("count"), &Operand::i64(offset)));
        let element = code.emit(Instruction::binary(Binary::Mul, item, &Operand::i64(size)));
        let offset = code.emit(Instruction::binary(Binary::Add, &array, &element));
        Instruction::element(&Type::BYTE, &abi::pointer(abi::ITEMS), &offset)
    }
}
