//! Between LLVM's text and the data of `ir`.
//!
//! In the data no pointer says what it points to. LLVM 14 miscompiles such pointers: it takes two
//! address computations with equal operands for one, whatever their element types. So a clang
//! that prints typed pointers is given typed pointers.

mod cursor;
mod instruction;
mod metadata;
mod read;
mod spelling;
mod typed;
mod write;

pub(super) use metadata::dereferenced;
pub(super) use read::{Reading, declarations, read};
pub(super) use write::{Pointers, write};
