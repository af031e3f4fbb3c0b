//! Runs neighbouring work-items side by side, one in each SIMD lane.
//!
//! LLVM vectorises only innermost loops, and the loop over work-items seldom is one. Here a whole
//! region is widened instead, whatever loops and branches it has. What all lanes agree on stays
//! scalar.

mod builtins;
mod control;
mod escapes;
mod lines;
mod memory;
mod private;
mod row;
mod values;
mod widener;

pub(crate) use widener::Obstacle;

use super::abi;
use super::divergence::{Among, Divergence};
use crate::ir::{Function, Types};
use crate::level::Level;
use widener::Widener;

/// A function that does what `scalar` does for its first id, and in each further lane for the next.
pub(crate) fn widen(scalar: Function, types: &Types, level: &Level) -> Result<Function, Obstacle> {
    let mut scalar = private::for_each_lane(scalar, types, level.lanes)?;
    let graph = escapes::add_landings(&mut scalar);
    let escapes = escapes::rename(&mut scalar, &graph);
    let x = &*scalar.parameters.get(abi::FIRST_ID).ok_or(Obstacle::Instruction)?.name;
    let divergence = Divergence::new(&scalar, &graph, &[x, private::LANE], Among::Lanes(&escapes));
    let mut widener = Widener::new(&scalar, types, level, &graph, divergence);
    widener.function(x, private::LANE)?;
    let blocks = widener.finish();
    Ok(Function { name: format!("{}.wide{}", scalar.name, level.lanes), blocks, ..scalar })
}
