//! Builds the kernels, and n-body once more as a single file through `spirv-opt -O`.

use port_build::{Cpu, Kernel};
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    Kernel::new("cl").file("kernels/bench.cl").cpu(Cpu::Off).compile();
    Kernel::new("hlsl")
        .files(["kernels/bench.hlsl", "kernels/pull.hlsl", "kernels/soften.hlsl"])
        .compile();

    let whole = Kernel::new("whole").file("kernels/whole.hlsl").try_compile()?;
    let file = PathBuf::from(env::var("OUT_DIR")?).join("optimized.spv");
    fs::write(&file, whole.part("nbody"))?;
    let optimized = Command::new("spirv-opt").arg("-O").arg(&file).arg("-o").arg(&file).status();
    if !optimized.is_ok_and(|status| status.success()) {
        println!("cargo::warning=spirv-opt did not run, so the comparison with it is left out");
        fs::write(&file, [])?;
    }
    Ok(())
}
