port_rt::include_kernel!("sceen");
port_rt::include_kernel!("scene", "other");

fn main() {}
