//! Crates outside the checkout, built by cargo.
#![cfg(target_os = "linux")]

mod absent;
mod cases;
mod ebpf;
mod installed;
mod prebuilt;
mod property;
mod rebuilds;
mod reload;

use test_support::Consumer;

/// A crate with every language and device. One set of features lets all share their dependencies.
fn consumer(name: &str, files: &[(&str, &str)]) -> Consumer {
    Consumer::new(name, &["hlsl"], &["ebpf", "opencl", "vulkan"], files)
}

/// A crate for C and OpenCL C alone.
fn opencl_consumer(name: &str, files: &[(&str, &str)]) -> Consumer {
    Consumer::new(name, &[], &[], files)
}
