//! Joins modules into one, with a single copy of each type, constant and shared variable.

use super::bindings::{Claim, binding_of, is_descriptor};
use super::instruction::{Id, Instruction};
use super::loose::is_loose_block;
use super::module::{Function, Module};
use super::notes::{Fact, is_fact, is_name};
use port_model::{Binding, Diagnostic, Location};
use rspirv::spirv::{AddressingModel, Decoration, LinkageType, Op, StorageClass};
use rustc_hash::FxHashMap;

/// A shared variable has these if any file asks for them.
const DEMANDS: [Decoration; 3] = [Decoration::Aliased, Decoration::Coherent, Decoration::Volatile];
/// It keeps these only if every file gives them.
const PROMISES: [Decoration; 4] = [
    Decoration::NonReadable,
    Decoration::NonWritable,
    Decoration::RelaxedPrecision,
    Decoration::Restrict,
];

/// Modules side by side in one, their imports still unresolved.
#[derive(Default)]
pub(crate) struct Merged {
    pub module: Module,
    /// For each function of `module`, the index of the module that it came from.
    pub origins: Vec<usize>,
}

/// What makes globals of different modules the same one.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    /// A type or constant, with the notes that matter.
    Structure(Instruction, Vec<Instruction>),
    BuiltIn(u32, Id),
    /// Uniforms outside any `cbuffer`, which are joined later if their types differ.
    Loose(Id),
    Resource(String),
    /// A resource with no name, by its binding and type.
    Bound(Binding, Id),
    Variable(String),
    SpecConstant(u32),
}

/// Merges modules, each with the name of its file.
pub(crate) fn merge<'a>(
    modules: impl IntoIterator<Item = (&'a str, Module)>,
) -> Result<Merged, Vec<Diagnostic>> {
    let mut merger = Merger::default();
    for (index, (name, module)) in modules.into_iter().enumerate() {
        merger.add(index, name, module);
    }
    let Merger { merged, errors, .. } = merger;
    if errors.is_empty() { Ok(merged) } else { Err(errors) }
}

#[derive(Default)]
struct Merger {
    merged: Merged,
    /// Each global, and the file that first had it.
    known: FxHashMap<Identity, (Id, String)>,
    errors: Vec<Diagnostic>,
}

impl Merger {
    fn add(&mut self, index: usize, file: &str, mut from: Module) {
        self.add_header(index, file, &mut from);
        mark_places(&mut from, file);
        let mut ids = vec![0; from.bound as usize];
        // Debug instructions may refer forwards, so they wait until all else has its id.
        let is_debug =
            |inst: &&Instruction| matches!(inst.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR);
        let mut duplicates = Vec::new();
        for global in from.globals().filter(|inst| !is_debug(inst)) {
            let mut copy = Instruction { id: 0, ..global.clone() };
            copy.map_ids(|id| ids[id as usize]);
            let identity = identity(&from, global, &copy);
            if let Some((first, first_file)) = identity.as_ref().and_then(|key| self.known.get(key))
            {
                let (first, files) = (*first, [first_file.clone(), file.to_owned()]);
                ids[global.id as usize] = first;
                duplicates.push(global.id);
                if global.op == Op::Variable || global.is_spec_constant() {
                    self.reconcile(first, &from, Instruction { id: global.id, ..copy }, files);
                }
                continue;
            }
            copy.id = self.merged.module.fresh_id();
            ids[global.id as usize] = copy.id;
            if let Some(identity) = identity {
                self.known.insert(identity, (copy.id, file.to_owned()));
            }
            // Notes come at once, for the sake of errors about a later global of this module.
            for note in from.notes_of(global.id).iter().filter(|note| note.op != Op::DecorateId) {
                self.merged.module.add_note(note.op, copy.id, note.operands[1..].to_vec());
            }
            self.merged.module.push_global(copy);
        }
        for id in duplicates {
            from.notes.remove(&id);
        }
        let mut debug: Vec<Instruction> = from.globals().filter(is_debug).cloned().collect();
        let mut notes = std::mem::take(&mut from.notes);
        for (&id, notes) in &mut notes {
            if from.position(id).is_some() {
                notes.retain(|note| note.op == Op::DecorateId);
            }
        }

        let to = &mut self.merged.module;
        let mut rename = |id: Id| {
            let new = &mut ids[id as usize];
            if *new == 0 {
                *new = to.fresh_id();
            }
            *new
        };
        let code = from.functions.iter_mut().flat_map(|function| function.instructions_mut());
        let modes = from.entry_points.iter_mut().flat_map(|entry| &mut entry.modes);
        for inst in debug.iter_mut().chain(code).chain(modes).chain(&mut from.sources) {
            inst.map_ids(&mut rename);
        }
        from.functions.iter_mut().for_each(|function| drop_conversions(to, function));
        for mut entry in from.entry_points {
            entry.function = ids[entry.function as usize];
            entry.interface.iter_mut().for_each(|id| *id = ids[*id as usize]);
            to.entry_points.push(entry);
        }
        for (old, mut notes) in notes {
            if let Some(&new) = ids.get(old as usize).filter(|&&new| new != 0) {
                notes.iter_mut().for_each(|note| note.map_ids(|id| ids[id as usize]));
                to.notes.entry(new).or_default().extend(notes);
            }
        }
        debug.into_iter().for_each(|inst| to.push_global(inst));
        to.sources.extend(from.sources);
        to.functions.extend(from.functions);
        self.merged.origins.resize(to.functions.len(), index);
    }

