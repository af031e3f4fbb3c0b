//! A module, arranged so that an id leads straight to all that is known about it.

use super::function::Function;
use super::id::{FunctionId, Id, IdMap, TypeId};
use super::instruction::{Instruction, Operand, Value};
use super::notes::Notes;
use super::types::Type;
use super::view::View;
use port_model::Location;
use rustc_hash::FxHashMap;
use spirv::{
    AddressingModel, Capability, ExecutionMode, ExecutionModel, MemoryModel, Op, StorageClass,
};
use std::collections::BTreeSet;

/// A SPIR-V module.
#[derive(Clone, Debug)]
pub struct Module {
    /// The version, as the header has it.
    pub version: u32,
    /// Its capabilities, as numbers, so that newer ones pass through.
    pub capabilities: BTreeSet<u32>,
    /// Its extensions.
    pub extensions: BTreeSet<String>,
    /// Whether it has pointers with addresses.
    pub addressing: AddressingModel,
    /// Its memory model.
    pub memory: MemoryModel,
    /// Where a device can start.
    pub entry_points: Vec<Entry>,
    /// `OpSource` and its continuations.
    pub sources: Vec<Instruction>,
    /// Its functions.
    pub functions: Vec<Function>,
    /// The highest id that is in use.
    pub(crate) last_id: u32,
    /// Definitions come before their uses.
    pub(crate) globals: IdMap<Global>,
    pub(crate) notes: IdMap<Notes>,
    /// Types and constants that need no second copy.
    pub(crate) types: FxHashMap<Type, TypeId>,
    pub(crate) constants: FxHashMap<(Op, TypeId, Vec<Operand>), Id>,
}

/// Anything with an id that stands outside functions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Global {
    /// A type.
    Type(Type),
    /// A constant, an undefined value, or debug information.
    Value(Instruction),
    /// A variable.
    Variable(Variable),
    /// A string, such as a file's name.
    String(String),
    /// The name of a set of extended instructions.
    Import(String),
}

/// A global variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    /// The pointer to it.
    pub pointer: Value,
    /// Where it lives.
    pub class: StorageClass,
    /// Its first value.
    pub initialiser: Option<Id>,
}

/// An entry point.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its stage.
    pub model: ExecutionModel,
    /// Where it starts.
    pub function: FunctionId,
    /// The name that a pipeline asks for.
    pub name: String,
    /// The variables that it lists.
    pub interface: Vec<Id>,
    /// How it runs.
    pub modes: Vec<Mode>,
}

/// An execution mode. Its kind is a number, so that newer ones pass through.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mode {
    /// Which mode it is.
    pub kind: u32,
    /// Its operands.
    pub operands: Vec<Operand>,
}

impl Mode {
    /// A mode whose operands are numbers.
    pub fn new(kind: ExecutionMode, values: &[u32]) -> Self {
        Self { kind: kind as u32, operands: values.iter().copied().map(Operand::Literal).collect() }
    }

    /// Whether it is of this kind.
    pub fn is(&self, kind: ExecutionMode) -> bool {
        self.kind == kind as u32
    }
}

impl Entry {
    /// The threads of a compute shader's group.
    pub fn group_size(&self) -> Option<[u32; 3]> {
        use Operand::Literal;
        match self.modes.iter().find(|mode| mode.is(ExecutionMode::LocalSize))?.operands[..] {
            [Literal(x), Literal(y), Literal(z)] => Some([x, y, z]),
            _ => None,
        }
    }
}

impl Variable {
    /// Whether it is bound through a descriptor.
    pub fn is_descriptor(&self) -> bool {
        use StorageClass::{StorageBuffer, Uniform, UniformConstant};
        matches!(self.class, Uniform | UniformConstant | StorageBuffer)
    }
}

impl Global {
    /// Visits each id that it uses.
    pub fn each_use(&self, mut visit: impl FnMut(Id)) {
        match self {
            Self::Type(ty) => ty.encode().1.iter().filter_map(Operand::id).for_each(visit),
            Self::Value(inst) => inst.each_use(visit),
            Self::Variable(variable) => {
                visit(variable.pointer.ty.0);
                variable.initialiser.into_iter().for_each(visit);
            }
            Self::String(_) | Self::Import(_) => {}
        }
    }

    /// Replaces every id that it uses or defines.
    pub fn map_ids(&mut self, mut map: impl FnMut(Id) -> Id) {
        match self {
            Self::Type(ty) => ty.map_ids(map),
            Self::Value(inst) => inst.map_ids(map),
            Self::Variable(Variable { pointer, initialiser, .. }) => {
                *pointer = Value { ty: TypeId(map(pointer.ty.0)), id: map(pointer.id) };
                *initialiser = initialiser.map(map);
            }
            Self::String(_) | Self::Import(_) => {}
        }
    }

    /// The value that it is, if it is one.
    pub fn value(&self) -> Option<Value> {
        match self {
            Self::Value(inst) => inst.result,
            Self::Variable(variable) => Some(variable.pointer),
            _ => None,
        }
    }

    /// Whether it is debug information, which may refer to what comes after it.
    pub fn is_debug(&self) -> bool {
        matches!(
            self,
            Self::Value(Instruction { op: Op::ExtInst | Op::ExtInstWithForwardRefsKHR, .. })
        )
    }
}

