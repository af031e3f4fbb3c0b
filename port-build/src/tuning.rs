//! Builds a kernel once for each combination of its tunables.

use crate::build::Build;
use crate::error::{Outcome, unless};
use crate::trace::Trace;
use crate::{Kernel, archive};
use port_model::{Artifact, Diagnostic, Kind, Language, Tunable};
use std::collections::HashSet;

const MAX_COMBINATIONS: usize = 64;

/// The artifact with its variants. `single` gives that of a kernel without tunables.
pub(crate) fn obtain(
    build: &mut Build<'_>,
    trace: &mut Trace,
    single: fn(&mut Build<'_>, &mut Trace) -> Outcome<Artifact>,
) -> Outcome<Artifact> {
    let kernel = build.kernel;
    if kernel.tunables.is_empty() {
        return single(build, trace);
    }
    check(kernel, build.language)?;
    let mut all: Vec<Artifact> = Vec::new();
    for values in Tunable::combinations(&kernel.tunables) {
        let names = kernel.tunables.iter().map(|it| it.name.clone());
        let defines: Vec<_> = names.zip(values.iter().map(i32::to_string)).collect();
        let choice: Vec<_> =
            defines.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        let choice = choice.join(", ");

        let mut variant = Kernel { tunables: Vec::new(), ..kernel.clone() };
        variant.defines.extend(defines);
        if !all.is_empty() {
            // Its prebuilt output and its machine code are files of their own.
            variant.name = format!("{}--{}", kernel.name, all.len());
        }
        let (mut build, mut own) = (Build::new(&variant)?, Trace::default());
        own.files.extend(build.sources.iter().cloned());
        let built = single(&mut build, &mut own).and_then(|mut artifact| {
            if let Some(first) = all.first() {
                compare(first, &artifact)?;
                archive::install(&build, &mut artifact, &mut own)?;
                artifact.name.clone_from(&kernel.name);
            }
            Ok(artifact)
        });
        trace.absorb(own);
        let blame = |error: Diagnostic| error.help(format!("this is with {choice}"));
        all.push(built.map_err(|errors| errors.into_iter().map(blame).collect::<Vec<_>>())?);
    }
    let mut first = all.remove(0);
    (first.tunables, first.variants) = (kernel.tunables.clone(), all);
    Ok(first)
}

fn check(kernel: &Kernel, language: Language) -> Outcome<()> {
    let mut faults = Vec::new();
    let mut names: HashSet<_> = kernel.defines.iter().map(|(name, _)| name).collect();
    for Tunable { name, values } in &kernel.tunables {
        let fault = match values.iter().collect::<HashSet<_>>().len() {
            _ if language == Language::Ebpf => "cannot be in eBPF: use a `const volatile` global",
            _ if name.contains('(') => "cannot take arguments",
            _ if !names.insert(name) => "is defined twice",
            0 => "has no values",
            distinct if distinct < values.len() => "has a value twice",
            _ => continue,
        };
        faults.push(Diagnostic::of(Kind::Setting, format!("the tunable `{name}` {fault}")));
    }
    let count = Tunable::count(&kernel.tunables);
    if count > MAX_COMBINATIONS {
        let message =
            format!("the tunables have {count} combinations, over the limit of {MAX_COMBINATIONS}");
        faults.push(Diagnostic::of(Kind::Limit, message));
    }
    unless(faults, ())
}

/// One `Module` must serve for both.
fn compare(first: &Artifact, other: &Artifact) -> Result<(), Diagnostic> {
    let (first, other) = (&first.interface, &other.interface);
    let stages = |it: &port_model::Interface| -> HashSet<_> {
        it.entry_points.iter().map(|entry| (entry.name.clone(), entry.stage)).collect()
    };
    let difference = match (first.difference(other), stages(first) == stages(other)) {
        (Some(difference), _) => difference.to_string(),
        (None, false) => "the entry points have changed".to_owned(),
        (None, true) => return Ok(()),
    };
    Err(Diagnostic::of(
        Kind::Link,
        format!("a tunable must not change what Rust sees, but {difference}"),
    ))
}
