//! Builds the two searches.

fn main() {
    port_build::Kernel::new("search").file("kernels/search.cl").compile();
}
