//! The clang driver, and the reader of its IR that OpenCL C and eBPF C share.

#[cfg(test)]
pub(crate) mod fuzz;
mod messages;
mod probe;
pub(crate) mod reflect;

pub(crate) use port_ir::c::{constants, signature, symbols, types};
pub(crate) use port_ir::unit as ir;

use crate::build::Build;
use crate::cache::Cache;
use crate::error::Outcome;
use crate::program::Program;
use crate::trace::Trace;
use crate::tree::{self, Tree};
use crate::{cargo, files};
use port_model::{Diagnostic, Location};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

const OLDEST: u32 = 14;

/// The label under which debug information names the system's headers.
const SYSTEM: &str = "[system]";

pub(crate) struct Clang {
    program: Program,
    pub(crate) major: u32,
}

impl Clang {
    pub(crate) fn find(cache: &Cache) -> Result<Self, Diagnostic> {
        let remedy = format!(
            "install clang {OLDEST} or later (`apt install clang`), or set `PORT_CLANG` to its path"
        );
        let versioned = (OLDEST..40).rev().map(|major| format!("clang-{major}"));
        let names: Vec<String> = ["clang".to_owned()].into_iter().chain(versioned).collect();
        let mut program = Program::find("PORT_CLANG", &names, &remedy, cache)?;
        let version = program.identity.lines().next().unwrap_or_default();
        let major = (version.split_once("clang version "))
            .and_then(|(_, number)| number.split('.').next()?.parse().ok())
            .filter(|major| *major >= OLDEST);
        let Some(major) = major else {
            let path = program.path.display();
            let message = format!("`{path}` is not clang {OLDEST} or later: it says {version:?}");
            return Err(Diagnostic::new(message).help(remedy));
        };
        for search_path in ["CPATH", "C_INCLUDE_PATH"] {
            program.identity += &format!("\n{:?}", cargo::variable(search_path));
        }
        Ok(Self { program, major })
    }

    /// Differs between compilers whose output may differ.
    pub(crate) fn identity(&self) -> &str {
        &self.program.identity
    }

    /// The folder that holds clang's own headers.
    pub(crate) fn resource_folder(&self) -> Result<String, Diagnostic> {
        let output = self.program.command().arg("-print-resource-dir").output();
        let output = output.map_err(files::failure("run", &self.program.path))?;
        Ok(files::text(&output.stdout).trim_end().to_owned())
    }

    /// A command for [`run`], whose output names no absolute path.
    pub(crate) fn command(&self, tree: &Tree) -> Command {
        let mut command = self.program.command();
        command.current_dir(tree.base()).args([
            "-fno-caret-diagnostics",
            "-fno-color-diagnostics",
            "-fno-crash-diagnostics",
            "-ffile-compilation-dir=.",
            "-Qunused-arguments",
            "-o-",
        ]);
        command.arg(format!("-ffile-prefix-map=/={SYSTEM}/"));
        for mount in tree.mounts() {
            let mut map = OsString::from("-ffile-prefix-map=");
            map.extend([mount.argument.as_os_str(), "=".as_ref(), mount.label.as_ref()]);
            command.arg(map);
        }
        command
    }
}

/// Clang, set up for one source file of a build.
pub(crate) struct Unit<'a> {
    pub(crate) build: &'a Build<'a>,
    pub(crate) clang: &'a Clang,
    pub(crate) source: &'a str,
    /// The flags that choose the language and the target.
    pub(crate) dialect: &'a [String],
}

impl Unit<'_> {
    /// A command that prints IR with debug information, once it is given a file.
    fn command(&self) -> Command {
        let (kernel, tree) = (self.build.kernel, &self.build.tree);
        let mut command = self.clang.command(tree);
        // UTF-16 without a byte order mark would get a warning for every second byte.
        command.args(self.dialect).arg("-Werror=null-character");
        for folder in &self.build.includes {
            command.arg("-I").arg(tree.argument(folder));
        }
        command.args(kernel.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        command.args(&kernel.flags).args(["-g", "-S", "-emit-llvm"]);
        command
    }

    /// Compiles the file to textual IR, and notes its headers and warnings.
    pub(crate) fn compile(&self, flags: &[&str], trace: &mut Trace) -> Outcome<String> {
        let (tree, scratch) = (&self.build.tree, self.build.scratch()?);
        let rule = scratch.0.join("headers.d");
        let mut command = self.command();
        command.args(flags).args(["-MD", "-MT", "unit", "-MF"]).arg(&rule);
        let result = run(command.arg(tree.argument(self.source)), tree, self.source, trace);
        if let Ok(rule) = std::fs::read(&rule) {
            let paths = messages::prerequisites(&files::text(&rule));
            trace.files.extend(paths.iter().map(|path| file_name(tree, path)));
        }
        let ir = files::text(&result?).into_owned();
        if !ir.lines().any(|line| line.starts_with("target triple = ")) {
            let error = Diagnostic::new("clang gave no code").at(Location::new(self.source, 0), "");
            let flags = self.build.kernel.flags.join(" ");
            return Err(error.help(format!("does one of `{flags}` make it stop early?")).into());
        }
        Ok(ir)
    }
}

/// Runs clang and returns what it printed. `subject` is blamed if it fails without a place.
pub(crate) fn run(
    command: &mut Command,
    tree: &Tree,
    subject: &str,
    trace: &mut Trace,
) -> Outcome<Vec<u8>> {
    let output = command.output().map_err(files::failure("run", command.get_program().as_ref()))?;
    let log = files::text(&output.stderr);
    let (errors, warnings) = messages::parse(&log, tree);
    warnings.into_iter().for_each(|warning| trace.warn(warning));
    match output.status.success() {
        true => Ok(output.stdout),
        false if messages::is_crash(&log) || errors.is_empty() => {
            Err(messages::crash(&log, output.status, tree, subject).into())
        }
        false => Err(errors),
    }
}

impl ir::Files for Tree {
    fn name(&self, path: &str) -> Option<String> {
        let is_system = path.starts_with(SYSTEM) || Path::new(path).is_absolute();
        (!is_system).then(|| self.name(&self.path(path)))
    }

    fn is_users(&self, name: &str) -> bool {
        !name.starts_with(tree::PORT) && !tree::stem(name).starts_with("vmlinux")
    }

    fn qualifier(&self, name: &str) -> String {
        tree::stem(name)
    }
}

/// The portable name of a path that clang printed; a system header keeps its path.
fn file_name(tree: &Tree, path: &str) -> String {
    match tree.holds(Path::new(path)) {
        true => tree.name(&tree.path(path)),
        false => path.to_owned(),
    }
}

/// A `#line` directive that makes what follows the first line of `name`.
pub(crate) fn line_directive(name: &str) -> String {
    format!("#line 1 \"{}\"\n", name.replace('\\', "\\\\").replace('"', "\\\""))
}
