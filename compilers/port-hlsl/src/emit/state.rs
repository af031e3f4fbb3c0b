//! The module under construction, and the block that is being written.

use crate::problem::Problem;
use crate::settings::Settings;
use crate::syntax::ast::Span;
use crate::text::source::Tokens;
use crate::typed::layout::Rule;
use crate::typed::program::Program;
use crate::typed::tree::FunctionId;
use crate::typed::types::{Resource, Type};
use port_spirv::ir::{
    self, Block, Global, Id, Instruction, Label, Module, Operand, Order, TypeId, Value,
};
use port_spirv::spec::{
    BuiltIn, Capability, Decoration, GlslStd450Op, Op, SourceLanguage, StorageClass,
};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Where an expression's value is. Its type is the expression's.
#[derive(Clone)]
pub(super) enum Place {
    /// It is in no memory.
    Value(Value),
    Memory(Chain),
    /// A row of a matrix of integers, which has no address where the matrix is stored by columns.
    Row(Chain),
    /// Some lanes of a place of this type.
    Lanes(Box<Place>, Type, Vec<u8>),
    /// The lane of this index in a vector that has no address.
    Lane(Box<Place>, Type, Value),
    /// The lowest bit and the width of a bitfield, in a place of this type.
    Bits(Box<Place>, Type, (u32, u32)),
    /// The field of this index in a texel that is such a struct.
    Part(Box<Place>, Type, usize),
    /// A pointer to a storage image, and a coordinate.
    Texel(Value, Rc<Resource>, Value),
    /// A global resource, or part of an array of them, from the index of its first.
    Resource(usize, Option<Value>),
}

/// An access chain that is not yet written.
#[derive(Clone)]
pub(super) struct Chain {
    pub base: Value,
    pub indices: Vec<Operand>,
}

/// The function that is being written.
#[derive(Default)]
pub(super) struct Frame {
    pub function: Option<FunctionId>,
    pub blocks: Vec<Block>,
    pub code: Vec<Instruction>,
    /// That of the open block; none where no path leads.
    pub label: Option<Label>,
    pub variables: Vec<Instruction>,
    pub locals: Vec<Option<Place>>,
    /// Where `break` and `continue` go, and whether any path has gone there.
    pub breaks: Vec<(Label, bool)>,
    pub continues: Vec<(Label, bool)>,
    pub line: Option<(u32, u32)>,
    pub span: Option<Span>,
    pub is_precise: bool,
}

pub(super) struct Emitter<'a> {
    pub program: &'a Program,
    pub source: &'a Tokens,
    pub settings: Settings,
    lists_sources: bool,
    pub module: Module,
    pub problems: Vec<Problem>,
    pub frame: Frame,
    /// By scalar, rows and columns.
    pub numeric_types: Vec<Option<TypeId>>,
    pub types: FxHashMap<(Type, Option<(Rule, Order)>), TypeId>,
    /// What the variable of each kind of resource holds.
    pub held_types: FxHashMap<(Rc<Resource>, Option<u32>), TypeId>,
    pub counter_type: Option<TypeId>,
    /// For each global, its variable or constant; and the counter of each that has one.
    pub globals: Vec<Option<Value>>,
    pub counters: FxHashMap<usize, Value>,
    /// For each function, its id and whether it is precise; and those that are yet to be written.
    pub functions: FxHashMap<(FunctionId, bool), ir::FunctionId>,
    pub pending: Vec<(FunctionId, bool)>,
    pub inputs: FxHashMap<BuiltIn, Value>,
    files: Vec<Option<Id>>,
    imports: FxHashMap<&'static str, Id>,
}

impl<'a> Emitter<'a> {
    pub fn new(
        program: &'a Program,
        source: &'a Tokens,
        settings: Settings,
        lists_sources: bool,
    ) -> Self {
        let mut module = Module::default();
        module.require(Capability::Shader);
        Self {
            program,
            source,
            settings,
            lists_sources,
            module,
            problems: Vec::new(),
            frame: Frame::default(),
            numeric_types: vec![None; 16 * 25],
            types: FxHashMap::default(),
            held_types: FxHashMap::default(),
            counter_type: None,
            globals: vec![None; program.globals.len()],
            counters: FxHashMap::default(),
            functions: FxHashMap::default(),
            pending: Vec::new(),
            inputs: FxHashMap::default(),
            files: vec![None; source.origins.files.len()],
            imports: FxHashMap::default(),
        }
    }

