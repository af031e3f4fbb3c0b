//! Adding to a module.

use super::function::Function;
use super::id::{Id, TypeId};
use super::instruction::{Instruction, Operand, Value};
use super::module::{Global, Module, Variable};
use super::notes::Order;
use super::types::Type;
use rustc_hash::FxHashMap;
use spirv::{Capability, Op, StorageClass};

/// The most instructions that one change of layout may take.
const MAX_CONVERSION: usize = 200_000;

impl Module {
    /// An id that nothing has.
    pub fn fresh_id(&mut self) -> Id {
        self.last_id += 1;
        Id::new(self.last_id).expect("it is one more than a count")
    }

    /// A name for a new value of type `ty`.
    pub fn fresh_value(&mut self, ty: TypeId) -> Value {
        Value { ty, id: self.fresh_id() }
    }

    /// Declares a capability, and the extension that it needs in Vulkan 1.1.
    pub fn require(&mut self, capability: Capability) {
        let in_core = Capability::DrawParameters..=Capability::MultiView;
        if self.capabilities.insert(capability as u32) && !in_core.contains(&capability) {
            let extensions = crate::grammar::extensions_of(capability as u32);
            self.extensions.extend(extensions.first().map(|&name| name.to_owned()));
        }
    }

    /// Defines a global after all others, in place of any with its id.
    pub fn define(&mut self, id: Id, global: Global) {
        match &global {
            Global::Type(ty) if !ty.is_aggregate() => {
                self.types.entry(ty.clone()).or_insert(TypeId(id));
            }
            Global::Value(Instruction {
                op: op @ Op::Constant,
                result: Some(result),
                operands,
            }) => {
                self.constants.entry((*op, result.ty, operands.clone())).or_insert(id);
            }
            _ => {}
        }
        self.globals.insert(id, global);
    }

    /// Lets a module that was read be added to, without second copies of its types.
    pub fn index_globals(&mut self) {
        for (id, global) in std::mem::take(&mut self.globals).into_entries() {
            self.define(id, global);
        }
    }

    /// Adds a global that is like no other, whatever it looks like.
    pub fn add(&mut self, global: Global) -> Id {
        let id = self.fresh_id();
        self.define(id, global);
        id
    }

    /// Changes a global where it stands.
    pub fn edit_global(&mut self, id: Id, edit: impl FnOnce(&mut Global)) {
        if let Some(global) = self.globals.get_mut(id) {
            if let Global::Type(ty) = global {
                self.types.remove(ty);
            }
            edit(global);
        }
    }

    /// The one copy of a type, which must never be decorated.
    pub fn intern(&mut self, ty: Type) -> TypeId {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let id = self.fresh_id();
        self.types.insert(ty.clone(), TypeId(id));
        self.globals.insert(id, Global::Type(ty));
        TypeId(id)
    }

    /// The one copy of a constant.
    pub fn intern_constant(&mut self, op: Op, ty: TypeId, operands: Vec<Operand>) -> Value {
        let key = (op, ty, operands);
        if let Some(&id) = self.constants.get(&key) {
            return Value { ty, id };
        }
        let result = self.fresh_value(ty);
        let constant = Instruction { op, result: Some(result), operands: key.2.clone() };
        self.globals.insert(result.id, Global::Value(constant));
        self.constants.insert(key, result.id);
        result
    }

    /// The type of a pointer.
    pub fn pointer_type(&mut self, class: StorageClass, pointee: TypeId) -> TypeId {
        self.intern(Type::Pointer { class, pointee })
    }

    /// The unsigned integer type of 32 bits.
    pub fn uint_type(&mut self) -> TypeId {
        self.intern(Type::Int { width: 32, signed: false })
    }

    /// A constant of that type.
    pub fn uint(&mut self, value: u32) -> Value {
        let ty = self.uint_type();
        self.intern_constant(Op::Constant, ty, vec![Operand::Literal(value)])
    }

    /// The constant of type `ty` whose bits are all zero.
    pub fn null(&mut self, ty: TypeId) -> Value {
        self.intern_constant(Op::ConstantNull, ty, Vec::new())
    }

    /// Adds a variable that holds a `ty`, and returns the pointer to it.
    pub fn add_variable(
        &mut self,
        class: StorageClass,
        ty: TypeId,
        initialiser: Option<Id>,
    ) -> Value {
        let ty = self.pointer_type(class, ty);
        let pointer = self.fresh_value(ty);
        self.define(pointer.id, Global::Variable(Variable { pointer, class, initialiser }));
        pointer
    }

    /// Gives a copy of a function new ids, each with the notes of the old.
    pub fn renumber(&mut self, function: &mut Function) {
        let mut fresh = FxHashMap::default();
        function.each_definition(|old, _| {
            let new = self.fresh_id();
            if let Some(notes) = self.notes.get(old).cloned() {
                self.notes.insert(new, notes);
            }
            fresh.insert(old, new);
        });
        function.map_ids(|id| fresh.get(&id).copied().unwrap_or(id));
    }

