//! The CPU device, held against an OpenCL driver on the same kernels.

mod builtin_functions;
mod control_flow;
mod host_safety;

use port_rt::{Api, Device};
use std::process::Command;

/// The driver to compare with. Only outside CI may there be none.
fn driver() -> Option<Device> {
    let found = Device::all().into_iter().rfind(|device| device.api() == Api::OpenCl);
    if found.is_none() {
        test_support::skip("there is no OpenCL driver");
    }
    found
}

/// The same well-mixed numbers every time.
fn noise(len: usize) -> impl Iterator<Item = u64> {
    (1..=len as u64)
        .map(|n| (0..3).fold(n, |x, _| (x ^ x >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

/// Runs the tests that match `filter` in a new process, and gives what they print.
fn run_again(filter: &str, environment: &[(&str, &str)]) -> String {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command.arg(filter).envs(environment.iter().copied()).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success() && !printed.contains(" 0 passed"), "{printed}");
    printed
}

#[test]
fn every_level_of_instructions_agrees() {
    for level in ["baseline", "avx2"] {
        run_again("match_the_driver", &[("PORT_CPU_LEVEL", level)]);
    }
}
