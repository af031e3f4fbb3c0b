//! The kernels under test.

port_rt::include_kernel!("in_hlsl", "in_opencl", "in_ebpf", "search");
