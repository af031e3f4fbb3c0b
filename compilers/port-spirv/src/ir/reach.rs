//! Finds what entry points reach, and drops the rest.

use super::id::{Id, IdMap};
use super::instruction::Operand;
use super::module::{Entry, Global, Module, Variable};
use super::view::View;
use spirv::{Decoration, StorageClass};

const DEBUG_INFO: &str = "NonSemantic.Shader.DebugInfo";
const DEBUG_GLOBAL_VARIABLE: u32 = 18;
const DEBUG_SOURCE_CONTINUED: u32 = 102;
const DEBUG_ENTRY_POINT: u32 = 107;
/// From this version on, an entry point lists all of its variables.
const FULL_INTERFACE_VERSION: u32 = 0x1_0400;

/// The globals and functions that something uses, directly or not.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    ids: IdMap<()>,
    /// The globals, in the module's order.
    pub globals: Vec<Id>,
    /// The indices of the functions, in order.
    pub functions: Vec<usize>,
}

impl Reach {
    /// Whether it has a global or a function.
    pub fn contains(&self, id: Id) -> bool {
        self.ids.contains(id)
    }

    /// Its variables.
    pub fn variables(&self, module: &Module) -> impl Iterator<Item = Variable> {
        self.globals.iter().filter_map(|&id| module.variable(id))
    }

    fn extend(&mut self, module: &Module, indices: &IdMap<usize>, roots: Vec<Id>) {
        let mut pending = Vec::new();
        let visit = |reach: &mut Self, pending: &mut Vec<Id>, id: Id| {
            if !reach.ids.contains(id) && (module.globals.contains(id) || indices.contains(id)) {
                reach.ids.insert(id, ());
                pending.push(id);
            }
        };
        roots.into_iter().for_each(|id| visit(self, &mut pending, id));
        while let Some(id) = pending.pop() {
            let mut in_decorations = Vec::new();
            let mut decorations_of = |id| {
                for decoration in module.notes.get(id).map_or(&[][..], |notes| &notes.decorations) {
                    if decoration.has_ids() {
                        in_decorations.extend(decoration.operands.iter().filter_map(Operand::id));
                    }
                }
            };
            if let Some(global) = module.global(id) {
                self.globals.push(id);
                decorations_of(id);
                global.each_use(|used| visit(self, &mut pending, used));
            } else if let Some(&index) = indices.get(id) {
                self.functions.push(index);
                module.functions[index].each_definition(|id, _| decorations_of(id));
                module.functions[index].each_use(|used| visit(self, &mut pending, used));
            }
            in_decorations.into_iter().for_each(|id| visit(self, &mut pending, id));
        }
        self.globals.sort_by_cached_key(|&id| module.globals.position(id));
        self.functions.sort_unstable();
    }
}

impl Module {
    /// What each entry point reaches. Its declared inputs and outputs count, used or not, because
    /// the stages before and after it must match them.
    pub fn reaches(&self) -> Vec<Reach> {
        let indices = self.function_indices();
        let reach_of = |entry| {
            let mut reach = Reach::default();
            reach.extend(self, &indices, self.roots_of(entry));
            reach
        };
        self.entry_points.iter().map(reach_of).collect()
    }

    /// What the entry points and `roots` reach together.
    pub fn reach(&self, mut roots: Vec<Id>) -> Reach {
        roots.extend(self.entry_points.iter().flat_map(|entry| self.roots_of(entry)));
        self.reach_from(roots)
    }

    /// What `roots` alone reach.
    pub fn reach_from(&self, roots: Vec<Id>) -> Reach {
        let mut reach = Reach::default();
        reach.extend(self, &self.function_indices(), roots);
        reach
    }

    /// All that the module holds.
    pub fn everything(&self) -> Reach {
        let globals: Vec<Id> = self.globals().map(|(id, _)| id).collect();
        let mut ids = IdMap::default();
        for id in globals.iter().copied().chain(self.functions.iter().map(|it| it.id.0)) {
            ids.insert(id, ());
        }
        Reach { ids, globals, functions: (0..self.functions.len()).collect() }
    }

