//! The runtime's `unsafe` code under Miri, and with real drivers under AddressSanitizer.

use crate::{Result, packages, run, workspace};
use std::env::consts::ARCH;
use std::process::Command;

const DRIVER_TESTS: [&str; 5] =
    ["port-rt", "compute-tests", "memory-tests", "ebpf-tests", "vm-tests"];

pub fn test() -> Result<()> {
    packages::install(&[packages::DEMO, packages::TEST])?;
    let add_miri = ["component", "add", "--toolchain=nightly", "miri", "rust-src"];
    run(Command::new("rustup").args(add_miri))?;
    // The pool's threads and the drivers keep memory until the process ends.
    let miri = "-Zmiri-ignore-leaks -Zmiri-num-cpus=3 -Zmiri-permissive-provenance";
    let address = "detect_leaks=0:allocator_may_return_null=1:use_sigaltstack=0";
    run(nightly().args(["miri", "test", "--package", "port-rt"]).env("MIRIFLAGS", miri))?;

    // With a target, build scripts are left as they are.
    let mut tests = nightly();
    tests.args(["test", "--tests", "--target", &format!("{ARCH}-unknown-linux-gnu")]);
    tests.args(DRIVER_TESTS.iter().flat_map(|package| ["--package", package]));
    // Those tests run under checkers of their own.
    tests.args(["--", "--skip", "environment"]);
    run(tests.env("RUSTFLAGS", "-Zsanitizer=address").env("ASAN_OPTIONS", address))
}

fn nightly() -> Command {
    let mut command = Command::new("rustup");
    command.args(["run", "nightly", "cargo"]).current_dir(workspace());
    command.env("CARGO_TARGET_DIR", workspace().join("target/sanitize"));
    command
}
