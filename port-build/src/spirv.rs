//! The SPIR-V linker, on its own.

use crate::Error;

/// Links modules with imports and exports, in any order, into one that holds their entry points.
pub fn link(modules: &[&[u32]]) -> Result<Vec<u32>, Error> {
    let names: Vec<String> = (1..=modules.len()).map(|number| format!("module {number}")).collect();
    let named: Vec<_> = names.iter().map(String::as_str).zip(modules.iter().copied()).collect();
    port_shader::spirv::link_modules(&named).map_err(|errors| Error::new(errors, None))
}