    fn roots_of(&self, entry: &Entry) -> Vec<Id> {
        let varyings = entry.interface.iter().copied().filter(|&id| self.faces_a_stage(id));
        let modes = entry.modes.iter().flat_map(|mode| &mode.operands).filter_map(Operand::id);
        varyings.chain(modes).chain([entry.function.0]).collect()
    }

    /// Whether `id` has a location, itself or in its members, or is an output that its initialiser sets.
    fn faces_a_stage(&self, id: Id) -> bool {
        self.variable(id).is_some_and(|variable| {
            self.notes(id).has(Decoration::Location)
                || self.notes(self.pointee(variable.pointer.ty)).member(0).has(Decoration::Location)
                || variable.class == StorageClass::Output && variable.initialiser.is_some()
        })
    }

    /// Has each entry point list the variables that it must, given what it [`reaches`](Self::reaches).
    pub fn list_interfaces(&mut self, reaches: &[Reach]) {
        for (index, reach) in reaches.iter().enumerate() {
            let is_listed = |variable: &Variable| {
                matches!(variable.class, StorageClass::Input | StorageClass::Output)
                    || self.version >= FULL_INTERFACE_VERSION
            };
            let listed = reach.variables(self).filter(is_listed).map(|it| it.pointer.id).collect();
            self.entry_points[index].interface = listed;
        }
    }

    /// Drops all that neither an entry point nor one of `roots` needs.
    pub fn prune(&mut self, roots: Vec<Id>) {
        let mut live = self.reach(roots);
        self.attach_debug_information(&mut live);
        self.functions.retain(|function| live.contains(function.id.0));
        for entry in &mut self.entry_points {
            entry.interface.retain(|&id| live.contains(id));
        }
        for id in
            self.globals().map(|(id, _)| id).filter(|&id| !live.contains(id)).collect::<Vec<_>>()
        {
            self.globals.remove(id);
        }
        self.types.retain(|_, ty| live.contains(ty.0));
        self.constants.retain(|_, id| live.contains(*id));
    }

    /// Adds the debug information that nothing refers to, but that describes some of `live`.
    pub fn attach_debug_information(&self, live: &mut Reach) {
        let (mut attached, mut follows_live) = (Vec::new(), false);
        if !self.extensions.contains("SPV_KHR_non_semantic_info") && self.version < 0x1_0600 {
            return;
        }
        for (id, global) in self.globals() {
            let describes = |operand: Option<&Operand>| {
                operand.and_then(Operand::id).is_some_and(|id| live.contains(id))
            };
            let is_attached = match global {
                Global::Value(inst) => match inst.view() {
                    View::Extended { set, number, arguments, .. } if self.is_debug_set(set) => {
                        match number {
                            DEBUG_GLOBAL_VARIABLE => describes(arguments.get(7)),
                            DEBUG_ENTRY_POINT => describes(arguments.first()),
                            DEBUG_SOURCE_CONTINUED => follows_live,
                            _ => false,
                        }
                    }
                    _ => false,
                },
                _ => false,
            };
            attached.extend(is_attached.then_some(id));
            follows_live = is_attached || live.contains(id);
        }
        live.extend(self, &self.function_indices(), attached);
    }

    /// Whether `set` names the extended instructions that describe the source.
    pub fn is_debug_set(&self, set: Id) -> bool {
        self.text(set).is_some_and(|name| name.starts_with(DEBUG_INFO))
    }

    /// Removes lines, scopes and source text. The next pruning drops what only they used.
    pub fn strip_lines(&mut self) {
        self.sources.clear();
        self.edit_functions(|module, function| {
            function.line = None;
            function.retain(|inst| match inst.view() {
                View::Extended { set, .. } => !module.is_debug_set(set),
                _ => !inst.is_line(),
            });
        });
        let described = self.globals().filter_map(|(id, global)| match global {
            Global::Value(inst) => {
                matches!(inst.view(), View::Extended { set, .. } if self.is_debug_set(set))
                    .then_some(id)
            }
            _ => None,
        });
        for id in described.collect::<Vec<_>>() {
            self.globals.remove(id);
        }
    }
}
