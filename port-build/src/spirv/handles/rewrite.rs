//! Follows roots through one function, while turning its handles into integers.

use super::memory::{self, ELEMENT, Memory, Path, Roots, Value};
use super::{Context, Legaliser, Outcome};
use crate::spirv::{Function, Id, Instruction, Operand};
use port_model::Diagnostic;
use rspirv::spirv::{Capability, Decoration, Op};
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_COPIED_HANDLES: u32 = 4096;

impl Legaliser<'_> {
    pub(super) fn rewrite(
        &mut self,
        function: &mut Function,
        context: &Context,
    ) -> Result<Outcome, Diagnostic> {
        let mut block_starts = FxHashMap::default();
        let parameters = function.parameters.iter().zip(&context.arguments);
        let arguments: FxHashMap<_, _> =
            parameters.filter_map(|(p, value)| Some((p.id, value.clone()?))).collect();
        // A loop may bring other roots back to its start; then the function is walked again.
        loop {
            let mut walk = Walk {
                legaliser: self,
                types: function.value_types(),
                values: arguments.clone(),
                memory: context.memory.clone(),
                block_starts: &mut block_starts,
                walked: FxHashSet::default(),
                is_stale: false,
                unknown_root_at: None,
                outcome: Outcome::default(),
                code: Vec::new(),
            };
            function.body.iter().try_for_each(|inst| walk.step(inst.clone()))?;
            let Walk { is_stale: false, unknown_root_at, outcome, code, .. } = walk else {
                continue;
            };
            if let Some(at) = unknown_root_at {
                let place = self
                    .module
                    .last_location(&code[..at])
                    .or_else(|| self.module.place(function.id()));
                return Err(Diagnostic::new(
                    "which resource is used here is not known until the shader runs",
                )
                .at(place, "")
                .help("use each resource in a branch of its own, or index an array of resources"));
            }
            function.body = code;
            let signature = self.types.lower(self.module, function.head.word(1));
            function.head.set_word(1, signature);
            for inst in function.parameters.iter_mut().chain([&mut function.head]) {
                if self.types.is_handle(inst.ty) {
                    // Such as `NonWritable`, which the root has too and an integer may not.
                    self.module.remove_notes(inst.id, |note| {
                        inst.op != Op::Function && note.op == Op::Decorate
                    });
                }
                inst.ty = self.types.lower(self.module, inst.ty);
            }
            return Ok(outcome);
        }
    }
}

struct Walk<'a, 'm> {
    legaliser: &'a mut Legaliser<'m>,
    /// The type that each local value had before.
    types: FxHashMap<Id, Id>,
    values: FxHashMap<Id, Value>,
    memory: Memory,
    block_starts: &'a mut FxHashMap<Id, Memory>,
    walked: FxHashSet<Id>,
    is_stale: bool,
    /// Where in `code` a handle was first used without a root.
    unknown_root_at: Option<usize>,
    outcome: Outcome,
    code: Vec<Instruction>,
}

