//! The kernels under test.

port_rt::include_kernel!("maps", "records", "network", "tracing", "cgroups", "rejected", "linked");
port_rt::include_kernel!("idioms", "overwriting", "exact");
port_rt::include_kernel!("stand_in");
port_rt::include_kernel!("relocated", "externs", "hooks", "more_maps", "guest");
port_rt::include_kernel!("first");
port_rt::include_kernel!("swapped");
port_rt::include_kernel!("grown");
port_rt::include_kernel!("narrowed");
#[cfg(recent_clang)]
port_rt::include_kernel!("recent");
