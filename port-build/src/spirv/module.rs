//! A module in memory, arranged so that an id leads straight to all that is known about it.

use super::instruction::{Id, Instruction, Operand};
use port_model::Location;
use rspirv::spirv::{Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::collections::BTreeSet;

static MISSING: Instruction =
    Instruction { op: Op::Nop, ty: 0, id: 0, operands: SmallVec::new_const() };

#[derive(Clone, Debug, Default)]
pub(crate) struct Module {
    pub version: u32,
    /// One more than the highest id.
    pub bound: Id,
    pub capabilities: BTreeSet<u32>,
    pub extensions: BTreeSet<String>,
    /// The addressing model and the memory model.
    pub models: [u32; 2],
    pub entry_points: Vec<Entry>,
    /// `OpSource` and its continuations.
    pub sources: Vec<Instruction>,
    /// The names and decorations of each id.
    pub notes: FxHashMap<Id, Vec<Instruction>>,
    pub functions: Vec<Function>,
    /// Everything else that has an id outside functions, definitions before uses.
    globals: Vec<Instruction>,
    positions: FxHashMap<Id, usize>,
    /// Types and constants that need no second copy, by their instruction without its id.
    interned: FxHashMap<Instruction, Id>,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub model: u32,
    pub function: Id,
    pub name: String,
    pub interface: Vec<Id>,
    pub modes: Vec<Instruction>,
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    /// The `OpLine` before it.
    pub line: Option<Instruction>,
    /// Its `OpFunction`.
    pub head: Instruction,
    pub parameters: Vec<Instruction>,
    /// Its blocks, end to end; nothing for a declaration.
    pub body: Vec<Instruction>,
}

impl Function {
    pub fn id(&self) -> Id {
        self.head.id
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.line.iter().chain([&self.head]).chain(&self.parameters).chain(&self.body)
    }

    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        let head = self.line.iter_mut().chain([&mut self.head]);
        head.chain(&mut self.parameters).chain(&mut self.body)
    }

    pub fn callees(&self) -> impl Iterator<Item = Id> {
        self.body.iter().filter(|inst| inst.op == Op::FunctionCall).map(|call| call.word(0))
    }

    /// The type of each of its values.
    pub fn value_types(&self) -> FxHashMap<Id, Id> {
        self.instructions().filter(|inst| inst.ty != 0).map(|inst| (inst.id, inst.ty)).collect()
    }

    /// Inserts `code` where the first block's variables end.
    pub fn prepend(&mut self, code: impl IntoIterator<Item = Instruction>) {
        let variables = self.body.iter().rposition(|inst| inst.op == Op::Variable);
        let at = (variables.unwrap_or(0) + 1).min(self.body.len());
        self.body.splice(at..at, code);
    }
}

impl Module {
    pub fn fresh_id(&mut self) -> Id {
        self.bound = self.bound.max(1) + 1;
        self.bound - 1
    }

    pub fn globals(&self) -> impl Iterator<Item = &Instruction> {
        self.globals.iter().filter(|global| global.op != Op::Nop)
    }

    pub fn variables(&self) -> impl Iterator<Item = &Instruction> {
        self.globals.iter().filter(|global| global.op == Op::Variable)
    }

    /// Where `id` stands among the globals.
    pub fn position(&self, id: Id) -> Option<usize> {
        self.positions.get(&id).copied()
    }

    /// The global called `id`, or an `OpNop`.
    pub fn global(&self, id: Id) -> &Instruction {
        self.position(id).map_or(&MISSING, |position| &self.globals[position])
    }

    /// The type of a global, or of a value among a function's [`Function::value_types`].
    pub fn type_of(&self, locals: &FxHashMap<Id, Id>, value: Id) -> Id {
        locals.get(&value).copied().unwrap_or(self.global(value).ty)
    }

    /// The globals among `ids`, in order.
    pub fn globals_among(&self, ids: &FxHashSet<Id>) -> impl Iterator<Item = &Instruction> {
        let mut positions: Vec<usize> = ids.iter().filter_map(|&id| self.position(id)).collect();
        positions.sort_unstable();
        positions.into_iter().map(|position| &self.globals[position])
    }

    /// A copy with one entry point, and only the functions and globals among `reached`.
    pub fn with_only(&self, entry: &Entry, reached: &FxHashSet<Id>) -> Self {
        let functions = self.functions.iter().filter(|function| reached.contains(&function.id()));
        let functions: Vec<_> = functions.cloned().collect();
        let globals: Vec<_> = self.globals_among(reached).cloned().collect();
        let defined = globals.iter().chain(functions.iter().flat_map(Function::instructions));
        let notes =
            defined.filter_map(|inst| Some((inst.id, self.notes.get(&inst.id)?.clone()))).collect();
        Self {
            capabilities: self.capabilities.clone(),
            extensions: self.extensions.clone(),
            entry_points: vec![entry.clone()],
            sources: self.sources.clone(),
            notes,
            functions,
            positions: globals.iter().map(|global| global.id).zip(0..).collect(),
            globals,
            interned: FxHashMap::default(),
            ..*self
        }
    }

