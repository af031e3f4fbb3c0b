//! An OpenCL C kernel's code for the CPU device.

use super::embed::Texts;
use crate::build::Build;
use crate::clang::Clang;
use crate::{Cpu, cargo, files};
use port_model::{Artifact, Code, CpuCode, Diagnostic, Interface};
use std::collections::BTreeMap;

/// Compiles the texts that a driver would get, and adds the objects to `parts`.
pub(super) fn compile(
    _build: &Build<'_>,
    clang: &Clang,
    _interface: &Interface,
    _texts: &Texts,
    _options: &[String],
    _parts: &mut BTreeMap<String, Vec<u8>>,
) -> Result<Result<CpuCode, String>, Diagnostic> {
    Ok(Err(format!("{} {} made no CPU code", clang.path().display(), clang.major)))
}

/// Archives the CPU code where the generated `#[link]` finds it, and holds it to the policy.
pub(crate) fn install(build: &Build<'_>, artifact: &mut Artifact) -> Result<(), Diagnostic> {
    let Artifact { code: Code::OpenCl(code), parts, .. } = artifact else { return Ok(()) };
    if let Ok(cpu) = &code.cpu
        && let Err(failure) = archive(build, cpu, parts)
    {
        code.cpu = Err(failure.message);
    }
    match &code.cpu {
        Err(reason) if build.kernel.cpu == Cpu::Required => {
            Err(Diagnostic::new(format!("the CPU device cannot run this kernel: {reason}"))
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
    // The symbol is a digest of the code, so an archive of its name needs no second look.
    let folder = build.out_dir.join("cpu").join(&build.kernel.name);
    let done = folder.join(&cpu.symbol);
    if !done.exists() {
        let _ = std::fs::remove_dir_all(&folder);
        let mut archiver = cc::Build::new();
        for (index, name) in cpu.objects.iter().enumerate() {
            let path = folder.join(format!("{}_{index}.o", cpu.symbol));
            files::write(&path, parts.get(name).map_or(&[], Vec::as_slice))?;
            archiver.object(path);
        }
        archiver.target(&build.target.0).host(&crate::target::Target::host().0).opt_level(0);
        archiver.debug(false).cargo_metadata(false).cargo_warnings(false).out_dir(&folder);
        archiver.try_compile(&cpu.symbol).map_err(|error| {
            Diagnostic::new(format!("its code could not be archived for the linker: {error}"))
        })?;
        files::write(&done, &[])?;
    }
    cargo::link_search(&folder);
    Ok(())
}
