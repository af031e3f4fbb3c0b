//! The clang driver, and what OpenCL C and eBPF C share in reading its IR.

mod driver;
#[cfg(test)]
pub(crate) mod fuzz;
mod messages;
mod probe;
pub(crate) mod reflect;
mod unit;

pub(crate) use driver::{Clang, run};
pub(crate) use port_ir::c::{symbols, types};
pub(crate) use port_ir::unit as ir;
pub(crate) use unit::{Unit, line_directive};
