//! Builds the kernels that are timed.

use port_build::{Cpu, Kernel};

fn main() {
    let files = ["plain", "math", "groups"].map(|name| format!("kernels/{name}.cl"));
    Kernel::new("bench").files(files).cpu(Cpu::Required).debug(false).checked(true).compile();
    Kernel::new("shaders")
        .file("kernels/shaders.hlsl")
        .cpu(Cpu::Required)
        .debug(false)
        .checked(false)
        .compile();
}
