//! Compiles OpenCL C to object files for the CPU device, with no program but clang.
//!
//! Sources are compiled for `spir64`, so every type has the layout that was reflected, whatever the
//! host. Between runs of clang, the IR is rewritten as text:
//!
//! 1. [`prepare`] makes it safe for its host. It is linked with the [`library`] of built-in
//!    functions, and all that a kernel calls is inlined.
//! 2. [`step`] turns a kernel into a function of one work-item, and [`barriers`] makes that stop at
//!    a barrier and resume there. So no work-item needs a stack of its own.
//! 3. [`widen`] makes each stretch between barriers run a work-item in every SIMD lane.
//! 4. [`group`] loops over a work-group, and [`table`] lists those loops for the runtime.

mod barriers;
mod clang;
mod group;
mod ir;
mod library;
mod prepare;
mod step;
mod table;
mod widen;

use clang::Clang;
use group::Kernel;
use ir::Module;
use port_model::{Diagnostic, EntryPoint, Interface, ParameterKind};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::thread;

/// One kernel to compile.
pub struct Job<'a> {
    /// The compiler.
    pub clang: &'a Path,
    /// Its major version.
    pub clang_major: u32,
    /// Cargo's target triple.
    pub target: &'a str,
    /// The kernel's name.
    pub kernel_name: &'a str,
    /// Its source files.
    pub sources: &'a [PathBuf],
    /// What each is compiled with: `-cl-std`, `-I`, `-D`, prefix maps and the user's flags.
    pub arguments: &'a [OsString],
    /// Where clang runs. Sources may be relative to it.
    pub working_dir: &'a Path,
    /// What was reflected for `spir64`.
    pub interface: &'a Interface,
    /// Whether to make code for a debugger: with debug information, and one work-item at a time.
    pub debug: bool,
    /// A folder for intermediate files.
    pub scratch: &'a Path,
}

/// A kernel's machine code.
pub struct Objects {
    /// The table of entry points, whose name is a digest of the code.
    pub symbol: String,
    /// The object files.
    pub objects: Vec<Vec<u8>>,
}

/// A set of instructions to compile for.
struct Level {
    name: &'static str,
    flags: &'static [&'static str],
    /// The work-items that run side by side.
    lanes: u64,
}

/// For targets other than x86-64, whose vectors have 128 bits.
const PORTABLE: Level = Level { name: "portable", flags: &[], lanes: 4 };

/// Those of x86-64, in the order that the runtime knows.
const LEVELS: [Level; 3] = [
    Level { name: "baseline", flags: &[], lanes: 1 },
    Level { name: "avx2", flags: &["-march=x86-64-v3"], lanes: 8 },
    Level { name: "avx512", flags: &["-march=x86-64-v4"], lanes: 16 },
];

/// Compiles a kernel, or says why the CPU device cannot run it.
pub fn compile(job: &Job<'_>) -> Result<Objects, Diagnostic> {
    job.interface.entry_points.iter().try_for_each(check_parameters)?;
    let clang = Clang::new(job)?;
    let mut module = Module::parse(&link(&clang, job)?);

    let functions = std::mem::take(&mut module.functions);
    let mut kernels = Vec::new();
    for function in functions {
        let is_named = |entry: &&EntryPoint| prepare::internal_name(&entry.name) == function.name;
        if let Some(entry) = job.interface.entry_points.iter().find(is_named) {
            let kernel = Kernel::new(&mut module, &entry.name, function, job.debug);
            kernels.push(kernel.map_err(|reason| {
                Diagnostic::new(format!("`{}` {reason}", entry.name)).at(entry.location.clone(), "")
            })?);
        }
    }
    prepare::finish(&mut module);
    let mut text = module.to_string();
    if !job.debug && kernels.iter().any(|kernel| kernel.regions > 1) {
        // Cuts each region out of its kernel's step, and turns the step's variables into values.
        text = clang.optimize("regions", &text)?;
    }

    let digest = blake3::hash(format!("{} {} {text}", job.kernel_name, job.target).as_bytes());
    let symbol = format!("port_cpu_{}", &digest.to_hex()[..32]);
    let levels: &[Level] = match job.target.starts_with("x86_64") {
        _ if job.debug => &LEVELS[..1],
        true => &LEVELS,
        false => &[PORTABLE],
    };
    let object = |level: &Level| {
        let mut module = Module::parse(&text);
        kernels.iter().for_each(|kernel| kernel.add_loops(&mut module, level.lanes));
        table::add(&mut module, &symbol, &kernels, level, levels);
        clang.object(level, &prepare::for_host(&module.to_string()))
    };
    let objects = thread::scope(|scope| {
        let running: Vec<_> = levels.iter().map(|level| scope.spawn(|| object(level))).collect();
        running
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect::<Result<_, _>>()
    })?;
    Ok(Objects { symbol, objects })
}

fn check_parameters(entry: &EntryPoint) -> Result<(), Diagnostic> {
    let is_plain = |kind: &ParameterKind| {
        matches!(
            kind,
            ParameterKind::Value(_) | ParameterKind::Buffer(..) | ParameterKind::Local(_)
        )
    };
    match entry.parameters.iter().find(|parameter| !is_plain(&parameter.kind)) {
        None => Ok(()),
        Some(parameter) => {
            let message = format!(
                "`{}` takes `{}`, and there are no images or samplers without a driver",
                entry.name, parameter.name
            );
            Err(Diagnostic::new(message).at(entry.location.clone(), ""))
        }
    }
}

/// All sources and the built-in functions that they use, as one module in which nothing is left to
/// inline.
fn link(clang: &Clang<'_>, job: &Job<'_>) -> Result<String, Diagnostic> {
    let units =
        job.sources.iter().map(|source| clang.front_end(source)).collect::<Result<Vec<_>, _>>()?;
    let units: Vec<_> = units.iter().map(|unit| prepare::unit(unit)).collect();
    let builtins =
        units.iter().flat_map(|unit| prepare::declarations(unit)).filter_map(library::demangle);
    let linked = clang.link(&units, &library::source(builtins))?;
    let kernels: Vec<_> = job.interface.entry_points.iter().map(|entry| &*entry.name).collect();
    clang.optimize("inlined", &prepare::program(&linked, &kernels))
}
