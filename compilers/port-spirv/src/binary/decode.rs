//! Words to instructions, by the grammar.
//!
//! rspirv's own parser refuses enumerants newer than itself and panics on some malformed input.
//! A linker only has to know which words are ids.

use crate::grammar::{Count, Kind, operands_of};
use crate::ir::{Id, Operand, TypeId};
use spirv::{MemoryAccess, Op};

/// An instruction of any kind, before it is known where it belongs.
pub(super) struct Decoded {
    pub op: Op,
    pub ty: Option<TypeId>,
    pub id: Option<Id>,
    pub operands: Vec<Operand>,
}

/// Decodes the words after an instruction's first. `is_wide` tells 64-bit values, whose `OpSwitch`
/// has literals of two words.
pub(super) fn decode(
    opcode: u32,
    words: &[u32],
    is_wide: impl Fn(Id) -> bool,
) -> Result<Decoded, String> {
    let op = Op::from_u32(opcode).ok_or_else(|| format!("opcode {opcode} is unknown"))?;
    let operands = Vec::with_capacity(words.len());
    let inst = Decoded { op, ty: None, id: None, operands };
    let wide = matches!((inst.op, words), (Op::Switch, &[first, ..]) if Id::new(first).is_some_and(is_wide));
    let mut decoder = Decoder { words, inst, wide };
    let mut is_complete = true;
    for &count in operands_of(opcode) {
        let decoded = match count {
            Count::One(kind) => decoder.operand(kind),
            _ if decoder.words.is_empty() => break,
            Count::ZeroOrOne(kind) => decoder.operand(kind),
            Count::ZeroOrMore(kind) => decoder.rest(|decoder| decoder.operand(kind)),
        };
        is_complete &= decoded.is_some();
    }
    match is_complete && decoder.words.is_empty() {
        true => Ok(decoder.inst),
        false => Err(format!("an Op{op:?} has the wrong operands")),
    }
}

struct Decoder<'a> {
    words: &'a [u32],
    inst: Decoded,
    wide: bool,
}

impl Decoder<'_> {
    fn operand(&mut self, kind: Kind) -> Option<()> {
        match kind {
            Kind::ResultType => self.inst.ty = Some(TypeId(Id::new(self.take()?)?)),
            Kind::ResultId => self.inst.id = Some(Id::new(self.take()?)?),
            Kind::Id => self.id()?,
            Kind::Text => while self.literal()? >> 24 != 0 {},
            Kind::Literals => {
                self.literal()?;
                self.literals()?;
            }
            Kind::Parameterised => {
                self.literal()?;
                match self.inst.op {
                    Op::DecorateId | Op::ExecutionModeId => self.rest(Self::id)?,
                    _ => self.literals()?,
                }
            }
            Kind::MaskAndIds => {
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
            Kind::ConstantOperation => {
                match Op::from_u32(self.literal()?)? {
                    Op::CompositeExtract => self.id()?,
                    Op::VectorShuffle | Op::CompositeInsert => {
                        self.id().and_then(|()| self.id())?
                    }
                    _ => self.rest(Self::id)?,
                }
                self.literals()?;
            }
            Kind::Case => {
                self.literal()?;
                if self.wide {
                    self.literal()?;
                }
                self.id()?;
            }
            Kind::IdAndLiteral => self.id().and_then(|()| self.literal().map(drop))?,
            Kind::TwoIds => self.id().and_then(|()| self.id())?,
            Kind::Literal => self.literal().map(drop)?,
        }
        Some(())
    }

    fn take(&mut self) -> Option<u32> {
        let &[word, ref rest @ ..] = self.words else { return None };
        self.words = rest;
        Some(word)
    }

    fn id(&mut self) -> Option<()> {
        let id = Id::new(self.take()?)?;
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