    fn add_header(&mut self, index: usize, file: &str, from: &mut Module) {
        let to = &mut self.merged.module;
        // A module that has buffer addresses can hold all the code of one that has none.
        let addressed = AddressingModel::PhysicalStorageBuffer64 as u32;
        if [to.models[0], from.models[0]].contains(&addressed) {
            (to.models[0], from.models[0]) = (addressed, addressed);
        }
        if index > 0 && to.models != from.models {
            let message = format!("`{file}` has another memory model than the modules before it");
            self.errors.push(Diagnostic::new(message).at(Location::new(file, 0), ""));
        }
        to.models = from.models;
        to.version = to.version.max(from.version);
        to.capabilities.append(&mut from.capabilities);
        to.extensions.append(&mut from.extensions);
        for variable in from.variables() {
            if let Some((name, LinkageType::Import)) = from.linkage(variable.id) {
                let message = format!(
                    "`{file}` imports the variable `{name}`, and Port links only functions"
                );
                self.errors.push(Diagnostic::new(message).at(Location::new(file, 0), ""));
            }
        }
    }

    /// Checks that `second`, which has its id in `from` and its operands in the merged module,
    /// agrees with `first`.
    fn reconcile(&mut self, first: Id, from: &Module, second: Instruction, files: [String; 2]) {
        let to = &mut self.merged.module;
        let (ours, name) = (to.global(first), from.name(second.id));
        let claims = (Claim::of(to, first), Claim::of(from, second.id));
        let (old, new) = (binding_of(to, first), binding_of(from, second.id));
        let conflict = if ours.ty != second.ty {
            to.difference(ours.ty, second.ty)
        } else if second.is_spec_constant() && to.name(first) != name {
            format!("`{}` has the same constant id", to.name(first))
        } else if second.is_spec_constant()
            && (ours.op, &ours.operands) != (second.op, &second.operands)
        {
            "its default values differ".to_owned()
        } else if claims == (Claim::Explicit, Claim::Explicit) && old != new {
            format!(
                "one has binding {} of set {}, the other binding {} of set {}",
                old.binding, old.set, new.binding, new.set
            )
        } else {
            if claims.1 > claims.0 && from.has(second.id, Decoration::Binding) {
                to.decorate(first, Decoration::DescriptorSet, &[new.set]);
                to.decorate(first, Decoration::Binding, &[new.binding]);
                claims.1.record(to, first);
            }
            for demand in DEMANDS.into_iter().filter(|&it| from.has(second.id, it)) {
                to.decorate(first, demand, &[]);
            }
            for promise in PROMISES.into_iter().filter(|&it| !from.has(second.id, it)) {
                to.undecorate(first, promise);
            }
            return;
        };
        let [first_file, second_file] = files;
        let message =
            format!("`{name}` is not the same in `{first_file}` and `{second_file}`: {conflict}");
        let error = Diagnostic::new(message)
            .at(to.place(first), "one declaration")
            .at(from.place(second.id), "the other")
            .help("declare it once, in a header, or rename one of the two");
        self.errors.push(error);
    }
}

/// SPIR-V forbids a conversion to the same type, and two types may have become one.
fn drop_conversions(module: &Module, function: &mut Function) {
    let converts = |inst: &Instruction| matches!(inst.op, Op::CopyLogical | Op::Bitcast);
    if !function.body.iter().any(converts) {
        return;
    }
    let types = function.value_types();
    for inst in function.body.iter_mut().filter(|inst| converts(inst)) {
        if module.type_of(&types, inst.word(0)) == inst.ty {
            inst.op = Op::CopyObject;
        }
    }
}

/// Gives a place to all that an error may have to name.
fn mark_places(module: &mut Module, file: &str) {
    let whole_file = Location::new(file, 0);
    let variables =
        module.globals().filter(|inst| inst.op == Op::Variable || inst.is_spec_constant());
    let ids =
        variables.map(|inst| inst.id).chain(module.functions.iter().map(|function| function.id()));
    for id in ids.filter(|&id| module.place(id).is_none()).collect::<Vec<_>>() {
        module.set_place(id, &whole_file);
    }
}

/// `copy` is `global` without its id, and with its operands renamed.
fn identity(from: &Module, global: &Instruction, copy: &Instruction) -> Option<Identity> {
    let id = global.id;
    if global.is_spec_constant() {
        return from.decoration(id, Decoration::SpecId).map(Identity::SpecConstant);
    }
    if global.op != Op::Variable {
        // Compilers name a buffer's block after whichever variable came first.
        let has_names = global.op == Op::TypeStruct && from.buffer_array(id).is_none();
        let matters = |note: &&Instruction| !is_name(note) || has_names && !is_fact(note);
        let mut notes: Vec<_> = from.notes_of(id).iter().filter(matters).cloned().collect();
        notes.iter_mut().for_each(|note| note.set_word(0, 0));
        notes.sort();
        return Some(Identity::Structure(copy.clone(), notes));
    }
    match from.class(global.ty)? {
        StorageClass::Input => {
            Some(Identity::BuiltIn(from.decoration(id, Decoration::BuiltIn)?, copy.ty))
        }
        StorageClass::Private | StorageClass::Workgroup => {
            from.fact(id, Fact::Identity).map(Identity::Variable)
        }
        StorageClass::Uniform if is_loose_block(from, id) => Some(Identity::Loose(copy.ty)),
        StorageClass::Uniform
        | StorageClass::UniformConstant
        | StorageClass::StorageBuffer
        | StorageClass::PushConstant => {
            let name = from.name(id);
            if !name.is_empty() {
                return Some(Identity::Resource(name));
            }
            Some(Identity::Bound(binding_of(from, id), copy.ty)).filter(|_| {
                from.has(id, Decoration::Binding) || !is_descriptor(from.class(global.ty))
            })
        }
        _ => None,
    }
}
