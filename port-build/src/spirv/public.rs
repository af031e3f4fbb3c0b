//! What users call.

use crate::compiler::Compiler;
use crate::{Error, Kernel, files, hlsl, pipeline};
use port_model::Diagnostic;
use std::path::Path;

/// Links modules with imports and exports, in any order, into one that holds their entry points.
pub fn link(modules: &[&[u32]]) -> Result<Vec<u32>, Error> {
    let names: Vec<String> = (1..=modules.len()).map(|number| format!("module {number}")).collect();
    let named: Vec<_> = names.iter().map(String::as_str).zip(modules.iter().copied()).collect();
    super::link_modules(&named).map_err(|errors| Error::new(errors, None))
}

/// Like [`link`], for `.spv` files, which errors then name.
pub fn link_files(paths: &[impl AsRef<Path>]) -> Result<Vec<u32>, Error> {
    let read = |path: &Path| {
        let name = path.display().to_string();
        let words =
            super::words_of(&files::read(path)?).map_err(|cause| super::invalid(&name, &cause))?;
        Ok((name, words))
    };
    let linked =
        paths.iter().map(|path| read(path.as_ref())).collect::<Result<Vec<_>, Diagnostic>>();
    let linked = linked.map_err(Vec::from).and_then(|modules| {
        let named: Vec<_> =
            modules.iter().map(|(name, words)| (name.as_str(), words.as_slice())).collect();
        super::link_modules(&named)
    });
    linked.map_err(|errors| Error::new(errors, None))
}

/// Compiles each of a kernel's HLSL files to a module with imports and exports, and links nothing.
///
/// For `spirv-link`, which misnumbers the files of line information, call `.debug(false)`.
pub fn compile(kernel: &Kernel) -> Result<Vec<Vec<u32>>, Error> {
    pipeline::reporting(kernel, |build, trace| {
        let compiler = Compiler::find(build)?;
        let Compiler::Hlsl(dxc) = &compiler else {
            return Err(Diagnostic::new("only HLSL compiles to SPIR-V modules").into());
        };
        let modules = hlsl::compile_each(build, dxc.as_ref(), compiler.identity(), trace)?;
        let finish = |(name, compiled): (&String, hlsl::Compiled)| {
            let mut module = super::load(name, &compiled.words)?;
            if !build.debug {
                module.strip_lines();
            }
            Ok(super::write(&module))
        };
        build.sources.iter().zip(modules).map(finish).collect()
    })
}
