//! Tests on aarch64 Linux under qemu and on Windows under Wine, and checks for MSVC and macOS.

use crate::{Result, cargo, packages, run, workspace};
use std::process::Command;

const LINUX: &str = "aarch64-unknown-linux-gnu";
const WINDOWS: &str = "x86_64-pc-windows-gnu";
const TARGETS: [&str; 3] = [LINUX, "x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

pub fn test() -> Result<()> {
    packages::install(&[packages::DEMO, packages::CROSS])?;
    run(Command::new("rustup").args(["target", "add", WINDOWS]).args(TARGETS))?;
    let mut tests = cargo(&["test", "--target", LINUX, "-p", "blur", "-p", "clouds"]);
    tests.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    tests.env(
        "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER",
        "qemu-aarch64 -L /usr/aarch64-linux-gnu",
    );
    run(&mut tests)?;
    let mut tests =
        cargo(&["test", "--target", WINDOWS, "-p", "blur", "-p", "clouds", "-p", "cpu-tests"]);
    tests.env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine");
    run(tests.env("WINEPREFIX", workspace().join("target/wine")).env("WINEDEBUG", "-all"))?;
    // A static binary, with no C library of the system's, loads eBPF.
    if crate::may_load_ebpf() {
        let musl = format!("{}-unknown-linux-musl", std::env::consts::ARCH);
        run(Command::new("rustup").args(["target", "add", &musl]))?;
        run(&mut cargo(&["run", "--target", &musl, "-p", "flows"]))?;
    }
    for target in TARGETS {
        let features = "port-rt/vulkan,port-rt/reload";
        run(&mut cargo(&[
            "check",
            "--target",
            target,
            "-p",
            "blur",
            "-p",
            "flows",
            "-p",
            "port-rt",
            "--features",
            features,
        ]))?;
    }
    Ok(())
}
