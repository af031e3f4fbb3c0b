//! Compiles OpenCL C to object files for the CPU device, with no program but clang.

mod passes;

use crate::build::Build;
use crate::clang::Clang;
use crate::jobs;
use crate::machine_code::{self, Compiled, Purpose};
use crate::trace::Trace;
use passes::Passes;
use port_ir::cpu::Program;
use port_model::{Artifact, Diagnostic, EntryPoint};

/// Adds machine code for the texts that a driver would get, or the reason why there is none.
/// `view` is the flags that define the device's macros.
pub(super) fn add_code(
    build: &Build<'_>,
    clang: &Clang,
    view: Result<Vec<String>, Diagnostic>,
    artifact: &mut Artifact,
    trace: &mut Trace,
) {
    let Some(texts) = artifact.opencl().cloned() else { return };
    machine_code::add(build, artifact, trace, |artifact, trace, purpose| {
        let passes =
            Passes::new(build, clang, (&texts, &artifact.parts), view.clone()?, purpose, trace)?;
        compile(build, &passes, &artifact.interface.entry_points, purpose)
    });
}

fn compile(
    build: &Build<'_>,
    passes: &Passes<'_>,
    entry_points: &[EntryPoint],
    purpose: Purpose<'_>,
) -> Result<Compiled, Diagnostic> {
    let Purpose { triple, levels, debug, checked } = purpose;
    let (mut program, text) = Program::new(&passes.link()?, entry_points, checked)?;
    if let Some(refusal) = program.refusals.values().next().filter(|_| program.is_empty()) {
        return Err(refusal.clone());
    }
    let mut text = program.split(&passes.optimize("inlined", &text)?, debug)?;
    if !debug {
        // Cuts each region out of its kernel's step, and turns the step's variables into values.
        // Only then can the widener follow an id to the addresses that are made of it.
        text = passes.optimize("regions", &text)?;
    }

    let symbol = purpose.symbol(build, &format!("{:?} {text}", program.refusals));
    let results = jobs::map(levels, |level| {
        let (module, obstacles) = program.finish(&text, &symbol, (triple, level), levels)?;
        Ok((passes.object(triple, level, &module)?, obstacles))
    });
    let (objects, mut obstacles): (Vec<_>, Vec<_>) =
        results.into_iter().collect::<Result<_, Diagnostic>>()?;
    let mut not_widened = obstacles.pop().unwrap_or_default();
    if debug {
        let admitted = entry_points.iter().filter(|it| !program.refusals.contains_key(&it.name));
        not_widened =
            admitted.map(|it| (it.name.clone(), "it is built for a debugger".to_owned())).collect();
    }
    Ok(Compiled { symbol, objects, refusals: program.refusals, not_widened })
}
