use port_build::Kernel;

fn main() {
    Kernel::new("filter").file("kernels/filter.bpf.c").library(port_vm::PORT).compile();
    Kernel::new("rules").file("kernels/rules.c").compile();
}
