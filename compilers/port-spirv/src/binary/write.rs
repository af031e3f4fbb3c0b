//! Writes a module in the order that SPIR-V demands, with ids numbered from one.

use super::facts;
use crate::ir::{
    Decorated, Entry, Function, Global, Id, Instruction, Module, Notes, Operand, Reach,
};
use rustc_hash::FxHashSet;
use spirv::{Decoration, MAGIC_NUMBER, Op, StorageClass};
use std::collections::BTreeSet;

const BOUND_WORD: usize = 3;

/// How much is written that no driver needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detail {
    Bare,
    Names,
    /// Names, and all that a linker needs.
    Linkable,
}

/// A part of a module that is a module itself.
pub(crate) struct Selection<'a> {
    pub entry_points: &'a [Entry],
    pub reach: &'a Reach,
    pub capabilities: &'a BTreeSet<u32>,
    pub extensions: &'a BTreeSet<String>,
    pub detail: Detail,
}

/// The words of a whole module, with all that a linker needs.
pub fn write(module: &Module) -> Vec<u32> {
    let Module { entry_points, capabilities, extensions, .. } = module;
    let (reach, detail) = (&module.everything(), Detail::Linkable);
    write_selection(module, &Selection { entry_points, reach, capabilities, extensions, detail })
}

pub(crate) fn write_selection(module: &Module, selection: &Selection<'_>) -> Vec<u32> {
    use Operand::{Id as I, Literal as L};
    let words = vec![MAGIC_NUMBER, module.version, 0, 0, 0];
    let mut out = Writer { words, numbers: vec![0; module.last_id as usize + 1], count: 0 };
    let reach = selection.reach;
    let globals: Vec<(Id, &Global)> =
        reach.globals.iter().filter_map(|&id| Some((id, module.global(id)?))).collect();
    let functions: Vec<&Function> =
        reach.functions.iter().map(|&at| &module.functions[at]).collect();

    for &capability in selection.capabilities {
        out.instruction(Op::Capability, &[L(capability)], &[]);
    }
    for extension in selection.extensions {
        out.instruction(Op::Extension, &Operand::string(extension), &[]);
    }
    out.globals(&globals, |global| matches!(global, Global::Import(_)));
    out.instruction(Op::MemoryModel, &[L(module.addressing as u32), L(module.memory as u32)], &[]);
    out.entry_points(selection.entry_points);
    out.globals(&globals, |global| matches!(global, Global::String(_)));
    let mut seen = FxHashSet::default();
    for source in module.sources.chunk_by(|_, next| next.op == Op::SourceContinued) {
        if source[0].ids().all(|file| reach.contains(file)) && seen.insert(source) {
            source.iter().for_each(|inst| out.code(inst));
        }
    }

    let mut noted: Vec<(Id, &Notes)> = Vec::new();
    let mut note = |id| {
        if let Some(notes) = module.notes.get(id) {
            noted.push((id, notes));
        }
    };
    globals.iter().for_each(|&(id, _)| note(id));
    functions.iter().for_each(|function| function.each_definition(|id, _| note(id)));
    if selection.detail > Detail::Bare {
        noted.iter().for_each(|&(id, notes)| out.names(id, notes, selection.detail));
    }
    for &(id, notes) in &noted {
        out.decorations(id, notes);
        if let (Some((name, kind)), Detail::Linkable) = (&notes.linkage, selection.detail) {
            let rest = [Operand::string(name), vec![L(*kind as u32)]].concat();
            out.instruction(Op::Decorate, &[I(id), L(Decoration::LinkageAttributes as u32)], &rest);
        }
    }

    let is_text = |global: &Global| matches!(global, Global::Import(_) | Global::String(_));
    out.globals(&globals, |global| !is_text(global) && !global.is_debug());
    out.globals(&globals, Global::is_debug);
    let (declarations, definitions): (Vec<_>, Vec<_>) =
        functions.into_iter().partition(|function| function.is_declaration());
    declarations.into_iter().chain(definitions).for_each(|function| out.function(function));
    out.words[BOUND_WORD] = out.count + 1;
    out.words
}

struct Writer {
    words: Vec<u32>,
    /// The written number of each id; zero until it first appears.
    numbers: Vec<u32>,
    count: u32,
}

