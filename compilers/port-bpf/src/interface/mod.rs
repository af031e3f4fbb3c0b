//! An object as Port's `Interface`.

mod describe;
mod place;
mod verify;

pub use describe::{describe, program_kind};
pub use place::locate;
pub use verify::verify;
