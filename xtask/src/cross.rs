//! Tests on aarch64 Linux under qemu, and checks for Windows and macOS.

use crate::{Result, cargo, packages, run, workspace};
use std::env;
use std::process::Command;

const LINUX: &str = "aarch64-unknown-linux-gnu";
const TARGETS: [&str; 3] = [LINUX, "x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

/// The newest release for which conda-forge has all three targets.
const CONDA_RUST: &str = "1.94.0";

pub fn test() -> Result<()> {
    packages::install(&[packages::DEMO, packages::CROSS])?;
    let cargo = toolchain()?;
    let mut tests = cargo(&["test", "--target", LINUX, "-p", "blur", "-p", "clouds"]);
    tests.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    tests.env(
        "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER",
        "qemu-aarch64 -L /usr/aarch64-linux-gnu",
    );
    run(&mut tests)?;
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

/// Makes cargo commands that have the targets: rustup's, or conda-forge's where rustup cannot fetch them.
fn toolchain() -> Result<impl Fn(&[&str]) -> Command> {
    let folder = workspace().join("target/cross");
    let conda = folder.join("toolchain");
    let by_rustup = !conda.exists()
        && run(Command::new("rustup").args(["target", "add"]).args(TARGETS)).is_ok();
    if !by_rustup && !conda.exists() {
        println!(
            "Installing Rust {CONDA_RUST} and its targets from conda-forge, into {}",
            conda.display()
        );
        let host = format!("{}-unknown-linux-gnu", env::consts::ARCH);
        let names =
            [host.as_str()].into_iter().chain(TARGETS).map(|target| format!("rust-std-{target}"));
        let mut create = Command::new("micromamba");
        create
            .args([
                "create",
                "--yes",
                "--quiet",
                "--no-deps",
                "--channel",
                "conda-forge",
                "--prefix",
            ])
            .arg(&conda);
        run(create
            .args(names.chain(["rust".to_owned()]).map(|name| format!("{name}={CONDA_RUST}"))))?;
    }
    Ok(move |arguments: &[&str]| {
        let mut command = cargo(arguments);
        if !by_rustup {
            command.arg("--ignore-rust-version").env("CARGO_TARGET_DIR", &folder);
            command.env("RUSTC", conda.join("bin/rustc")).env("RUSTDOC", conda.join("bin/rustdoc"));
        }
        command
    })
}
