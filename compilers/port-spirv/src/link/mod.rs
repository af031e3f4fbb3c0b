//! The linker.
//!
//! It lays modules side by side with one copy of what they share (`merge`, `loose`), binds imports
//! to exports (`resolve`), makes the code legal for Vulkan (`handles`, `arguments`, `long_atomics`,
//! `halves`, `nonuniform`, `stages`), drops what is dead, assigns `bindings`, and verifies the result.
//! Each step takes time in proportion to the code.

pub(crate) mod arguments;
pub(crate) mod bindings;
pub(crate) mod capabilities;
pub(crate) mod halves;
pub(crate) mod handles;
pub(crate) mod load;
mod long_atomics;
pub(crate) mod loose;
pub(crate) mod merge;
pub(crate) mod nonuniform;
mod pointers;
pub(crate) mod resolve;
pub(crate) mod stages;

use crate::binary::write::{Detail, Selection, write_selection};
use crate::ir::{Entry, IdMap, Module, Reach, TypeId};
use port_model::{Diagnostic, Interface, Kind, Location};
use std::collections::BTreeMap;

/// Whether names, lines and other debug information are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Debug {
    /// They are.
    Keep,
    /// They are not.
    Strip,
}

/// Linked and verified code.
#[derive(Clone, Debug)]
pub struct Linked(Module);

/// Links modules, each given with a name for errors.
pub fn link(modules: &[(&str, &[u32])]) -> Result<Linked, Vec<Diagnostic>> {
    let mut errors = Vec::new();
    let loaded = modules.iter().filter_map(|&(name, words)| {
        load::load(name, words).map(|module| (name, module)).map_err(|it| errors.push(it)).ok()
    });
    let merged = merge::merge_with_origins(loaded);
    if !errors.is_empty() {
        return Err(errors);
    }
    let mut module = resolve::resolve(merged?)?;
    if module.entry_points.is_empty() {
        let remedy = "give a function `[numthreads(..)]`, or name a vertex or fragment shader with `.entry(..)`";
        let first = modules.first().map(|&(name, _)| Location::new(name, 0));
        let error = Diagnostic::of(Kind::NoEntryPoint, "there is no entry point");
        return Err(error.at(first, "").help(remedy).into());
    }
    loose::join_loose_blocks(&mut module)?;
    drop_dead_code(&mut module);
    if handles::legalise_handles(&mut module)? {
        drop_dead_code(&mut module);
    }
    if arguments::pass_memory(&mut module)? {
        drop_dead_code(&mut module);
    }
    bindings::assign_bindings(&mut module);
    long_atomics::redirect_long_atomics(&mut module);
    halves::widen_functions(&mut module);
    nonuniform::mark_nonuniform(&mut module);
    let reaches = module.reaches();
    module.list_interfaces(&reaches);
    stages::group_derivatives(&mut module, &reaches)?;
    crate::verify::verify_reached(&module, &reaches)?;
    Ok(Linked(module))
}

fn drop_dead_code(module: &mut Module) {
    let carriers = module.type_carriers().map(|(id, _)| id).collect();
    module.prune(carriers);
}

impl Linked {
    /// The entry points, with their resources and types.
    pub fn interface(&self) -> Result<Interface, Diagnostic> {
        crate::reflect::interface_of(&self.0)
    }

    /// A module for each entry point, with its lines and places.
    pub fn modules(&self) -> impl Iterator<Item = Module> {
        self.0.entry_points.iter().map(|entry| {
            let mut module = Module { entry_points: vec![entry.clone()], ..self.0.clone() };
            module.prune(Vec::new());
            module
        })
    }

    /// The code itself, with all its entry points, names and lines.
    pub fn module(&self) -> &Module {
        &self.0
    }

    /// One module with all the entry points, and with debug information.
    pub fn whole(self) -> Vec<u32> {
        let mut module = self.0;
        let (entries, reach) = (module.entry_points.clone(), module.reach(Vec::new()));
        let types = module.value_types();
        write_part(&mut module, &entries, reach, &types, Debug::Keep)
    }

    /// A module for each entry point, by its name.
    pub fn parts(self, debug: Debug) -> BTreeMap<String, Vec<u32>> {
        let mut module = self.0;
        if debug == Debug::Strip {
            module.strip_lines();
        }
        let types = module.value_types();
        let entries = module.entry_points.clone().into_iter().zip(module.reaches());
        let mut parts = BTreeMap::new();
        for (entry, reach) in entries {
            parts.insert(
                entry.name.clone(),
                write_part(&mut module, &[entry], reach, &types, debug),
            );
        }
        parts
    }
}

fn write_part(
    module: &mut Module,
    entry_points: &[Entry],
    mut reach: Reach,
    types: &IdMap<TypeId>,
    debug: Debug,
) -> Vec<u32> {
    module.attach_debug_information(&mut reach);
    stages::suit_built_ins(module, entry_points);
    let (capabilities, extensions) = &capabilities::needed(module, entry_points, &reach, types);
    let detail = if debug == Debug::Keep { Detail::Names } else { Detail::Bare };
    let reach = &reach;
    write_selection(module, &Selection { entry_points, reach, capabilities, extensions, detail })
}
