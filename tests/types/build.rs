//! Builds the kernels under test.

use port_build::{Cpu, Kernel};

fn main() {
    let opencl =
        |name: &str| Kernel::new(name).file(format!("kernels/{name}.cl")).cpu(Cpu::Off).clone();
    opencl("scene").define("FROM_SCRIPT", 7).compile();
    opencl("other").compile();
    Kernel::new("wire")
        .files(["kernels/wire.c", "kernels/wire_more.c"])
        .export_type("Light")
        .export_type("struct tagged")
        .export_type("header_t")
        .export_type("mixed")
        .export_type("self")
        .object_only()
        .compile();
}
