//! Compiles OpenCL C to object files for the CPU device, with no program but clang.
//!
//! Sources are compiled for `spir64`, so every type has the layout that was reflected, whatever the
//! host. Between runs of clang, the IR is rewritten as text:
//!
//! 1. `prepare` makes it safe for its host. It is linked with the `library` of built-in
//!    functions, and all that a kernel calls is inlined.
//! 2. `step` turns a kernel into a function of one work-item, and `barriers` makes that stop at
//!    a barrier and resume there. So no work-item needs a stack of its own.
//! 3. `widen` makes each stretch between barriers run a work-item in every SIMD lane.
//! 4. `group` loops over a work-group, and `table` lists those loops for the runtime.

mod barriers;
mod group;
mod ir;
pub mod level;
pub mod library;
pub mod prepare;
mod step;
mod table;
mod widen;

pub use group::Kernel;

use ir::Module;
use level::Level;
use port_model::{Diagnostic, EntryPoint};
use std::collections::HashMap;

/// The built-in functions that a source calls.
pub fn builtins(unit: &str) -> Vec<&str> {
    ir::declarations(unit).filter_map(library::demangle).collect()
}

/// The module to compile for `level`, one of `levels`.
pub fn for_level(
    regions: &str,
    kernels: &[Kernel],
    symbol: &str,
    level: &Level,
    levels: &[Level],
) -> Result<String, Diagnostic> {
    let mut module = Module::parse(regions)?;
    kernels.iter().for_each(|kernel| kernel.add_loops(&mut module, level.lanes));
    table::add(&mut module, symbol, kernels, level, levels);
    Ok(prepare::for_host(&module.to_string()))
}

/// `inlined` with a function for each region in place of each kernel.
pub fn into_regions(
    inlined: &str,
    entry_points: &[EntryPoint],
    debug: bool,
) -> Result<(String, Vec<Kernel>), Diagnostic> {
    let by_symbol: HashMap<_, _> =
        entry_points.iter().map(|entry| (prepare::internal_name(&entry.name), entry)).collect();
    let (mut module, mut kernels) = (Module::parse(inlined)?, Vec::new());
    let locals = prepare::take_local_variables(&mut module);
    for function in std::mem::take(&mut module.functions) {
        let Some(entry) = by_symbol.get(&function.name) else { continue };
        kernels.push(Kernel::new(&mut module, &locals, &entry.name, function, debug).map_err(
            |reason| {
                Diagnostic::new(format!("`{}` {reason}", entry.name)).at(entry.location.clone(), "")
            },
        )?);
    }
    Ok((module.to_string(), kernels))
}
