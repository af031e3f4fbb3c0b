//! The runs of clang.

use crate::build::Build;
use crate::clang::{self, Clang};
use crate::files::{self, Scratch};
use crate::machine_code::Purpose;
use crate::trace::Trace;
use crate::{cache, jobs};
use port_ir::checks::Checked;
use port_ir::cpu::library;
use port_ir::level::Level;
use port_model::{Diagnostic, Kind, OpenClCode};
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

/// IR as it is before any optimisation, but marked as fit for it.
const UNOPTIMIZED: [&str; 5] =
    ["--target=spir64", "-emit-llvm", "-O2", "-Xclang", "-disable-llvm-passes"];
const OPT_DISABLE: &str = "-cl-opt-disable";

pub(super) struct Passes<'a> {
    build: &'a Build<'a>,
    clang: &'a Clang,
    /// Has the kernel's texts, and takes the passes' files. Clang runs there, so that no path gets
    /// into the code.
    folder: Scratch,
    /// Each source's name, and the key of its bitcode.
    sources: Vec<(String, cache::Key)>,
    options: Vec<String>,
    /// The headers that are not among the texts.
    system_headers: Vec<String>,
    optimization: &'static str,
    is_checked: bool,
}

impl<'a> Passes<'a> {
    pub(super) fn new(
        build: &'a Build<'a>,
        clang: &'a Clang,
        (code, texts): (&OpenClCode, &BTreeMap<String, Vec<u8>>),
        view: Vec<String>,
        purpose: Purpose<'_>,
        trace: &Trace,
    ) -> Result<Self, Diagnostic> {
        let folder = build.scratch()?;
        for (name, text) in texts {
            files::write(&folder.0.join("texts").join(name), text)?;
        }
        let (disabling, mut options): (Vec<_>, Vec<_>) =
            code.options.split(' ').map(String::from).partition(|it| it == OPT_DISABLE);
        options.push(if purpose.debug { "-gdwarf-4" } else { "-g0" }.to_owned());

        let digest = |name: &String| (name.clone(), blake3::hash(&texts[name]).to_string());
        let headers: Vec<_> = code.headers.iter().map(digest).collect();
        let view_name = Vec::from_iter(view.iter().filter(|flag| Path::new(flag).is_relative()));
        let shared =
            cache::key(&("cpu", clang.identity(), &options, view_name, headers)).to_string();
        // Kernels view memory through any type, and drivers mostly let them.
        options.extend(view.into_iter().chain(["-fno-strict-aliasing".to_owned()]));
        let keyed = |name: &String| (name.clone(), cache::key(&(&shared, digest(name))));
        let system_headers = trace.files.iter().filter(|name| Path::new(name).is_absolute());
        Ok(Self {
            build,
            clang,
            folder,
            sources: code.sources.iter().map(keyed).collect(),
            options,
            system_headers: system_headers.cloned().collect(),
            optimization: if disabling.is_empty() { "-O2" } else { "-O0" },
            is_checked: purpose.checked == Checked::Itself,
        })
    }

    /// All sources and the built-in functions that they use, as one module.
    pub(super) fn link(&self) -> Result<String, Diagnostic> {
        let units = jobs::map(&self.sources, |(source, key)| {
            let unit = self.build.memoized(*key, &mut Trace::default(), |trace| {
                trace.files.extend(self.system_headers.iter().cloned());
                Ok(self.unit(source)?)
            });
            let unit = unit.map_err(|mut errors| errors.swap_remove(0))?;
            let mut pieces = unit.splitn(2, |&byte| byte == b'\n');
            let [builtins, bitcode] = [(); 2].map(|()| pieces.next().unwrap_or_default());
            files::write(&self.folder.0.join(format!("{source}.bc")), bitcode)?;
            Ok(files::text(builtins).into_owned())
        });
        let builtins: Vec<String> = units.into_iter().collect::<Result<_, Diagnostic>>()?;
        let mut library = library::source(builtins.iter().flat_map(|names| names.split(' ')));
        library.extend(self.is_checked.then(library::checks));
        let mut command = self.on("library.cl", &library)?;
        command.args(["-cl-std=CL2.0", "-cl-no-stdinc", "-S"]).args(UNOPTIMIZED);
        for (source, _) in &self.sources {
            command.args(["-Xclang", "-mlink-bitcode-file", "-Xclang", &format!("{source}.bc")]);
        }
        self.run_to_text(&mut command)
    }

    /// A line with the built-in functions that a source calls, and then its bitcode.
    fn unit(&self, source: &str) -> Result<Vec<u8>, Diagnostic> {
        let mut command = self.command();
        command.current_dir(self.folder.0.join("texts")).args(&self.options).args(UNOPTIMIZED);
        let unit = self.run_to_text(command.args(["-fgnu89-inline", "-I.", "-S", source]))?;
        let builtins = Vec::from_iter(port_ir::cpu::builtins(&unit));
        let bitcode =
            self.run(self.on(&format!("{source}.ll"), &unit)?.arg("-c").args(UNOPTIMIZED))?;
        Ok([builtins.join(" ").as_bytes(), b"\n", &bitcode].concat())
    }

    /// Optimises for no machine in particular, and leaves vectors to later.
    pub(super) fn optimize(&self, stage: &str, module: &str) -> Result<String, Diagnostic> {
        let mut command = self.on(&format!("{stage}.ll"), module)?;
        command.args([
            self.optimization,
            "--target=spir64",
            "-emit-llvm",
            "-S",
            "-fno-vectorize",
            "-fno-slp-vectorize",
        ]);
        self.run_to_text(&mut command)
    }

    pub(super) fn object(
        &self,
        triple: &str,
        level: &Level,
        module: &str,
    ) -> Result<Vec<u8>, Diagnostic> {
        let mut command = self.on(&format!("{}.ll", level.name), module)?;
        command.args(["-c", self.optimization, &format!("--target={triple}")]).args(level.flags);
        if level.name == "avx512" && self.clang.major < 22 {
            // On long functions this one pass takes ten times as long as all the others.
            command.args(["-mllvm", "-disable-x86-domain-reassignment"]);
        }
        if !triple.contains("windows") {
            command.arg("-fPIC");
        }
        if triple.starts_with("riscv64") {
            command.args(["-march=rv64gc", "-mabi=lp64d"]);
        }
        if triple.contains("msvc") {
            command.arg("-mno-incremental-linker-compatible");
        }
        self.run(&mut command)
    }

    fn command(&self) -> Command {
        let mut command = self.clang.command(&self.build.tree);
        command.current_dir(&self.folder.0).arg("-w");
        command
    }

    /// A command on a new file with these contents.
    fn on(&self, name: &str, contents: &str) -> Result<Command, Diagnostic> {
        files::write(&self.folder.0.join(name), contents.as_bytes())?;
        let mut command = self.command();
        command.arg(name);
        Ok(command)
    }

    fn run(&self, command: &mut Command) -> Result<Vec<u8>, Diagnostic> {
        let Build { tree, sources, .. } = self.build;
        clang::run(command, tree, &sources[0], &mut Trace::default()).map_err(|errors| {
            let error = &errors[0];
            // With no line to blame, clang was most likely killed, or could not write a file.
            let has_line = error.labels.iter().any(|(place, _)| place.line > 0);
            let kind = if has_line || error.kind == Kind::Limit { error.kind } else { Kind::Tool };
            Diagnostic::of(
                kind,
                format!("clang could not compile it for the CPU: {}", error.summary()),
            )
        })
    }

    fn run_to_text(&self, command: &mut Command) -> Result<String, Diagnostic> {
        Ok(files::text(&self.run(command)?).into_owned())
    }
}
