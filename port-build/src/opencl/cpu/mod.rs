//! Compiles OpenCL C to object files for the CPU device, with no program but clang.

mod passes;

use crate::build::Build;
use crate::clang::Clang;
use crate::error::Outcome;
use crate::trace::Trace;
use crate::{Cpu, jobs};
use passes::Passes;
use port_ir::cpu::Program;
use port_ir::cpu::level::{LEVELS, Level, PORTABLE};
use port_model::{Artifact, Code, CpuCode, Diagnostic, EntryPoint, Kind, Platform, Target};

/// Adds machine code for the texts that a driver would get, or the reason why there is none.
/// `view` is the flags that define the device's macros.
pub(super) fn add_code(
    build: &Build<'_>,
    clang: &Clang,
    view: Result<Vec<String>, Diagnostic>,
    artifact: &mut Artifact,
    trace: &mut Trace,
) -> Outcome<()> {
    let Some(texts) = artifact.opencl() else { return Ok(()) };
    let compiled = match build.kernel.cpu {
        Cpu::Off => Err(refusal("build.rs turns it off, with `Cpu::Off`".to_owned())),
        _ => view
            .and_then(|view| Passes::new(build, clang, texts, &artifact.parts, view, trace))
            .and_then(|passes| compile(build, &passes, &artifact.interface.entry_points)),
    };
    let code = match compiled {
        Ok((code, objects)) => {
            artifact.parts.extend(code.objects.iter().cloned().zip(objects));
            Ok(Code::Cpu(code))
        }
        Err(refused) if refused.kind == Kind::Unsupported => Err(refused.summary()),
        Err(failure) => {
            let message =
                format!("the CPU device cannot run `{}`: {}", build.kernel.name, failure.message);
            trace.warn(Diagnostic::of(failure.kind, message));
            // Perhaps clang was only killed, or the disk was full.
            trace.provisional |= matches!(failure.kind, Kind::Tool | Kind::File);
            Err(failure.message)
        }
    };
    artifact.targets.push(Target::new(Platform::Cpu(build.target.0.clone()), code));
    Ok(())
}

fn refusal(reason: String) -> Diagnostic {
    Diagnostic::of(Kind::Unsupported, reason)
}

/// The code, and the contents of its object files.
fn compile(
    build: &Build<'_>,
    passes: &Passes<'_>,
    entry_points: &[EntryPoint],
) -> Result<(CpuCode, Vec<Vec<u8>>), Diagnostic> {
    let (target, debug) = (&build.target, build.for_debugger);
    let triple = target.for_cpu_code().ok_or_else(|| {
        refusal(format!("it needs a 64-bit little-endian target, which {} is not", target.0))
    })?;
    let (mut program, text) = Program::new(&passes.link()?, entry_points)?;
    if let Some(refusal) = program.refusals.values().next().filter(|_| program.is_empty()) {
        return Err(refusal.clone());
    }
    let mut text = program.split(&passes.optimize("inlined", &text)?, debug)?;
    if !debug && program.has_barriers() {
        // Cuts each region out of its kernel's step, and turns the step's variables into values.
        text = passes.optimize("regions", &text)?;
    }

    let refusals = program.refusals.iter().map(|(name, it)| (name.clone(), it.summary())).collect();
    let digest =
        blake3::hash(format!("{} {} {refusals:?} {text}", build.kernel.name, target.0).as_bytes());
    let symbol = format!("port_cpu_{}", &digest.to_hex()[..32]);
    let levels: &[Level] = match target.architecture() {
        _ if debug => &LEVELS[..1],
        "x86_64" => &LEVELS,
        _ => &[PORTABLE],
    };
    let results = jobs::map(levels, |level| {
        let (module, obstacles) = program.finish(&text, &symbol, level, levels)?;
        Ok((passes.object(&triple, level, &module)?, obstacles))
    });
    let (objects, mut obstacles): (Vec<_>, Vec<_>) =
        results.into_iter().collect::<Result<_, Diagnostic>>()?;
    let mut not_widened = obstacles.pop().unwrap_or_default();
    if debug {
        let admitted = entry_points.iter().filter(|it| !program.refusals.contains_key(&it.name));
        not_widened =
            admitted.map(|it| (it.name.clone(), "it is built for a debugger".to_owned())).collect();
    }
    let names = (0..objects.len()).map(|index| format!("{}_{index}.o", target.0)).collect();
    Ok((CpuCode { symbol, objects: names, refusals, not_widened }, objects))
}
