//! Builds the kernels that are timed, and the HLSL once more with no guards.
//!
//! Port has no setting for that, so this script also stands in for `rustc`, and edits what it is given.

use port_build::{Cpu, Kernel};
use std::error::Error;
use std::process::Command;
use std::{env, fs};

const REAL_RUSTC: &str = "REAL_RUSTC";
/// Each use of a guard's result, and the same as if that were true.
const UNGUARDING: [(&str, &str); 3] = [
    ("match is_valid {", "match true {"),
    ("if is_valid {", "if true {"),
    ("wide_flags::and(m, is_valid)", "m"),
];

fn main() -> Result<(), Box<dyn Error>> {
    if let Some(rustc) = env::var_os(REAL_RUSTC) {
        return compile_unguarded(Command::new(rustc));
    }
    let files = ["plain", "math", "groups"].map(|name| format!("kernels/{name}.cl"));
    Kernel::new("bench").files(files).cpu(Cpu::Required).debug(false).checked(true).compile();
    let shaders = |name: &str| {
        let mut kernel = Kernel::new(name);
        kernel
            .file("kernels/shaders.hlsl")
            .cpu(Cpu::Required)
            .debug(false)
            .checked(false)
            .compile();
    };
    shaders("shaders");
    // SAFETY: the threads of the builds above have ended.
    unsafe {
        env::set_var(REAL_RUSTC, env::var("RUSTC")?);
        env::set_var("RUSTC", env::current_exe()?);
    }
    shaders("unguarded");
    Ok(())
}

fn compile_unguarded(mut rustc: Command) -> Result<(), Box<dyn Error>> {
    let source = env::args_os().nth(1).ok_or("there is no source")?;
    let mut text = fs::read_to_string(&source)?;
    for (guarded, plain) in UNGUARDING {
        assert!(text.contains(guarded), "the generated code no longer has `{guarded}`");
        text = text.replace(guarded, plain);
    }
    fs::write(source, text)?;
    let status = rustc.args(env::args_os().skip(1)).status()?;
    Ok(status.success().then_some(()).ok_or("rustc failed")?)
}
