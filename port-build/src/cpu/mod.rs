//! Compiles OpenCL C to object files for the CPU device, with no program but clang.

mod archive;
#[cfg(test)]
mod fuzz;
mod passes;

pub(crate) use archive::install;

use crate::build::Build;
use crate::clang::Clang;
use crate::error::Outcome;
use crate::trace::Trace;
use crate::{Cpu, jobs};
use passes::Passes;
use port_ir::cpu::level::{LEVELS, Level, PORTABLE};
use port_ir::cpu::{for_level, into_regions, prepare};
use port_model::{
    Artifact, Code, CpuCode, Diagnostic, EntryPoint, ParameterKind, Platform, Target,
};

/// Why there is no machine code.
enum Failure {
    /// The CPU device cannot run such a kernel.
    Refused(Diagnostic),
    /// A pass broke off, perhaps only because clang was killed or the disk was full.
    Broken(Diagnostic),
}

impl From<Diagnostic> for Failure {
    fn from(cause: Diagnostic) -> Self {
        Self::Broken(cause)
    }
}

/// Adds machine code for the texts that a driver would get, or the reason why there is none.
pub(crate) fn add_code(
    build: &Build<'_>,
    clang: &Clang,
    artifact: &mut Artifact,
    trace: &mut Trace,
) -> Outcome<()> {
    let Some(texts) = artifact.opencl() else { return Ok(()) };
    let compiled = match build.kernel.cpu {
        Cpu::Off => {
            Err(Failure::Refused(Diagnostic::new("build.rs turns it off, with `Cpu::Off`")))
        }
        _ => {
            let passes = Passes::new(build, clang, texts, &artifact.parts, trace)?;
            compile(build, &passes, &artifact.interface.entry_points)
        }
    };
    let triple = &build.target.0;
    let code = match compiled {
        Ok((symbol, objects)) => {
            let names: Vec<_> =
                (0..objects.len()).map(|index| format!("{triple}_{index}.o")).collect();
            artifact.parts.extend(names.iter().cloned().zip(objects));
            Ok(Code::Cpu(CpuCode { symbol, objects: names }))
        }
        Err(Failure::Broken(Diagnostic { message, .. })) => {
            let name = &build.kernel.name;
            trace.warn(Diagnostic::new(format!("the CPU device cannot run `{name}`: {message}")));
            trace.provisional = true;
            Err(message)
        }
        Err(Failure::Refused(Diagnostic { message, labels, .. })) => Err(match labels.first() {
            Some((place, _)) => format!("{message} ({place})"),
            None => message,
        }),
    };
    artifact.targets.push(Target::new(Platform::Cpu(triple.clone()), code));
    Ok(())
}

/// The name of the table of entry points, which is a digest of the code, and the object files.
fn compile(
    build: &Build<'_>,
    passes: &Passes<'_>,
    entry_points: &[EntryPoint],
) -> Result<(String, Vec<Vec<u8>>), Failure> {
    let (target, debug) = (&build.target, build.for_debugger);
    let triple = target.for_cpu_code().ok_or_else(|| {
        let message = format!("it needs a 64-bit little-endian target, which {} is not", target.0);
        Failure::Refused(Diagnostic::new(message))
    })?;
    entry_points.iter().try_for_each(check_parameters).map_err(Failure::Refused)?;
    let names: Vec<_> = entry_points.iter().map(|entry| &*entry.name).collect();
    let inlined = passes.optimize("inlined", &prepare::program(&passes.link()?, &names))?;

    let (mut text, kernels) =
        into_regions(&inlined, entry_points, debug).map_err(Failure::Refused)?;
    if !debug && kernels.iter().any(|kernel| kernel.regions > 1) {
        // Cuts each region out of its kernel's step, and turns the step's variables into values.
        text = passes.optimize("regions", &text)?;
    }

    let digest = blake3::hash(format!("{} {} {text}", build.kernel.name, target.0).as_bytes());
    let symbol = format!("port_cpu_{}", &digest.to_hex()[..32]);
    let levels: &[Level] = match target.architecture() {
        _ if debug => &LEVELS[..1],
        "x86_64" => &LEVELS,
        _ => &[PORTABLE],
    };
    let objects = jobs::map(levels, |level| {
        passes.object(&triple, level, &for_level(&text, &kernels, &symbol, level, levels)?)
    });
    Ok((symbol, objects.into_iter().collect::<Result<_, _>>()?))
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
