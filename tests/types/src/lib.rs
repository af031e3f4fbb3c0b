//! The kernels under test.

port_rt::include_kernel!("scene", "wire");
