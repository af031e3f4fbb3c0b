//! The wide function while it is being made.

use crate::ir::{
    Block, Cast, Emitter, Function, Instruction, Opcode, Operand, Order, Predicate, Type, Types,
};
use crate::level::{Level, Masks};
use crate::passes::divergence::Divergence;
use crate::passes::flow::Graph;
use std::collections::HashMap;
use std::fmt;

/// What keeps a region from being widened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Obstacle {
    Length,
    Irreducible,
    Ordered,
    Call,
    PrivateMemory,
    Instruction,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Length => "it is too long",
            Self::Irreducible => "it jumps into a loop",
            Self::Ordered => {
                "it has a volatile access, an atomic that compares or exchanges, or a fence"
            }
            Self::Call => "it calls `printf`, or a function that is not inlined",
            Self::PrivateMemory => "its private arrays are too large",
            Self::Instruction => "it has an instruction or a type with no wide form",
        })
    }
}

pub(super) type Result<T> = std::result::Result<T, Obstacle>;

/// What a value of the scalar function has become.
#[derive(Clone)]
pub(super) enum Wide {
    Uniform(Operand),
    /// A vector over the lanes for each component.
    Varying(Vec<Operand>, Option<Line>),
}

/// Says that lane `n` is `first + n * stride`, provided that `holds` is true: wrapping may break it.
#[derive(Clone)]
pub(super) struct Line {
    pub first: Operand,
    pub stride: i64,
    pub holds: Operand,
}

pub(super) struct Widener<'a> {
    pub scalar: &'a Function,
    pub types: &'a Types,
    pub level: &'a Level,
    pub lanes: u64,
    pub graph: &'a Graph,
    pub divergence: Divergence,
    /// The stack slots. Whatever comes from a block that may not have run goes through one, for LLVM to promote.
    pub slots: Emitter,
    blocks: Vec<Block>,
    /// The current block.
    label: String,
    pub code: Emitter,
    /// The values that are certain to have been made by now.
    pub values: HashMap<&'a str, Wide>,
    /// The slots of the others.
    pub spilled: HashMap<&'a str, Wide>,
    /// What made each vector of addresses or of widened indices.
    pub recipes: HashMap<String, Instruction>,
    /// For each phi, the stride of the first value that was sent to it.
    pub strides: HashMap<&'a str, i64>,
    /// The lanes that run the current block; none for all.
    pub mask: Option<Operand>,
    /// The same as a [`kept_mask`](Self::kept_mask).
    pub kept: Option<Operand>,
}

impl<'a> Widener<'a> {
    pub fn new(
        scalar: &'a Function,
        types: &'a Types,
        level: &'a Level,
        graph: &'a Graph,
        divergence: Divergence,
    ) -> Self {
        Self {
            scalar,
            types,
            level,
            lanes: level.lanes,
            graph,
            divergence,
            slots: Emitter::new(".slot"),
            blocks: Vec::new(),
            label: ".start".to_owned(),
            code: Emitter::new(".w"),
            values: HashMap::new(),
            spilled: HashMap::new(),
            recipes: HashMap::new(),
            strides: HashMap::new(),
            mask: None,
            kept: None,
        }
    }

    pub fn finish(mut self) -> Vec<Block> {
        self.end(Instruction::leave(), "");
        self.slots.push(Instruction::jump(".start"));
        self.blocks.insert(0, Block::new(".slots", self.slots.take()));
        self.blocks
    }

    /// Ends the current block, and starts `next`.
    pub fn end(&mut self, terminator: Instruction, next: impl Into<String>) {
        self.code.push(terminator);
        let label = std::mem::replace(&mut self.label, next.into());
        self.blocks.push(Block::new(label, self.code.take()));
    }

    /// Ends the current block by going on to `next`.
    pub fn go_on(&mut self, next: &str) {
        self.end(Instruction::jump(next), next);
    }

    pub fn wide(&self, lane: &Type) -> Type {
        Type::vector(self.lanes, lane)
    }

    pub fn emit(&mut self, instruction: Instruction) -> Operand {
        let is_addressing = matches!(
            instruction.opcode,
            Opcode::Address(_) | Opcode::Cast(Cast::SignExtend | Cast::ZeroExtend)
        );
        let recipe = (is_addressing && matches!(instruction.ty, Type::Vector(..)))
            .then(|| instruction.clone());
        let result = self.code.emit(instruction);
        self.recipes.extend(result.local_name().map(str::to_owned).zip(recipe));
        result
    }

    /// A new slot. The operand has the type of its contents, and the value of its address.
    pub fn slot(&mut self, ty: &Type) -> Operand {
        Operand::new(ty, self.slots.emit(Instruction::alloca(ty)).value)
    }

    pub fn load(&mut self, slot: &Operand) -> Operand {
        self.emit(Instruction::load(&slot.ty, &Operand::new(&Type::POINTER, slot.value.clone())))
    }

    /// Stores the lanes of `mask`, or all.
    pub fn store(&mut self, value: &Operand, slot: &Operand, mask: Option<&Operand>) {
        let merged = mask.map(|mask| {
            let old = self.load(slot);
            self.emit(Instruction::select(mask, value, &old))
        });
        let address = Operand::new(&Type::POINTER, slot.value.clone());
        self.code.push(Instruction::store(merged.as_ref().unwrap_or(value), &address));
    }

