//! Builds the kernels that the tests launch.

use port_build::{Cpu, Frontend, Kernel, Stage};

fn main() {
    Kernel::new("cl")
        .files(["kernels/common.cl", "kernels/other.cl"])
        .include("kernels")
        .cpu(Cpu::Required)
        .compile();
    Kernel::new("cl_images").file("kernels/images.cl").compile();
    Kernel::new("cl_refused").file("kernels/refused.cl").cpu(Cpu::Off).compile();
    Kernel::new("hlsl").file("kernels/common.hlsl").compile();
    Kernel::new("hlsl_resources").file("kernels/resources.hlsl").compile();
    Kernel::new("hlsl_stray").file("kernels/stray.hlsl").compile();
    Kernel::new("hlsl_sized").file("kernels/sized.hlsl").compile();
    Kernel::new("hlsl_waves").file("kernels/waves.hlsl").compile();
    Kernel::new("hlsl_double").file("kernels/double.hlsl").compile();
    Kernel::new("hlsl_greedy").file("kernels/greedy.hlsl").compile();
    Kernel::new("hlsl_tiled").file("kernels/tiled.hlsl").compile();
    Kernel::new("hlsl_sampling").file("kernels/sampling.hlsl").compile();
    Kernel::new("cl_narrow").file("kernels/narrow.cl").debug(false).compile();
    Kernel::new("cl_roomy").file("kernels/roomy.cl").compile();
    for (name, file) in [("cl_tuned", "kernels/tuned.cl"), ("hlsl_tuned", "kernels/tuned.hlsl")] {
        Kernel::new(name)
            .file(file)
            .tunable("WIDTH", [4, 8])
            .tunable("ROUNDS", [20_000, 1, -1])
            .compile();
    }
    for name in ["hlsl_twin_a", "hlsl_twin_b"] {
        Kernel::new(name).file("kernels/twin.hlsl").compile();
    }
    Kernel::new("hlsl_draw")
        .file("kernels/draw.hlsl")
        .entry("vertex", Stage::Vertex)
        .entry("fragment", Stage::Fragment)
        .compile();

    // Only DXC compiles arrays of buffers.
    println!("cargo::rustc-check-cfg=cfg(dxc)\ncargo::rerun-if-env-changed=PORT_DXC");
    if std::env::var_os("PORT_DXC").is_some() {
        println!("cargo::rustc-cfg=dxc");
        Kernel::new("hlsl_arrays").file("kernels/arrays.hlsl").frontend(Frontend::Dxc).compile();
    }
}
