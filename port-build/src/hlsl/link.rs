//! Links compiled files, and adds to their interface what only the sources know.

use crate::Kernel;
use crate::error::{Outcome, unless};
use port_hlsl::Compiled;
use port_model::{Constant, Diagnostic, Interface, Kind};
use port_spirv::{Debug, Linked};
use std::collections::{BTreeMap, HashMap, HashSet};

/// Links the files of one kernel, each given with its name, into a module for each entry point.
/// Their order makes no difference.
pub(super) fn link(
    mut files: Vec<(&str, &Compiled)>,
    kernel: &Kernel,
    debug: bool,
) -> Outcome<(Interface, BTreeMap<String, Vec<u32>>, Linked)> {
    files.sort_by_key(|&(name, _)| name);
    let named: Vec<(&str, &[u32])> =
        files.iter().map(|&(name, module)| (name, &*module.words)).collect();
    let modules: Vec<&Compiled> = files.into_iter().map(|(_, module)| module).collect();
    let missing_entry = |(name, stage): &(String, _)| {
        Diagnostic::of(
            Kind::NoEntryPoint,
            format!("no file defines the {stage:?} entry point `{name}`"),
        )
    };
    let linked = port_spirv::link(&named).map_err(|errors| match &errors[..] {
        [only] if only.kind == Kind::NoEntryPoint && !kernel.entries.is_empty() => {
            kernel.entries.iter().map(missing_entry).collect()
        }
        _ => errors,
    })?;
    let mut interface = linked.interface()?;
    if kernel.wgpu {
        let refusal = |module| port_spirv::portable::adapt(module, &|_| None).err();
        let mut errors: Vec<_> = linked.modules().filter_map(refusal).collect();
        errors.dedup();
        let remedy = "without `.wgpu(true)` it builds for the other devices";
        unless(errors.into_iter().map(|error| error.help(remedy)).collect(), ())?;
    }
    let parts = linked.clone().parts(if debug { Debug::Keep } else { Debug::Strip });
    #[cfg(feature = "spirv-opt")]
    let parts = (parts.into_iter())
        .map(|(name, words)| super::optimise::optimise(&name, &words).map(|words| (name, words)))
        .collect::<Result<_, _>>()?;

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
            errors.push(Diagnostic::of(
                Kind::Name,
                format!("no file defines the exported type `{name}`"),
            ));
        }
    }
    unless(errors, (interface, parts, linked))
}

/// Each constant once. A name that files give different values has no value for the kernel.
fn agreed_constants(modules: &[&Compiled]) -> Vec<Constant> {
    let all = || modules.iter().flat_map(|module| &module.constants);
    let last: HashMap<_, _> = all().map(|constant| (&constant.name, constant.value)).collect();
    let disputed = all().filter(|constant| last[&constant.name] != constant.value);
    let mut skipped: HashSet<_> = disputed.map(|constant| &constant.name).collect();
    all().filter(|constant| skipped.insert(&constant.name)).cloned().collect()
}
