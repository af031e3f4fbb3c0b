//! The runs of clang.

use crate::build::Build;
use crate::clang::{self, Clang};
use crate::files::{self, Scratch};
use crate::trace::Trace;
use crate::{cache, jobs};
use port_ir::cpu::level::Level;
use port_ir::cpu::{library, prepare};
use port_model::{Diagnostic, OpenClCode};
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
}

impl<'a> Passes<'a> {
    pub(super) fn new(
        build: &'a Build<'a>,
        clang: &'a Clang,
        code: &OpenClCode,
        texts: &BTreeMap<String, Vec<u8>>,
        trace: &Trace,
    ) -> Result<Self, Diagnostic> {
        let folder = build.scratch()?;
        for (name, text) in texts {
            files::write(&folder.0.join("texts").join(name), text)?;
        }
        let (disabling, mut options): (Vec<_>, Vec<_>) =
            code.options.split(' ').map(String::from).partition(|it| it == OPT_DISABLE);
        options.push(if build.for_debugger { "-g" } else { "-g0" }.to_owned());

        let digest = |name: &String| (name.clone(), blake3::hash(&texts[name]).to_string());
        let headers: Vec<_> = code.headers.iter().map(digest).collect();
        let shared = cache::key(&("cpu", clang.identity(), &options, headers)).to_string();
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
        let library = library::source(builtins.iter().flat_map(|names| names.split(' ')));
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
        let unit = prepare::unit(&self.run_to_text(command.args(["-I.", "-S", source]))?);
        let builtins = port_ir::cpu::builtins(&unit);
        let bitcode =
            self.run(self.on(&format!("{source}.ll"), &unit)?.arg("-c").args(UNOPTIMIZED))?;
        Ok([builtins.join(" ").as_bytes(), b"\n", &bitcode].concat())
    }

    /// Optimises for no machine in particular, and leaves vectors to later. Pointers come out opaque.
    pub(super) fn optimize(&self, stage: &str, module: &str) -> Result<String, Diagnostic> {
        let mut command = self.on_opaque(&format!("{stage}.ll"), module)?;
        command.args([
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
        let command = |stage: &str, module: &str| {
            let mut command = self.on_opaque(&format!("{}{stage}.ll", level.name), module)?;
            command.arg(format!("--target={triple}")).args(level.flags);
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
            Ok::<_, Diagnostic>(command)
        };
        if self.clang.major > 14 {
            return self.run(command("", module)?.arg("-c"));
        }
        let optimized = self.run_to_text(command("", module)?.args(["-S", "-emit-llvm"]))?;
        self.run(command("-optimized", &optimized)?.args(["-c", "-Xclang", "-disable-llvm-passes"]))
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

    /// The same to optimise IR, in the pointer syntax that later versions of clang always have.
    fn on_opaque(&self, name: &str, contents: &str) -> Result<Command, Diagnostic> {
        let mut command = self.on(name, contents)?;
        command.arg(self.optimization);
        if self.clang.major <= 16 {
            command.args(["-mllvm", "-opaque-pointers"]);
        }
        if self.clang.major == 14 {
            // Its loop access analysis crashes on them. ThinLTO's first half optimises without that.
            command.args(["-Xclang", "-flto=thin"]);
        }
        Ok(command)
    }

    fn run(&self, command: &mut Command) -> Result<Vec<u8>, Diagnostic> {
        let Build { tree, sources, .. } = self.build;
        clang::run(command, tree, &sources[0], &mut Trace::default()).map_err(|errors| {
            Diagnostic::new(format!(
                "clang could not compile it for the CPU: {}",
                errors[0].message
            ))
        })
    }

    fn run_to_text(&self, command: &mut Command) -> Result<String, Diagnostic> {
        Ok(files::text(&self.run(command)?).into_owned())
    }
}
