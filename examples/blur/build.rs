fn main() {
    port_build::Kernel::new("blur").file("kernels/blur.cl").file("kernels/gaussian.cl").compile();
}
