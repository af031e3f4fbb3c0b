//! The runs of clang.

use super::{Job, Level};
use port_model::Diagnostic;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

/// IR as it is before any optimisation, but marked as fit for it.
const UNOPTIMIZED: [&str; 5] =
    ["--target=spir64", "-emit-llvm", "-O2", "-Xclang", "-disable-llvm-passes"];
const OPT_DISABLE: &str = "-cl-opt-disable";

pub(super) struct Clang<'a> {
    job: &'a Job<'a>,
    scratch: PathBuf,
    /// The target as clang spells it.
    triple: String,
    optimization: &'static str,
}

impl<'a> Clang<'a> {
    pub fn new(job: &'a Job<'a>) -> Result<Self, Diagnostic> {
        let (architecture, system) = job.target.split_once('-').unwrap_or((job.target, ""));
        let architecture = match architecture {
            _ if system.ends_with("x32") || system.ends_with("ilp32") => None,
            "x86_64" | "aarch64" | "powerpc64le" | "loongarch64" => Some(architecture),
            _ => architecture.starts_with("riscv64").then_some("riscv64"),
        };
        let architecture = architecture.ok_or_else(|| {
            Diagnostic::new(format!(
                "it needs a 64-bit little-endian target, which {} is not",
                job.target
            ))
        })?;
        let scratch =
            fs::create_dir_all(job.scratch).and_then(|()| std::path::absolute(job.scratch));
        let scratch = scratch.map_err(|error| file_error(job.scratch, &error))?;
        let optimization =
            if job.arguments.iter().any(|it| it == OPT_DISABLE) { "-O0" } else { "-O2" };
        let triple = format!("{architecture}-{}", system.trim_end_matches("llvm"));
        Ok(Self { job, scratch, triple, optimization })
    }

    pub fn front_end(&self, source: &Path) -> Result<String, Diagnostic> {
        let mut command = self.command();
        command.current_dir(self.job.working_dir).args(["-x", "cl", "-cl-std=CL1.2", "-S"]);
        command.args(self.job.arguments.iter().filter(|it| *it != OPT_DISABLE)).args(UNOPTIMIZED);
        command.arg(if self.job.debug { "-g" } else { "-g0" }).arg("-fdebug-compilation-dir=.");
        // A name that starts with a dash must not pass for a flag.
        let is_flag_like = source.to_string_lossy().starts_with(['-', '@']);
        run(command.arg(Path::new(if is_flag_like { "." } else { "" }).join(source))).map(text)
    }

    /// Compiles `library`, which is OpenCL C, and links `units` into it.
    pub fn link(&self, units: &[String], library: &str) -> Result<String, Diagnostic> {
        let mut command = self.on("library.cl", library)?;
        command.args(["-cl-std=CL2.0", "-cl-no-stdinc", "-S"]).args(UNOPTIMIZED);
        for (index, unit) in units.iter().enumerate() {
            let bitcode =
                run(self.on(&format!("unit{index}.ll"), unit)?.arg("-c").args(UNOPTIMIZED))?;
            let name = format!("unit{index}.bc");
            self.write(&name, &bitcode)?;
            command.args(["-Xclang", "-mlink-bitcode-file", "-Xclang", &name]);
        }
        run(&mut command).map(text)
    }

    /// Optimises for no machine in particular, and leaves vectors to later. Pointers come out opaque.
    pub fn optimize(&self, stage: &str, module: &str) -> Result<String, Diagnostic> {
        let mut command = self.on_opaque(&format!("{stage}.ll"), module)?;
        command.args([
            "--target=spir64",
            "-emit-llvm",
            "-S",
            self.optimization,
            "-fno-vectorize",
            "-fno-slp-vectorize",
        ]);
        run(&mut command).map(text)
    }

    pub fn object(&self, level: &Level, module: &str) -> Result<Vec<u8>, Diagnostic> {
        let command = |name: &str, module: &str| {
            let mut command = self.on_opaque(&format!("{}{name}.ll", level.name), module)?;
            command
                .arg(format!("--target={}", self.triple))
                .arg(self.optimization)
                .args(level.flags);
            if !self.triple.contains("windows") {
                command.arg("-fPIC");
            }
            if self.triple.starts_with("riscv64") {
                command.args(["-march=rv64gc", "-mabi=lp64d"]);
            }
            if self.triple.contains("msvc") {
                command.arg("-mno-incremental-linker-compatible");
            }
            Ok::<_, Diagnostic>(command)
        };
        if self.job.clang_major > 14 {
            return run(command("", module)?.arg("-c"));
        }
        let optimized = text(run(command("", module)?.args(["-S", "-emit-llvm"]))?);
        run(command("-optimized", &optimized)?.args(["-c", "-Xclang", "-disable-llvm-passes"]))
    }

    fn command(&self) -> Command {
        let mut command = Command::new(self.job.clang);
        command.args(["-w", "-fno-crash-diagnostics", "-o", "-"]);
        command
    }

    /// A command on a file of the scratch folder. It runs there, so that no path gets into the code.
    fn on(&self, name: &str, contents: &str) -> Result<Command, Diagnostic> {
        self.write(name, contents.as_bytes())?;
        let mut command = self.command();
        command.current_dir(&self.scratch).arg(name);
        Ok(command)
    }

    /// The same, in the pointer syntax that later versions of clang always have.
    fn on_opaque(&self, name: &str, contents: &str) -> Result<Command, Diagnostic> {
        let mut command = self.on(name, contents)?;
        if self.job.clang_major <= 16 {
            command.args(["-mllvm", "-opaque-pointers"]);
        }
        if self.job.clang_major == 14 {
            // Its loop access analysis crashes on them. ThinLTO's first half optimises without that.
            command.args(["-Xclang", "-flto=thin"]);
        }
        Ok(command)
    }

    fn write(&self, name: &str, contents: &[u8]) -> Result<(), Diagnostic> {
        let path = self.scratch.join(name);
        fs::write(&path, contents).map_err(|error| file_error(&path, &error))
    }
}

fn run(command: &mut Command) -> Result<Vec<u8>, Diagnostic> {
    let output = command
        .output()
        .map_err(|error| Diagnostic::new(format!("clang did not start: {error}")))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let log = text(output.stderr);
    let cause = log.lines().find(|line| line.contains("error")).unwrap_or("no message");
    Err(Diagnostic::new(format!("clang could not compile it for the CPU: {cause}")))
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes).into_owned()
}

fn file_error(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot write {}: {error}", path.display()))
}
