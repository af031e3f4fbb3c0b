fn main() {
    port_build::Kernel::new("gemm")
        .file("kernels/gemm.cl")
        .tunable("SIDE", [16, 8])
        .tunable("BLOCK", [1, 2, 4, 8])
        .compile();
}
