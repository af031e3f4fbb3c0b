//! Writes a module in the order that SPIR-V demands, with ids numbered from one.

use super::instruction::{Id, Instruction, Operand};
use super::module::Module;
use super::notes::is_name;
use rspirv::spirv::{MAGIC_NUMBER, Op};
use rustc_hash::FxHashSet;

const BOUND_WORD: usize = 3;

pub(crate) fn write(module: &Module) -> Vec<u32> {
    let locals = || module.functions.iter().flat_map(|function| function.instructions());
    // Growing by doubling would set the peak of a link's memory.
    let most = module.globals().chain(locals()).chain(module.notes.values().flatten());
    let mut words = Vec::with_capacity(most.map(|inst| 3 + inst.operands.len()).sum());
    words.extend([MAGIC_NUMBER, module.version, 0, 0, 0]);
    let mut out = Writer { words, numbers: vec![0; module.bound as usize], count: 0 };
    let is_debug = |op| matches!(op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR);
    let is_early = |op| matches!(op, Op::ExtInstImport | Op::String);

    for &capability in &module.capabilities {
        out.bare(Op::Capability, [Operand::Literal(capability)]);
    }
    for extension in &module.extensions {
        out.bare(Op::Extension, Operand::string(extension));
    }
    out.all(module.globals().filter(|global| global.op == Op::ExtInstImport));
    out.bare(Op::MemoryModel, module.models.map(Operand::Literal));
    for entry in &module.entry_points {
        let head = [Operand::Literal(entry.model), Operand::Id(entry.function)];
        let interface = entry.interface.iter().copied().map(Operand::Id);
        out.bare(
            Op::EntryPoint,
            head.into_iter().chain(Operand::string(&entry.name)).chain(interface),
        );
    }
    // Modes belong to a function, which several entry points may share.
    let mut functions = FxHashSet::default();
    let distinct = module.entry_points.iter().filter(|entry| functions.insert(entry.function));
    out.all(distinct.flat_map(|entry| &entry.modes));
    out.all(module.globals().filter(|global| global.op == Op::String));
    out.all(&module.sources);

    let defined = module.globals().chain(locals()).filter(|inst| inst.id != 0);
    let notes = defined.flat_map(|inst| module.notes_of(inst.id));
    let (names, decorations): (Vec<_>, Vec<_>) = notes.partition(|note| is_name(note));
    out.all(names.into_iter().chain(decorations));

    out.all(module.globals().filter(|global| !is_early(global.op) && !is_debug(global.op)));
    out.all(module.globals().filter(|global| is_debug(global.op)));
    for declaration in module.functions.iter().filter(|function| function.body.is_empty()) {
        out.all(declaration.instructions().filter(|inst| !inst.is_line()));
        out.bare(Op::FunctionEnd, []);
    }
    for definition in module.functions.iter().filter(|function| !function.body.is_empty()) {
        out.all(definition.instructions());
        out.bare(Op::FunctionEnd, []);
    }
    out.words[BOUND_WORD] = out.count + 1;
    out.words
}

struct Writer {
    words: Vec<u32>,
    /// The written number of each id; zero until it first appears.
    numbers: Vec<Id>,
    count: Id,
}

impl Writer {
    fn bare(&mut self, op: Op, operands: impl IntoIterator<Item = Operand>) {
        self.all([&Instruction::new(op, 0, 0, operands)]);
    }

    fn all<'a>(&mut self, instructions: impl IntoIterator<Item = &'a Instruction>) {
        for inst in instructions {
            let start = self.words.len();
            self.words.push(inst.op as u32);
            [inst.ty, inst.id].into_iter().filter(|&id| id != 0).for_each(|id| self.id(id));
            for &operand in &inst.operands {
                match operand {
                    Operand::Id(id) => self.id(id),
                    Operand::Literal(word) => self.words.push(word),
                }
            }
            self.words[start] |= ((self.words.len() - start) as u32) << 16;
        }
    }

    fn id(&mut self, id: Id) {
        let Some(number) = self.numbers.get_mut(id as usize) else { return self.words.push(0) };
        if *number == 0 {
            self.count += 1;
            *number = self.count;
        }
        self.words.push(*number);
    }
}
