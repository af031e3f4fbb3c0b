//! Finds what entry points reach, and drops the rest.

use super::instruction::{Id, Instruction};
use super::module::{Entry, Module};
use super::notes::{is_fact, is_name};
use rspirv::spirv::{Decoration, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

const DEBUG_INFO: &str = "NonSemantic.Shader.DebugInfo";
const DEBUG_GLOBAL_VARIABLE: u32 = 18;
const DEBUG_SOURCE_CONTINUED: u32 = 102;
const DEBUG_ENTRY_POINT: u32 = 107;
/// From this version on, an entry point lists all of its variables.
const FULL_INTERFACE_VERSION: u32 = 0x1_0400;

impl Module {
    /// The ids of the globals and functions that `roots` use, directly or not.
    fn reach(
        &self,
        indices: &FxHashMap<Id, usize>,
        roots: impl IntoIterator<Item = Id>,
    ) -> FxHashSet<Id> {
        let mut reached = FxHashSet::default();
        let mut pending: Vec<Id> = roots.into_iter().collect();
        while let Some(id) = pending.pop() {
            let function = indices.get(&id).map(|&index| &self.functions[index]);
            if function.is_none() && self.position(id).is_none() || !reached.insert(id) {
                continue;
            }
            let by_id = |id| self.notes_of(id).iter().filter(|note| note.op == Op::DecorateId);
            pending.extend(by_id(id).chain([self.global(id)]).flat_map(Instruction::uses));
            if let Some(function) = function {
                let results = function.instructions().filter(|inst| inst.id != 0);
                let notes = results.flat_map(|inst| by_id(inst.id));
                let uses = function.instructions().chain(notes).flat_map(Instruction::uses);
                pending.extend(
                    uses.filter(|&id| self.position(id).is_some()).chain(function.callees()),
                );
            }
        }
        reached
    }

    /// What each entry point reaches. Its declared inputs and outputs count, used or not, because
    /// the stages before and after it must match them.
    pub fn reaches(&self) -> impl Iterator<Item = (&Entry, FxHashSet<Id>)> {
        let indices = self.function_indices();
        self.entry_points.iter().map(move |entry| {
            let varyings = entry.interface.iter().copied().filter(|&id| self.faces_a_stage(id));
            let modes = entry.modes.iter().flat_map(Instruction::uses);
            (entry, self.reach(&indices, varyings.chain(modes).chain([entry.function])))
        })
    }

    /// Whether `variable` has a location, itself or in its members, or is an output that its
    /// initialiser sets.
    fn faces_a_stage(&self, variable: Id) -> bool {
        let def = self.global(variable);
        self.has(variable, Decoration::Location)
            || self.member_decoration(self.pointee(def.ty), 0, Decoration::Location).is_some()
            || self.class(def.ty) == Some(StorageClass::Output) && def.operands.len() > 1
    }

    /// Drops all that neither an entry point nor one of `roots` needs.
    pub fn prune(&mut self, roots: impl IntoIterator<Item = Id>) {
        let mut live = self.reach(&self.function_indices(), roots);
        let is_listed = |global: &&Instruction| {
            let is_varying =
                matches!(self.class(global.ty), Some(StorageClass::Input | StorageClass::Output));
            global.op == Op::Variable && (is_varying || self.version >= FULL_INTERFACE_VERSION)
        };
        let mut interfaces = Vec::new();
        for (_, reached) in self.reaches() {
            let listed = self.globals_among(&reached).filter(is_listed);
            interfaces.push(listed.map(|variable| variable.id).collect());
            live.extend(reached);
        }
        for (entry, interface) in self.entry_points.iter_mut().zip(interfaces) {
            entry.interface = interface;
        }
        let live = self.with_attached(live);
        self.retain(&live);

        let (sources, mut seen) = (std::mem::take(&mut self.sources), FxHashSet::default());
        for source in sources.chunk_by(|_, next| next.op == Op::SourceContinued) {
            if source[0].uses().all(|file| live.contains(&file)) && seen.insert(source) {
                self.sources.extend_from_slice(source);
            }
        }
    }

    /// `live` with the debug information that nothing refers to, but that describes some of it.
    pub fn with_attached(&self, mut live: FxHashSet<Id>) -> FxHashSet<Id> {
        let sets = self.debug_sets();
        if sets.is_empty() {
            return live;
        }
        let mut attached = Vec::new();
        let mut follows_live = false;
        for global in self.globals() {
            let is_debug = global.op == Op::ExtInst && sets.contains(&global.word(0));
            let is_attached = match global.word(1) {
                DEBUG_GLOBAL_VARIABLE if is_debug => live.contains(&global.word(9)),
                DEBUG_ENTRY_POINT if is_debug => live.contains(&global.word(2)),
                DEBUG_SOURCE_CONTINUED if is_debug => follows_live,
                _ => false,
            };
            attached.extend(is_attached.then_some(global.id));
            follows_live = is_attached || live.contains(&global.id);
        }
        live.extend(self.reach(&self.function_indices(), attached));
        live
    }

    fn debug_sets(&self) -> Vec<Id> {
        let sets = self.globals().filter(|global| global.op == Op::ExtInstImport);
        sets.filter(|set| set.string(0).starts_with(DEBUG_INFO)).map(|set| set.id).collect()
    }

    /// Removes lines, scopes and source text. The next pruning drops what only they used.
    pub fn strip_lines(&mut self) {
        let sets = self.debug_sets();
        self.sources.clear();
        for function in &mut self.functions {
            function.line = None;
            function.body.retain(|inst| {
                !(inst.is_line() || inst.op == Op::ExtInst && sets.contains(&inst.word(0)))
            });
        }
        let is_debug =
            |global: &&Instruction| global.op == Op::ExtInst && sets.contains(&global.word(0));
        for id in self.globals().filter(is_debug).map(|global| global.id).collect::<Vec<_>>() {
            self.edit_global(id, |global| *global = Instruction::new(Op::Nop, 0, 0, []));
        }
    }

    /// Removes what only a linker needs, and names too unless `keep_names`.
    pub fn strip_notes(&mut self, keep_names: bool) {
        for notes in self.notes.values_mut() {
            notes.retain(|note| match is_name(note) {
                true => keep_names && !is_fact(note),
                false => {
                    note.op != Op::Decorate || note.word(1) != Decoration::LinkageAttributes as u32
                }
            });
        }
    }
}
