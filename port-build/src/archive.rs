//! Hands the CPU device's code to the linker.

use crate::build::Build;
use crate::trace::Trace;
use crate::{Cpu, cargo, files};
use port_model::{Artifact, CpuCode, Diagnostic, Kind, Language, Platform, Target};
use std::collections::BTreeMap;

/// Archives the CPU code where the generated `#[link]` finds it, and holds it to the policy.
pub(crate) fn install(
    build: &Build<'_>,
    artifact: &mut Artifact,
    trace: &mut Trace,
) -> Result<(), Diagnostic> {
    if let Ok(cpu) = artifact.cpu()
        && let Err(Diagnostic { kind, message, .. }) = archive(build, cpu, &artifact.parts)
    {
        let warning = format!("the CPU device cannot run `{}`: {message}", artifact.name);
        trace.warn(Diagnostic::of(kind, warning).help("install `ar`, or set `AR` to its path"));
        trace.provisional = true;
        artifact.targets.retain(|target| !matches!(target.platform, Platform::Cpu(_)));
        artifact.targets.push(Target::new(Platform::Cpu(build.target.0.clone()), Err(message)));
    }
    let refusal =
        artifact.cpu().map_or_else(Some, |cpu| cpu.refusals.values().next().map(String::as_str));
    match refusal {
        Some(reason) if build.language != Language::Ebpf && build.kernel.cpu == Cpu::Required => {
            Err(Diagnostic::of(
                Kind::Unsupported,
                format!("the CPU device cannot run this kernel: {reason}"),
            )
            .help("`.cpu(Cpu::Required)` makes this an error; `Cpu::Auto` builds the rest"))
        }
        _ => Ok(()),
    }
}

fn archive(
    build: &Build<'_>,
    cpu: &CpuCode,
    parts: &BTreeMap<String, Vec<u8>>,
) -> Result<(), Diagnostic> {
    let folder = build.out_dir.join("cpu").join(&build.kernel.name);
    let objects = cpu.objects.iter().map(|name| parts.get(name).map_or(&[][..], Vec::as_slice));
    // A cached build starts no archiver.
    let done = folder.join(blake3::hash(&objects.clone().collect::<Vec<_>>().concat()).to_string());
    if !done.exists() {
        let _ = std::fs::remove_dir_all(&folder);
        let mut archiver = cc::Build::new();
        for (index, bytes) in objects.enumerate() {
            let path = folder.join(format!("{}_{index}.o", cpu.symbol));
            files::write(&path, bytes)?;
            archiver.object(path);
        }
        archiver.target(&build.target.0).host(&crate::target::Target::host().0).opt_level(0);
        archiver.debug(false).cargo_metadata(false).cargo_warnings(false).out_dir(&folder);
        archiver.try_compile(&cpu.symbol).map_err(|error| {
            Diagnostic::of(
                Kind::Tool,
                format!("its code could not be archived for the linker: {error}"),
            )
        })?;
        files::write(&done, &[])?;
    }
    cargo::link_search(&folder);
    Ok(())
}
