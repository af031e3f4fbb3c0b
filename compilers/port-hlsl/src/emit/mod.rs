//! From a typed program to a SPIR-V module with imports and exports.
//!
//! `state` has the emitter, and each other file gives it the methods for one part of the work.
//! Resources travel as pointers to their variables, and so does any memory that is passed: the
//! linker makes both legal, for this compiler as for others.

mod bytes;
mod composites;
mod expressions;
mod functions;
mod globals;
mod images;
mod inputs;
mod places;
mod primitives;
mod state;
mod statements;
mod types;

use crate::problem::Problem;
use crate::settings::Settings;
use crate::text::source::Tokens;
use crate::typed::program::Program;
use port_spirv::ir::Module;

pub(crate) fn emit(
    program: &Program,
    source: &Tokens,
    settings: Settings,
    lists_sources: bool,
) -> Result<Module, Vec<Problem>> {
    let mut emitter = state::Emitter::new(program, source, settings, lists_sources);
    emitter.module_parts();
    if emitter.problems.is_empty() { Ok(emitter.module) } else { Err(emitter.problems) }
}
