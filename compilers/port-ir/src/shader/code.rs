//! What the reader builds: one function of scalars, still in the shader's own scopes.
//!
//! Every value is defined once. It leaves the scope that defines it only through that scope's
//! *joins*, and every scope's code ends in an [`Statement::Exit`].

use crate::ir::builtins::{Builtin, Kind, Pure, Routine};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Var(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Value {
    Var(Var),
    Constant(Kind, u64),
    /// The zero that the variable of this number starts with.
    Unwritten(Kind, u32),
}

pub(super) const TRUE: Value = Value::Constant(Kind::Bool, 1);
pub(super) const FALSE: Value = Value::Constant(Kind::Bool, 0);
pub(super) const ZERO: Value = word(0);

pub(super) const fn word(bits: u32) -> Value {
    Value::Constant(Kind::Word, bits as u64)
}

pub(super) const fn float(number: f32) -> Value {
    word(number.to_bits())
}

/// The function's parameters, in their order.
pub(super) const PARAMETERS: [Kind; 5] =
    [Kind::Pointer, Kind::Pointer, Kind::Pointer, Kind::Pointer, Kind::Word];
pub(super) const GROUP: Value = Value::Var(Var(0));
pub(super) const ARGUMENTS: Value = Value::Var(Var(1));
/// The group's `groupshared` memory.
pub(super) const SHARED: Value = Value::Var(Var(2));
/// The wave's memory for arrays that are too large for the stack.
pub(super) const OWN: Value = Value::Var(Var(3));
/// The wave's index in its group.
pub(super) const WAVE: Value = Value::Var(Var(4));

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub results: Vec<Var>,
    pub operation: Builtin,
    pub inputs: Vec<Value>,
    /// If it only checks how this value came about, it goes when that does.
    pub serves: Option<Var>,
    /// The number of its source line.
    pub site: u32,
}

#[derive(Clone, Debug)]
pub(super) enum Statement {
    Step(Step),
    Open(usize),
    Close(usize),
    /// Goes to the end of a block, or to a loop's next round, with a value for each of its joins.
    Exit(usize, Vec<Value>),
}

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Block,
    /// With the first value of each join.
    Loop(Vec<Value>),
    If(Value),
    /// A block that is only left at its very end, and so need be no scope. `tidy` drops it.
    Idle,
}

#[derive(Clone, Debug)]
pub(super) struct Scope {
    pub shape: Shape,
    pub joins: Vec<Var>,
    /// Values below this one were defined before it.
    pub first: Var,
    pub site: u32,
}

#[derive(Debug)]
pub(super) struct Code {
    pub statements: Vec<Statement>,
    pub scopes: Vec<Scope>,
    /// That of each [`Var`].
    pub kinds: Vec<Kind>,
    /// The source line that is being added.
    pub site: u32,
}

impl Value {
    pub fn var(self) -> Option<Var> {
        if let Self::Var(var) = self { Some(var) } else { None }
    }

    pub fn as_word(self) -> Option<u32> {
        if let Self::Constant(Kind::Word, bits) = self { Some(bits as u32) } else { None }
    }
}

impl Step {
    pub fn has_effect(&self) -> bool {
        self.operation.has_effect() && self.serves.is_none()
    }
}

impl Code {
    pub fn new() -> Self {
        Self { statements: Vec::new(), scopes: Vec::new(), kinds: PARAMETERS.into(), site: 0 }
    }

    pub fn fresh(&mut self, kind: Kind) -> Var {
        self.kinds.push(kind);
        Var(self.kinds.len() - 1)
    }

    pub fn kind(&self, value: Value) -> Kind {
        match value {
            Value::Var(var) => self.kinds[var.0],
            Value::Constant(kind, _) | Value::Unwritten(kind, _) => kind,
        }
    }

    pub fn add(&mut self, operation: Builtin, inputs: &[Value], kinds: &[Kind]) -> Vec<Value> {
        let results = Vec::from_iter(kinds.iter().map(|&kind| self.fresh(kind)));
        let values = results.iter().copied().map(Value::Var).collect();
        let (inputs, site) = (inputs.to_vec(), self.site);
        self.statements.push(Statement::Step(Step {
            results,
            operation,
            inputs,
            serves: None,
            site,
        }));
        values
    }

    pub fn call(&mut self, routine: Routine, inputs: &[Value]) -> Vec<Value> {
        self.add(Builtin::Call(routine), inputs, routine.results())
    }

