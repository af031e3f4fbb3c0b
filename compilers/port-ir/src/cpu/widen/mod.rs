//! Runs neighbouring work-items side by side, one in each SIMD lane.
//!
//! LLVM vectorises only innermost loops, and the loop over work-items seldom is one. Here a whole
//! region is widened instead, whatever loops and branches it has. What all lanes agree on stays
//! scalar.

mod control;
mod escapes;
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
use crate::level::{Level, Masks};
use widener::Widener;

/// Beyond so many instructions, widening takes longer than a build should.
const LONGEST: usize = 4000;

/// The lengths at which two vectors at once are worth their time to compile.
const DOUBLED: std::ops::Range<usize> = 40..400;

/// Functions that do what `scalar` does for its first id and those after it, each with its number of
/// lanes, the widest first.
pub(super) fn widen(
    scalar: &Function,
    types: &Types,
    level: &Level,
) -> Result<Vec<(Function, u64)>, Obstacle> {
    if scalar.instructions().count() > LONGEST {
        return Err(Obstacle::Length);
    }
    let mut all = vec![(with_lanes(scalar, types, level)?, level.lanes)];
    if level.masks != Masks::All && awaits_its_results(scalar) {
        let lanes = 2 * level.lanes;
        all.splice(
            ..0,
            with_lanes(scalar, types, &Level { lanes, ..*level }).map(|it| (it, lanes)),
        );
    }
    Ok(all)
}

/// Whether it is likely a chain of arithmetic on few values, beside which a second vector runs free.
fn awaits_its_results(scalar: &Function) -> bool {
    let has_vectors = scalar.instructions().any(|it| it.ty.lanes().0 > 2);
    !has_vectors && DOUBLED.contains(&scalar.instructions().count())
}

fn with_lanes(scalar: &Function, types: &Types, level: &Level) -> Result<Function, Obstacle> {
    let mut scalar = private::for_each_lane(scalar.clone(), types, level.lanes)?;
    let graph = Graph::new(&scalar);
    let escapes = escapes::rename(&mut scalar, &graph);
    let x = &*scalar.parameters.get(abi::FIRST_ID).ok_or(Obstacle::Instruction)?.name;
    let divergence = Divergence::new(&scalar, &graph, &[x, private::LANE], Some(&escapes));
    let mut widener = Widener::new(&scalar, types, level, &graph, divergence);
    widener.function(x, private::LANE)?;
    let blocks = widener.finish();
    Ok(Function { name: format!("{}.wide{}", scalar.name, level.lanes), blocks, ..scalar })
}
