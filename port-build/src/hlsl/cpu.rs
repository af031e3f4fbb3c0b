//! Compiles linked SPIR-V to object files for the CPU device, with no program but `rustc`.

use crate::build::Build;
use crate::machine_code::{self, Compiled, Purpose};
use crate::trace::Trace;
use crate::{Cpu, files, jobs};
use port_ir::level::Level;
use port_ir::shader::{self, Request};
use port_model::{Artifact, Diagnostic, EntryPoint, Kind, ParameterKind, Stage};
use port_spirv::ir::Module;
use std::path::Path;
use std::process::{Command, Stdio};

/// Adds machine code for the entry points that Port launches, or the reason why there is none.
pub(super) fn add_code(
    build: &Build<'_>,
    module: &Module,
    artifact: &mut Artifact,
    trace: &mut Trace,
) {
    if !artifact.interface.entry_points.iter().any(is_launched) {
        return;
    }
    machine_code::add(build, artifact, trace, |artifact, _, purpose| {
        let entry_points =
            Vec::from_iter(artifact.interface.entry_points.iter().filter(|it| is_launched(it)));
        compile(build, module, &entry_points, purpose)
    });
}

fn is_launched(entry: &EntryPoint) -> bool {
    let needs_a_pipeline = |kind: &ParameterKind| match kind {
        ParameterKind::Image(image) => image.multisampled,
        other => matches!(other, ParameterKind::Other(_)),
    };
    entry.stage == Stage::Compute && !entry.parameters.iter().any(|it| needs_a_pipeline(&it.kind))
}

fn compile(
    build: &Build<'_>,
    module: &Module,
    entry_points: &[&EntryPoint],
    purpose: Purpose<'_>,
) -> Result<Compiled, Diagnostic> {
    let Purpose { levels, debug, checked, .. } = purpose;
    let request = Request {
        module,
        entry_points,
        levels,
        checked,
        is_patient: build.kernel.cpu == Cpu::Required,
    };
    let mut units = jobs::map(levels, |level| shader::unit(request, level));
    // Each level has the same list, so one that a wider wave alone makes too long leaves them all.
    let refusals = std::mem::take(&mut units[0].refusals);
    let stray = units[1..]
        .iter()
        .flat_map(|it| &it.refusals)
        .find(|(name, _)| !refusals.contains_key(*name));
    let last = refusals.first_key_value().filter(|_| refusals.len() == entry_points.len());
    if let Some((_, refusal)) = stray.or(last) {
        return Err(refusal.clone());
    }
    let symbol = purpose.symbol(build, &String::from_iter(units.iter().map(|it| &*it.text)));
    let sources = Vec::from_iter(levels.iter().zip(units));
    // Few processors still need the baseline of x86-64, and it would take the longest to optimise.
    let is_quick = |level: &Level| debug || (levels.len() > 1 && level.processor.is_none());
    let objects = jobs::map(&sources, |(level, unit)| {
        object(build, &unit.text, &symbol, level, is_quick(level))
    });
    let objects = objects.into_iter().collect::<Result<_, _>>()?;
    Ok(Compiled { symbol, objects, refusals, not_widened: Default::default() })
}

fn object(
    build: &Build<'_>,
    text: &str,
    symbol: &str,
    level: &Level,
    is_quick: bool,
) -> Result<Vec<u8>, Diagnostic> {
    let (folder, rustc) = (build.scratch()?, std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    let (source, object) = (folder.0.join("shaders.rs"), folder.0.join("shaders.o"));
    files::write(&source, text.as_bytes())?;
    let mut command = Command::new(&rustc);
    command
        .arg(&source)
        .arg("--out-dir")
        .arg(&folder.0)
        .env("PORT_SYMBOL", symbol)
        .stdin(Stdio::null());
    command.arg(format!("--remap-path-prefix={}=", folder.0.display()));
    // Only a whole library takes in the little that it needs of `core`, and so suits any later `rustc`.
    command.args([
        "--crate-type=staticlib",
        "--emit=obj,link",
        "-Clto",
        "-Cpanic=abort",
        "-Ccodegen-units=1",
    ]);
    command.args([
        "--edition=2021",
        "--cap-lints=allow",
        "-Cdebug-assertions=no",
        "--target",
        &build.target.0,
    ]);
    command.args(if is_quick { &["-Copt-level=1", "--cfg=quick"][..] } else { &["-Copt-level=2"] });
    command.args(level.processor.map(|it| format!("-Ctarget-cpu={it}")));
    let output = command.output().map_err(files::failure("run", Path::new(&rustc)))?;
    if !output.status.success() {
        let log = files::text(&output.stderr);
        let cause = Vec::from_iter(log.lines().skip_while(|it| !it.starts_with("error")).take(8));
        return Err(Diagnostic::of(
            Kind::Tool,
            format!(
                "`rustc` could not compile it for the CPU ({}): {}",
                output.status,
                cause.join("\n")
            ),
        ));
    }
    files::read(&object)
}
