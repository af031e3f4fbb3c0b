//! Builds the interpreter, with the program through which `Vm` drives it.

fn main() {
    port_build::Kernel::new("interpreter")
        .file("kernels/vm.c")
        .files(["execute.c", "helpers.c", "run.c"].map(|name| format!("kernels/library/{name}")))
        .include("kernels/library")
        .compile();
}