    /// Drops the globals and functions that are not `live`, with their notes.
    pub fn retain(&mut self, live: &FxHashSet<Id>) {
        let (functions, dead): (Vec<_>, Vec<_>) = std::mem::take(&mut self.functions)
            .into_iter()
            .partition(|function| live.contains(&function.id()));
        self.functions = functions;
        for inst in dead.iter().flat_map(Function::instructions) {
            self.notes.remove(&inst.id);
        }
        self.positions.clear();
        self.interned.clear();
        for global in std::mem::take(&mut self.globals) {
            if live.contains(&global.id) {
                self.push_global(global);
            } else {
                self.notes.remove(&global.id);
            }
        }
    }

    /// Changes a global where it stands.
    pub fn edit_global(&mut self, id: Id, edit: impl FnOnce(&mut Instruction)) {
        if let Some(position) = self.position(id) {
            let global = &mut self.globals[position];
            self.interned.remove(&Instruction { id: 0, ..global.clone() });
            edit(global);
        }
    }

    /// Adds a global after all others, in place of any with its id.
    pub fn push_global(&mut self, global: Instruction) {
        if let Some(old) = self.positions.insert(global.id, self.globals.len()) {
            self.globals[old] = MISSING.clone();
        }
        // Aggregates differ by their decorations, and variables by being there.
        let distinct = matches!(
            global.op,
            Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::Variable | Op::ExtInst
        );
        if !distinct {
            self.interned.entry(Instruction { id: 0, ..global.clone() }).or_insert(global.id);
        }
        self.globals.push(global);
    }

    /// The type or constant with these operands, which is added if it is missing.
    pub fn intern(&mut self, op: Op, ty: Id, operands: impl IntoIterator<Item = Operand>) -> Id {
        let wanted = Instruction::new(op, ty, 0, operands);
        if let Some(&id) = self.interned.get(&wanted) {
            return id;
        }
        let id = self.fresh_id();
        self.push_global(Instruction { id, ..wanted });
        id
    }

    pub fn integer_type(&mut self, width: u32, signed: bool) -> Id {
        self.intern(Op::TypeInt, 0, [width, signed.into()].map(Operand::Literal))
    }

    pub fn pointer_type(&mut self, class: u32, pointee: Id) -> Id {
        self.intern(Op::TypePointer, 0, [Operand::Literal(class), Operand::Id(pointee)])
    }

    pub fn uint(&mut self, value: u32) -> Id {
        let ty = self.integer_type(32, false);
        self.intern(Op::Constant, ty, [Operand::Literal(value)])
    }

    /// Appends an instruction to `code`, and returns its result.
    pub fn emit(&mut self, code: &mut Vec<Instruction>, op: Op, ty: Id, operands: &[Id]) -> Id {
        let id = self.fresh_id();
        code.push(Instruction::of_ids(op, ty, id, operands));
        id
    }

    /// Appends the extraction of a composite's part, which is of type `ty`.
    pub fn emit_extract(
        &mut self,
        code: &mut Vec<Instruction>,
        ty: Id,
        whole: Id,
        index: u32,
    ) -> Id {
        let id = self.fresh_id();
        code.push(Instruction::new(
            Op::CompositeExtract,
            ty,
            id,
            [Operand::Id(whole), Operand::Literal(index)],
        ));
        id
    }

    /// The value of a constant of up to 32 bits.
    pub fn constant(&self, id: Id) -> Option<u32> {
        let constant = self.global(id);
        (constant.op == Op::Constant && constant.word(1) == 0).then(|| constant.word(0))
    }

    /// What a pointer type points at; any other type itself.
    pub fn pointee(&self, ty: Id) -> Id {
        let pointer = self.global(ty);
        if pointer.op == Op::TypePointer { pointer.word(1) } else { ty }
    }

    /// The storage class of a pointer type.
    pub fn class(&self, ty: Id) -> Option<StorageClass> {
        let pointer = self.global(ty);
        StorageClass::from_u32(pointer.word(0)).filter(|_| pointer.op == Op::TypePointer)
    }

    /// A type without the arrays around it.
    pub fn innermost(&self, mut ty: Id) -> Id {
        while matches!(self.global(ty).op, Op::TypeArray | Op::TypeRuntimeArray) {
            ty = self.global(ty).word(0);
        }
        ty
    }

    /// The place that an `OpLine` names.
    pub fn line_location(&self, line: &Instruction) -> Location {
        Location::new(self.global(line.word(0)).string(0), line.word(1))
    }

    /// The source line of the last instruction of `code`.
    pub fn last_location(&self, code: &[Instruction]) -> Option<Location> {
        code.iter().rfind(|inst| inst.op == Op::Line).map(|line| self.line_location(line))
    }

    /// Each function's index, by its id.
    pub fn function_indices(&self) -> FxHashMap<Id, usize> {
        self.functions.iter().enumerate().map(|(index, function)| (function.id(), index)).collect()
    }

    /// Runs `edit` on each function, with the rest of the module at hand.
    pub fn edit_functions(&mut self, mut edit: impl FnMut(&mut Self, &mut Function)) {
        let mut functions = std::mem::take(&mut self.functions);
        functions.iter_mut().for_each(|function| edit(self, function));
        self.functions = functions;
    }
}
