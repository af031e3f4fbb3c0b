//! Joins modules into one, with a single copy of each type, constant and shared variable.

use crate::ir::{
    Claim, Function, Global, Id, IdMap, LOOSE_BLOCK, Module, Notes, Operand, Type, TypeId, Variable,
};
use port_model::{Binding, Diagnostic, Kind, Location};
use rustc_hash::FxHashMap;
use spirv::{AddressingModel, Decoration, LinkageType, Op, StorageClass};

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
    Structure(Global, Option<Box<Notes>>),
    BuiltIn(u32, TypeId),
    /// Uniforms outside any `cbuffer`, which are joined later if their types differ.
    Loose(TypeId),
    Resource(String),
    /// A resource with no name, by its binding and type.
    Bound(Binding, TypeId),
    Variable(String),
    SpecConstant(u32),
}

/// Merges modules, each with the name of its file, and resolves nothing.
pub fn merge<'a>(
    modules: impl IntoIterator<Item = (&'a str, Module)>,
) -> Result<Module, Vec<Diagnostic>> {
    Ok(merge_with_origins(modules)?.module)
}

pub(crate) fn merge_with_origins<'a>(
    modules: impl IntoIterator<Item = (&'a str, Module)>,
) -> Result<Merged, Vec<Diagnostic>> {
    let mut merger = Merger::default();
    merger.merged.module.version = 0;
    for (index, (name, module)) in modules.into_iter().enumerate() {
        merger.add(index, name, module);
    }
    let Merger { merged, errors, .. } = merger;
    if errors.is_empty() { Ok(merged) } else { Err(errors) }
}

#[derive(Default)]
struct Merger<'a> {
    merged: Merged,
    /// Each global, and the file that first had it.
    known: FxHashMap<Identity, (Id, &'a str)>,
    errors: Vec<Diagnostic>,
}

/// The id in `to` of each id of another module, made when it is first asked for.
struct Renaming(Vec<Option<Id>>);

impl Renaming {
    #[inline(always)]
    fn of(&mut self, old: Id, to: &mut Module) -> Id {
        match &mut self.0.as_mut_slice()[old.get() as usize] {
            Some(new) => *new,
            slot => *slot.insert(to.fresh_id()),
        }
    }
}

impl<'a> Merger<'a> {
    fn add(&mut self, index: usize, file: &'a str, mut from: Module) {
        self.add_header(index, file, &mut from);
        mark_places(&mut from, file);
        let mut ids = Renaming(vec![None; from.last_id as usize + 1]);
        let (mut duplicates, mut debug) = (Vec::new(), Vec::new());
        for (old, global) in from.globals() {
            // Debug instructions may refer forwards, so they wait until all else has its id.
            if global.is_debug() {
                debug.push((old, global.clone()));
                continue;
            }
            let (to, mut copy) = (&mut self.merged.module, global.clone());
            let own = Id::new(u32::MAX).expect("it is not zero");
            copy.map_ids(|id| if id == old { own } else { ids.of(id, to) });
            let identity = identity(&from, old, &copy);
            if let Some(&(first, first_file)) =
                identity.as_ref().and_then(|key| self.known.get(key))
            {
                ids.0[old.get() as usize] = Some(first);
                duplicates.push(old);
                if !matches!(identity, Some(Identity::Structure(..))) {
                    self.reconcile(first, from.notes(old), &copy, [first_file, file]);
                }
                continue;
            }
            let new = ids.of(old, to);
            copy.map_ids(|id| if id == own { new } else { id });
            self.known.extend(identity.map(|identity| (identity, (new, file))));
            to.define(new, copy);
            // Notes come at once, for the sake of errors about a later global of this module.
            if let Some(notes) = from.notes.get(old) {
                to.notes.insert(new, notes.clone());
            }
        }

        let to = &mut self.merged.module;
        for (old, mut global) in debug {
            global.map_ids(|id| ids.of(id, to));
            let new = ids.of(old, to);
            to.define(new, global);
        }
        for mut function in from.functions {
            function.map_ids(|id| ids.of(id, to));
            drop_conversions(to, &mut function);
            to.functions.push(function);
        }
        for mut entry in from.entry_points {
            entry.function.0 = ids.of(entry.function.0, to);
            entry.interface.iter_mut().for_each(|id| *id = ids.of(*id, to));
            entry.modes.iter_mut().for_each(|mode| rename(&mut mode.operands, &mut ids, to));
            to.entry_points.push(entry);
        }
        for mut source in from.sources {
            rename(&mut source.operands, &mut ids, to);
            to.sources.push(source);
        }
        for id in duplicates {
            from.notes.remove(id);
        }
        for (old, mut notes) in from.notes.into_entries() {
            if let Some(new) = ids.0[old.get() as usize] {
                notes.decorations.iter_mut().for_each(|it| rename(&mut it.operands, &mut ids, to));
                // A global's were copied above, and may have been reconciled since.
                if !to.notes.contains(new) || notes.decorations.iter().any(|it| it.has_ids()) {
                    to.notes.insert(new, notes);
                }
            }
        }
        self.merged.origins.resize(to.functions.len(), index);
    }

