//! Which kernels the CPU device can run.

use super::library;
use crate::ir::{Call, Module, Opcode, Service, space};
use std::collections::{BTreeMap, BTreeSet};

/// Why each symbol that cannot be used cannot, as the end of a sentence about a kernel.
pub(super) type Faults = BTreeMap<String, String>;

/// `unreadable` has the line of each symbol that the reader has left out.
pub(super) fn faults(module: &Module, unreadable: BTreeMap<String, String>) -> Faults {
    let unknown =
        |(symbol, line)| (symbol, format!("has code that only a driver can run: `{line}`"));
    let mut faults: Faults = unreadable.into_iter().map(unknown).collect();
    let references = module.references();
    let locals = module.variables.iter().filter(|it| it.space == space::LOCAL);
    let locals: BTreeSet<&str> = locals.map(|it| &*it.name).collect();
    for variable in &module.variables {
        let reason = match variable.initializer {
            None => format!("uses `{}`, which no file defines", variable.name),
            _ if variable.symbols().is_disjoint(&locals) => continue,
            _ => "has a constant that holds the address of a `local` variable".to_owned(),
        };
        faults.insert(variable.name.clone(), reason);
    }
    let recursive = on_cycles(module, &references);
    let uses_sub_groups = |name| {
        let mut callees =
            Module::reach(&references, name).into_iter().filter_map(library::demangle);
        callees.any(|callee| callee.contains("sub_group"))
    };
    for function in &module.functions {
        let name = library::demangle(&function.name).unwrap_or(&function.name);
        let mut opcodes = function.instructions().map(|it| &it.opcode);
        let is_served = Service::named(&function.name).is_some() || function.name == "printf";
        let reason = if !function.is_defined() && !is_served {
            format!(
                "calls the built-in function `{name}`, which is missing for these argument types"
            )
        } else if opcodes.any(|it| matches!(it, Opcode::Call(Call { callee: None, .. }))) {
            "calls through a pointer, which only a driver can run".to_owned()
        } else if function.sizes_sub_groups && uses_sub_groups(&function.name) {
            "demands a size of sub-group, and here a whole group is one".to_owned()
        } else if recursive.contains(&*function.name) {
            format!("calls `{name}` recursively, which OpenCL C does not allow")
        } else {
            continue;
        };
        faults.insert(function.name.clone(), reason);
    }
    faults
}

/// The functions that lead back to themselves.
fn on_cycles<'a>(
    module: &'a Module,
    references: &BTreeMap<&'a str, BTreeSet<&'a str>>,
) -> BTreeSet<&'a str> {
    // All but those on or before a cycle have an order, which spares a search from each.
    let ordered: BTreeSet<&str> = module.callees_first().into_iter().map(|it| &*it.name).collect();
    let rest = module.functions.iter().map(|it| &*it.name).filter(|name| !ordered.contains(name));
    let leads_back = |name: &&'a str| {
        references[name].iter().any(|callee| Module::reach(references, callee).contains(name))
    };
    rest.filter(leads_back).collect()
}
