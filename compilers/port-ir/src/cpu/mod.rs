//! From OpenCL C's IR to the CPU device's. Clang optimises between the stages of a [`Program`].
//!
//! Sources are compiled for `spir64`, so every type has the layout that was reflected, whatever the
//! host. `llvm` reads the text into the data of `ir`, on which these passes work:
//!
//! 1. `symbols` keeps the kernel's names from the host's, `admit` leaves out the kernels that
//!    cannot run, `checks` may add those of a debug build, `guards` makes the rest safe for the host, `halves` computes with `half` in
//!    `float`, `variables` takes what threads must not share, and `inlining` chooses what to inline.
//! 2. `step` turns a kernel into a function of one work-item, and `barriers` makes that stop at
//!    a barrier and resume there. So no work-item needs a stack of its own.
//! 3. `widen` makes each stretch between barriers run a work-item in every SIMD lane, `group` loops
//!    over a work-group, and `table` lists those loops for the runtime.

mod abi;
mod admit;
mod barriers;
mod checks;
mod divergence;
mod flow;
mod group;
mod guards;
mod halves;
mod inlining;
mod ir;
pub mod library;
mod llvm;
mod local_atomics;
mod program;
#[cfg(test)]
mod snapshots;
mod step;
mod symbols;
mod table;
mod variables;
mod widen;

pub use program::{Program, builtins};
