//! Follows roots through functions, while turning their handles into integers.

use super::memory::{self, ELEMENT, Known, Memory, Path, Roots};
use super::types::Lowering;
use crate::ir::{
    Block, Function, FunctionId, Id, IdMap, Instruction, Label, Module, Operand, Type, TypeId,
    Value, View,
};
use port_model::{Diagnostic, Kind, Location};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;
use std::collections::BTreeSet;

const MAX_CALL_DEPTH: usize = 64;
const MAX_COPIES: usize = 16_384;
const MAX_COPIED_HANDLES: u32 = 4096;
/// The elements of a longer array must share a root, which keeps the work small.
const MAX_FOLLOWED_ELEMENTS: u32 = 64;

/// What a function is called with. Cells that arguments point to are under its parameters' ids.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Context {
    arguments: Vec<Option<Known>>,
    memory: Memory,
}

/// What a call in some [`Context`] comes to.
#[derive(Clone, Default)]
pub(super) struct Outcome {
    result: Roots,
    memory: Memory,
}

pub(super) struct Legaliser<'a> {
    pub module: &'a mut Module,
    pub types: Lowering,
    /// The type that each value had before.
    pub old_types: IdMap<TypeId>,
    /// The functions that depend on their callers, with the `static` handles that each may use.
    pub dependent: FxHashMap<FunctionId, (Function, BTreeSet<Id>)>,
    /// The `static` variables that hold handles.
    pub statics: FxHashSet<Id>,
    pub outcomes: FxHashMap<(FunctionId, Context), (FunctionId, Outcome)>,
    pub copies: Vec<Function>,
    pub depth: usize,
}

impl Legaliser<'_> {
    /// The copy of a dependent function for `context`.
    fn specialise(
        &mut self,
        callee: FunctionId,
        context: Context,
    ) -> Result<(FunctionId, Outcome), Diagnostic> {
        let key = (callee, context);
        if let Some(known) = self.outcomes.get(&key) {
            return Ok(known.clone());
        }
        if self.depth == MAX_CALL_DEPTH || self.copies.len() >= MAX_COPIES {
            let message = format!(
                "resources are passed through more than {MAX_CALL_DEPTH} levels of calls, or in more than {MAX_COPIES} ways"
            );
            return Err(Diagnostic::of(Kind::Limit, message).at(self.module.place(callee), ""));
        }
        let mut function = self.dependent[&callee].0.clone();
        self.depth += 1;
        let outcome = self.rewrite(&mut function, &key.1)?;
        self.depth -= 1;
        self.module.renumber(&mut function);
        let known = (function.id, outcome);
        self.copies.push(function);
        self.outcomes.insert(key, known.clone());
        Ok(known)
    }

    pub fn rewrite(
        &mut self,
        function: &mut Function,
        context: &Context,
    ) -> Result<Outcome, Diagnostic> {
        let parameters = function.parameters.iter().zip(&context.arguments);
        let mut values: FxHashMap<_, _> =
            parameters.filter_map(|(it, known)| Some((it.id, known.clone()?))).collect();
        let mut block_starts = FxHashMap::default();
        block_starts
            .extend(function.blocks.first().map(|first| (first.label, context.memory.clone())));
        // A loop may bring other roots back to its start; then the function is walked again.
        let (outcome, blocks) = loop {
            let mut walk = Walk {
                legaliser: self,
                values: &mut values,
                memory: Memory::new(),
                block_starts: &mut block_starts,
                walked: FxHashSet::default(),
                is_stale: false,
                line: None,
                unknown_root: None,
                outcome: Outcome::default(),
                code: Vec::new(),
            };
            let blocks = function
                .blocks
                .iter()
                .map(|block| walk.block(block))
                .collect::<Result<Vec<_>, _>>()?;
            match walk {
                Walk { is_stale: true, .. } => {}
                Walk { unknown_root: None, outcome, .. } => break (outcome, blocks),
                Walk { unknown_root: Some((error, place)), .. } => {
                    return Err(error.at(place.or_else(|| self.module.place(function.id)), ""));
                }
            }
        };
        function.blocks = blocks;
        for parameter in &mut function.parameters {
            if self.types.is_handle(parameter.ty) {
                // Such as `NonWritable`, which the root has too and an integer may not.
                self.module.notes_mut(parameter.id).decorations.clear();
            }
            parameter.ty = self.types.lower(self.module, parameter.ty);
        }
        function.ty = self.types.lower(self.module, function.ty);
        function.result = self.types.lower(self.module, function.result);
        Ok(outcome)
    }
}

fn no_root(roots: &Roots) -> Diagnostic {
    if roots.is_empty() {
        return Diagnostic::of(Kind::Source, "the resource that is used here is never assigned")
            .help("assign one, even if this code never runs");
    }
    Diagnostic::of(
        Kind::Unsupported,
        "which resource is used here is not known until the shader runs",
    )
    .help("use each resource in a branch of its own, or index an array of resources")
}

