//! How a step tells the loops over its group which region is next.
//!
//! Mostly all work-items go to the same, whose number is the first word that they share; 0 at the
//! end. If they may part, the schedule is *ragged*: each keeps its own next region, and in one
//! *turn* of the group each goes on to its next barrier, whichever that is.

use super::abi::{self, AFTER, BEFORE};
use super::step::RESUME;
use crate::ir::{Binary, Block, Emitter, Instruction, Operand, Predicate, Type};

/// In a ragged schedule, the first shared word tells this turn from the next. The second says that
/// the turn has more to do, and the rest which regions are wanted.
const TURN: u64 = 0;
const HAS_MORE: u64 = 1;
/// A turn's word is never zero but in the first, and leaves room for a region's number.
const ODD: u64 = 1 << 31;
const LATER: u64 = 1 << 30;

/// How the loops over a group must run its regions.
pub(crate) struct Schedule {
    pub regions: u64,
    /// The bytes of what all work-items share: the words of this module, and values.
    pub shared_size: u64,
    pub is_ragged: bool,
}

/// Why a region ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    Barrier,
    /// Only so that no region starts inside a loop. It waits for nothing.
    Pause,
}

fn place(side: &str, word: u64, code: &mut Emitter) -> Operand {
    code.emit(Instruction::offset(&abi::pointer(side), 4 * word))
}

fn get(side: &str, word: u64, code: &mut Emitter) -> Operand {
    let place = place(side, word, code);
    code.emit(Instruction::load(&Type::I32, &place))
}

fn set(side: &str, word: u64, value: &Operand, code: &mut Emitter) {
    let place = place(side, word, code);
    code.push(Instruction::store(value, &place));
}

/// Has a work-item go on with `region`. `own` is where it keeps that, in a ragged schedule.
pub(super) fn stop(own: Option<&Operand>, region: u64, stop: Stop, code: &mut Emitter) {
    let Some(own) = own else { return set(AFTER, 0, &Operand::i32(region), code) };
    let (mut turn, yes) = (get(BEFORE, TURN, code), Operand::i32(1));
    if stop == Stop::Pause {
        [HAS_MORE, HAS_MORE + region].into_iter().for_each(|word| set(BEFORE, word, &yes, code));
    } else {
        let other = code.emit(Instruction::binary(Binary::Xor, &turn, &Operand::i32(ODD)));
        turn = code.emit(Instruction::binary(Binary::Or, &other, &Operand::i32(LATER)));
        set(AFTER, TURN, &turn, code);
        set(AFTER, HAS_MORE + region, &yes, code);
    }
    let next = code.emit(Instruction::binary(Binary::Or, &turn, &Operand::i32(region)));
    code.push(Instruction::store(&next, own));
}

pub(super) fn end(own: Option<&Operand>) -> Instruction {
    Instruction::store(&Operand::i32(0), own.unwrap_or(&abi::pointer(AFTER)))
}

/// Whether the work-item is to run the region that its step is called for.
pub(super) fn is_due(own: &Operand, code: &mut Emitter) -> Operand {
    let (turn, region) = (get(BEFORE, TURN, code), Operand::local(&Type::I32, RESUME));
    let present = code.emit(Instruction::binary(Binary::Or, &turn, &region));
    let awaited = code.emit(Instruction::load(&Type::I32, own));
    code.emit(Instruction::equal(&awaited, &present))
}

impl Schedule {
    /// As yet with no room for values.
    pub(super) fn new(regions: u64, is_ragged: bool) -> Self {
        let mut schedule = Self { regions, shared_size: 0, is_ragged };
        schedule.shared_size = 4 * schedule.words();
        schedule
    }

    fn words(&self) -> u64 {
        if self.is_ragged { HAS_MORE + self.regions } else { 1 }
    }

    fn clear(&self, side: &str, code: &mut Emitter) {
        (0..self.words()).for_each(|word| set(side, word, &Operand::i32(0), code));
    }

    /// The blocks that run all regions, the first of which starts with what `code` holds. `loops` is
    /// given a region and two labels, and gives blocks that run it from the first to the second.
    pub(super) fn blocks(
        &self,
        mut code: Emitter,
        mut loops: impl FnMut(u64, &str, &str) -> Vec<Block>,
    ) -> Vec<Block> {
        let start = |region: u64| format!("r{region}");
        let [before, after] = [BEFORE, AFTER].map(|name| {
            code.define(name, Instruction::alloca(&Type::bytes(self.shared_size)).aligned(128))
        });
        [BEFORE, AFTER].into_iter().for_each(|side| self.clear(side, &mut code));
        code.push(Instruction::jump(&start(0)));
        let mut blocks = vec![Block::new(".start", code.take())];

        let mut test = |label: String, word: u64, then: &str, otherwise: &str| {
            let (found, no) = (get(BEFORE, word, &mut code), Operand::i32(0));
            set(BEFORE, word, &no, &mut code);
            let is_set = code.emit(Instruction::compare(Predicate::Unequal, &found, &no));
            code.push(Instruction::branch(&is_set, then, otherwise));
            Block::new(label, code.take())
        };
        if self.is_ragged {
            blocks.extend(loops(0, &start(0), ".more"));
            for region in 1..self.regions {
                let then = if region + 1 < self.regions { &start(region + 1) } else { ".more" };
                let run = format!("{}.run", start(region));
                blocks.push(test(start(region), HAS_MORE + region, &run, then));
                blocks.extend(loops(region, &run, then));
            }
            blocks.push(test(".more".to_owned(), HAS_MORE, &start(1), ".between"));
        } else {
            blocks.extend((0..self.regions).flat_map(|it| loops(it, &start(it), ".between")));
        }

        code.push(Instruction::copy_bytes(&before, &after, self.shared_size));
        let next = get(AFTER, 0, &mut code);
        self.clear(AFTER, &mut code);
        code.push(match self.is_ragged {
            true => Instruction::switch(&next, &start(1), [(0, ".end".to_owned())]),
            false => {
                Instruction::switch(&next, ".end", (1..self.regions).map(|it| (it, start(it))))
            }
        });
        blocks.push(Block::new(".between", code.take()));
        blocks.push(Block::new(".end", vec![Instruction::leave()]));
        blocks
    }
}
