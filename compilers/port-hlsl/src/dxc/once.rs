//! Has the initialiser of a header's `static` run once, however many files include it.
//!
//! DXC runs initialisers in the order of the source. So a marked variable before and after each such
//! declaration shows where its code is, and that code is put under a flag which the files share.

use super::draft::Draft;
use super::plan::Plan;
use super::scan::Declarations;
use port_spirv::ir::{
    Block, Function, Id, IdMap, Instruction, Label, Module, Operand, Type, TypeId, View,
};
use port_spirv::spec::{Op, StorageClass};

/// The starts of the marks' names, which end in the index of the declaration's first variable.
const BEGIN: &str = "__port_begin_";
const END: &str = "__port_end_";

pub(super) fn mark_initialisers(declarations: &Declarations, draft: &mut Draft) {
    let (source, mut last_item) = (draft.source, None);
    for (index, variable) in declarations.variables.iter().enumerate() {
        let name = variable.head.name;
        let item = &declarations.items[declarations.items.partition_point(|item| item.end <= name)];
        let is_shared =
            source.tokens[name].place.file != 0 && source.has(variable.ty.clone(), "static");
        // Only a call can give a constant's initialiser an effect.
        let matters = !source.has(variable.ty.clone(), "const")
            || source.has(variable.initialiser.clone(), "(");
        if is_shared && matters && last_item.replace(item) != Some(item) {
            draft.before(item.start, &format!("static int {BEGIN}{index} = 0;"));
            draft.after(item.end - 1, &format!("static int {END}{index} = 0;"));
        }
    }
}

pub(super) fn guard_initialisers(module: &mut Module, plan: &Plan) {
    if !module.variables().any(|variable| module.name(variable.pointer.id).contains(BEGIN)) {
        return;
    }
    let (types, starts): (_, Vec<_>) =
        (module.value_types(), module.entry_points.iter().map(|it| it.function).collect());
    for index in (0..module.functions.len())
        .filter(|&at| starts.contains(&module.functions[at].id))
        .collect::<Vec<_>>()
    {
        let mut guard = Guard { module, plan, types: &types, blocks: Vec::new(), open: None };
        for Block { label, code } in std::mem::take(&mut guard.module.functions[index].blocks) {
            guard.blocks.push(Block { label, code: Vec::new() });
            code.into_iter().for_each(|inst| guard.take(inst));
        }
        module.functions[index].blocks = guard.blocks;
    }
}

struct Guard<'a, 'p> {
    module: &'a mut Module,
    plan: &'a Plan<'p>,
    types: &'a IdMap<TypeId>,
    blocks: Vec<Block>,
    /// The block and the position at which the code of the present declaration starts.
    open: Option<(usize, usize)>,
}

impl Guard<'_, '_> {
    fn take(&mut self, inst: Instruction) {
        let stored = if let View::Store { pointer, .. } = inst.view() {
            self.module.name(pointer)
        } else {
            ""
        };
        let last = self.blocks.len() - 1;
        if stored.contains(BEGIN) {
            self.open = Some((last, self.blocks[last].code.len()));
        } else if let Some((_, index)) = stored.split_once(END) {
            if let Some((start, index)) = self.open.take().zip(index.parse().ok()) {
                self.close(start, index);
            }
        } else {
            self.blocks[last].code.push(inst);
        }
    }

    fn close(&mut self, (block, at): (usize, usize), index: usize) {
        let (module, source) = (&mut *self.module, self.plan.source);
        let Some(variable) = self.plan.declarations.variables.get(index) else { return };
        let mut identity = format!(
            "{} in {}",
            variable.head.qualified(source),
            source.location(variable.head.name).file
        );
        if source.has(variable.ty.clone(), "const") {
            let code = || self.blocks[block..].iter().flat_map(|block| &block.code).skip(at);
            if !has_effects(module, self.types, code()) {
                return;
            }
            identity += &source.join(variable.initialiser.clone());
            let stored =
                code().filter(|inst| inst.op == Op::Store).filter_map(|inst| inst.ids().next());
            for id in stored.filter(|&id| module.variable(id).is_some()).collect::<Vec<Id>>() {
                module.notes_mut(id).identity = Some(format!("{} of {identity}", module.name(id)));
            }
        }
        let boolean = module.intern(Type::Bool);
        let [no, yes] = [Op::ConstantFalse, Op::ConstantTrue]
            .map(|op| module.intern_constant(op, boolean, Vec::new()).id);
        let flag = module.add_variable(StorageClass::Private, boolean, Some(no)).id;
        module.notes_mut(flag).identity = Some(format!("whether set: {identity}"));

        let [first_time, after] = [(); 2].map(|()| module.fresh_id());
        let head = &mut self.blocks[block].code;
        let mut code = head.split_off(at);
        code.insert(0, Instruction::of_ids(Op::Store, None, &[flag, yes]));
        let is_done = module.emit(head, Op::Load, boolean, &[flag]);
        head.push(Instruction {
            op: Op::SelectionMerge,
            result: None,
            operands: vec![Operand::Id(after), Operand::Literal(0)],
        });
        head.push(Instruction::of_ids(
            Op::BranchConditional,
            None,
            &[is_done.id, after, first_time],
        ));
        self.blocks.insert(block + 1, Block { label: Label(first_time), code });
        self.blocks.last_mut().expect("one has just been added").code.push(Instruction::of_ids(
            Op::Branch,
            None,
            &[after],
        ));
        self.blocks.push(Block { label: Label(after), code: Vec::new() });
    }
}

/// Whether `code` is atomic, or calls something that is imported or writes more than its own variables.
fn has_effects<'a>(
    module: &Module,
    types: &IdMap<TypeId>,
    code: impl Iterator<Item = &'a Instruction>,
) -> bool {
    let (mut callees, mut is_atomic) = (Vec::new(), false);
    for inst in code {
        is_atomic |= inst.is_atomic();
        callees.extend(inst.ids().next().filter(|_| inst.op == Op::FunctionCall));
    }
    let writes = |inst: &Instruction| match inst.view() {
        View::Store { pointer, .. } => types
            .get(pointer)
            .and_then(|&ty| module.pointer(ty))
            .is_none_or(|(class, _)| class != StorageClass::Function),
        _ => inst.is_atomic() || inst.op == Op::ImageWrite,
    };
    let acts = |function: &Function| function.is_declaration() || function.code().any(writes);
    is_atomic || module.reach_from(callees).functions.iter().any(|&at| acts(&module.functions[at]))
}
