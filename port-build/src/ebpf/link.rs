//! Joins the files' IR into one ELF object.

use super::file::{File, Licence};
use super::{dialect, edit};
use crate::build::Build;
use crate::clang::{self, Clang};
use crate::error::Outcome;
use crate::files::{self, Scratch};
use crate::trace::Trace;
use crate::{cache, jobs};
use std::path::{Path, PathBuf};
use std::process::Command;

pub(super) fn link(
    build: &Build<'_>,
    clang: &Clang,
    files: &[File],
    licence: Option<&Licence>,
    trace: &mut Trace,
) -> Outcome<Vec<u8>> {
    Linker::new(build, clang, files, licence, trace)?.link(trace)
}

struct Linker<'a> {
    build: &'a Build<'a>,
    clang: &'a Clang,
    files: &'a [File],
    scratch: Scratch,
    /// The folder in which the sources lie under their portable names.
    stage: PathBuf,
}

impl<'a> Linker<'a> {
    fn new(
        build: &'a Build<'a>,
        clang: &'a Clang,
        files: &'a [File],
        licence: Option<&Licence>,
        trace: &Trace,
    ) -> Outcome<Self> {
        // The back end copies source lines into BTF, where the verifier quotes them. It opens the
        // files by their portable names, and loaders need the lines to be UTF-8.
        let own = || trace.files.iter().filter(|name| Path::new(name).is_relative());
        let depth = own().map(|name| name.matches("../").count()).max().unwrap_or(0);
        let scratch = build.scratch()?;
        let stage = scratch.0.join("s/".repeat(depth + 1));
        for name in own() {
            files::write(&stage.join(name), files::text(&build.read(name)?).as_bytes())?;
        }
        // Some loaders would declare an object without a licence to be under the GPL.
        let (symbol, text) =
            licence.map_or(("port_license", "unspecified"), |it| (&it.symbol, &it.text));
        let bytes: String = text.bytes().map(|byte| format!("{byte}, ")).collect();
        let root = format!(
            "char {symbol}[] __attribute__((section(\"license\"), used)) = {{{bytes}0}};\n"
        );
        files::write(&stage.join("port-link.c"), root.as_bytes())?;
        Ok(Self { build, clang, files, scratch, stage })
    }

    fn link(&self, trace: &mut Trace) -> Outcome<Vec<u8>> {
        let units: Vec<_> = self.build.sources.iter().zip(self.files).enumerate().collect();
        let modules = jobs::map(&units, |&(index, (source, file))| {
            let ir = edit::apply(&file.ir, &file.edits)?;
            self.assemble(index, source, &ir)
        });
        let mut command = self.command();
        command.args(&self.build.kernel.flags).args(["-O2", "-g", "-fno-addrsig"]);
        if modules.len() == 1 {
            // With nothing to inline, the code stays exactly what clang alone would give.
            command.args(["-Xclang", "-disable-llvm-passes"]);
        }
        for module in modules {
            command.args(["-Xclang", "-mlink-bitcode-file", "-Xclang"]).arg(module?);
        }
        command.args(["-c", "port-link.c"]);
        clang::run(&mut command, &self.build.tree, &self.build.sources[0], trace)
    }

    /// Turns one file's IR into bitcode, the only form that clang links.
    fn assemble(&self, index: usize, source: &str, ir: &str) -> Outcome<PathBuf> {
        let [text, bitcode] = ["ll", "bc"].map(|end| self.scratch.0.join(format!("{index}.{end}")));
        let key = cache::key(&(
            "bitcode",
            self.clang.identity(),
            blake3::hash(ir.as_bytes()).to_string(),
        ));
        let bytes = self.build.memoized(key, &mut Trace::default(), |trace| {
            files::write(&text, ir.as_bytes())?;
            let mut command = self.command();
            command.args(["-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]);
            clang::run(command.arg(&text), &self.build.tree, source, trace)
        })?;
        files::write(&bitcode, &bytes)?;
        Ok(bitcode)
    }

    fn command(&self) -> Command {
        let mut command = self.clang.command(&self.build.tree);
        command.current_dir(&self.stage).args(dialect::machine(&self.build.target));
        command
    }
}
