//! How many work-items of OpenCL C run side by side.

use crate::ir::{Function, Instruction, Opcode, Types};
use crate::level::{Level, Masks};
use crate::passes::flow::Graph;
use crate::passes::widen::{self, Obstacle};

/// Beyond so many instructions, widening takes longer than a build should.
const LONGEST: usize = 4000;

/// Those of the narrowest vector of `float`.
const FEWEST_LANES: u64 = 4;

/// The lengths at which two vectors at once are worth their time to compile.
const DOUBLED: std::ops::Range<usize> = 40..400;

/// Functions that do what `scalar` does for its first id and those after it, each with its number of
/// lanes, the widest first. `width` is that of a group, if it is known.
pub(super) fn widen(
    scalar: &Function,
    types: &Types,
    level: &Level,
    width: Option<u64>,
) -> Result<Vec<(Function, u64)>, Obstacle> {
    if scalar.instructions().count() > LONGEST {
        return Err(Obstacle::Length);
    }
    // A narrower vector wins where it leaves fewer work-items of a row to run alone.
    let steps = |lanes: &u64| width.map_or(0, |width| width / lanes + width % lanes);
    let choices = [level.lanes, level.lanes / 2, level.lanes / 4].into_iter();
    let lanes = choices.filter(|&it| it >= FEWEST_LANES).min_by_key(steps).unwrap_or(level.lanes);
    let with = |lanes| {
        widen::widen(scalar.clone(), types, &Level { lanes, ..*level }).map(|it| (it, lanes))
    };
    let mut all = vec![with(lanes)?];
    let has_room = width.is_none_or(|width| width >= 2 * lanes);
    if has_room && awaits_its_results(scalar, level) {
        all.splice(..0, with(2 * lanes));
    }
    Ok(all)
}

/// Whether it is likely a chain of steps on few values, beside which a second vector runs free.
fn awaits_its_results(scalar: &Function, level: &Level) -> bool {
    let count =
        |is_it: fn(&Instruction) -> bool| scalar.instructions().filter(|it| is_it(it)).count();
    let (length, has_vectors) = (count(|_| true), count(|it| it.ty.lanes().0 > 2) > 0);
    let goes_by_lane = count(|it| matches!(it.opcode, Opcode::Alloca(_) | Opcode::Modify(_))) > 0;
    let has_loop = !goes_by_lane && !Graph::new(scalar).loops.is_empty();
    // Without a loop, the widest vectors gain only on polynomials.
    let terms = count(|it| matches!(it.intrinsic(), Some("fma" | "fmuladd")));
    let is_chain = length >= DOUBLED.start && (level.masks != Masks::All || terms * 8 > length);
    !has_vectors && length < DOUBLED.end && (has_loop || is_chain)
}
