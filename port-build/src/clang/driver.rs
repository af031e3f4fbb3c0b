//! Finding and running clang.

use super::messages;
use crate::cache::Cache;
use crate::error::Outcome;
use crate::program::Program;
use crate::trace::Trace;
use crate::tree::{self, Tree};
use crate::{cargo, files, limits};
use port_ir::unit as ir;
use port_model::{Diagnostic, Kind};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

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
            return Err(Diagnostic::of(Kind::Tool, message).help(remedy));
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
            "-fdiagnostics-print-source-range-info",
            "-fdiagnostics-show-category=name",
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

/// Runs clang and returns what it printed. `subject` is blamed if it fails without a place.
pub(crate) fn run(
    command: &mut Command,
    tree: &Tree,
    subject: &str,
    trace: &mut Trace,
) -> Outcome<Vec<u8>> {
    let started = Instant::now();
    let output = command.output().map_err(files::failure("run", command.get_program().as_ref()))?;
    let (searched, log) = messages::search_path(&files::text(&output.stderr));
    trace.search_path(searched);
    let (errors, warnings) = messages::parse(&log, tree);
    warnings.into_iter().for_each(|warning| trace.warn(warning));
    match output.status.success() {
        true => Ok(output.stdout),
        false if messages::is_crash(&log) || errors.is_empty() => {
            let is_out_of_time = started.elapsed().as_secs() >= limits::COMPILER_SECONDS;
            Err(messages::crash(&log, output.status, is_out_of_time, tree, subject).into())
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
