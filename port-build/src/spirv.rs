//! The SPIR-V linker, on its own.

use crate::compiler::Compiler;
use crate::{Error, Kernel, files, hlsl, pipeline};
use port_model::{Diagnostic, Kind};
use std::path::Path;

/// Links modules with imports and exports, in any order, into one that holds their entry points.
pub fn link(modules: &[&[u32]]) -> Result<Vec<u32>, Error> {
    let names: Vec<String> = (1..=modules.len()).map(|number| format!("module {number}")).collect();
    link_named(&names.iter().map(String::as_str).zip(modules.iter().copied()).collect::<Vec<_>>())
}

/// Like [`link`], for `.spv` files, which errors then name.
pub fn link_files(paths: &[impl AsRef<Path>]) -> Result<Vec<u32>, Error> {
    let read = |path: &Path| {
        let name = path.display().to_string();
        hlsl::words_of(&name, &files::read(path)?).map(|words| (name, words))
    };
    let modules =
        paths.iter().map(|path| read(path.as_ref())).collect::<Result<Vec<_>, Diagnostic>>();
    let modules = modules.map_err(|error| Error::new(vec![error], None))?;
    link_named(
        &modules.iter().map(|(name, words)| (name.as_str(), words.as_slice())).collect::<Vec<_>>(),
    )
}

fn link_named(modules: &[(&str, &[u32])]) -> Result<Vec<u32>, Error> {
    port_spirv::link(modules)
        .map(port_spirv::Linked::whole)
        .map_err(|errors| Error::new(errors, None))
}

/// Compiles each of a kernel's HLSL files to a module with imports and exports, and links nothing.
///
/// For `spirv-link`, which misnumbers the files of line information, call `.debug(false)`.
pub fn compile(kernel: &Kernel) -> Result<Vec<Vec<u32>>, Error> {
    pipeline::reporting(kernel, |build, trace| {
        let compiler = Compiler::find(build)?;
        let Compiler::Hlsl(dxc) = &compiler else {
            return Err(
                Diagnostic::of(Kind::Setting, "only HLSL compiles to SPIR-V modules").into()
            );
        };
        let modules = hlsl::compile_each(build, dxc.as_ref(), compiler.identity(), trace)?;
        let finish = |(name, compiled): (&String, port_hlsl::Compiled)| {
            let mut module = port_spirv::load(name, &compiled.words)?;
            if !build.debug {
                module.strip_lines();
            }
            Ok(port_spirv::write(&module))
        };
        build.sources.iter().zip(modules).map(finish).collect()
    })
}
