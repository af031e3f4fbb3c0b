fn main() {
    port_build::Kernel::new("flows")
        .file("kernels/flows.bpf.c")
        .file("kernels/parse.bpf.c")
        .compile();
}
