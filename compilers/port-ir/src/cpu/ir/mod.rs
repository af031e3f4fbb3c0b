//! A module as data: what the passes read and change.

mod build;
mod instruction;
mod module;
mod types;
mod verify;

pub(super) use build::Emitter;
pub(super) use instruction::{
    Binary, Brackets, Call, Cast, Instruction, Opcode, Operand, Order, Passing, Predicate, Service,
    Value,
};
pub(super) use module::{Block, Function, Linkage, Module, Parameter, Variable};
pub(super) use types::{Type, Types, space};
pub(super) use verify::verify;