struct Walk<'a, 'm> {
    legaliser: &'a mut Legaliser<'m>,
    values: &'a mut FxHashMap<Id, Known>,
    memory: Memory,
    block_starts: &'a mut FxHashMap<Label, Memory>,
    walked: FxHashSet<Label>,
    is_stale: bool,
    line: Option<Instruction>,
    /// The first use of a handle without a root.
    unknown_root: Option<(Diagnostic, Option<Location>)>,
    outcome: Outcome,
    code: Vec<Instruction>,
}

impl Walk<'_, '_> {
    fn block(&mut self, block: &Block) -> Result<Block, Diagnostic> {
        self.memory = self.block_starts.get(&block.label).cloned().unwrap_or_default();
        self.walked.insert(block.label);
        block.code.iter().try_for_each(|inst| self.step(inst))?;
        Ok(Block { label: block.label, code: std::mem::take(&mut self.code) })
    }

    fn step(&mut self, original: &Instruction) -> Result<(), Diagnostic> {
        let mut inst = original.clone();
        let holds = inst.result.is_some_and(|result| self.legaliser.types.holds_handles(result.ty));
        let first = original.ids().next().and_then(|id| self.known(id));
        let known = match (original.view(), first) {
            (View::Line { .. }, _) => {
                self.line = Some(inst.clone());
                None
            }
            (View::Branch { .. } | View::BranchIf { .. } | View::Switch { .. }, _) => {
                for target in inst.successors() {
                    let changed =
                        memory::join(self.block_starts.entry(target).or_default(), &self.memory);
                    self.is_stale |= changed && self.walked.contains(&target);
                }
                None
            }
            (View::Return { value }, _) => {
                let result = value.map(|id| self.roots(id)).unwrap_or_default();
                self.outcome.result.join(&result);
                memory::join(&mut self.outcome.memory, &self.memory);
                None
            }
            (View::Variable { result, .. }, _) if holds => {
                Some(Known::Cell(result.id, Path::new()))
            }
            (View::AccessChain { base, indices, .. }, Some(Known::Cell(variable, mut path))) => {
                path.extend(self.path(base, indices));
                holds.then_some(Known::Cell(variable, path))
            }
            (View::Load { .. }, Some(Known::Cell(variable, path))) => {
                Some(Known::Holds(self.memory.entry(variable).or_default().part(&path)))
            }
            (View::Store { value, .. }, Some(Known::Cell(variable, path))) => {
                let roots = self.roots(value);
                self.memory.entry(variable).or_default().set_part(&path, &roots);
                None
            }
            (View::AccessChain { result, base, indices }, Some(Known::Holds(roots))) if holds => {
                inst = self.index_resource(result, base, indices.first().and_then(Operand::id));
                Some(Known::Holds(roots))
            }
            (View::Load { result, pointer }, Some(Known::Holds(roots))) if holds => {
                let (load, roots) = self.load_resources(result, pointer, roots);
                inst = load;
                Some(Known::Holds(roots))
            }
            (View::Copy { .. }, known) if holds => known,
            (View::Extract { composite, path, .. }, Some(Known::Holds(roots))) => {
                holds.then(|| Known::Holds(roots.part(&self.path(composite, path))))
            }
            (View::Insert { part, composite, path, .. }, _) if holds => {
                let mut roots = self.roots(composite);
                roots.set_part(&self.path(composite, path), &self.roots(part));
                Some(Known::Holds(roots))
            }
            (View::Construct { result, .. }, _) if holds => {
                let mut roots = Roots::default();
                for (index, part) in (0..).zip(original.ids()) {
                    roots.set_part(
                        &self.path(result.id, &[Operand::Literal(index)]),
                        &self.roots(part),
                    );
                }
                Some(Known::Holds(roots))
            }
            _ if holds && matches!(inst.op, Op::Select | Op::Phi | Op::Undef) => {
                let mut roots = Roots::default();
                original.ids().for_each(|choice| _ = roots.join(&self.roots(choice)));
                Some(Known::Holds(roots))
            }
            (View::Call { callee, arguments, .. }, _) => {
                self.call(callee, arguments)?.and_then(|(copy, roots)| {
                    inst.retarget(copy.0);
                    holds.then_some(Known::Holds(roots))
                })
            }
            _ => {
                self.restore_handles(&mut inst);
                self.code.push(inst);
                return Ok(());
            }
        };
        // What is left moves handles about, and now moves integers.
        for operand in &mut inst.operands {
            if operand.id().is_some_and(|id| self.is_root(id)) {
                *operand = Operand::Id(self.legaliser.module.uint(0).id);
            }
        }
        if let Some(result) = &mut inst.result {
            result.ty = self.legaliser.types.lower(self.legaliser.module, result.ty);
            self.values.extend(known.map(|known| (result.id, known)));
        }
        self.code.push(inst);
        Ok(())
    }

    fn is_root(&self, id: Id) -> bool {
        self.legaliser
            .module
            .variable(id)
            .is_some_and(|it| self.legaliser.types.is_handle(it.pointer.ty))
    }

