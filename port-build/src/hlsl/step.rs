//! Compiles each file of a kernel, and links them.

use super::dxc::Process;
use super::headers::Headers;
use crate::build::Build;
use crate::error::Outcome;
use crate::files;
use crate::program::Program;
use crate::trace::Trace;
use port_hlsl::{Compiled, Options};
use port_model::{Artifact, Code, Diagnostic};
use std::path::Path;

pub(crate) fn compile(
    build: &Build<'_>,
    dxc: Option<&Program>,
    identity: &str,
    trace: &mut Trace,
) -> Outcome<Artifact> {
    let kernel = build.kernel;
    let modules = compile_each(build, dxc, identity, trace)?;
    let named = build.sources.iter().map(String::as_str).zip(&modules).collect();
    let (interface, modules, linked) = super::link::link(named, kernel, build.debug)?;
    let bytes = |words: Vec<u32>| words.into_iter().flat_map(u32::to_le_bytes).collect();
    let parts = modules.into_iter().map(|(entry, words)| (entry, bytes(words))).collect();
    let mut artifact = Artifact::new(&kernel.name, interface, Code::Spirv, parts);
    #[cfg(feature = "spirv")]
    super::cpu::add_code(build, linked.module(), &mut artifact, trace);
    #[cfg(not(feature = "spirv"))]
    {
        let reason = "it was built for GPUs alone: name port-build's feature without `-gpu`";
        // As prebuilt output it then stands for no target, so a build that can make the code does.
        let platform = port_model::Platform::Cpu("any target".to_owned());
        artifact.targets.push(port_model::Target::new(platform, Err(reason.to_owned())));
    }
    Ok(artifact)
}

/// Compiles every file to a module with imports and exports.
pub(crate) fn compile_each(
    build: &Build<'_>,
    dxc: Option<&Program>,
    identity: &str,
    trace: &mut Trace,
) -> Outcome<Vec<Compiled>> {
    let (kernel, mut options) = (build.kernel, Options::default());
    (options.defines, options.flags) = (kernel.defines.clone(), kernel.flags.clone());
    (options.entries, options.exported_types) =
        (kernel.entries.clone(), kernel.exported_types.clone());
    options.debug = build.debug;
    build.each_source(identity, trace, |source, trace| {
        let mut headers = Headers::new(build, source, trace);
        let mut compiled = match dxc {
            _ if Path::new(source).extension().is_some_and(|it| it.eq_ignore_ascii_case("spv")) => {
                ready(build, source)?
            }
            Some(program) => {
                let scratch = build.scratch()?;
                port_hlsl::dxc::compile(
                    source,
                    &mut headers,
                    &options,
                    &mut Process { program, scratch: &scratch.0 },
                )?
            }
            #[cfg(feature = "hlsl-gpu")]
            None => port_hlsl::compile(source, &mut headers, &options)?,
            #[cfg(not(feature = "hlsl-gpu"))]
            None => unreachable!("finding the compiler has failed"),
        };
        compiled.warnings.drain(..).for_each(|warning| trace.warn(warning));
        Ok(compiled)
    })
}

fn ready(build: &Build<'_>, name: &str) -> Result<Compiled, Diagnostic> {
    let mut compiled = Compiled::default();
    compiled.words = words_of(name, &files::read(&build.tree.path(name))?)?;
    port_spirv::load(name, &compiled.words).map(|_| compiled)
}

/// The words of the `.spv` file called `name`.
pub(crate) fn words_of(name: &str, bytes: &[u8]) -> Result<Vec<u32>, Diagnostic> {
    port_spirv::words_of(bytes)
        .ok_or_else(|| port_spirv::invalid(name, "its length is no multiple of four bytes"))
}
