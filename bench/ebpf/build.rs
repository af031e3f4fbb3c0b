//! Builds the one object that all three libraries load.

fn main() {
    port_build::Kernel::new("work").file("kernels/work.c").compile();
}
