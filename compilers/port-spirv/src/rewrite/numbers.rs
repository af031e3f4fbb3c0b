//! Arithmetic and memory, in few words. Unless a type is given, a result has its first operand's.

use super::code::Code;
use crate::ir::{Global, Operand, Type, TypeId, Value};
use spirv::{BuiltIn, Decoration, Op, Scope, StorageClass};

impl Code<'_> {
    pub fn uint(&mut self, value: u32) -> Value {
        self.module.uint(value)
    }

    pub fn lanes(&self, ty: TypeId) -> u32 {
        if let Type::Vector { count, .. } = *self.module.ty(ty) { count } else { 1 }
    }

    /// The bits of each lane of a number.
    pub fn width(&self, ty: TypeId) -> u32 {
        match *self.module.ty(self.module.lane(ty)) {
            Type::Int { width, .. } | Type::Float { width } => width,
            _ => 0,
        }
    }

    pub fn is_signed(&self, ty: TypeId) -> bool {
        matches!(self.module.ty(self.module.lane(ty)), Type::Int { signed: true, .. })
    }

    pub fn is_float(&self, ty: TypeId) -> bool {
        matches!(self.module.ty(self.module.lane(ty)), Type::Float { .. })
    }

    /// The scalar `lane`, or a vector of it.
    pub fn vector(&mut self, lane: TypeId, count: u32) -> TypeId {
        if count == 1 { lane } else { self.module.intern(Type::Vector { lane, count }) }
    }

    /// The type with the lanes of `shape`, each a `lane`.
    pub fn like(&mut self, shape: TypeId, lane: Type) -> TypeId {
        let lane = self.module.intern(lane);
        self.vector(lane, self.lanes(shape))
    }

    /// The number of type `ty` with these bits in each lane.
    pub fn bits(&mut self, ty: TypeId, bits: u64) -> Value {
        let (lane, unused) = (self.module.lane(ty), 64 - self.width(ty));
        let bits = match self.is_signed(ty) {
            true => ((bits << unused).cast_signed() >> unused).cast_unsigned(),
            false => bits << unused >> unused,
        };
        let words = [bits as u32, (bits >> 32) as u32].map(Operand::Literal);
        let words = words[..if unused == 0 { 2 } else { 1 }].to_vec();
        let scalar = self.module.intern_constant(Op::Constant, lane, words);
        if lane == ty {
            return scalar;
        }
        let parts = vec![Operand::Id(scalar.id); self.lanes(ty) as usize];
        self.module.intern_constant(Op::ConstantComposite, ty, parts)
    }

    /// A float of 32 or 64 bits, in each lane.
    pub fn real(&mut self, ty: TypeId, value: f64) -> Value {
        let is_wide = self.width(ty) == 64;
        self.bits(ty, if is_wide { value.to_bits() } else { (value as f32).to_bits().into() })
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.op(op, a.ty, &[a, b])
    }

    /// The same with a constant of the type of `a`.
    pub fn with(&mut self, op: Op, a: Value, bits: u64) -> Value {
        let b = self.bits(a.ty, bits);
        self.binary(op, a, b)
    }

    /// A shift, by a constant that is unsigned and has 32 bits, as naga wants it.
    pub fn shift(&mut self, op: Op, a: Value, by: u32) -> Value {
        let ty = self.like(a.ty, Type::Int { width: 32, signed: false });
        let by = self.bits(ty, by.into());
        self.binary(op, a, by)
    }

    pub fn compare(&mut self, op: Op, a: Value, b: Value) -> Value {
        let ty = self.like(a.ty, Type::Bool);
        self.op(op, ty, &[a, b])
    }

    pub fn compare_with(&mut self, op: Op, a: Value, bits: u64) -> Value {
        let b = self.bits(a.ty, bits);
        self.compare(op, a, b)
    }

    /// Whether both hold, where none is a condition that always does.
    pub fn both(&mut self, a: Option<Value>, b: Option<Value>) -> Option<Value> {
        match (a, b) {
            (Some(a), Some(b)) if a != b => Some(self.binary(Op::LogicalAnd, a, b)),
            _ => a.or(b),
        }
    }

    /// Whether each lane holds.
    pub fn all(&mut self, lanes: Value) -> Value {
        let ty = self.module.lane(lanes.ty);
        if ty == lanes.ty { lanes } else { self.op(Op::All, ty, &[lanes]) }
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.op(Op::Select, yes.ty, &[condition, yes, no])
    }

    pub fn cast(&mut self, value: Value, ty: TypeId) -> Value {
        if value.ty == ty { value } else { self.op(Op::Bitcast, ty, &[value]) }
    }

    /// The bits of a number as an unsigned one of `width` bits. A signed one keeps its sign.
    pub fn unsigned(&mut self, value: Value, width: u32) -> Value {
        let (signed, own) = (self.is_signed(value.ty), self.width(value.ty));
        let ty = self.like(value.ty, Type::Int { width: own, signed });
        let mut value = if self.is_float(value.ty) { self.cast(value, ty) } else { value };
        if own != width {
            let ty = self.like(value.ty, Type::Int { width, signed });
            value = self.op(if signed { Op::SConvert } else { Op::UConvert }, ty, &[value]);
        }
        let ty = self.like(value.ty, Type::Int { width, signed: false });
        self.cast(value, ty)
    }

    /// The part of a composite; a scalar is its own.
    pub fn part(&mut self, whole: Value, index: u32) -> Value {
        let Some(ty) = self.module.ty(whole.ty).part(Some(index)) else { return whole };
        self.op_with(Op::CompositeExtract, ty, vec![Operand::Id(whole.id), Operand::Literal(index)])
    }

    /// Each lane of a vector or a scalar.
    pub fn split(&mut self, whole: Value) -> Vec<Value> {
        (0..self.lanes(whole.ty)).map(|index| self.part(whole, index)).collect()
    }

    /// The vector of some scalars, or the only one.
    pub fn join(&mut self, lanes: &[Value]) -> Value {
        let ty = self.vector(lanes[0].ty, lanes.len() as u32);
        if let [only] = lanes { *only } else { self.op(Op::CompositeConstruct, ty, lanes) }
    }

    /// The pointer to a `ty` inside what `base` points to.
    pub fn chain(&mut self, base: Value, indices: &[Value], ty: TypeId) -> Value {
        let Some((class, _)) = self.module.pointer(base.ty).filter(|_| !indices.is_empty()) else {
            return base;
        };
        let ty = self.module.pointer_type(class, ty);
        self.op(Op::AccessChain, ty, &[&[base], indices].concat())
    }

    /// The pointer to a word of a buffer that holds only words.
    pub fn word(&mut self, buffer: Value, index: Value) -> Value {
        let first = self.uint(0);
        self.chain(buffer, &[first, index], first.ty)
    }

    /// The elements of the array that is the `member` of a buffer.
    pub fn array_length(&mut self, buffer: Value, member: u32) -> Value {
        let (ty, operands) =
            (self.module.uint_type(), [Operand::Id(buffer.id), Operand::Literal(member)]);
        self.op_with(Op::ArrayLength, ty, operands.into())
    }

    pub fn load(&mut self, pointer: Value) -> Value {
        self.op(Op::Load, self.module.pointee(pointer.ty), &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value) {
        self.act(Op::Store, &[pointer.id, value.id]);
    }

    /// An atomic operation that orders nothing else.
    pub fn atomic(&mut self, op: Op, pointer: Value, operands: &[Value]) -> Value {
        let scope = match self.module.pointer(pointer.ty) {
            Some((StorageClass::Workgroup, _)) => Scope::Workgroup,
            _ => Scope::Device,
        };
        let head = [pointer, self.uint(scope as u32), self.uint(0)];
        self.op(op, self.module.pointee(pointer.ty), &[&head, operands].concat())
    }

    /// The value of a built-in input that is one number.
    pub fn built_in(&mut self, which: BuiltIn) -> Value {
        let is_it = |id| self.module.notes(id).number(Decoration::BuiltIn) == Some(which as u32);
        let known = self.module.globals().find_map(|(id, global)| match global {
            Global::Variable(variable) if is_it(id) => Some(variable.pointer),
            _ => None,
        });
        let variable = known.unwrap_or_else(|| {
            let ty = self.module.uint_type();
            let variable = self.module.add_variable(StorageClass::Input, ty, None);
            self.module.notes_mut(variable.id).decorate(Decoration::BuiltIn, &[which as u32]);
            variable
        });
        let value = self.load(variable);
        self.unsigned(value, 32)
    }
}
