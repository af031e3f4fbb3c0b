//! The kernels under test.

port_rt::include_kernel!("maps", "records", "network", "tracing", "cgroups", "rejected", "linked");
port_rt::include_kernel!("idioms", "overwriting", "exact");