impl Walk<'_, '_> {
    fn step(&mut self, mut inst: Instruction) -> Result<(), Diagnostic> {
        let holds = self.legaliser.types.holds_handles(inst.ty);
        let (first, second) = (inst.word(0), inst.word(1));
        let value = match (inst.op, self.value(first)) {
            (Op::Label, _) => {
                if !self.walked.is_empty() {
                    self.memory = self.block_starts.get(&inst.id).cloned().unwrap_or_default();
                }
                self.walked.insert(inst.id);
                None
            }
            (Op::Branch | Op::BranchConditional | Op::Switch, _) => {
                for target in inst.uses().skip(usize::from(inst.op != Op::Branch)) {
                    let changed =
                        memory::join(self.block_starts.entry(target).or_default(), &self.memory);
                    self.is_stale |= changed && self.walked.contains(&target);
                }
                None
            }
            (Op::Return | Op::ReturnValue, _) => {
                let result = self.roots(first);
                self.outcome.result.join(&result);
                memory::join(&mut self.outcome.memory, &self.memory);
                None
            }
            (Op::Variable, _) if holds => Some(Value::Cell(inst.id, Path::new())),
            (Op::AccessChain | Op::InBoundsAccessChain, Some(Value::Cell(variable, mut path))) => {
                let module = &self.legaliser.module;
                let indices = inst.words_from(1).map(|index| module.constant(index).unwrap_or(0));
                path.extend(self.path(module.pointee(self.type_of(first)), indices));
                holds.then_some(Value::Cell(variable, path))
            }
            (Op::Load, Some(Value::Cell(variable, path))) => {
                Some(Value::Holds(self.memory.entry(variable).or_default().part(&path)))
            }
            (Op::Store, Some(Value::Cell(variable, path))) => {
                let roots = self.roots(second);
                self.memory.entry(variable).or_default().set_part(&path, &roots);
                None
            }
            (Op::AccessChain | Op::InBoundsAccessChain | Op::Load, Some(Value::Holds(roots)))
                if holds =>
            {
                Some(Value::Holds(self.index_resource(&mut inst, roots)))
            }
            (Op::CopyObject | Op::CopyLogical, value) if holds => value,
            (Op::CompositeExtract, Some(Value::Holds(roots))) => holds.then(|| {
                Value::Holds(roots.part(&self.path(self.type_of(first), inst.words_from(1))))
            }),
            (Op::CompositeInsert, _) if holds => {
                let mut roots = self.roots(second);
                roots.set_part(&self.path(inst.ty, inst.words_from(2)), &self.roots(first));
                Some(Value::Holds(roots))
            }
            (Op::CompositeConstruct | Op::Select | Op::Phi | Op::Undef, _) if holds => {
                let mut roots = Roots::default();
                for (index, part) in (0..).zip(inst.words_from(0)) {
                    let step = (inst.op == Op::CompositeConstruct).then_some(index);
                    let mut placed = Roots::default();
                    placed.set_part(&self.path(inst.ty, step.into_iter()), &self.roots(part));
                    roots.join(&placed);
                }
                Some(Value::Holds(roots))
            }
            (Op::FunctionCall, _) => self.call(&mut inst)?.filter(|_| holds),
            _ => {
                self.restore_handles(&mut inst);
                self.code.push(inst);
                return Ok(());
            }
        };
        // What is left moves handles about, and now moves integers.
        for operand in &mut inst.operands {
            if matches!(*operand, Operand::Id(id) if self.is_root(id)) {
                *operand = Operand::Id(self.legaliser.module.uint(0));
            }
        }
        inst.ty = self.legaliser.types.lower(self.legaliser.module, inst.ty);
        self.values.extend(value.map(|value| (inst.id, value)));
        self.code.push(inst);
        Ok(())
    }

    fn type_of(&self, id: Id) -> Id {
        let known = self.types.get(&id).or_else(|| self.legaliser.statics.get(&id));
        known.copied().unwrap_or(self.legaliser.module.global(id).ty)
    }

    fn is_root(&self, id: Id) -> bool {
        let global = self.legaliser.module.global(id);
        global.op == Op::Variable && self.legaliser.types.is_handle(global.ty)
    }

    fn value(&self, id: Id) -> Option<Value> {
        if self.is_root(id) {
            Some(Value::Holds(Roots::single(id)))
        } else if self.legaliser.statics.contains_key(&id) {
            Some(Value::Cell(id, Path::new()))
        } else {
            self.values.get(&id).cloned()
        }
    }

    fn roots(&self, id: Id) -> Roots {
        match self.value(id) {
            Some(Value::Holds(roots)) => roots,
            _ => Roots::default(),
        }
    }

    /// The path that `indices` take into `ty`.
    fn path(&self, mut ty: Id, indices: impl Iterator<Item = u32>) -> Path {
        let step = |index: u32| {
            let def = self.legaliser.module.global(ty);
            let is_struct = def.op == Op::TypeStruct;
            ty = def.word(if is_struct { index as usize } else { 0 });
            if is_struct { index } else { ELEMENT }
        };
        indices.map(step).collect()
    }

