fn main() {
    port_build::Kernel::new("opens").file("kernels/opens.bpf.c").compile();
}
