//! Words to instructions, by the grammar that rspirv carries.
//!
//! rspirv's own parser refuses enumerants newer than itself and panics on some malformed input.
//! A linker only has to know which words are ids.

use super::instruction::{Id, Instruction, Operand};
use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use rspirv::spirv::{MemoryAccess, Op};
use smallvec::SmallVec;
use std::sync::LazyLock;

/// The grammar of the instruction with this opcode.
pub(super) fn grammar_of(opcode: u32) -> Option<&'static grammar::Instruction<'static>> {
    static BY_OPCODE: LazyLock<Vec<Option<&grammar::Instruction>>> = LazyLock::new(|| {
        let mut table = Vec::new();
        for grammar in INSTRUCTION_TABLE.iter() {
            let opcode = grammar.opcode as usize;
            table.resize(table.len().max(opcode + 1), None);
            table[opcode] = Some(grammar);
        }
        table
    });
    *BY_OPCODE.get(opcode as usize)?
}

/// Decodes the words after an instruction's first. `is_wide` tells 64-bit values, whose `OpSwitch`
/// has literals of two words.
pub(super) fn decode(
    opcode: u32,
    words: &[u32],
    is_wide: impl Fn(Id) -> bool,
) -> Result<Instruction, String> {
    let grammar = grammar_of(opcode).ok_or_else(|| format!("opcode {opcode} is unknown"))?;
    let operands = SmallVec::new();
    let inst = Instruction { op: grammar.opcode, ty: 0, id: 0, operands };
    let wide = inst.op == Op::Switch && words.first().is_some_and(|&selector| is_wide(selector));
    let mut decoder = Decoder { words, inst, wide };
    let complete = grammar.operands.iter().try_for_each(|operand| match operand.quantifier {
        OperandQuantifier::One => decoder.operand(operand.kind),
        _ if decoder.words.is_empty() => Some(()),
        OperandQuantifier::ZeroOrOne => decoder.operand(operand.kind),
        OperandQuantifier::ZeroOrMore => decoder.rest(|decoder| decoder.operand(operand.kind)),
    });
    match complete {
        Some(()) if decoder.words.is_empty() => Ok(decoder.inst),
        _ => Err(format!("an Op{} has the wrong operands", grammar.opname)),
    }
}

struct Decoder<'a> {
    words: &'a [u32],
    inst: Instruction,
    wide: bool,
}

impl Decoder<'_> {
    fn operand(&mut self, kind: OperandKind) -> Option<()> {
        use OperandKind as Kind;
        match kind {
            Kind::IdResultType => self.inst.ty = self.take().filter(|&id| id != 0)?,
            Kind::IdResult => self.inst.id = self.take().filter(|&id| id != 0)?,
            Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics => self.id()?,
            Kind::LiteralString => while self.literal()? >> 24 != 0 {},
            Kind::LiteralContextDependentNumber | Kind::LoopControl => {
                self.literal()?;
                self.literals()?;
            }
            Kind::Decoration | Kind::ExecutionMode => {
                self.literal()?;
                match self.inst.op {
                    Op::DecorateId | Op::ExecutionModeId => self.rest(Self::id)?,
                    _ => self.literals()?,
                }
            }
            Kind::ImageOperands | Kind::TensorAddressingOperands | Kind::TensorOperands => {
                self.literal()?;
                self.rest(Self::id)?;
            }
            Kind::MemoryAccess => {
                let access = MemoryAccess::from_bits_retain(self.literal()?);
                if access.contains(MemoryAccess::ALIGNED) {
                    self.literal()?;
                }
                let scoped =
                    MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
                (access & scoped).iter().try_for_each(|_| self.id())?;
            }
            Kind::LiteralSpecConstantOpInteger => {
                match Op::from_u32(self.literal()?)? {
                    Op::CompositeExtract => self.id()?,
                    Op::VectorShuffle | Op::CompositeInsert => {
                        self.id().and_then(|()| self.id())?
                    }
                    _ => self.rest(Self::id)?,
                }
                self.literals()?;
            }
            Kind::PairLiteralIntegerIdRef => {
                self.literal()?;
                if self.wide {
                    self.literal()?;
                }
                self.id()?;
            }
            Kind::PairIdRefLiteralInteger => self.id().and_then(|()| self.literal().map(drop))?,
            Kind::PairIdRefIdRef => self.id().and_then(|()| self.id())?,
            _ => self.literal().map(drop)?,
        }
        Some(())
    }

    fn take(&mut self) -> Option<u32> {
        self.words.split_off_first().copied()
    }

    fn id(&mut self) -> Option<()> {
        let id = self.take()?;
        self.inst.operands.push(Operand::Id(id));
        Some(())
    }

    fn literal(&mut self) -> Option<u32> {
        let word = self.take()?;
        self.inst.operands.push(Operand::Literal(word));
        Some(word)
    }

    fn literals(&mut self) -> Option<()> {
        self.rest(|decoder| decoder.literal().map(drop))
    }

    fn rest(&mut self, mut step: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        while !self.words.is_empty() {
            step(self)?;
        }
        Some(())
    }
}
