//! HLSL and SPIR-V files, as a step of the build.

use super::{Compiled, Unit};
use crate::build::Build;
use crate::cache::Cache;
use crate::error::Outcome;
use crate::program::Program;
use crate::trace::Trace;
use port_model::{Artifact, Code, Diagnostic};
use std::path::PathBuf;

pub(crate) fn find_dxc(cache: &Cache) -> Result<Program, Diagnostic> {
    let remedy = "get DXC with the Vulkan SDK or from \
        https://github.com/microsoft/DirectXShaderCompiler/releases, \
        then put `dxc` on the path or set `PORT_DXC`";
    Program::find("PORT_DXC", &["dxc".to_owned()], remedy, cache)
}

pub(crate) fn compile(
    build: &Build<'_>,
    dxc: Option<&Program>,
    identity: &str,
    trace: &mut Trace,
) -> Outcome<Artifact> {
    let kernel = build.kernel;
    let modules = compile_each(build, dxc, identity, trace)?;
    let (interface, modules) = super::link::link(&modules, kernel, build.debug)?;
    let bytes = |words: Vec<u32>| words.into_iter().flat_map(u32::to_le_bytes).collect();
    let parts = modules.into_iter().map(|(entry, words)| (entry, bytes(words))).collect();
    Ok(Artifact::new(&kernel.name, interface, Code::Spirv, parts))
}

/// Compiles every file to a module with imports and exports.
pub(crate) fn compile_each(
    build: &Build<'_>,
    dxc: Option<&Program>,
    identity: &str,
    trace: &mut Trace,
) -> Outcome<Vec<Compiled>> {
    let (kernel, tree) = (build.kernel, &build.tree);
    let include_dirs: Vec<PathBuf> = build.includes.iter().map(|name| tree.path(name)).collect();
    let (entries, exported_types) = (&kernel.entries, &kernel.exported_types);
    build.each_source(identity, trace, |source, trace| {
        let (scratch, mut files_read) = (build.scratch()?, Vec::new());
        let unit = Unit {
            path: &tree.path(source),
            include_dirs: &include_dirs,
            defines: &kernel.defines,
            flags: &kernel.flags,
            dxc,
            entries,
            exported_types,
            debug: build.debug,
            scratch: &scratch.0,
            name_of: &|path| tree.name(path),
        };
        let result = super::compile::compile(&unit, &mut files_read);
        trace.files.extend(files_read.iter().map(|path| tree.name(path)));
        let mut compiled = result?;
        compiled.warnings.drain(..).for_each(|warning| trace.warn(warning));
        Ok(compiled)
    })
}
