//! Builds a guest, and a program that links the interpreter.

use port_build::Kernel;

fn main() {
    Kernel::new("fib").file("kernels/fib.c").compile();
    Kernel::new("host").file("kernels/host.c").library(port_vm::PORT).compile();
}
