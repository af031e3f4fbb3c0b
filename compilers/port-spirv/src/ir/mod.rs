//! A module in memory, for those who make or edit one.

mod build;
mod function;
mod id;
mod instruction;
mod layout;
mod module;
mod notes;
mod reach;
mod spelling;
mod text;
mod types;
mod view;

pub use function::{Block, Function};
pub use id::{FunctionId, Id, IdMap, Label, TypeId};
pub use instruction::{Instruction, Operand, Value};
pub use layout::{MAX_EXTENT, MatrixLayout, Member};
pub use module::{Entry, Global, Mode, Module, Variable};
pub use notes::{Bitfield, Claim, Decorated, Direction, MemberNotes, Notes, Order};
pub use reach::Reach;
pub use spelling::{COUNTER_PREFIX, LOOSE_BLOCK, TYPE_CARRIER_PREFIX};
pub use types::{Image, Type, Usage};
pub use view::View;
