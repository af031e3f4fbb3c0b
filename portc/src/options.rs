//! The options that `build` and `compile` share.

use clap::{Args, ValueEnum};
use port_build::{Kernel, Stage};
use std::path::PathBuf;

#[derive(Args)]
pub struct Options {
    /// Search this folder for headers
    #[arg(short = 'I', long = "include", value_name = "FOLDER")]
    includes: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Pass an argument to the compiler
    #[arg(long = "flag", value_name = "FLAG", allow_hyphen_values = true)]
    flags: Vec<String>,
    /// Name an HLSL entry point; STAGE is compute, vertex or fragment
    #[arg(long = "entry", value_name = "FUNCTION:STAGE", value_parser = entry)]
    entries: Vec<(String, Stage)>,
    /// The compiler for HLSL
    #[arg(long, value_enum, default_value = "builtin")]
    frontend: Frontend,
    /// Keep debug information
    #[arg(short = 'g', long)]
    debug: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Frontend {
    Builtin,
    Dxc,
}

fn entry(text: &str) -> Result<(String, Stage), &'static str> {
    let (function, stage) = match text.rsplit_once(':') {
        Some((function, "compute")) => (function, Stage::Compute),
        Some((function, "vertex")) => (function, Stage::Vertex),
        Some((function, "fragment")) => (function, Stage::Fragment),
        _ => return Err("expected a function, a colon, and compute, vertex or fragment"),
    };
    Ok((function.to_owned(), stage))
}

impl Options {
    pub fn kernel(&self, name: &str) -> Kernel {
        let mut kernel = Kernel::new(name);
        kernel.debug(self.debug).frontend(match self.frontend {
            Frontend::Builtin => port_build::Frontend::Builtin,
            Frontend::Dxc => port_build::Frontend::Dxc,
        });
        for folder in &self.includes {
            kernel.include(folder);
        }
        for flag in
            self.defines.iter().map(|define| format!("-D{define}")).chain(self.flags.clone())
        {
            kernel.flag(flag);
        }
        for (function, stage) in &self.entries {
            kernel.entry(function, *stage);
        }
        kernel
    }
}
