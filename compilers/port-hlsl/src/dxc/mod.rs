//! Modules with imports and exports, from Microsoft's compiler.
//!
//! DXC makes no import of a prototype. So Port preprocesses the file, `scan`s its declarations,
//! gives each prototype a marked body (`plan`), has DXC compile that (`run`), and turns the marks
//! into linkage (`annotate`).

mod annotate;
mod compile;
mod constants;
mod draft;
mod excerpt;
mod levels;
mod once;
mod plan;
mod run;
mod scan;

pub use compile::compile;
pub use run::{Dxc, Run};
