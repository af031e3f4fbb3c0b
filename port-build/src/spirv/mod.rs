//! The SPIR-V linker, on its own.

// Linking reads each module (`read`), lays them side by side with one copy of what they share
// (`merge`, `loose`), binds imports to exports (`resolve`), makes the code legal for Vulkan
// (`pointers`, `handles`), drops what is dead (`prune`, `capabilities`), and assigns `bindings`.
// Each step takes time in proportion to the code.

mod bindings;
mod capabilities;
mod check;
mod decode;
mod group;
mod handles;
mod inputs;
mod instruction;
mod layout;
mod loose;
mod merge;
mod module;
mod notes;
#[cfg(feature = "spirv-opt")]
mod optimise;
mod pointers;
mod prune;
mod public;
mod read;
mod reflect;
mod resolve;
mod spelling;
mod write;

pub use public::{compile, link, link_files};

pub(crate) use bindings::{Claim, is_descriptor};
pub(crate) use instruction::{Id, Instruction, Operand};
pub(crate) use merge::merge;
pub(crate) use module::{Function, Module};
pub(crate) use notes::Fact;
pub(crate) use read::words_of;
pub(crate) use reflect::{TYPE_CARRIER_PREFIX, type_carriers};
pub(crate) use spelling::COUNTER_PREFIX;
pub(crate) use write::write;
#[cfg(feature = "hlsl")]
pub(crate) use {check::is_atomic, layout::MatrixLayout, loose::LOOSE_BLOCK};

use port_model::{Diagnostic, Interface, Location};
use std::collections::BTreeMap;

pub(crate) const NO_ENTRY_POINT: &str = "there is no entry point";

/// Links modules, each given with a name for errors, into one that holds all their entry points.
///
/// Debug information stays.
fn link_modules(modules: &[(&str, &[u32])]) -> Result<Vec<u32>, Vec<Diagnostic>> {
    let mut linked = join(modules)?;
    linked.strip_notes(true);
    inputs::suit_built_ins_to_stages(&mut linked);
    capabilities::trim_capabilities(&mut linked);
    Ok(write(&linked))
}

/// The entry points of a module, linked or not, with their resources and types.
pub(crate) fn reflect(bytes: &[u8]) -> Result<Interface, Vec<Diagnostic>> {
    let read = words_of(bytes).and_then(|words| read_uniformly(&words));
    let module =
        read.map_err(|cause| Diagnostic::new(format!("this is not valid SPIR-V: {cause}")))?;
    Ok(reflect::interface_of(&module)?)
}

/// The interface of a linked kernel, and a module for each of its entry points.
pub(crate) type Parts = (Interface, BTreeMap<String, Vec<u32>>);

pub(crate) fn link_kernel(
    modules: &[(&str, &[u32])],
    debug: bool,
) -> Result<Parts, Vec<Diagnostic>> {
    let mut linked = join(modules)?;
    let interface = reflect::interface_of(&linked)?;
    linked.strip_notes(debug);
    if !debug {
        linked.strip_lines();
    }
    let mut parts = BTreeMap::new();
    for (entry, reached) in linked.reaches() {
        let mut part = linked.with_only(entry, &linked.with_attached(reached));
        part.prune([]);
        inputs::suit_built_ins_to_stages(&mut part);
        capabilities::trim_capabilities(&mut part);
        let words = write(&part);
        #[cfg(feature = "spirv-opt")]
        let words = optimise::optimise(&entry.name, &words)?;
        parts.insert(entry.name.clone(), words);
    }
    Ok((interface, parts))
}

/// Reads the module of the file called `name`.
pub(crate) fn load(name: &str, words: &[u32]) -> Result<Module, Diagnostic> {
    read_uniformly(words).map_err(|cause| invalid(name, &cause))
}

/// Reads a module, and leaves one way of saying what SPIR-V has several for.
fn read_uniformly(words: &[u32]) -> Result<Module, String> {
    let mut module = read::read(words)?;
    pointers::modernise_buffers(&mut module);
    group::settle_group_sizes(&mut module)?;
    Ok(module)
}

pub(crate) fn invalid(name: &str, cause: &str) -> Diagnostic {
    Diagnostic::new(format!("`{name}` gives no valid SPIR-V module: {cause}"))
        .at(Location::new(name, 0), "")
}

fn join(modules: &[(&str, &[u32])]) -> Result<Module, Vec<Diagnostic>> {
    let mut errors = Vec::new();
    let loaded = modules.iter().filter_map(|&(name, words)| {
        load(name, words).map(|module| (name, module)).map_err(|error| errors.push(error)).ok()
    });
    let merged = merge(loaded);
    if !errors.is_empty() {
        return Err(errors);
    }
    let mut module = resolve::resolve(merged?)?;
    if module.entry_points.is_empty() {
        let error = Diagnostic::new(NO_ENTRY_POINT)
            .help("give a function `[numthreads(..)]`, or name a vertex or fragment shader with `.entry(..)`");
        return Err(modules
            .iter()
            .take(1)
            .fold(error, |error, &(name, _)| error.at(Location::new(name, 0), ""))
            .into());
    }
    loose::join_loose_blocks(&mut module)?;
    drop_dead_code(&mut module);
    if handles::legalise_handles(&mut module)? {
        drop_dead_code(&mut module);
    }
    module.edit_functions(pointers::inherit_classes);
    pointers::copy_arguments(&mut module);
    check::check(&module)?;
    bindings::assign_bindings(&mut module);
    Ok(module)
}

fn drop_dead_code(module: &mut Module) {
    let carriers: Vec<Id> = type_carriers(module).map(|(id, _)| id).collect();
    module.prune(carriers);
}
