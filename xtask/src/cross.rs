//! Tests on aarch64 Linux under qemu and on Windows under Wine, and checks for MSVC and macOS.

use crate::{Result, cargo, packages, run, workspace};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

const LINUX: &str = "aarch64-unknown-linux-gnu";
const WINDOWS: &str = "x86_64-pc-windows-gnu";
const TARGETS: [&str; 3] = [LINUX, "x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

pub fn test() -> Result<()> {
    packages::install(&[packages::DEMO, packages::CROSS])?;
    run(Command::new("rustup").args(["target", "add", WINDOWS]).args(TARGETS))?;
    let mut tests =
        cargo(&["test", "--target", LINUX, "-p", "blur", "-p", "clouds", "-p", "nbody"]);
    tests.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    tests.env(
        "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER",
        "qemu-aarch64 -L /usr/aarch64-linux-gnu",
    );
    run(&mut tests)?;
    let mut tests = cargo(&[
        "test",
        "--target",
        WINDOWS,
        "-p",
        "blur",
        "-p",
        "clouds",
        "-p",
        "nbody",
        "-p",
        "cpu-tests",
    ]);
    tests.env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine");
    // Wine's bridge to the host's OpenCL hangs, so the comparisons with a driver skip here.
    tests.env("WINEDLLOVERRIDES", "opencl=d;winedbg.exe=d").env_remove("CI");
    tests.env("WINEPATH", random_numbers_for_wine()?);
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

/// Rust's standard library needs a DLL that Wine 8 lacks. Gives the folder of a stand-in.
fn random_numbers_for_wine() -> Result<PathBuf> {
    const SOURCE: &str = "#include <windows.h>\n#include <ntsecapi.h>
        __declspec(dllexport) BOOL ProcessPrng(void *bytes, SIZE_T size) { return RtlGenRandom(bytes, size); }";
    let folder = workspace().join("target/tools/wine");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("random.c"), SOURCE)?;
    let mut gcc = Command::new("x86_64-w64-mingw32-gcc");
    run(gcc.args(["-shared", "random.c", "-o", "bcryptprimitives.dll"]).current_dir(&folder))?;
    Ok(folder)
}
