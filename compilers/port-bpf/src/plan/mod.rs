//! The plan of a load: all that an object says, with nothing left to do that needs no kernel.

mod externs;
mod link;
mod maps;
mod model;
mod read;
mod types;

pub use model::*;