    /// Appends an instruction to `code`, and returns its result.
    pub fn emit(
        &mut self,
        code: &mut Vec<Instruction>,
        op: Op,
        ty: TypeId,
        operands: &[Id],
    ) -> Value {
        let result = self.fresh_value(ty);
        code.push(Instruction::of_ids(op, Some(result), operands));
        result
    }

    /// Appends the extraction of a composite's part; none if it has no such part.
    pub fn extract(
        &mut self,
        code: &mut Vec<Instruction>,
        whole: Value,
        index: u32,
    ) -> Option<Value> {
        let ty = self.ty(whole.ty).part(Some(index))?;
        let (result, operands) =
            (self.fresh_value(ty), [Operand::Id(whole.id), Operand::Literal(index)]);
        code.push(Instruction {
            op: Op::CompositeExtract,
            result: Some(result),
            operands: operands.into(),
        });
        Some(result)
    }

    /// The type that `indices` lead to inside `ty`.
    pub fn reached_type(&self, mut ty: TypeId, indices: &[Operand]) -> Option<TypeId> {
        for index in indices {
            ty = match (self.ty(ty), *index) {
                (whole @ Type::Struct(_), Operand::Id(id)) => whole.part(self.constant(id))?,
                (whole, index) => whole.part(index.literal())?,
            };
        }
        Some(ty)
    }

    /// Swaps each row's index with the column's where a matrix of integers is stored by columns.
    /// Fails if `indices` lead nowhere, or end at such a matrix's row, which has no address.
    pub fn follow_storage(&self, mut ty: TypeId, indices: &mut [Operand]) -> Option<TypeId> {
        for at in 0..indices.len() {
            if self.notes(ty).matrix == Some(Order::ColumnMajor) {
                indices.get_mut(at..at + 2)?.reverse();
            }
            ty = self.reached_type(ty, &indices[at..=at])?;
        }
        Some(ty)
    }

    /// The number of parts of a composite type.
    pub fn length(&self, ty: TypeId) -> Option<u32> {
        match self.ty(ty) {
            Type::Vector { count, .. } | Type::Matrix { count, .. } => Some(*count),
            Type::Array { length, .. } => self.constant(*length),
            Type::Struct(members) => Some(members.len() as u32),
            _ => None,
        }
    }

    /// Rebuilds a value in another layout of its type; none if the types are not so related, or if
    /// that takes too much code.
    pub fn relayout(
        &mut self,
        code: &mut Vec<Instruction>,
        value: Value,
        to: TypeId,
    ) -> Option<Value> {
        let limit = code.len() + MAX_CONVERSION;
        self.relayout_within(code, value, to, limit)
    }

    fn relayout_within(
        &mut self,
        code: &mut Vec<Instruction>,
        value: Value,
        to: TypeId,
        limit: usize,
    ) -> Option<Value> {
        if value.ty == to {
            return Some(value);
        }
        match (self.ty(value.ty), self.ty(to)) {
            _ if code.len() > limit => return None,
            (Type::Int { .. }, Type::Bool) => {
                let zero = self.null(value.ty);
                return Some(self.emit(code, Op::INotEqual, to, &[value.id, zero.id]));
            }
            (Type::Bool, Type::Int { width: 32, .. }) => {
                let [one, zero] = [1, 0].map(|bit| {
                    self.intern_constant(Op::Constant, to, vec![Operand::Literal(bit)]).id
                });
                return Some(self.emit(code, Op::Select, to, &[value.id, one, zero]));
            }
            _ => {}
        }
        let is_turned = |ty| self.notes(ty).matrix == Some(Order::ColumnMajor);
        let is_transposed = is_turned(value.ty) != is_turned(to);
        let (count, mut parts) = (self.length(to)?, Vec::new());
        for index in 0..count {
            let wanted = self.ty(to).part(Some(index))?;
            let part = if is_transposed {
                let mut lanes = Vec::new();
                for other in 0..self.length(value.ty)? {
                    let vector = self.extract(code, value, other)?;
                    let lane = self.extract(code, vector, index)?;
                    lanes.push(
                        self.relayout_within(code, lane, self.ty(wanted).part(None)?, limit)?.id,
                    );
                }
                self.emit(code, Op::CompositeConstruct, wanted, &lanes)
            } else if self.length(value.ty)? == count && code.len() <= limit {
                let part = self.extract(code, value, index)?;
                self.relayout_within(code, part, wanted, limit)?
            } else {
                return None;
            };
            parts.push(part.id);
        }
        Some(self.emit(code, Op::CompositeConstruct, to, &parts))
    }
}
