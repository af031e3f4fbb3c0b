//! The builder that a build script fills in.

use crate::Library;
use port_model::{Diagnostic, Language, Stage, Tunable};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

/// Whether an OpenCL C kernel is also compiled for the CPU device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cpu {
    /// Each entry point that can be. The others still build, and launching one there gives the reason.
    #[default]
    Auto,
    /// Always: an entry point that the CPU device cannot run is a build error.
    Required,
    /// Never, which saves build time.
    Off,
}

/// The compiler for HLSL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Frontend {
    /// Port's own, which needs no set-up: HLSL 2021 for compute, vertex and fragment shaders.
    #[default]
    Builtin,
    /// The user's `dxc`.
    Dxc,
}

/// Source files that are compiled one by one and linked, and how to build them.
///
/// Relative paths start at the package's root, where cargo runs build scripts.
///
/// ```no_run
/// port_build::Kernel::new("blur")
///     .files(["kernels/blur.hlsl", "kernels/weights.hlsl"])
///     .define("RADIUS", 4)
///     .compile();
/// ```
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub(crate) name: String,
    pub(crate) files: Vec<PathBuf>,
    pub(crate) includes: Vec<PathBuf>,
    pub(crate) defines: Vec<(String, String)>,
    pub(crate) tunables: Vec<Tunable>,
    pub(crate) flags: Vec<String>,
    pub(crate) libraries: Vec<Library>,
    pub(crate) entries: Vec<(String, Stage)>,
    pub(crate) exported_types: Vec<String>,
    pub(crate) language: Option<Language>,
    pub(crate) frontend: Frontend,
    pub(crate) cpu: Cpu,
    pub(crate) checked: Option<bool>,
    pub(crate) object_only: bool,
    pub(crate) reloadable: bool,
    pub(crate) wgpu: bool,
    pub(crate) debug: Option<bool>,
    pub(crate) target: Option<String>,
    pub(crate) prebuilt: Option<PathBuf>,
    pub(crate) out_dir: Option<PathBuf>,
    pub(crate) warnings: Option<Sender<Diagnostic>>,
}

impl Kernel {
    /// A kernel that `include_kernel!(name)` will find.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Adds a source file. Its extension gives the language: `.hlsl` and `.spv`, `.cl`, or `.c`.
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.files([path])
    }

    /// Adds several source files.
    pub fn files(&mut self, paths: impl IntoIterator<Item: AsRef<Path>>) -> &mut Self {
        self.files.extend(paths.into_iter().map(|path| path.as_ref().to_owned()));
        self
    }

    /// Adds a folder to search for headers.
    pub fn include(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.includes.push(folder.as_ref().to_owned());
        self
    }

    /// Defines a macro in every file.
    pub fn define(&mut self, name: impl Into<String>, value: impl ToString) -> &mut Self {
        self.defines.push((name.into(), value.to_string()));
        self
    }

    /// HLSL and OpenCL C: defines a macro whose value is chosen at load time, through `Config`.
    ///
    /// The first value is the default. Each combination of all tunables is built, up to 64, and must
    /// have the same entry points and types.
    pub fn tunable(
        &mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = i32>,
    ) -> &mut Self {
        // An endless list is over the limit too.
        let values = values.into_iter().take(1 << 16).collect();
        self.tunables.push(Tunable { name: name.into(), values });
        self
    }

    /// Passes one argument to the compiler, such as `-Wall` or `-cl-std=CL2.0`.
    ///
    /// Those that start with `-cl-` also reach the OpenCL driver. Any other that would change what
    /// OpenCL C means is refused, but for `-ffp-contract`.
    pub fn flag(&mut self, flag: impl Into<String>) -> &mut Self {
        let lone = self.flags.pop_if(|last| ["-D", "-I", "-U"].contains(&last.as_str()));
        let flag = lone.unwrap_or_default() + &flag.into();
        // Port must know of macros and folders: it embeds the former and watches the latter.
        match flag.split_at_checked(2).filter(|(_, rest)| !rest.is_empty()) {
            Some(("-I", folder)) => self.include(folder),
            Some(("-D", definition)) => {
                let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
                self.define(name, value)
            }
            _ => {
                self.flags.push(flag);
                self
            }
        }
    }

    /// Links the sources of a library crate, and those it needs, and finds their headers.
    pub fn library(&mut self, library: Library) -> &mut Self {
        self.libraries.push(library);
        self
    }

    /// Sets the language, whatever the files' extensions.
    pub fn language(&mut self, language: Language) -> &mut Self {
        self.language = Some(language);
        self
    }

    /// Generates a Rust type for `name`, even if no argument, map or global reaches it.
    pub fn export_type(&mut self, name: impl Into<String>) -> &mut Self {
        self.exported_types.push(name.into());
        self
    }

    /// HLSL: names an entry point. Functions with `[numthreads]` need no naming.
    pub fn entry(&mut self, function: impl Into<String>, stage: Stage) -> &mut Self {
        self.entries.push((function.into(), stage));
        self
    }

    /// HLSL: chooses the compiler.
    pub fn frontend(&mut self, frontend: Frontend) -> &mut Self {
        self.frontend = frontend;
        self
    }

    /// HLSL and OpenCL C: says whether to compile for the CPU device.
    pub fn cpu(&mut self, cpu: Cpu) -> &mut Self {
        self.cpu = cpu;
        self
    }

    /// HLSL and OpenCL C: says whether to compile for `Device::checked`, as debug builds do by default.
    ///
    /// In code [for a debugger](Self::debug), this also has the plain CPU device check the bounds of
    /// OpenCL C. Any other build gains a second copy of its code, and keeps its speed.
    pub fn checked(&mut self, checked: bool) -> &mut Self {
        self.checked = Some(checked);
        self
    }

    /// eBPF: generates `OBJECT` and the types but no `Module`, for another loader.
    ///
    /// This admits what Port's loader lacks: kfuncs, `__kconfig`, arenas and USDT.
    pub fn object_only(&mut self) -> &mut Self {
        self.object_only = true;
        self
    }

    /// HLSL: whether what wgpu cannot run is an error at its line. Otherwise `load` gives the reason.
    pub fn wgpu(&mut self, is_required: bool) -> &mut Self {
        self.wgpu = is_required;
        self
    }

    /// HLSL and OpenCL C: lets `port_rt::watch!` run this build script again, except in release builds.
    pub fn reloadable(&mut self) -> &mut Self {
        self.reloadable = true;
        self
    }

    /// Keeps or strips debug information. The default follows the cargo profile's `debug`.
    ///
    /// On the CPU device, work-items then run one at a time, for a debugger; by default that is
    /// so only in profiles that do not optimise.
    pub fn debug(&mut self, debug: bool) -> &mut Self {
        self.debug = Some(debug);
        self
    }

    /// Builds for this Rust target triple. The default is cargo's target.
    pub fn target(&mut self, triple: impl Into<String>) -> &mut Self {
        self.target = Some(triple.into());
        self
    }

    /// Uses the output kept in `folder` while it is fresh, so that no compiler is needed.
    ///
    /// A build with `PORT_UPDATE_PREBUILT=1` writes it.
    pub fn prebuilt(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.prebuilt = Some(folder.as_ref().to_owned());
        self
    }

    /// Writes under `folder` instead of cargo's `OUT_DIR`, for use outside a build script.
    pub fn out_dir(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.out_dir = Some(folder.as_ref().to_owned());
        self
    }

    /// Sends each warning to `sender` as well as showing it.
    pub fn send_warnings(&mut self, sender: Sender<Diagnostic>) -> &mut Self {
        self.warnings = Some(sender);
        self
    }
}