    fn add_header(&mut self, index: usize, file: &str, from: &mut Module) {
        let to = &mut self.merged.module;
        let mut report = |message| {
            self.errors.push(Diagnostic::of(Kind::Link, message).at(Location::new(file, 0), ""))
        };
        // A module that has buffer addresses can hold all the code of one that has none.
        if [to.addressing, from.addressing].contains(&AddressingModel::PhysicalStorageBuffer64) {
            to.addressing = AddressingModel::PhysicalStorageBuffer64;
            from.addressing = to.addressing;
        }
        if index > 0 && (to.addressing, to.memory) != (from.addressing, from.memory) {
            report(format!("`{file}` has another memory model than the modules before it"));
        }
        (to.addressing, to.memory) = (from.addressing, from.memory);
        to.version = to.version.max(from.version);
        to.capabilities.append(&mut from.capabilities);
        to.extensions.append(&mut from.extensions);
        for variable in from.variables() {
            if let Some((name, LinkageType::Import)) = &from.notes(variable.pointer.id).linkage {
                report(format!(
                    "`{file}` imports the variable `{name}`, and Port links only functions"
                ));
            }
        }
    }

    /// Checks that `second`, a variable or specialisation constant with the notes `theirs`, agrees
    /// with `first`, and adds what it says.
    fn reconcile(
        &mut self,
        first: Id,
        theirs: &Notes,
        second: &Global,
        [first_file, second_file]: [&str; 2],
    ) {
        let to = &mut self.merged.module;
        if let Some(conflict) = conflict(to, first, theirs, second) {
            let name = &theirs.name;
            let message = format!(
                "`{name}` is not the same in `{first_file}` and `{second_file}`: {conflict}"
            );
            let error = Diagnostic::of(Kind::Link, message)
                .at(to.place(first), "one declaration")
                .at(theirs.place.clone(), "the other")
                .help("declare it once, in a header, or rename one of the two");
            return self.errors.push(error);
        }
        let ours = to.notes_mut(first);
        if theirs.claim() > ours.claim() && theirs.has(Decoration::Binding) {
            let Binding { set, binding } = theirs.binding();
            ours.decorate(Decoration::DescriptorSet, &[set])
                .decorate(Decoration::Binding, &[binding]);
            ours.claim = Some(theirs.claim());
        }
        for demand in DEMANDS.into_iter().filter(|&it| theirs.has(it)) {
            ours.decorate(demand, &[]);
        }
        PROMISES
            .into_iter()
            .filter(|&it| !theirs.has(it))
            .for_each(|promise| ours.undecorate(promise));
    }
}

fn rename(operands: &mut [Operand], ids: &mut Renaming, to: &mut Module) {
    for operand in operands {
        if let Operand::Id(id) = operand {
            *id = ids.of(*id, to);
        }
    }
}

fn conflict(module: &Module, first: Id, theirs: &Notes, second: &Global) -> Option<String> {
    let (global, ours) = (module.global(first)?, module.notes(first));
    let (old_type, new_type) = (global.value()?.ty, second.value()?.ty);
    let (old, new) = (ours.binding(), theirs.binding());
    Some(match (global, second) {
        _ if old_type != new_type => module.difference(old_type, new_type),
        (Global::Value(_), _) if ours.name != theirs.name => {
            format!("`{}` has the same constant id", ours.name)
        }
        (Global::Value(a), Global::Value(b)) if (a.op, &a.operands) != (b.op, &b.operands) => {
            "its default values differ".to_owned()
        }
        (Global::Variable(a), Global::Variable(b)) if a.initialiser != b.initialiser => {
            "its first values differ".to_owned()
        }
        _ if (ours.claim(), theirs.claim()) == (Claim::Explicit, Claim::Explicit) && old != new => {
            format!(
                "one has binding {} of set {}, the other binding {} of set {}",
                old.binding, old.set, new.binding, new.set
            )
        }
        _ => return None,
    })
}

