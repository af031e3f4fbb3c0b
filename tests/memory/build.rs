//! Builds one set of operations for every target.

use port_build::Kernel;

fn main() {
    Kernel::new("in_hlsl").file("kernels/operations.hlsl").compile();
    Kernel::new("in_opencl").file("kernels/operations.cl").compile();
    Kernel::new("in_ebpf").file("kernels/operations.bpf.c").compile();
    Kernel::new("search").file("kernels/search.bpf.c").compile();
}
