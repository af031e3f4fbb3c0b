//! A typed SSA: what the passes read and change. Its text form is LLVM's.

mod build;
pub(crate) mod builtins;
mod instruction;
mod module;
mod types;
mod verify;

pub(crate) use build::Emitter;
pub(crate) use instruction::{
    Binary, Brackets, Call, Cast, Instruction, Opcode, Operand, Order, Passing, Predicate, Service,
    Value,
};
pub(crate) use module::{Block, Function, Linkage, Module, Parameter, Variable};
pub(crate) use types::{Type, Types, space};
pub(crate) use verify::verify;
