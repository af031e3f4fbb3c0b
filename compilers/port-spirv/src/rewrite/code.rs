//! Replaces instructions one by one, with code that may branch and loop.

use crate::ir::{
    Block, Function, FunctionId, Global, Id, IdMap, Instruction, Label, Module, Operand, Type,
    TypeId, Value, View,
};
use port_model::{Diagnostic, Kind, Location};
use spirv::{Decoration, FunctionControl, GlslStd450Op, MemorySemantics, Op, Scope, StorageClass};

pub(crate) const GLSL: &str = "GLSL.std.450";

/// The code of a function, as it is being written.
pub(crate) struct Code<'a> {
    pub module: &'a mut Module,
    /// The type of each local value.
    types: IdMap<TypeId>,
    blocks: Vec<Block>,
    open: Block,
    /// Each `OpSampledImage` with its block, outside which it may not be used.
    combined: IdMap<(Instruction, Label)>,
    line: Option<Instruction>,
    glsl: Option<Id>,
}

/// Has `edit` write each instruction anew. It never sees phis, merges and terminators.
pub(crate) fn rewrite(
    module: &mut Module,
    mut edit: impl FnMut(&mut Code<'_>, Instruction) -> Result<(), String>,
) -> Result<(), Diagnostic> {
    let mut functions = std::mem::take(&mut module.functions);
    let mut code = Code::new(module);
    let outcome = functions.iter_mut().try_for_each(|function| {
        code.function(function, &mut edit).map_err(|cause| {
            let place = code.place().or_else(|| code.module.place(function.id));
            Diagnostic::of(Kind::Unsupported, cause).at(place, "")
        })
    });
    module.functions = functions;
    outcome
}

/// Adds a function that returns nothing.
pub(crate) fn add_function(
    module: &mut Module,
    parameters: &[Value],
    body: impl FnOnce(&mut Code<'_>),
) -> FunctionId {
    let (result, id) = (module.intern(Type::Void), FunctionId(module.fresh_id()));
    let types = parameters.iter().map(|it| it.ty).collect();
    let ty = module.intern(Type::Function { result, parameters: types });
    let mut code = Code::new(module);
    parameters.iter().for_each(|it| _ = code.types.insert(it.id, it.ty));
    body(&mut code);
    code.act(Op::Return, &[]);
    let (blocks, control) = (code.finish(), FunctionControl::NONE);
    let parameters = parameters.to_vec();
    module.functions.push(Function { id, result, ty, control, line: None, parameters, blocks });
    id
}

/// Drops what the passes have left unused, and lists what they have added.
pub(crate) fn tidy(module: &mut Module) {
    let reaches = module.reaches();
    module.list_interfaces(&reaches);
    module.prune(Vec::new());
}

/// Adds a buffer whose only member is an array of `element`, of any length if none is given.
pub(crate) fn add_buffer(
    module: &mut Module,
    class: StorageClass,
    (element, stride): (TypeId, u32),
    length: Option<u32>,
) -> Value {
    let array = match length {
        Some(length) => Type::Array { element, length: module.uint(length).id },
        None => Type::RuntimeArray { element },
    };
    let array = TypeId(module.add(Global::Type(array)));
    module.notes_mut(array).decorate(Decoration::ArrayStride, &[stride]);
    let block = TypeId(module.add(Global::Type(Type::Struct(vec![array]))));
    let notes = module.notes_mut(block).decorate(Decoration::Block, &[]);
    notes.member_mut(0).decorate(Decoration::Offset, &[0]);
    module.add_variable(class, block, None)
}

pub(crate) fn bind(module: &mut Module, variable: Id, binding: port_model::Binding) {
    module
        .notes_mut(variable)
        .decorate(Decoration::DescriptorSet, &[binding.set])
        .decorate(Decoration::Binding, &[binding.binding]);
}

impl<'a> Code<'a> {
    fn new(module: &'a mut Module) -> Self {
        let open = Block { label: Label(module.fresh_id()), code: Vec::new() };
        let (types, blocks, combined, line, glsl) = Default::default();
        Self { module, types, blocks, open, combined, line, glsl }
    }

    fn function(
        &mut self,
        function: &mut Function,
        edit: &mut impl FnMut(&mut Self, Instruction) -> Result<(), String>,
    ) -> Result<(), String> {
        function.each_definition(|id, ty| _ = ty.map(|ty| self.types.insert(id, ty)));
        self.line = function.line.clone();
        let (mut ends, mut starts) = (IdMap::default(), IdMap::default());
        for Block { label, code } in std::mem::take(&mut function.blocks) {
            starts.insert(label.0, ());
            self.block(label, code, edit)?;
            ends.insert(label.0, self.open.label.0);
            self.start(label);
        }
        function.blocks = std::mem::take(&mut self.blocks);
        for block in function.blocks.iter_mut().filter(|it| starts.contains(it.label.0)) {
            for phi in block.code.iter_mut().filter(|it| it.op == Op::Phi) {
                phi.map_ids(|id| ends.get(id).copied().unwrap_or(id));
            }
        }
        Ok(())
    }

    fn block(
        &mut self,
        label: Label,
        mut code: Vec<Instruction>,
        edit: &mut impl FnMut(&mut Self, Instruction) -> Result<(), String>,
    ) -> Result<(), String> {
        self.open.label = label;
        let is_last = |it: &Instruction| {
            it.is_terminator() || matches!(it.op, Op::LoopMerge | Op::SelectionMerge)
        };
        let mut end = code.split_off(code.iter().position(is_last).unwrap_or(code.len()));
        let body =
            code.split_off(code.iter().rposition(|it| it.op == Op::Phi).map_or(0, |n| n + 1));
        self.open.code = code;

        // A loop's header must stay one block, so its work moves to the next.
        let mut continuing = None;
        if let Some(View::Merge { merge, continuing: Some(next) }) = end.first().map(|it| it.view())
            && body.iter().any(|it| !it.is_line())
        {
            let (mut header, work) = (end.remove(0), self.label());
            let targets = end.last().map(Instruction::successors).unwrap_or_default();
            if next == label {
                header.operands[1] = Operand::Id(continuing.insert(self.label()).0);
            } else if targets.len() > 1 && !targets.contains(&merge) && !targets.contains(&next) {
                return Err("a loop starts with a choice that has no merge".into());
            }
            self.open.code.push(header);
            self.jump(work);
        }
        for inst in body {
            if inst.op == Op::Line {
                self.line = Some(inst.clone());
            }
            edit(self, inst)?;
        }
        continuing.into_iter().for_each(|label| self.jump(label));
        self.open.code.append(&mut end);
        Ok(())
    }

    fn finish(mut self) -> Vec<Block> {
        self.blocks.push(self.open);
        self.blocks
    }

    fn place(&self) -> Option<Location> {
        self.module.last_location(&self.line)
    }

    fn label(&mut self) -> Label {
        Label(self.module.fresh_id())
    }

    fn start(&mut self, label: Label) {
        self.blocks.push(std::mem::replace(&mut self.open, Block { label, code: Vec::new() }));
    }

    /// Ends the block, and goes on in a new one.
    fn jump(&mut self, label: Label) {
        self.act(Op::Branch, &[label.0]);
        self.start(label);
    }

    /// `id` with its type. What has none, as a label, counts as void.
    pub fn value(&mut self, id: Id) -> Value {
        let global = || Some(self.module.global(id)?.value()?.ty);
        let ty = self.types.get(id).copied().or_else(global);
        Value { ty: ty.unwrap_or_else(|| self.module.intern(Type::Void)), id }
    }

    pub fn push(&mut self, mut inst: Instruction) {
        if let Some(Operand::Id(first)) = inst.operands.first_mut()
            && let Some((combining, label)) = self.combined.get(*first)
            && *label != self.open.label
        {
            let again = combining.clone();
            *first = self.repeat(again).map_or(*first, |it| it.id);
        }
        if let Some(result) = inst.result {
            self.types.insert(result.id, result.ty);
            if inst.op == Op::SampledImage {
                self.combined.insert(result.id, (inst.clone(), self.open.label));
            }
        }
        self.open.code.push(inst);
    }

    /// Adds `inst` under a new name.
    pub fn repeat(&mut self, inst: Instruction) -> Option<Value> {
        let result = inst.result.map(|it| self.module.fresh_value(it.ty));
        if let Some((old, new)) = inst.result.zip(result) {
            let decorations = self.module.notes(old.id).decorations.clone();
            if !decorations.is_empty() {
                self.module.notes_mut(new.id).decorations = decorations;
            }
        }
        self.push(Instruction { result, ..inst });
        result
    }

    pub fn op_with(&mut self, op: Op, ty: TypeId, operands: Vec<Operand>) -> Value {
        let result = self.module.fresh_value(ty);
        self.push(Instruction { op, result: Some(result), operands });
        result
    }

    pub fn op(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Value {
        self.op_with(op, ty, operands.iter().map(|it| Operand::Id(it.id)).collect())
    }

    /// An instruction without a result.
    pub fn act(&mut self, op: Op, operands: &[Id]) {
        self.push(Instruction::of_ids(op, None, operands));
    }

    /// Makes `result`, which the old code defined, stand for `value`.
    pub fn define(&mut self, result: Value, value: Value) {
        self.push(Instruction::of_ids(Op::CopyObject, Some(result), &[value.id]));
    }

    pub fn extended(&mut self, op: GlslStd450Op, ty: TypeId, arguments: &[Value]) -> Value {
        let set = *self.glsl.get_or_insert_with(|| {
            let import = Global::Import(GLSL.into());
            let known = self.module.globals().find(|(_, it)| **it == import).map(|(id, _)| id);
            known.unwrap_or_else(|| self.module.add(import))
        });
        let operands = [Operand::Id(set), Operand::Literal(op as u32)].into_iter();
        let operands = operands.chain(arguments.iter().map(|it| Operand::Id(it.id)));
        self.op_with(Op::ExtInst, ty, operands.collect())
    }

    /// Runs `then` if `condition` holds. Gives its value, or else `otherwise`.
    pub fn when(
        &mut self,
        condition: Value,
        otherwise: Option<Value>,
        then: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        let (before, taken, merge) = (self.open.label, self.label(), self.label());
        let operands = vec![Operand::Id(merge.0), Operand::Literal(0)];
        self.push(Instruction { op: Op::SelectionMerge, result: None, operands });
        self.act(Op::BranchConditional, &[condition.id, taken.0, merge.0]);
        self.start(taken);
        let (value, after) = (then(self), self.open.label);
        self.jump(merge);
        let (value, otherwise) = value.zip(otherwise)?;
        let sources = [value.id, after.0, otherwise.id, before.0].map(Operand::Id);
        Some(self.op_with(Op::Phi, value.ty, sources.into()))
    }

    /// A loop over a counter that starts at `first`. Each turn asks `goes_on`, and if so runs `body`,
    /// which gives the next count.
    pub fn count(
        &mut self,
        first: Value,
        goes_on: impl FnOnce(&mut Self, Value) -> Value,
        body: impl FnOnce(&mut Self, Value) -> Value,
    ) {
        let [header, test, work, next, merge] = [(); 5].map(|()| self.label());
        let (before, following) = (self.open.label, self.module.fresh_value(first.ty));
        self.jump(header);
        let sources = [first.id, before.0, following.id, next.0].map(Operand::Id);
        let counter = self.op_with(Op::Phi, first.ty, sources.into());
        let operands = vec![Operand::Id(merge.0), Operand::Id(next.0), Operand::Literal(0)];
        self.push(Instruction { op: Op::LoopMerge, result: None, operands });
        self.jump(test);
        let condition = goes_on(self, counter);
        self.act(Op::BranchConditional, &[condition.id, work.0, merge.0]);
        self.start(work);
        let value = body(self, counter);
        self.define(following, value);
        self.jump(next);
        self.act(Op::Branch, &[header.0]);
        self.start(merge);
    }

    pub fn call(&mut self, function: FunctionId, arguments: &[Id]) {
        let void = self.module.intern(Type::Void);
        let operands = [&[function.0], arguments].concat().into_iter().map(Operand::Id);
        self.op_with(Op::FunctionCall, void, operands.collect());
    }

    /// Waits for the group, and for what it wrote to `groupshared` memory.
    pub fn barrier(&mut self) {
        let order = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        let operands = [Scope::Workgroup as u32, Scope::Workgroup as u32, order.bits()];
        let operands = operands.map(|it| self.module.uint(it).id);
        self.act(Op::ControlBarrier, &operands);
    }
}