    /// Calls a routine that has one result.
    pub fn get(&mut self, routine: Routine, inputs: &[Value]) -> Value {
        self.call(routine, inputs)[0]
    }

    pub fn pure(&mut self, operation: Pure, inputs: &[Value]) -> Value {
        let kind = operation.result().unwrap_or(self.kind(inputs[inputs.len() - 1]));
        self.folded(operation, inputs)
            .unwrap_or_else(|| self.add(Builtin::Pure(operation), inputs, &[kind])[0])
    }

    /// What addresses and their guards mostly come to. The rest is left to `rustc`.
    fn folded(&mut self, operation: Pure, inputs: &[Value]) -> Option<Value> {
        let second = inputs.get(1).and_then(|it| it.as_word());
        Some(match (operation, inputs, inputs[0].as_word().zip(second)) {
            (Pure::Add, _, Some((a, b))) => word(a.wrapping_add(b)),
            (Pure::Mul, _, Some((a, b))) => word(a.wrapping_mul(b)),
            (Pure::Equal, _, Some((a, b))) => Value::Constant(Kind::Bool, (a == b).into()),
            (Pure::Below, _, Some((a, b))) => Value::Constant(Kind::Bool, (a < b).into()),
            (Pure::Add, &[ZERO, other] | &[other, ZERO], _)
            | (Pure::And, &[TRUE, other] | &[other, TRUE], _)
            | (Pure::Select, &[TRUE, other, _] | &[FALSE, _, other], _) => other,
            (Pure::Xor, [TRUE, TRUE], _) => FALSE,
            (Pure::Mul | Pure::Divide | Pure::Remainder, &[left, _], _) => {
                let power = second.filter(|it| it.is_power_of_two())?;
                match (operation, power) {
                    (Pure::Remainder, 1) => ZERO,
                    (Pure::Remainder, _) => self.pure(Pure::And, &[left, word(power - 1)]),
                    (_, 1) => left,
                    (Pure::Mul, _) => self.pure(Pure::ShiftLeft, &[left, word(power.ilog2())]),
                    _ => self.pure(Pure::ShiftRight, &[left, word(power.ilog2())]),
                }
            }
            _ => return None,
        })
    }

    pub fn one(&mut self, operation: Pure, value: Value) -> Value {
        self.pure(operation, &[value])
    }

    pub fn two(&mut self, operation: Pure, left: Value, right: Value) -> Value {
        self.pure(operation, &[left, right])
    }

    pub fn not(&mut self, condition: Value) -> Value {
        self.two(Pure::Xor, condition, TRUE)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.pure(Pure::Select, &[condition, then, otherwise])
    }

    pub fn open(&mut self, shape: Shape) -> usize {
        let (first, site) = (Var(self.kinds.len()), self.site);
        self.statements.push(Statement::Open(self.scopes.len()));
        self.scopes.push(Scope { shape, joins: Vec::new(), first, site });
        self.scopes.len() - 1
    }

    pub fn close(&mut self, scope: usize) {
        self.statements.push(Statement::Close(scope));
    }

    /// That of each step.
    pub fn builtins(&self) -> impl Iterator<Item = &Builtin> {
        self.statements.iter().filter_map(|statement| match statement {
            Statement::Step(step) => Some(&step.operation),
            _ => None,
        })
    }

    /// Calls `change` on every value that is used.
    pub fn change_uses(&mut self, mut change: impl FnMut(&mut Value)) {
        for statement in &mut self.statements {
            match statement {
                Statement::Step(Step { inputs: values, .. }) | Statement::Exit(_, values) => {
                    values.iter_mut().for_each(&mut change)
                }
                _ => {}
            }
        }
        for scope in &mut self.scopes {
            match &mut scope.shape {
                Shape::Loop(values) => values.iter_mut().for_each(&mut change),
                Shape::If(condition) => change(condition),
                Shape::Block | Shape::Idle => {}
            }
        }
    }

    /// For each join, all that it may be given; nothing for any other value.
    pub fn sources(&self) -> Vec<Vec<Value>> {
        let mut sources = vec![Vec::new(); self.kinds.len()];
        for statement in &self.statements {
            let (scope, values) = match statement {
                Statement::Exit(scope, values) => (scope, values),
                Statement::Open(scope) => match &self.scopes[*scope].shape {
                    Shape::Loop(values) => (scope, values),
                    _ => continue,
                },
                _ => continue,
            };
            for (join, &value) in self.scopes[*scope].joins.iter().zip(values) {
                sources[join.0].push(value);
            }
        }
        sources
    }
}
