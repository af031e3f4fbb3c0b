//! Runs neighbouring work-items side by side, one in each SIMD lane.
//!
//! LLVM vectorises only innermost loops, and the loop over work-items seldom is one. Here a whole
//! region is widened instead, whatever loops and branches it has. What all lanes agree on stays
//! scalar.

mod control;
mod lines;
mod memory;
mod private;
mod values;
mod widener;

pub(super) use widener::Obstacle;

use super::abi;
use super::divergence::Divergence;
use super::flow::Graph;
use super::ir::{Function, Types};
use super::level::Level;
use widener::Widener;

/// Beyond so many instructions, widening takes longer than a build should.
const LONGEST: usize = 4000;

/// A function that does what `scalar` does, for its first id and those after it.
pub(super) fn widen(scalar: &Function, types: &Types, level: &Level) -> Result<Function, Obstacle> {
    if scalar.instructions().count() > LONGEST {
        return Err(Obstacle::Length);
    }
    let scalar = private::for_each_lane(scalar.clone(), types, level.lanes)?;
    let x = &*scalar.parameters.get(abi::FIRST_ID).ok_or(Obstacle::Instruction)?.name;
    let graph = Graph::new(&scalar);
    let divergence = Divergence::new(&scalar, &graph, &[x, private::LANE]);
    let mut widener = Widener::new(&scalar, types, level, &graph, divergence);
    widener.function(x, private::LANE)?;
    let blocks = widener.finish();
    Ok(Function { name: format!("{}.wide", scalar.name), blocks, ..scalar })
}