impl Writer {
    fn entry_points(&mut self, entries: &[Entry]) {
        use Operand::{Id as I, Literal as L};
        for entry in entries {
            let mut rest = Operand::string(&entry.name);
            rest.extend(entry.interface.iter().copied().map(I));
            self.instruction(Op::EntryPoint, &[L(entry.model as u32), I(entry.function.0)], &rest);
        }
        // Modes belong to a function, which several entry points may share.
        let mut functions = FxHashSet::default();
        for entry in entries.iter().filter(|entry| functions.insert(entry.function)) {
            for mode in &entry.modes {
                let has_ids = matches!(mode.operands[..], [I(_), ..]);
                let op = if has_ids { Op::ExecutionModeId } else { Op::ExecutionMode };
                self.instruction(op, &[I(entry.function.0), L(mode.kind)], &mode.operands);
            }
        }
    }

    fn names(&mut self, id: Id, notes: &Notes, detail: Detail) {
        // Other tools take the first name.
        let facts = if detail == Detail::Linkable { facts::encode(notes) } else { Vec::new() };
        for name in [&notes.name].into_iter().chain(&facts).filter(|name| !name.is_empty()) {
            self.instruction(Op::Name, &[Operand::Id(id)], &Operand::string(name));
        }
        for (index, member) in (0..).zip(&notes.members).filter(|(_, it)| !it.name.is_empty()) {
            let head = [Operand::Id(id), Operand::Literal(index)];
            self.instruction(Op::MemberName, &head, &Operand::string(&member.name));
        }
    }

    fn decorations(&mut self, id: Id, notes: &Notes) {
        use Operand::{Id as I, Literal as L};
        for decoration @ Decorated { kind, operands, is_text } in &notes.decorations {
            let op = match (is_text, decoration.has_ids()) {
                (true, _) => Op::DecorateString,
                (_, true) => Op::DecorateId,
                _ => Op::Decorate,
            };
            self.instruction(op, &[I(id), L(*kind)], operands);
        }
        for (index, member) in (0..).zip(&notes.members) {
            for Decorated { kind, operands, is_text } in &member.decorations {
                let op = if *is_text { Op::MemberDecorateString } else { Op::MemberDecorate };
                self.instruction(op, &[I(id), L(index), L(*kind)], operands);
            }
        }
    }

    fn globals(&mut self, globals: &[(Id, &Global)], is_wanted: impl Fn(&Global) -> bool) {
        use Operand::{Id as I, Literal as L};
        for &(id, global) in globals {
            match global {
                _ if !is_wanted(global) => {}
                Global::Type(ty) => {
                    let (op, operands) = ty.encode();
                    self.instruction(op, &[I(id)], &operands);
                }
                Global::Value(inst) => self.code(inst),
                Global::Variable(variable) => {
                    let class: StorageClass = variable.class;
                    let head = [I(variable.pointer.ty.0), I(id), L(class as u32)];
                    self.instruction(Op::Variable, &head, variable.initialiser.map(I).as_slice());
                }
                Global::String(text) => {
                    self.instruction(Op::String, &[I(id)], &Operand::string(text))
                }
                Global::Import(name) => {
                    self.instruction(Op::ExtInstImport, &[I(id)], &Operand::string(name));
                }
            }
        }
    }

    fn function(&mut self, function: &Function) {
        use Operand::{Id as I, Literal as L};
        if let Some(line) = function.line.as_ref().filter(|_| !function.is_declaration()) {
            self.code(line);
        }
        let rest = [L(function.control.bits()), I(function.ty.0)];
        self.instruction(Op::Function, &[I(function.result.0), I(function.id.0)], &rest);
        for parameter in &function.parameters {
            self.instruction(Op::FunctionParameter, &[I(parameter.ty.0), I(parameter.id)], &[]);
        }
        for block in &function.blocks {
            self.instruction(Op::Label, &[I(block.label.0)], &[]);
            for inst in &block.code {
                self.code(inst);
            }
        }
        self.instruction(Op::FunctionEnd, &[], &[]);
    }

    fn code(&mut self, inst: &Instruction) {
        match inst.result {
            Some(it) => self.instruction(
                inst.op,
                &[Operand::Id(it.ty.0), Operand::Id(it.id)],
                &inst.operands,
            ),
            None => self.instruction(inst.op, &[], &inst.operands),
        }
    }

    fn instruction(&mut self, op: Op, head: &[Operand], rest: &[Operand]) {
        self.words.push(((1 + head.len() + rest.len()) as u32) << 16 | op as u32);
        self.operands(head);
        self.operands(rest);
    }

    fn operands(&mut self, mut operands: &[Operand]) {
        let numbers = self.numbers.as_mut_slice();
        while let [operand, rest @ ..] = operands {
            self.words.push(match *operand {
                Operand::Literal(word) => word,
                Operand::Id(id) => {
                    let number = &mut numbers[id.get() as usize];
                    if *number == 0 {
                        self.count += 1;
                        *number = self.count;
                    }
                    *number
                }
            });
            operands = rest;
        }
    }
}
