//! Which values differ between the lanes of a wave, and where lanes must wait for each other.

use super::code::{Code, Operation, Shape, Statement, Value};
use super::operations::Class;

pub(super) struct Lanes {
    varying: Vec<bool>,
    /// For each scope, whether some lanes may wait at its end while others run.
    pub gathers: Vec<bool>,
    /// For each scope, whether some lanes may leave it for an outer one.
    pub is_crossed: Vec<bool>,
}

impl Lanes {
    pub fn new(code: &Code) -> Self {
        let flags = || vec![false; code.scopes.len()];
        let mut this =
            Self { varying: vec![false; code.kinds.len()], gathers: flags(), is_crossed: flags() };
        while this.spread(code) {}
        this
    }

    pub fn varies(&self, value: Value) -> bool {
        matches!(value, Value::Var(var) if self.varying[var.0])
    }

    /// One pass over the code. Gives whether it has learnt what an earlier statement may need.
    fn spread(&mut self, code: &Code) -> bool {
        let (mut open, mut changed) = (Vec::new(), false);
        for statement in &code.statements {
            match statement {
                Statement::Step(step) => {
                    let varies = match step.operation {
                        Operation::Call(routine) => {
                            !matches!(routine.class(), Class::Uniform | Class::Agreed)
                        }
                        _ => step.inputs.iter().any(|&it| self.varies(it)),
                    };
                    step.results.iter().for_each(|result| self.varying[result.0] = varies);
                }
                Statement::Open(index) => {
                    let scope = &code.scopes[*index];
                    match &scope.shape {
                        Shape::If(condition) => self.gathers[*index] = self.varies(*condition),
                        Shape::Loop(values) => {
                            for (join, &value) in scope.joins.iter().zip(values) {
                                self.varying[join.0] |= self.varies(value);
                            }
                        }
                        Shape::Block | Shape::Idle => {}
                    }
                    open.push(*index);
                }
                Statement::Close(_) => _ = open.pop(),
                Statement::Exit(target, values) => {
                    for &inner in open.iter().rev().take_while(|it| *it != target) {
                        self.is_crossed[inner] = true;
                        if self.gathers[inner] {
                            changed |= !std::mem::replace(&mut self.gathers[*target], true);
                        }
                    }
                    for (join, &value) in code.scopes[*target].joins.iter().zip(values) {
                        if self.gathers[*target] || self.varies(value) {
                            changed |= !std::mem::replace(&mut self.varying[join.0], true);
                        }
                    }
                }
            }
        }
        changed
    }
}