    /// The elements of `vector` at `indices`.
    pub fn pick(&mut self, vector: &Operand, indices: impl Iterator<Item = u64>) -> Operand {
        let indices = Vec::from_iter(indices);
        if indices.iter().copied().eq(0..vector.ty.lanes().0) {
            return vector.clone();
        }
        self.emit(Instruction::shuffle(
            vector,
            &Operand::undefined(&vector.ty),
            indices.into_iter(),
        ))
    }

    pub fn splat(&mut self, scalar: &Operand) -> Operand {
        self.emit(Instruction::splat(self.lanes, scalar))
    }

    /// The lanes that the current block runs.
    pub fn active(&self) -> Operand {
        self.mask.clone().unwrap_or_else(|| Operand::integer(&self.wide(&Type::BOOL), true))
    }

    /// A mask as a number, with a bit for each lane.
    pub fn bits(&mut self, mask: &Operand) -> Operand {
        self.emit(Instruction::cast(Cast::Bits, mask, &Type::Integer(self.lanes)))
    }

    /// The type in which a mask passes from block to block. LLVM would pack it into the fewest bytes,
    /// which costs several instructions each way where masks have no registers of their own.
    pub fn kept_mask(&self) -> Type {
        self.wide(if self.level.masks == Masks::All { &Type::BOOL } else { &Type::I32 })
    }

    pub fn keep_mask(&mut self, mask: &Operand) -> Operand {
        let (ty, floats) = (self.kept_mask(), self.wide(&Type::FLOAT));
        if ty == mask.ty {
            return mask.clone();
        }
        let words = self.emit(Instruction::cast(Cast::SignExtend, mask, &ty));
        let words = self.emit(Instruction::cast(Cast::Bits, &words, &floats));
        // This does nothing, but the optimiser cannot see through it.
        let fence = format!("llvm.arithmetic.fence.{}", floats.suffix());
        let words = self.emit(Instruction::call(&floats, fence, &[words]));
        self.emit(Instruction::cast(Cast::Bits, &words, &ty))
    }

    pub fn use_mask(&mut self, kept: &Operand) -> Operand {
        if *kept.ty.lanes().1 == Type::BOOL {
            return kept.clone();
        }
        self.emit(Instruction::compare(
            Predicate::Signed(Order::Less),
            kept,
            &Operand::integer(&kept.ty, 0),
        ))
    }

    pub fn value(&mut self, operand: &Operand) -> Wide {
        let known = operand.local_name().and_then(|name| {
            let here = self.values.get(name).cloned();
            here.or_else(|| Some(self.spilled.get(name).cloned()?.map(|slot, _| self.load(slot))))
        });
        known.unwrap_or_else(|| Wide::Uniform(operand.clone()))
    }

    /// How many wide vectors a `ty` becomes, and their type.
    pub fn components(&self, ty: &Type) -> Result<(u64, Type)> {
        match ty.lanes() {
            (
                count @ ..=16,
                lane @ (Type::Integer(..=64) | Type::Float(32..) | Type::Pointer(_)),
            ) => Ok((count, self.wide(lane))),
            _ => Err(Obstacle::Instruction),
        }
    }

    /// The wide vectors of an operand, even if it is uniform.
    pub fn parts(&mut self, operand: &Operand) -> Result<Vec<Operand>> {
        Ok(match self.value(operand) {
            Wide::Varying(parts, _) => parts,
            Wide::Uniform(whole) => match (self.components(&whole.ty)?, &whole.ty) {
                ((count, _), Type::Vector(..)) => (0..count)
                    .map(|index| self.pick(&whole, (0..self.lanes).map(|_| index)))
                    .collect(),
                _ => vec![self.splat(&whole)],
            },
        })
    }

    /// The same for a scalar.
    pub fn part(&mut self, operand: &Operand) -> Result<Operand> {
        self.parts(operand)?.pop().ok_or(Obstacle::Instruction)
    }
}

impl Wide {
    pub fn parts(&self) -> &[Operand] {
        match self {
            Self::Uniform(value) => std::slice::from_ref(value),
            Self::Varying(parts, _) => parts,
        }
    }

    /// The same with each operand replaced. `new` is told whether that has a value for each lane.
    pub fn map(&self, mut new: impl FnMut(&Operand, bool) -> Operand) -> Self {
        match self {
            Self::Uniform(value) => Self::Uniform(new(value, false)),
            Self::Varying(parts, line) => Self::Varying(
                parts.iter().map(|part| new(part, true)).collect(),
                line.as_ref().map(|it| Line {
                    first: new(&it.first, false),
                    stride: it.stride,
                    holds: if it.is_exact() { it.holds.clone() } else { new(&it.holds, false) },
                }),
            ),
        }
    }
}

impl Line {
    pub fn is_exact(&self) -> bool {
        self.holds.as_integer() == Some(1)
    }

    /// One that always holds.
    pub fn exact(first: Operand, stride: i64) -> Self {
        Self { first, stride, holds: Operand::integer(&Type::BOOL, true) }
    }
}
