//! Builds, links and inspects HLSL, OpenCL C and eBPF kernels from a shell, as Port does in
//! build.rs. `portc --help` lists the commands.

mod build;
mod doctor;
mod inspect;
mod linux;
mod options;

use clap::{Parser, Subcommand};
use port_model::Diagnostic;
use serde_json::{Value, json};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Builds, links and inspects HLSL, OpenCL C and eBPF kernels.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit codes: 0 for success, 1 for failure, 2 for a wrong command line."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print the result, or the error, as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Compile and link a kernel: its binary, its interface as JSON, and Rust bindings
    Build(build::Build),
    /// Compile one HLSL file to a SPIR-V module with imports and exports
    Compile(build::Compile),
    /// Link SPIR-V modules
    Link(build::Link),
    /// Show the entry points, resources and layouts of an artifact, a .spv file or an eBPF object
    Inspect {
        /// The file
        file: PathBuf,
    },
    /// Check the compilers, devices and privileges here; a lack is reported, and is no failure
    Doctor,
}

/// What a command has to say, in both forms.
struct Report {
    text: String,
    json: Value,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let (sender, warnings) = mpsc::channel();
    let result = match arguments.command {
        Command::Build(command) => command.run(sender),
        Command::Compile(command) => command.run(sender),
        Command::Link(command) => command.run(),
        Command::Inspect { file } => inspect::run(&file),
        Command::Doctor => doctor::run(),
    };
    let warnings: Vec<Diagnostic> = warnings.try_iter().collect();
    let with_warnings = |mut json: Value| {
        if !warnings.is_empty() {
            json["warnings"] = json!(warnings);
        }
        format!("{json:#}\n")
    };
    let output = match (&result, arguments.json) {
        (Ok(report), false) => report.text.clone(),
        (Ok(report), true) => with_warnings(report.json.clone()),
        (Err(error), json) => {
            let diagnostics = error.downcast_ref().map(port_build::Error::diagnostics);
            eprintln!("{}{error}", if diagnostics.is_some() { "" } else { "error: " });
            let details = json!({ "error": error.to_string(), "diagnostics": diagnostics.unwrap_or_default() });
            if json { with_warnings(details) } else { String::new() }
        }
    };
    // A reader such as `head` may leave early.
    let written = std::io::stdout().write_all(output.as_bytes());
    let delivered =
        written.err().is_none_or(|error| error.kind() == std::io::ErrorKind::BrokenPipe);
    if result.is_ok() && delivered { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
