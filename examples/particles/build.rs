use port_build::{Kernel, Stage};

fn main() {
    Kernel::new("fountain")
        .file("kernels/fountain.hlsl")
        .entry("place", Stage::Vertex)
        .entry("shade", Stage::Fragment)
        .wgpu(true)
        .compile();
}
