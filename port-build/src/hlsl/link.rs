//! Links compiled files, and adds to their interface what only the sources know.

use super::Compiled;
use crate::Kernel;
use crate::error::{Outcome, unless};
use crate::spirv::{self, Parts};
use port_model::{Constant, Diagnostic};
use std::collections::{HashMap, HashSet};

/// Links the files of one kernel. Their order makes no difference.
pub(super) fn link(modules: &[Compiled], kernel: &Kernel, debug: bool) -> Outcome<Parts> {
    let mut modules: Vec<&Compiled> = modules.iter().collect();
    modules.sort_by_key(|module| &module.name);
    let named: Vec<(&str, &[u32])> =
        modules.iter().map(|module| (&*module.name, &*module.words)).collect();
    let missing_entry = |(name, stage): &(String, _)| {
        Diagnostic::new(format!("no file defines the {stage:?} entry point `{name}`"))
    };
    let (mut interface, parts) =
        spirv::link_kernel(&named, debug).map_err(|errors| match &errors[..] {
            [only] if only.message == spirv::NO_ENTRY_POINT && !kernel.entries.is_empty() => {
                kernel.entries.iter().map(missing_entry).collect()
            }
            _ => errors,
        })?;

    for definition in modules.iter().flat_map(|module| &module.enums) {
        interface.define(definition.clone());
    }
    let places: HashMap<_, _> =
        modules.iter().rev().flat_map(|module| &module.type_places).collect();
    for definition in &mut interface.definitions {
        definition.location = places.get(&definition.name).map(|&place| place.clone());
    }
    interface.constants = agreed_constants(&modules);

    let is_missing = |(name, stage): &&(String, _)| {
        !interface.entry_points.iter().any(|entry| entry.name == *name && entry.stage == *stage)
    };
    let mut errors: Vec<_> = kernel.entries.iter().filter(is_missing).map(missing_entry).collect();
    for name in &kernel.exported_types {
        if !interface.definitions.iter().any(|definition| definition.name == *name) {
            errors.push(Diagnostic::new(format!("no file defines the exported type `{name}`")));
        }
    }
    unless(errors, (interface, parts))
}

/// Each constant once. A name that files give different values has no value for the kernel.
fn agreed_constants(modules: &[&Compiled]) -> Vec<Constant> {
    let all = || modules.iter().flat_map(|module| &module.constants);
    let last: HashMap<_, _> = all().map(|constant| (&constant.name, constant.value)).collect();
    let disputed = all().filter(|constant| last[&constant.name] != constant.value);
    let mut skipped: HashSet<_> = disputed.map(|constant| &constant.name).collect();
    all().filter(|constant| skipped.insert(&constant.name)).cloned().collect()
}
