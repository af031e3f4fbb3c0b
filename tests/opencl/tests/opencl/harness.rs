//! Building a source, and running it on the CPU device or an oracle.

use port_build::{Artifact, Kernel};
use port_rt::dynamic::{Arguments, Module};
use port_rt::{Api, Device, Threads};
use std::env;
use std::process::Command;
use test_support::{Folder, Run};

pub fn try_build(
    source: impl AsRef<[u8]>,
    adjust: impl FnOnce(&mut Kernel) -> &mut Kernel,
) -> Result<Artifact, port_build::Error> {
    let folder = Folder::with(&[]);
    let mut kernel = Kernel::new("test");
    kernel.file(folder.write("a.cl", source)).out_dir(folder.path("out")).debug(false);
    adjust(&mut kernel).try_compile()
}

#[track_caller]
pub fn build(source: impl AsRef<[u8]>, flags: &[&str]) -> Artifact {
    try_build(source, |kernel| flags.iter().fold(kernel, |kernel, flag| kernel.flag(*flag)))
        .unwrap()
}

pub fn try_load(device: &Device, artifact: &Artifact) -> Result<Module, port_rt::Error> {
    // SAFETY: `port-build` has just made it.
    unsafe { Module::load(device, artifact) }
}

#[track_caller]
pub fn on_cpu(artifact: &Artifact) -> Module {
    try_load(&Device::cpu(), artifact).unwrap()
}

/// What a kernel whose one parameter is `out` leaves of `contents`.
#[track_caller]
pub fn run<T: port_rt::bytemuck::Pod>(
    module: &Module,
    kernel: &str,
    grid: impl Threads,
    contents: &[T],
) -> Vec<T> {
    let mut out = module.device().upload(contents).unwrap();
    // SAFETY: each test gives its kernel as much memory as that touches.
    unsafe { module.launch(kernel, grid, Arguments::new().buffer_mut("out", &mut out)) }.unwrap();
    out.to_vec().unwrap()
}

/// The OpenCL driver.
pub fn driver() -> Option<Device> {
    let found = Device::all().into_iter().rfind(|device| device.api() == Api::OpenCl);
    found.or_else(|| {
        test_support::skip("there is no OpenCL driver");
        None
    })
}

/// Oclgrind, an interpreter, for the rest of a test in which it must find no stray access. That runs
/// in a process of its own, and this one gets none.
pub fn oclgrind() -> Option<Device> {
    let mut found = None;
    let log = under_oclgrind(&[], |device| found = Some(device)).unwrap_or_default();
    assert!(!log.contains("Invalid "), "{log}");
    found
}

/// What Oclgrind, with its optimiser off, prints while `work` uses it. It replaces the system's
/// driver, so this runs the calling test again in a process of its own, where it gives none.
pub fn under_oclgrind(options: &[&str], work: impl FnOnce(Device)) -> Option<String> {
    if env::var_os("OCLGRIND_BUILD_OPTIONS").is_some() {
        work(driver().filter(|device| device.name().contains("Oclgrind")).unwrap());
        return None;
    }
    if Command::new("oclgrind").arg("--version").output().is_err() {
        test_support::skip("there is no Oclgrind");
        return None;
    }
    // It preloads itself, but Port opens the OpenCL library by name.
    let redirect = r#"OPENCL_DYLIB_PATH=${LD_PRELOAD%%:*} LD_PRELOAD= exec "$0" "$@""#;
    let mut command = Command::new("oclgrind");
    // Mesa's OpenGL would bring a second LLVM into its process.
    command
        .env("WGPU_BACKEND", "vulkan")
        .args(options)
        .args(["--build-options", "-cl-opt-disable", "sh", "-c", redirect])
        .arg(env::current_exe().unwrap());
    let run =
        Run::of(command.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]))
            .ok();
    assert!(run.out.contains(" 1 passed"), "{}{}", run.out, run.log);
    Some(run.log)
}
