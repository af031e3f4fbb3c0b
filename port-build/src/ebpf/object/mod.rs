//! An object as Port's `Interface`.

mod describe;
mod place;
mod verify;

pub(crate) use describe::{describe, program_kind};
pub(crate) use place::{diagnostic, locate};
pub(crate) use verify::verify;
