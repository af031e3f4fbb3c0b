//! `doctor`: what works on this machine, and the remedy for what does not.

use crate::{Report, Result};
use port_build::{Cpu, Frontend, Kernel};
use port_rt::{Api, Device};
use serde_json::json;
use std::path::Path;

/// What was found, or what to do.
type Finding = std::result::Result<String, String>;

const HLSL: &str = "[numthreads(1, 1, 1)] void run() {}";

pub fn run() -> Result<Report> {
    let scratch = tempfile::tempdir()?;
    let build = |file, source, frontend| build(scratch.path(), file, source, frontend);
    let devices = Device::all();
    let find = |api: Api, remedy: &str| {
        let names: Vec<&str> =
            devices.iter().filter(|it| it.api() == api).map(Device::name).collect();
        if names.is_empty() { Err(remedy.to_owned()) } else { Ok(names.join("; ")) }
    };
    let mut findings = vec![
        ("HLSL, built in", build("a.hlsl", HLSL, Frontend::Builtin)),
        ("HLSL with dxc", build("a.hlsl", HLSL, Frontend::Dxc)),
        ("OpenCL C with clang", build("a.cl", "kernel void run(void) {}", Frontend::default())),
        ("eBPF C with clang", build("a.c", "#include <port/bpf.h>", Frontend::default())),
        (
            "Vulkan devices",
            find(
                Api::Vulkan,
                "install your GPU's driver, or `apt install libvulkan1 mesa-vulkan-drivers`",
            ),
        ),
        (
            "OpenCL devices",
            find(
                Api::OpenCl,
                "install your GPU's driver, or `apt install ocl-icd-libopencl1 pocl-opencl-icd`",
            ),
        ),
        ("CPU device", find(Api::Cpu, "it needs no driver; please report this")),
    ];
    findings.extend(crate::linux::findings());
    let line = |(subject, finding): &(&str, Finding)| match finding {
        Ok(detail) => format!("ok       {subject}: {detail}\n"),
        Err(remedy) => format!("missing  {subject}: {remedy}\n"),
    };
    let entry = |(subject, finding): &(&str, Finding)| match finding {
        Ok(detail) => json!({ "subject": subject, "ok": true, "detail": detail }),
        Err(remedy) => json!({ "subject": subject, "ok": false, "remedy": remedy }),
    };
    Ok(Report {
        text: findings.iter().map(line).collect(),
        json: findings.iter().map(entry).collect(),
    })
}

/// A compiler works if it builds a kernel. If it does not, the build's error has the remedy.
fn build(folder: &Path, file: &str, source: &str, frontend: Frontend) -> Finding {
    std::fs::write(folder.join(file), source).map_err(|error| error.to_string())?;
    let mut kernel = Kernel::new("doctor");
    kernel.file(folder.join(file)).frontend(frontend).cpu(Cpu::Off).out_dir(folder);
    kernel.try_compile().map(|_| "builds a kernel".to_owned()).map_err(|error| {
        let parts = error
            .diagnostics()
            .iter()
            .take(1)
            .flat_map(|it| [&it.message].into_iter().chain(&it.help));
        parts.cloned().collect::<Vec<_>>().join("; ")
    })
}
