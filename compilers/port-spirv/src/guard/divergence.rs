//! Finds whether all threads of a group reach each barrier together. When in doubt they do not.

use super::barriers::waits_for_group;
use crate::ir::{Function, Id, IdMap, Instruction, Module, Type, Usage, Variable, View};
use crate::verify::Dominators;
use spirv::{BuiltIn, Decoration, Op, StorageClass};

pub(super) fn has_divergent_barrier(module: &Module) -> bool {
    let blocks = || module.functions.iter().flat_map(|it| it.blocks.iter().map(move |b| (it, b)));
    let waits = |code: &[Instruction]| code.iter().any(|inst| waits_for_group(module, inst));
    if !blocks().any(|(_, block)| waits(&block.code)) {
        return false;
    }
    let mut graph = Graph { module, effects: IdMap::default(), roots: IdMap::default() };
    let mut open: Vec<Id> =
        module.variables().filter(|it| differs(module, it)).map(|it| it.pointer.id).collect();
    let indices = module.function_indices();
    for function in &module.functions {
        graph.add_values(function, &indices, &mut open);
        graph.add_branches(function);
    }
    let mut varying = IdMap::default();
    while let Some(id) = open.pop() {
        if varying.insert(id, ()) {
            open.extend(graph.effects.remove(id).unwrap_or_default());
        }
    }
    blocks().any(|(function, block)| {
        let is_apart = varying.contains(block.label.0) || varying.contains(function.id.0);
        is_apart && waits(&block.code)
    })
}

/// Whether two threads of a group may read different values at one place of a variable.
fn differs(module: &Module, variable: &Variable) -> bool {
    use BuiltIn::{NumSubgroups, NumWorkgroups, SubgroupSize, WorkgroupId};
    let notes = module.notes(variable.pointer.id);
    let held = module.innermost(module.pointee(variable.pointer.ty));
    match variable.class {
        StorageClass::Input => !matches!(
            notes.number(Decoration::BuiltIn).and_then(BuiltIn::from_u32),
            Some(WorkgroupId | NumWorkgroups | SubgroupSize | NumSubgroups)
        ),
        StorageClass::StorageBuffer => {
            !module.is_read_only(held) && !notes.has(Decoration::NonWritable)
        }
        StorageClass::Workgroup => true,
        _ => matches!(module.ty(held), Type::Image(image) if image.usage == Usage::Storage),
    }
}

/// What varies between threads once something else does. A variable varies if what it holds does,
/// and a block or a function if only some threads run it.
struct Graph<'a> {
    module: &'a Module,
    effects: IdMap<Vec<Id>>,
    /// The variable or the parameter that each derived pointer leads into.
    roots: IdMap<Id>,
}

impl Graph<'_> {
    fn link(&mut self, cause: Id, effect: Id) {
        self.effects.get_or_default(cause).push(effect);
    }

    fn root(&self, pointer: Id) -> Id {
        self.roots.get(pointer).copied().unwrap_or(pointer)
    }

    fn add_values(&mut self, function: &Function, indices: &IdMap<usize>, varying: &mut Vec<Id>) {
        let module = self.module;
        let mut locals = IdMap::default();
        for parameter in function.parameters.iter().filter(|it| module.pointer(it.ty).is_some()) {
            self.roots.insert(parameter.id, parameter.id);
        }
        for (block, inst) in function.blocks.iter().flat_map(|b| b.code.iter().map(move |i| (b, i)))
        {
            let causes = || inst.ids().chain([block.label.0]);
            match inst.view() {
                View::Variable { result, .. } => {
                    locals.insert(result.id, ());
                    self.roots.insert(result.id, result.id);
                }
                View::Call { result, callee, arguments } => {
                    let Some(callee) = indices.get(callee.0).map(|&at| &module.functions[at])
                    else {
                        continue;
                    };
                    self.link(block.label.0, callee.id.0);
                    self.link(function.id.0, callee.id.0);
                    self.link(block.label.0, result.id);
                    for (parameter, id) in
                        callee.parameters.iter().zip(arguments.iter().flat_map(|it| it.id()))
                    {
                        self.link(id, parameter.id);
                        if module.pointer(parameter.ty).is_some() {
                            self.link(parameter.id, self.root(id));
                        }
                    }
                    for block in &callee.blocks {
                        if let Some(end) = block.code.last().filter(|it| it.op == Op::ReturnValue) {
                            end.ids()
                                .chain([block.label.0])
                                .for_each(|it| self.link(it, result.id));
                        }
                    }
                    continue;
                }
                View::AccessChain { result, base, .. } | View::Copy { result, value: base }
                    if module.pointer(result.ty).is_some() =>
                {
                    self.roots.insert(result.id, self.root(base));
                }
                View::Load { .. } => {}
                // Whatever else takes a pointer may write through it.
                _ => {
                    let is_pointer =
                        |id: &Id| self.roots.contains(*id) || module.variable(*id).is_some();
                    let roots: Vec<_> =
                        inst.ids().filter(is_pointer).map(|it| self.root(it)).collect();
                    for root in roots {
                        causes().for_each(|cause| self.link(cause, root));
                        if !locals.contains(root) {
                            self.link(function.id.0, root);
                        }
                    }
                }
            }
            if let Some(result) = inst.result {
                causes().for_each(|cause| self.link(cause, result.id));
                let is_exotic = inst.op >= Op::GroupNonUniformElect && inst.op != Op::CopyLogical;
                varying.extend(is_exotic.then_some(result.id));
            }
        }
    }

    /// A condition decides who runs each block up to the first that all paths from it lead through.
    fn add_branches(&mut self, function: &Function) {
        let (blocks, mut places) = (&function.blocks, IdMap::default());
        // The graph runs backwards, from an exit that has the index zero.
        blocks.iter().zip(1..).for_each(|(block, at)| _ = places.insert(block.label.0, at));
        let successors = |at: usize| -> Vec<usize> {
            let labels =
                blocks[at - 1].code.last().map(Instruction::successors).unwrap_or_default();
            labels.into_iter().filter_map(|label| places.get(label.0).copied()).collect()
        };
        let mut predecessors = vec![Vec::new(); blocks.len() + 1];
        for at in 1..=blocks.len() {
            let targets = Some(successors(at)).filter(|it| !it.is_empty()).unwrap_or(vec![0]);
            targets.into_iter().for_each(|target| predecessors[target].push(at));
        }
        let joins = Dominators::of(&predecessors);
        let mut seen = vec![0; blocks.len() + 1];
        for at in 1..=blocks.len() {
            let condition = match blocks[at - 1].code.last().map(Instruction::view) {
                Some(View::BranchIf { condition: it, .. } | View::Switch { selector: it, .. }) => {
                    it
                }
                _ => continue,
            };
            let mut open = successors(at);
            while let Some(next) = open.pop() {
                if std::mem::replace(&mut seen[next], at) == at {
                    continue;
                }
                let block = &blocks[next - 1];
                if next != at && joins.dominates(next, at) {
                    let phis = block.code.iter().filter(|it| it.op == Op::Phi);
                    phis.filter_map(|it| it.result).for_each(|it| self.link(condition, it.id));
                } else {
                    self.link(condition, block.label.0);
                    open.extend(successors(next));
                }
            }
        }
    }
}
