//! From a function of one work-item to one that runs a whole group, for both languages.
//!
//! 1. `barriers` makes a `step` stop at each barrier and resume there. So no work-item needs a
//!    stack of its own.
//! 2. `widen` makes it run a work-item in every SIMD lane.
//! 3. `group` loops over the work-items, for each stretch between two barriers, in the order
//!    that `turns` keeps.
//!
//! `flow` and `divergence` are what those need to know. Clang tidies OpenCL C between the passes;
//! for shaders, `promote` and `sweep` do.

pub(crate) mod abi;
pub(crate) mod barriers;
mod divergence;
pub(crate) mod flow;
pub(crate) mod group;
pub(crate) mod promote;
pub(crate) mod step;
pub(crate) mod sweep;
#[cfg(all(test, feature = "cpu"))]
mod tests;
pub(crate) mod turns;
pub(crate) mod widen;
