fn main() {
    port_build::Kernel::new("clouds").file("kernels/clouds.cl").library(noise::PORT).compile();
}