    fn known(&self, id: Id) -> Option<Known> {
        if self.is_root(id) {
            Some(Known::Holds(Roots::single(id)))
        } else if self.legaliser.statics.contains(&id) {
            Some(Known::Cell(id, Path::new()))
        } else {
            self.values.get(&id).cloned()
        }
    }

    fn roots(&self, id: Id) -> Roots {
        if let Some(Known::Holds(roots)) = self.known(id) { roots } else { Roots::default() }
    }

    /// The path that `indices` take into `whole`, or into what it points to.
    fn path(&self, whole: Id, indices: &[Operand]) -> Path {
        let module = &*self.legaliser.module;
        let mut ty = self.legaliser.old_types.get(whole).map(|&ty| module.pointee(ty));
        let step = |&index: &Operand| {
            let (is_short, known) = (
                module.length(ty?).is_none_or(|length| length <= MAX_FOLLOWED_ELEMENTS),
                index.literal().or_else(|| module.constant(index.id()?)),
            );
            ty = module.reached_type(ty?, &[index]);
            Some(known.filter(|_| is_short).unwrap_or(ELEMENT))
        };
        indices.iter().map_while(step).collect()
    }

    /// Turns the choice of one of an array of resources into its index.
    fn index_resource(&mut self, result: Value, base: Id, index: Option<Id>) -> Instruction {
        let ty = index.and_then(|index| self.legaliser.old_types.get(index));
        let op = match ty.map(|&ty| self.legaliser.module.ty(ty)) {
            None | Some(Type::Int { width: 32, signed: false }) => Op::CopyObject,
            Some(Type::Int { width: 32, .. }) => Op::Bitcast,
            _ => Op::UConvert,
        };
        Instruction::of_ids(op, Some(result), &[index.unwrap_or(base)])
    }

    /// Turns the load of a resource, or of an array of them, into their indices.
    fn load_resources(&mut self, result: Value, pointer: Id, roots: Roots) -> (Instruction, Roots) {
        let module = &mut *self.legaliser.module;
        if !matches!(module.ty(result.ty), Type::Array { .. }) {
            return (Instruction::of_ids(Op::CopyObject, Some(result), &[pointer]), roots);
        }
        let mut elements = Roots::default();
        let Some(length) = module.length(result.ty).filter(|&length| length <= MAX_COPIED_HANDLES)
        else {
            return (Instruction::of_ids(Op::Undef, Some(result), &[]), elements);
        };
        let indices: Vec<Id> = (0..length).map(|index| module.uint(index).id).collect();
        elements.set_part(&[ELEMENT], &roots);
        (Instruction::of_ids(Op::CompositeConstruct, Some(result), &indices), elements)
    }

    /// Gives an instruction that really uses handles the resources that they stand for.
    fn restore_handles(&mut self, inst: &mut Instruction) {
        let is_debug = inst.op == Op::ExtInst;
        for operand in inst.operands.iter_mut().filter(|_| !is_debug) {
            let Operand::Id(id) = operand else { continue };
            let Some(Known::Holds(roots)) = self.values.get(id) else { continue };
            let Legaliser { module, old_types, .. } = self.legaliser;
            let (Some(root), Some(&ty)) =
                (roots.root().and_then(|it| module.variable(it)), old_types.get(*id))
            else {
                self.unknown_root
                    .get_or_insert_with(|| (no_root(roots), module.last_location(&self.line)));
                continue;
            };
            let held = module.pointee(root.pointer.ty);
            let (resource, mut restored) = (module.innermost(held), root.pointer);
            if resource != held && module.pointee(ty) != held {
                let pointer = module.pointer_type(root.class, resource);
                restored =
                    module.emit(&mut self.code, Op::AccessChain, pointer, &[restored.id, *id]);
            }
            if module.pointer(ty).is_none() {
                restored = module.emit(&mut self.code, Op::Load, resource, &[restored.id]);
            }
            *id = restored.id;
        }
    }

    /// The copy to call in place of a dependent function, and the roots in its result.
    fn call(
        &mut self,
        callee: FunctionId,
        arguments: &[Operand],
    ) -> Result<Option<(FunctionId, Roots)>, Diagnostic> {
        let Some((function, statics)) = self.legaliser.dependent.get(&callee) else {
            return Ok(None);
        };
        // Each cell that the callee sees: its name there, and its variable and path here.
        let mut cells: Vec<_> =
            statics.iter().map(|&variable| (variable, variable, Path::new())).collect();
        let mut context = Context::default();
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            context.arguments.push(match argument.id().and_then(|id| self.known(id)) {
                Some(Known::Cell(variable, path)) => {
                    cells.push((parameter.id, variable, path));
                    Some(Known::Cell(parameter.id, Path::new()))
                }
                known => known,
            });
        }
        for (name, variable, path) in &cells {
            context.memory.insert(*name, self.memory.entry(*variable).or_default().part(path));
        }
        let (copy, outcome) = self.legaliser.specialise(callee, context)?;
        for (name, variable, path) in cells {
            if let Some(roots) = outcome.memory.get(&name) {
                self.memory.entry(variable).or_default().set_part(&path, roots);
            }
        }
        Ok(Some((copy, outcome.result)))
    }
}
