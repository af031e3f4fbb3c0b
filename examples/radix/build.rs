fn main() {
    port_build::Kernel::new("sort")
        .file("kernels/sort.hlsl")
        .tunable("FEWEST_LANES", [4, 8, 16, 32])
        .compile();
}
