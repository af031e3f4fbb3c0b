//! Making operands and instructions.

use super::builtins::Builtin;
use super::instruction::{
    Access, Binary, Brackets, Call, Cast, Instruction, Opcode, Operand, Predicate, SERVICE, Value,
};
use super::types::Type;

impl Operand {
    pub fn new(ty: &Type, value: Value) -> Self {
        Self { ty: ty.clone(), value }
    }

    pub fn local(ty: &Type, name: impl Into<String>) -> Self {
        Self::new(ty, Value::Local(name.into()))
    }

    /// A constant that has `number` in every lane.
    pub fn integer(ty: &Type, number: impl Into<i128>) -> Self {
        Self::new(ty.lanes().1, Value::Integer(number.into())).spread(ty)
    }

    pub fn undefined(ty: &Type) -> Self {
        Self::new(ty, Value::Undefined)
    }

    pub fn i32(number: u64) -> Self {
        Self::integer(&Type::I32, number)
    }

    pub fn i64(number: u64) -> Self {
        Self::integer(&Type::I64, number)
    }

    /// A constant of `ty` that has this one in every lane.
    pub fn spread(self, ty: &Type) -> Self {
        let Type::Vector(count, _) = *ty else { return self };
        Self::new(ty, Value::Aggregate(Brackets::Vector, vec![self; count as usize]))
    }
}

impl Instruction {
    pub fn new(opcode: Opcode, ty: &Type, operands: &[&Operand]) -> Self {
        Self {
            result: None,
            ty: ty.clone(),
            opcode,
            operands: operands.iter().copied().cloned().collect(),
            labels: Vec::new(),
            flags: Vec::new(),
            access: Access::default(),
            attachments: Vec::new(),
        }
    }

    pub fn named(self, name: impl Into<String>) -> Self {
        Self { result: Some(name.into()), ..self }
    }

    pub fn aligned(mut self, align: u64) -> Self {
        self.access.align = Some(align);
        self
    }

    pub fn attach(mut self, kind: &str, node: &str) -> Self {
        self.attachments.push((kind.to_owned(), node.to_owned()));
        self
    }

    /// With the result and the source line of `old`, whose place it takes.
    pub fn replacing(self, old: &Self) -> Self {
        let place = old.attachments.iter().filter(|(kind, _)| kind == "dbg");
        Self { result: old.result.clone(), attachments: place.cloned().collect(), ..self }
    }

    pub fn binary(operator: Binary, left: &Operand, right: &Operand) -> Self {
        Self::new(Opcode::Binary(operator), &left.ty, &[left, right])
    }

    /// A sum that is known not to wrap.
    pub fn step(left: &Operand, right: &Operand) -> Self {
        Self { flags: vec!["nuw", "nsw"], ..Self::binary(Binary::Add, left, right) }
    }

    pub fn compare(predicate: Predicate, left: &Operand, right: &Operand) -> Self {
        Self::new(Opcode::Compare(predicate), &left.ty.with_lane(&Type::BOOL), &[left, right])
    }

    pub fn equal(left: &Operand, right: &Operand) -> Self {
        Self::compare(Predicate::Equal, left, right)
    }

    /// The lanes of `first` followed by `second`, at `indices`.
    pub fn shuffle(first: &Operand, second: &Operand, indices: impl Iterator<Item = u64>) -> Self {
        let indices: Vec<_> = indices.map(Some).collect();
        let ty = Type::vector(indices.len() as u64, first.ty.lanes().1);
        Self::new(Opcode::Shuffle(indices), &ty, &[first, second])
    }

    pub fn cast(cast: Cast, from: &Operand, to: &Type) -> Self {
        Self::new(Opcode::Cast(cast), to, &[from])
    }

    /// `value` under another name.
    pub fn copy(value: &Operand) -> Self {
        Self::cast(Cast::Bits, value, &value.ty)
    }

    pub fn select(condition: &Operand, then: &Operand, otherwise: &Operand) -> Self {
        Self::new(Opcode::Select, &then.ty, &[condition, then, otherwise])
    }

    pub fn freeze(value: &Operand) -> Self {
        Self::new(Opcode::Freeze, &value.ty, &[value])
    }

    /// The address of an `element` in the array at `base`.
    pub fn element(element: &Type, base: &Operand, index: &Operand) -> Self {
        Self::new(Opcode::Address(element.clone()), &base.ty, &[base, index])
    }

    /// The address so many bytes after `base`.
    pub fn offset(base: &Operand, bytes: u64) -> Self {
        Self::element(&Type::BYTE, base, &Operand::i64(bytes))
    }

    pub fn extract(vector: &Operand, lane: u64) -> Self {
        let lane = Operand::integer(&Type::I32, lane);
        Self::new(Opcode::ExtractLane, vector.ty.lanes().1, &[vector, &lane])
    }

