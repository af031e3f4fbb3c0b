//! Clang on one of a build's files.

use super::driver::{Clang, run};
use super::messages;
use crate::build::Build;
use crate::error::Outcome;
use crate::files;
use crate::trace::Trace;
use port_ir::limits::MACRO_DEPTH;
use port_model::{Diagnostic, Kind, Location};
use std::path::Path;
use std::process::Command;

/// Flags for IR that describes everything in a file. Clang describes declared functions only when
/// it optimises, and optimising would drop what is unused, so it is asked to and then stopped.
pub(crate) const FLAGS: &[&str] = &[
    "-O1",
    "-Xclang",
    "-disable-llvm-passes",
    "-gdwarf-5",
    "-fno-eliminate-unused-debug-types",
    "-fdebug-macro",
];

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
    pub(crate) fn command(&self) -> Command {
        let (kernel, tree) = (self.build.kernel, &self.build.tree);
        let mut command = self.clang.command(tree);
        // UTF-16 without a byte order mark would get a warning for every second byte.
        command.args(self.dialect).arg("-Werror=null-character");
        // A macro may be built on so many others, each in brackets.
        command.arg(format!("-fbracket-depth={}", MACRO_DEPTH + 24));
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
        command.args(flags).args(["-Xclang", "-v", "-MD", "-MT", "unit", "-MF"]).arg(&rule);
        let result = run(command.arg(tree.argument(self.source)), tree, self.source, trace);
        if let Ok(rule) = std::fs::read(&rule) {
            let paths = messages::prerequisites(&files::text(&rule));
            // The compiler may be kept inside the package, and the package may be the root.
            let is_systems = |folder: &&String| {
                let is_clangs = Path::new(folder).join("opencl-c-base.h").exists();
                is_clangs
                    || ["/usr/include", "/usr/local/include"]
                        .iter()
                        .any(|it| folder.starts_with(it))
            };
            let systems = Vec::from_iter(trace.searched.iter().filter(is_systems).cloned());
            trace.files.extend(paths.into_iter().map(|path| {
                match systems.iter().any(|folder| Path::new(&path).starts_with(folder)) {
                    true => path,
                    false => tree.printed_name(&path),
                }
            }));
        }
        let ir = files::text(&result?).into_owned();
        if !ir.lines().any(|line| line.starts_with("target triple = ")) {
            let error = Diagnostic::of(Kind::Setting, "clang gave no code")
                .at(Location::new(self.source, 0), "");
            let flags = self.build.kernel.flags.join(" ");
            return Err(error.help(format!("does one of `{flags}` make it stop early?")).into());
        }
        Ok(ir)
    }
}

/// A `#line` directive that makes what follows the first line of `name`.
pub(crate) fn line_directive(name: &str) -> String {
    format!("#line 1 \"{}\"\n", name.replace('\\', "\\\\").replace('"', "\\\""))
}
