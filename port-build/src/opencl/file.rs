//! What one source file holds.

use super::kernels;
use crate::clang::Unit;
use crate::clang::ir::{self, Module};
use crate::clang::reflect::{self, Reflection, Reflector};
use crate::clang::symbols::{Role, Symbol};
use crate::error::Outcome;
use crate::trace::Trace;
use port_model::EntryPoint;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// Newer clang gives each kernel a twin with this prefix, for other kernels to call.
const TWIN: &str = "__clang_ocl_kern_imp_";

#[derive(Serialize, Deserialize)]
pub(super) struct File {
    pub(super) reflection: Reflection,
    pub(super) symbols: Vec<Symbol>,
    pub(super) kernels: Vec<EntryPoint>,
    /// The kernels' declarations as clang understood them, for the driver to agree with.
    pub(super) prototypes: Vec<String>,
}

pub(super) fn read(unit: &Unit<'_>, trace: &mut Trace) -> Outcome<File> {
    let ir = unit.compile(reflect::FLAGS, trace)?;
    let module = Module::parse(&ir, &unit.build.tree);
    let mut reflector = Reflector::new(&module);
    let (mut kernels, mut prototypes, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    for function in module.symbols().filter(|it| it.has("define") && it.has("spir_kernel")) {
        match kernels::entry_point(&function, &mut reflector.types) {
            Ok(kernel) => kernels.push(kernel),
            Err(error) => errors.push(error),
        }
        prototypes.extend(kernels::prototype(&function));
    }
    crate::error::unless(errors, ())?;

    let mut symbols: Vec<Symbol> = module.symbols().filter_map(|it| linked_symbol(&it)).collect();
    let undescribed = symbols.iter().filter(|symbol| symbol.signature.is_none());
    let variables: Vec<String> = undescribed.map(|symbol| symbol.name.clone()).collect();
    let mut reflection = reflector.finish(unit, &variables)?;
    let mut signatures: HashMap<_, _> = reflection.signatures.drain(..).collect();
    for symbol in symbols.iter_mut().filter(|symbol| symbol.signature.is_none()) {
        symbol.signature = signatures.remove(&symbol.name);
    }
    Ok(File { reflection, symbols, kernels, prototypes })
}

/// A symbol that the user's files must resolve among themselves, unlike a built-in function.
fn linked_symbol(found: &ir::Symbol<'_>) -> Option<Symbol> {
    let mut symbol = Symbol::new(found)?;
    if let Some(kernel) = symbol.name.strip_prefix(TWIN) {
        symbol.name = (symbol.role == Role::Declaration).then(|| kernel.to_owned())?;
    }
    if symbol.role == Role::Declaration && found.is_function() {
        let is_built_in = match found.debug() {
            Some(node) => node.has_flag("DIFlagArtificial") || node.file().is_none(),
            None => ["_Z", "__", "printf"].iter().any(|prefix| symbol.name.starts_with(prefix)),
        };
        if is_built_in {
            return None;
        }
    } else if found.has_attribute("inlinehint")
        || (found.has_attribute("alwaysinline") && !found.has("spir_kernel"))
        || found.has("available_externally")
    {
        symbol.role = Role::Inline;
    }
    // Debug information has no address spaces.
    if let Some(signature) = symbol.signature.as_mut().filter(|_| found.is_function()) {
        let spaces: Vec<&str> = found.parameters().into_iter().filter_map(address_space).collect();
        signature.details.insert("its pointers' address spaces".to_owned(), spaces.join(", "));
    }
    Some(symbol)
}

/// The address space of a pointer parameter in the IR.
fn address_space(parameter: &str) -> Option<&'static str> {
    let (_, number) = parameter.rsplit_once("addrspace(")?;
    kernels::address_space(number.split(')').next()?)
}

#[cfg(test)]
mod tests {
    use crate::clang::reflect::Reflector;

    #[test]
    fn damaged_ir_gives_no_panic() {
        let source = "float helper(global float3 *, T);
            __attribute__((reqd_work_group_size(2, 1, 1)))
            kernel void run(global struct S *s, constant float3 *v, local int *l, T t, image2d_t i, sampler_t p) { helper(0, t); }";
        crate::clang::fuzz::each_mutant(
            &["-xcl", "--target=spir64", "-cl-kernel-arg-info"],
            source,
            |module| {
                let mut types = Reflector::new(module).types;
                module.symbols().filter_map(|symbol| super::linked_symbol(&symbol)).for_each(drop);
                let mut kernels = module.symbols().filter(|symbol| symbol.has("spir_kernel"));
                kernels.all(|kernel| {
                    super::kernels::prototype(&kernel).is_some()
                        & super::kernels::entry_point(&kernel, &mut types).is_ok()
                })
            },
        );
    }
}