    pub fn insert(vector: &Operand, element: &Operand, lane: u64) -> Self {
        let lane = Operand::integer(&Type::I32, lane);
        Self::new(Opcode::InsertLane, &vector.ty, &[vector, element, &lane])
    }

    pub fn splat(lanes: u64, scalar: &Operand) -> Self {
        Self::new(Opcode::Splat, &Type::vector(lanes, &scalar.ty), &[scalar])
    }

    pub fn alloca(ty: &Type) -> Self {
        Self::new(Opcode::Alloca(ty.clone()), &Type::POINTER, &[])
    }

    pub fn load(ty: &Type, address: &Operand) -> Self {
        Self::new(Opcode::Load, ty, &[address])
    }

    pub fn store(value: &Operand, address: &Operand) -> Self {
        Self::new(Opcode::Store, &Type::Void, &[value, address])
    }

    pub fn call(result: &Type, callee: impl Into<String>, arguments: &[Operand]) -> Self {
        let call = Call { callee: Some(callee.into()), ..Call::default() };
        Self { operands: arguments.to_vec(), ..Self::new(Opcode::Call(call), result, &[]) }
    }

    pub fn builtin(result: &Type, builtin: Builtin, operands: Vec<Operand>) -> Self {
        Self { operands, ..Self::new(Opcode::Builtin(builtin), result, &[]) }
    }

    pub fn barrier() -> Self {
        Self::call(&Type::Void, format!("{SERVICE}barrier"), &[])
    }

    pub fn copy_bytes(to: &Operand, from: &Operand, size: u64) -> Self {
        let callee = format!("llvm.memmove.{}.{}.i64", to.ty.suffix(), from.ty.suffix());
        let is_volatile = Operand::integer(&Type::BOOL, false);
        Self::call(
            &Type::Void,
            callee,
            &[to.clone(), from.clone(), Operand::i64(size), is_volatile],
        )
    }

    /// Of two values, each with the block that it comes from.
    pub fn phi([(first, from), (second, or_from)]: [(&Operand, &str); 2]) -> Self {
        Self::new(Opcode::Phi, &first.ty, &[first, second]).labelled(&[from, or_from])
    }

    /// The same of any number.
    pub fn merge(ty: &Type, edges: impl Iterator<Item = (Operand, String)>) -> Self {
        let (operands, labels) = edges.unzip();
        Self { operands, labels, ..Self::new(Opcode::Phi, ty, &[]) }
    }

    pub fn jump(label: &str) -> Self {
        Self::new(Opcode::Branch, &Type::Void, &[]).labelled(&[label])
    }

    pub fn branch(condition: &Operand, then: &str, otherwise: &str) -> Self {
        Self::new(Opcode::Branch, &Type::Void, &[condition]).labelled(&[then, otherwise])
    }

    pub fn switch(
        value: &Operand,
        default: &str,
        cases: impl IntoIterator<Item = (u64, String)>,
    ) -> Self {
        let mut switch = Self::new(Opcode::Switch, &Type::Void, &[value]).labelled(&[default]);
        for (case, label) in cases {
            switch.operands.push(Operand::integer(&value.ty, case));
            switch.labels.push(label);
        }
        switch
    }

    pub fn within(headers: Vec<String>) -> Self {
        Self { labels: headers, ..Self::new(Opcode::Within, &Type::Void, &[]) }
    }

    pub fn leave() -> Self {
        Self::new(Opcode::Return, &Type::Void, &[])
    }

    fn labelled(self, labels: &[&str]) -> Self {
        Self { labels: labels.iter().map(|&label| label.to_owned()).collect(), ..self }
    }
}

/// Gathers instructions, and names their results.
pub(crate) struct Emitter {
    /// What sets its names apart from all others in the function.
    prefix: &'static str,
    count: usize,
    pub code: Vec<Instruction>,
}

impl Emitter {
    pub fn new(prefix: &'static str) -> Self {
        Self { prefix, count: 0, code: Vec::new() }
    }

    pub fn fresh(&mut self) -> String {
        self.count += 1;
        format!("{}{}", self.prefix, self.count)
    }

    /// Adds an instruction that has no result, or a name for it already.
    pub fn push(&mut self, instruction: Instruction) {
        self.code.push(instruction);
    }

    /// Adds an instruction, and gives its result.
    pub fn emit(&mut self, instruction: Instruction) -> Operand {
        let name = self.fresh();
        self.define(name, instruction)
    }

    /// The same under a name of the caller's.
    pub fn define(&mut self, name: impl Into<String>, instruction: Instruction) -> Operand {
        let name = name.into();
        let result = Operand::local(&instruction.ty, &name);
        self.code.push(instruction.named(name));
        result
    }

    /// What has been added since the last time.
    pub fn take(&mut self) -> Vec<Instruction> {
        std::mem::take(&mut self.code)
    }
}
