//! The system's packages, under their names in Debian and Ubuntu.

use crate::{Result, run};
use std::path::Path;
use std::process::Command;

/// Names, each with its purpose.
type List = &'static [(&'static str, &'static str)];

pub const DEMO: List = &[
    ("clang", "compiles OpenCL C and eBPF C; version 14 or later"),
    ("libbpf-dev", "libbpf's headers"),
    ("linux-libc-dev", "the kernel's headers"),
    ("libvulkan1", "the Vulkan loader"),
    ("mesa-vulkan-drivers", "lavapipe, a Vulkan driver for the CPU"),
    ("ocl-icd-libopencl1", "an OpenCL loader"),
    ("pocl-opencl-icd", "PoCL, an OpenCL driver for the CPU"),
    ("spirv-tools", "spirv-val and spirv-link"),
];

pub const TEST: List = &[
    ("clang-14", "the oldest clang that Port takes"),
    ("g++", "compiles the bundled SPIRV-Tools"),
    ("git", "tests Port as a git dependency"),
    ("iproute2", "makes the tests' own networks"),
    ("qemu-system-x86", "boots other kernels for the eBPF tests"),
    ("busybox-static", "the same"),
    ("clang-19", "compiles eBPF arenas"),
    ("libelf-dev", "builds libbpf, the eBPF loader's oracle"),
    ("make", "the same"),
    ("pkg-config", "the same"),
    ("zlib1g-dev", "the same"),
    ("linux-libc-dev-arm64-cross", "tests eBPF builds for another architecture"),
    ("linux-libc-dev-s390x-cross", "the same"),
    ("libegl1", "lets wgpu reach OpenGL"),
    ("libgl1-mesa-dri", "llvmpipe, an OpenGL driver for the CPU"),
    ("oclgrind", "checks the OpenCL back end"),
    ("vulkan-validationlayers", "checks the Vulkan back end"),
];

pub const CROSS: List = &[
    ("gcc-aarch64-linux-gnu", "links for aarch64"),
    ("libc6-dev-arm64-cross", "the C library and the kernel's headers for aarch64"),
    ("qemu-user", "runs aarch64 programs"),
    ("gcc-mingw-w64-x86-64-win32", "links for Windows"),
    ("wine", "runs Windows programs"),
    ("wine64", "the same"),
];

/// Installs what is missing where there is `apt`, and elsewhere says what is needed.
pub fn install(lists: &[List]) -> Result<()> {
    let wanted = lists.concat();
    let show = |packages: &[(&str, &str)]| {
        packages.iter().for_each(|(name, purpose)| println!("  {name:<28}{purpose}"));
    };
    let query = Command::new("dpkg-query")
        .args(["--show", "--showformat=${Package} ${db:Status-Status}\n"])
        .output();
    let Ok(installed) = query.map(|output| String::from_utf8_lossy(&output.stdout).into_owned())
    else {
        println!("This is not Debian or Ubuntu. Install your system's packages for:");
        show(&wanted);
        return Ok(());
    };
    let is_installed =
        |name: &str| installed.lines().any(|line| line.strip_suffix(" installed") == Some(name));
    let missing: Vec<_> = wanted.into_iter().filter(|(name, _)| !is_installed(name)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    println!("Installing with apt:");
    show(&missing);
    update()?;
    run(apt()?
        .args(["install", "--yes", "--no-install-recommends"])
        .args(missing.iter().map(|(name, _)| name)))
}

/// Puts the newest clang that the tests use under `folder`, from conda-forge: Debian 12 has none so new.
pub fn install_newest_clang(folder: &Path) -> Result<()> {
    let prefix = folder.join("clang-22");
    if prefix.join("bin/clang").exists() {
        return Ok(());
    }
    if Command::new("micromamba").arg("--version").output().is_err() {
        println!("Without micromamba, the tests with clang 22 will skip.");
        return Ok(());
    }
    run(Command::new("micromamba")
        .args(["create", "--yes", "--quiet", "--channel", "conda-forge", "clang=22", "--prefix"])
        .arg(prefix))
}

pub fn update() -> Result<()> {
    run(apt()?.arg("update"))
}

fn apt() -> Result<Command> {
    let is_root = Command::new("id").arg("-u").output()?.stdout == b"0\n";
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet"]);
    Ok(command)
}
