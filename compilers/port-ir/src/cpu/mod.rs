//! From OpenCL C's IR to the CPU device's. Clang optimises between the stages of a [`Program`].
//!
//! Sources are compiled for `spir64`, so every type has the layout that was reflected, whatever the
//! host. `llvm` reads the text into the data of `ir`, on which these passes work:
//!
//! 1. `symbols` keeps the kernel's names from the host's, `admit` leaves out the kernels that
//!    cannot run, `checks` may add those of a debug build, `guards` makes the rest safe for the host, `halves` computes with `half` in
//!    `float`, `variables` takes what threads must not share, and `inlining` chooses what to inline.
//! 2. `prologue` makes a step of each kernel, and `kernel` sends that through `passes`, with the
//!    lanes that `widths` chooses.
//! 3. `table` lists the kernels' code for the runtime.

mod admit;
mod checks;
mod guards;
mod halves;
mod inlining;
mod kernel;
pub mod library;
mod llvm;
mod local_atomics;
mod program;
mod prologue;
#[cfg(test)]
mod snapshots;
mod symbols;
mod table;
mod variables;
mod widths;

pub use program::{Program, builtins};