    /// Reports what SPIR-V cannot say, at the present expression, and gives a value to go on with.
    pub fn refuse(&mut self, problem: impl FnOnce(Span) -> Problem, ty: TypeId) -> Value {
        self.problems.push(problem(self.frame.span.unwrap_or(Span::NONE)));
        self.op(Op::Undef, ty, &[])
    }

    /// Says that the next instructions come from `span`.
    pub fn mark(&mut self, span: Span) {
        let Some(token) = self.source.tokens.get(span.first as usize) else { return };
        let (place, frame) = (token.place, &mut self.frame);
        frame.span = Some(span);
        if frame.line.replace((place.file, place.line)) == Some((place.file, place.line)) {
            return;
        }
        let file = *self.files[place.file as usize].get_or_insert_with(|| {
            let file = self
                .module
                .add(Global::String(self.source.origins.files[place.file as usize].name.clone()));
            let operands = vec![
                Operand::Literal(SourceLanguage::HLSL as u32),
                Operand::Literal(600),
                Operand::Id(file),
            ];
            self.module.sources.extend(self.lists_sources.then_some(Instruction {
                op: Op::Source,
                result: None,
                operands,
            }));
            file
        });
        frame.code.pop_if(|last| last.op == Op::Line);
        self.push(
            Op::Line,
            None,
            vec![Operand::Id(file), Operand::Literal(place.line), Operand::Literal(place.column)],
        );
    }

    pub fn push(&mut self, op: Op, result: Option<Value>, operands: Vec<Operand>) {
        self.frame.code.push(Instruction { op, result, operands });
    }

    /// An instruction that gives nothing.
    pub fn act(&mut self, op: Op, operands: &[Id]) {
        self.frame.code.push(Instruction::of_ids(op, None, operands));
    }

    pub fn op(&mut self, op: Op, ty: TypeId, operands: &[Id]) -> Value {
        let result = self.module.emit(&mut self.frame.code, op, ty, operands);
        if self.frame.is_precise && (Op::FNegate..=Op::Dot).contains(&op) && self.is_float(ty) {
            self.module.notes_mut(result.id).decorate(Decoration::NoContraction, &[]);
        }
        result
    }

    fn is_float(&self, ty: TypeId) -> bool {
        matches!(
            self.module.ty(self.module.lane(ty)),
            ir::Type::Float { .. } | ir::Type::Matrix { .. }
        )
    }

    pub fn op_with(&mut self, op: Op, ty: TypeId, operands: Vec<Operand>) -> Value {
        let result = self.module.fresh_value(ty);
        self.push(op, Some(result), operands);
        result
    }

    pub fn extended(
        &mut self,
        set: &'static str,
        number: u32,
        ty: TypeId,
        arguments: &[Id],
    ) -> Value {
        let set = *self
            .imports
            .entry(set)
            .or_insert_with(|| self.module.add(Global::Import(set.to_owned())));
        let operands = [Operand::Id(set), Operand::Literal(number)]
            .into_iter()
            .chain(arguments.iter().copied().map(Operand::Id));
        self.op_with(Op::ExtInst, ty, operands.collect())
    }

    pub fn standard(&mut self, op: GlslStd450Op, ty: TypeId, arguments: &[Id]) -> Value {
        self.extended("GLSL.std.450", op as u32, ty, arguments)
    }

    /// A pointer to a new variable of the function.
    pub fn variable(&mut self, ty: TypeId) -> Value {
        let ty = self.module.pointer_type(StorageClass::Function, ty);
        let (pointer, class) =
            (self.module.fresh_value(ty), Operand::Literal(StorageClass::Function as u32));
        self.frame.variables.push(Instruction {
            op: Op::Variable,
            result: Some(pointer),
            operands: vec![class],
        });
        pointer
    }

    pub fn label(&mut self) -> Label {
        Label(self.module.fresh_id())
    }

    pub fn begin(&mut self, label: Label) {
        (self.frame.label, self.frame.line) = (Some(label), None);
        self.frame.code.clear();
    }

    /// Ends the open block. Returns whether there was one.
    pub fn end(&mut self, op: Op, operands: &[Id]) -> bool {
        self.act(op, operands);
        self.close()
    }

    /// Like [`end`](Self::end), after the terminator has been pushed.
    pub fn close(&mut self) -> bool {
        let code = std::mem::take(&mut self.frame.code);
        self.frame.label.take().map(|label| self.frame.blocks.push(Block { label, code })).is_some()
    }
}

impl Chain {
    pub fn of(base: Value) -> Self {
        Self { base, indices: Vec::new() }
    }

    pub fn then(mut self, index: Value) -> Self {
        self.indices.push(Operand::Id(index.id));
        self
    }
}