    /// Turns the choice of one of an array of resources, or the load of some, into their indices.
    fn index_resource(&mut self, inst: &mut Instruction, roots: Roots) -> Roots {
        let index =
            inst.operands.get(1).filter(|_| inst.is_access_chain()).map(|index| index.word());
        let index_type = index.map(|index| self.type_of(index));
        let module = &mut *self.legaliser.module;
        let (uint, loaded) = (module.integer_type(32, false), module.global(inst.ty).clone());
        if loaded.op == Op::TypeArray {
            let length =
                module.constant(loaded.word(1)).filter(|&length| length <= MAX_COPIED_HANDLES);
            let indices: Vec<Id> =
                (0..length.unwrap_or(0)).map(|index| module.uint(index)).collect();
            *inst = Instruction::of_ids(Op::CompositeConstruct, inst.ty, inst.id, &indices);
            let mut elements = Roots::default();
            if length.is_some() {
                elements.set_part(&[ELEMENT], &roots);
            }
            return elements;
        }
        let op = match index_type {
            Some(ty) if module.global(ty).word(0) != 32 => Op::UConvert,
            Some(ty) if ty != uint => Op::Bitcast,
            _ => Op::CopyObject,
        };
        *inst = Instruction::of_ids(op, inst.ty, inst.id, &[index.unwrap_or(inst.word(0))]);
        roots
    }

    /// Gives an instruction that really uses handles the resources that they stand for.
    fn restore_handles(&mut self, inst: &mut Instruction) {
        let is_debug = inst.op == Op::ExtInst;
        for operand in inst.operands.iter_mut().filter(|_| !is_debug) {
            let Operand::Id(id) = operand else { continue };
            let Some(Value::Holds(roots)) = self.values.get(id) else { continue };
            let Some(root) = roots.root() else {
                self.unknown_root_at.get_or_insert(self.code.len());
                continue;
            };
            let ty = self.type_of(*id);
            let module = &mut *self.legaliser.module;
            let variable = module.global(root).clone();
            let (held, start) = (module.pointee(variable.ty), self.code.len());
            let resource = module.innermost(held);
            let mut restored = root;
            if resource != held && module.pointee(ty) != held {
                let pointer = module.pointer_type(variable.word(0), resource);
                restored = module.emit(&mut self.code, Op::AccessChain, pointer, &[root, *id]);
            }
            if module.class(ty).is_none() {
                restored = module.emit(&mut self.code, Op::Load, resource, &[restored]);
            }
            if resource != held
                && module.capabilities.contains(&(Capability::ShaderNonUniform as u32))
            {
                self.code[start..]
                    .iter()
                    .for_each(|new| module.decorate(new.id, Decoration::NonUniform, &[]));
            }
            *id = restored;
        }
    }

    fn call(&mut self, call: &mut Instruction) -> Result<Option<Value>, Diagnostic> {
        let Some((callee, statics)) = self.legaliser.dependent.get(&call.word(0)) else {
            return Ok(None);
        };
        // Each cell that the callee sees: its name there, and its variable and path here.
        let mut cells: Vec<_> =
            statics.iter().map(|&variable| (variable, variable, Path::new())).collect();
        let mut context = Context::default();
        for (parameter, argument) in callee.parameters.iter().zip(call.words_from(1)) {
            context.arguments.push(match self.value(argument) {
                Some(Value::Cell(variable, path)) => {
                    cells.push((parameter.id, variable, path));
                    Some(Value::Cell(parameter.id, Path::new()))
                }
                value => value,
            });
        }
        for (name, variable, path) in &cells {
            context.memory.insert(*name, self.memory.entry(*variable).or_default().part(path));
        }
        let outcome = self.legaliser.specialise(call.word(0), context)?;
        for (name, variable, path) in cells {
            if let Some(roots) = outcome.memory.get(&name) {
                self.memory.entry(variable).or_default().set_part(&path, roots);
            }
        }
        call.set_word(0, outcome.function);
        Ok(Some(Value::Holds(outcome.result)))
    }
}