impl Default for Module {
    /// An empty module for Vulkan 1.1.
    fn default() -> Self {
        Self {
            version: 0x1_0300,
            capabilities: BTreeSet::new(),
            extensions: BTreeSet::new(),
            addressing: AddressingModel::Logical,
            memory: MemoryModel::GLSL450,
            entry_points: Vec::new(),
            sources: Vec::new(),
            functions: Vec::new(),
            last_id: 0,
            globals: IdMap::default(),
            notes: IdMap::default(),
            types: FxHashMap::default(),
            constants: FxHashMap::default(),
        }
    }
}

impl Module {
    /// Whether it declares a capability.
    pub fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    /// Each global, definitions before uses.
    pub fn globals(&self) -> impl Iterator<Item = (Id, &Global)> {
        self.globals.iter()
    }

    /// The global called `id`.
    pub fn global(&self, id: Id) -> Option<&Global> {
        self.globals.get(id)
    }

    /// Each global variable.
    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.globals().filter_map(|(_, global)| match global {
            Global::Variable(variable) => Some(*variable),
            _ => None,
        })
    }

    /// The global variable called `id`.
    pub fn variable(&self, id: Id) -> Option<Variable> {
        if let Some(Global::Variable(variable)) = self.global(id) { Some(*variable) } else { None }
    }

    /// What a type is.
    ///
    /// # Panics
    /// If `ty` is not one of this module's. Reading refuses a module that names anything else as a type.
    pub fn ty(&self, ty: TypeId) -> &Type {
        match self.globals.get(ty.0) {
            Some(Global::Type(ty)) => ty,
            _ => panic!("{} is no type of this module", ty.0),
        }
    }

    /// What is said about `id`.
    pub fn notes(&self, id: impl Into<Id>) -> &Notes {
        self.notes.get(id.into()).unwrap_or(Notes::EMPTY)
    }

    /// What is said about `id`, to change.
    pub fn notes_mut(&mut self, id: impl Into<Id>) -> &mut Notes {
        self.notes.get_or_default(id.into())
    }

    /// The name of `id`; empty if it has none.
    pub fn name(&self, id: impl Into<Id>) -> &str {
        &self.notes(id).name
    }

    /// Where `id` is declared.
    pub fn place(&self, id: impl Into<Id>) -> Option<Location> {
        self.notes(id).place.clone()
    }

    /// The value of an integer constant, if it fits 32 bits.
    pub fn constant(&self, id: Id) -> Option<u32> {
        let Some(Global::Value(inst)) = self.global(id) else { return None };
        match (inst.op, inst.operands.as_slice()) {
            (
                Op::Constant,
                &[Operand::Literal(low)] | &[Operand::Literal(low), Operand::Literal(0)],
            ) => Some(low),
            _ => None,
        }
    }

    /// The text of a string, or the name of a set of extended instructions.
    pub fn text(&self, id: Id) -> Option<&str> {
        match self.global(id)? {
            Global::String(text) | Global::Import(text) => Some(text),
            _ => None,
        }
    }

    /// The storage class and the pointee of a pointer type.
    pub fn pointer(&self, ty: TypeId) -> Option<(StorageClass, TypeId)> {
        if let Type::Pointer { class, pointee } = *self.ty(ty) {
            Some((class, pointee))
        } else {
            None
        }
    }

    /// What a pointer type points at; any other type itself.
    pub fn pointee(&self, ty: TypeId) -> TypeId {
        if let Type::Pointer { pointee, .. } = *self.ty(ty) { pointee } else { ty }
    }

    /// A type without the arrays around it.
    pub fn innermost(&self, mut ty: TypeId) -> TypeId {
        while let Type::Array { element, .. } | Type::RuntimeArray { element } = *self.ty(ty) {
            ty = element;
        }
        ty
    }

    /// The lanes of a vector type; any other type itself.
    pub fn lane(&self, ty: TypeId) -> TypeId {
        if let Type::Vector { lane, .. } = *self.ty(ty) { lane } else { ty }
    }

    /// The type of every value, global or local.
    pub fn value_types(&self) -> IdMap<TypeId> {
        let mut types = IdMap::default();
        for value in self.globals().filter_map(|(_, global)| global.value()) {
            types.insert(value.id, value.ty);
        }
        for function in &self.functions {
            function.each_definition(|id, ty| {
                if let Some(ty) = ty {
                    types.insert(id, ty);
                }
            });
        }
        types
    }

    /// Each function's index, by its id.
    pub fn function_indices(&self) -> IdMap<usize> {
        let mut indices = IdMap::default();
        for (index, function) in self.functions.iter().enumerate() {
            indices.insert(function.id.0, index);
        }
        indices
    }

    /// The source line of the last of `code`.
    pub fn last_location<'a>(
        &self,
        code: impl IntoIterator<Item = &'a Instruction>,
    ) -> Option<Location> {
        match code.into_iter().filter(|inst| inst.op == Op::Line).last()?.view() {
            View::Line { file, line } => Some(Location::new(self.text(file)?, line)),
            _ => None,
        }
    }

    /// Runs `edit` on each function, with the rest of the module at hand.
    pub fn edit_functions(&mut self, mut edit: impl FnMut(&mut Self, &mut Function)) {
        let mut functions = std::mem::take(&mut self.functions);
        functions.iter_mut().for_each(|function| edit(self, function));
        self.functions = functions;
    }
}
