//! eBPF as RFC 9669 encodes it, not yet checked.

use crate::{Error, Flaw, MAX_INSTRUCTIONS, Place, Result};
use std::ops::Range;

/// The opcode whose 64-bit immediate takes a second slot.
pub(crate) const WIDE: u8 = 0x18;
pub(crate) const CALL: u8 = 0x85;
/// The source field of a call within the program.
pub(crate) const LOCAL: u8 = 1;

/// Eight bytes of code.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub(crate) opcode: u8,
    pub(crate) destination: u8,
    pub(crate) source: u8,
    pub(crate) offset: i16,
    pub(crate) immediate: i32,
}

impl Slot {
    pub(crate) const BYTES: usize = 8;

    fn read(&[opcode, registers, low, high, immediate @ ..]: &[u8; Self::BYTES]) -> Self {
        Self {
            opcode,
            destination: registers & 15,
            source: registers >> 4,
            offset: i16::from_le_bytes([low, high]),
            immediate: i32::from_le_bytes(immediate),
        }
    }

    /// The immediate that this slot and the next hold between them.
    pub(crate) fn wide_immediate(self, next: Self) -> u64 {
        u64::from(next.immediate as u32) << 32 | u64::from(self.immediate as u32)
    }
}

/// A stretch of code that only calls lead into or out of. Raw bytecode is a single one.
#[derive(Clone)]
pub(crate) struct Function {
    pub(crate) name: Option<String>,
    pub(crate) slots: Range<usize>,
}

impl Function {
    pub(crate) fn place(&self, slot: usize) -> Place {
        Place { instruction: slot - self.slots.start, function: self.name.clone() }
    }

    pub(crate) fn invalid(&self, slot: usize, flaw: Flaw) -> Error {
        Error::Invalid { place: self.place(slot), flaw }
    }
}

/// Linked code, which starts at its first slot, and the data that it refers to.
#[derive(Default)]
pub(crate) struct Program {
    pub(crate) slots: Vec<Slot>,
    pub(crate) functions: Vec<Function>,
    pub(crate) data: Vec<u8>,
    pub(crate) constants: Vec<u8>,
}

impl Program {
    /// Appends a function, and returns its first slot.
    pub(crate) fn push(&mut self, name: Option<String>, code: &[u8]) -> Result<usize> {
        let (slots, rest) = code.as_chunks();
        let (start, end) = (self.slots.len(), self.slots.len() + slots.len());
        Error::at_most(MAX_INSTRUCTIONS, "instructions", end as u64)?;
        let function = Function { name, slots: start..end };
        if slots.is_empty() || !rest.is_empty() {
            return Err(function.invalid(end, Flaw::Truncated));
        }
        self.slots.extend(slots.iter().map(Slot::read));
        self.functions.push(function);
        Ok(start)
    }
}
