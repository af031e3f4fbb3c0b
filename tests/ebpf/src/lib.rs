//! The kernels under test.

port_rt::include_kernel!("maps", "records", "network", "tracing", "cgroups", "rejected", "linked");