/// SPIR-V forbids a conversion to the same type, and two types may have become one.
fn drop_conversions(module: &Module, function: &mut Function) {
    let converts = |op| matches!(op, Op::CopyLogical | Op::Bitcast);
    if !function.blocks.iter().any(|block| block.code.iter().any(|inst| converts(inst.op))) {
        return;
    }
    let (mut types, first) = (IdMap::default(), function.id.0.get());
    // Counted from the function's own id, so that the table is as small as the function.
    let local = |id: Id| Id::new(id.get().checked_sub(first)?);
    function.each_definition(|id, ty| _ = local(id).map(|id| types.insert(id, ty)));
    for inst in function.code_mut().filter(|inst| converts(inst.op)) {
        let type_of = |id| {
            local(id)
                .and_then(|id| *types.get(id)?)
                .or_else(|| Some(module.global(id)?.value()?.ty))
        };
        let source = inst.ids().next().and_then(type_of);
        if source == inst.result.map(|result| result.ty) {
            inst.op = Op::CopyObject;
        }
    }
}

/// Gives a place to all that an error may have to name.
fn mark_places(module: &mut Module, file: &str) {
    let is_named = |global: &Global| match global {
        Global::Value(inst) => inst.is_spec_constant(),
        other => matches!(other, Global::Variable(_)),
    };
    let globals = module.globals().filter(|(_, global)| is_named(global)).map(|(id, _)| id);
    for id in globals.chain(module.functions.iter().map(|it| it.id.0)).collect::<Vec<_>>() {
        module.notes_mut(id).place.get_or_insert_with(|| Location::new(file, 0));
    }
}

/// `copy` is the global `id` of `from`, with its operands renamed.
fn identity(from: &Module, id: Id, copy: &Global) -> Option<Identity> {
    let notes = from.notes(id);
    let variable: &Variable = match copy {
        Global::Variable(variable) => variable,
        Global::Value(inst) if inst.is_spec_constant() => {
            return notes.number(Decoration::SpecId).map(Identity::SpecConstant);
        }
        _ => {
            // Compilers name a buffer's block after whichever variable came first.
            let has_names = matches!(copy, Global::Type(Type::Struct(_)))
                && from.buffer_array(TypeId(id)).is_none();
            return Some(Identity::Structure(copy.clone(), distinguishing(notes, has_names)));
        }
    };
    let ty = variable.pointer.ty;
    match variable.class {
        StorageClass::Input => Some(Identity::BuiltIn(notes.number(Decoration::BuiltIn)?, ty)),
        StorageClass::Private | StorageClass::Workgroup => {
            notes.identity.clone().map(Identity::Variable)
        }
        StorageClass::Uniform if notes.name == LOOSE_BLOCK => Some(Identity::Loose(ty)),
        class if !variable.is_descriptor() && class != StorageClass::PushConstant => None,
        _ if !notes.name.is_empty() => Some(Identity::Resource(notes.name.clone())),
        _ => (notes.has(Decoration::Binding) || !variable.is_descriptor())
            .then(|| Identity::Bound(notes.binding(), ty)),
    }
}

/// Those of a type's or a constant's notes that make it another one.
fn distinguishing(notes: &Notes, has_names: bool) -> Option<Box<Notes>> {
    if !has_names
        && notes.decorations.is_empty()
        && notes.members.is_empty()
        && notes.matrix.is_none()
    {
        return None;
    }
    let mut notes = Notes { place: None, ..notes.clone() };
    notes.decorations.sort();
    notes.members.iter_mut().for_each(|member| member.decorations.sort());
    if !has_names {
        notes.name.clear();
        notes.members.iter_mut().for_each(|member| member.name.clear());
    }
    Some(Box::new(notes))
}
