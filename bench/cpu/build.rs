//! Builds the kernels that are timed.

use port_build::{Cpu, Kernel};

fn main() {
    Kernel::new("bench").file("kernels/bench.cl").cpu(Cpu::Required).debug(false).compile();
}
