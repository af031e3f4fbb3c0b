fn main() {
    port_build::Kernel::new("nbody")
        .file("kernels/nbody.hlsl")
        .file("kernels/gravity.hlsl")
        .file("kernels/integrate.hlsl")
        .compile();
}
