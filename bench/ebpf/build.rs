//! Builds the objects that each library loads.

fn main() {
    port_build::Kernel::new("work").file("kernels/work.c").compile();
    port_build::Kernel::new("tracer").file("kernels/tracer.c").compile();
}
