//! From an embedded object to programs and maps in the kernel.

mod choices;
mod externs;
mod loaded;
mod maps;
mod migrate;
mod programs;
mod reuse;
mod steps;

pub(super) use choices::{Choices, MapChoices, ProgramChoices};
pub use loaded::{Loaded, Module};
pub(super) use steps::load;
pub use steps::open;
