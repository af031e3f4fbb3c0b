//! Builds the kernels, and the HLSL once more as a single file through DXC and its optimiser alone.

use port_build::{Cpu, Kernel};
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    Kernel::new("cl").file("kernels/bench.cl").cpu(Cpu::Off).compile();
    Kernel::new("hlsl")
        .files(["kernels/bench.hlsl", "kernels/pull.hlsl", "kernels/soften.hlsl"])
        .wgpu(true)
        .compile();

    println!("cargo::rerun-if-env-changed=PORT_DXC\ncargo::rerun-if-changed=kernels/whole.hlsl");
    for entry in ["triad", "nbody", "reduce"] {
        let file = PathBuf::from(env::var("OUT_DIR")?).join(format!("{entry}.spv"));
        let mut dxc = Command::new(env::var_os("PORT_DXC").unwrap_or("dxc".into()));
        dxc.args(["-spirv", "-O3", "-fspv-target-env=vulkan1.1", "-T", "cs_6_6", "-E", entry]);
        if !dxc
            .arg("-Fo")
            .arg(&file)
            .arg("kernels/whole.hlsl")
            .status()
            .is_ok_and(|it| it.success())
        {
            fs::write(&file, [])?;
        }
    }
    Ok(())
}
