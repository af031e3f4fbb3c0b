//! For the checked device: follows what nothing has written through copies, and reports its use.
//!
//! Each join or choice that may hold such a value gets a companion: the number of its variable, or
//! zero once it has been written.

use super::code::{Code, GROUP, Shape, Statement, Step, Value, Var, ZERO, word};
use crate::checks::Event;
use crate::ir::builtins::{Builtin, Kind, Pure, Routine};

/// `thread` is the index of a lane's thread in its group.
pub(super) fn report_uses(code: &mut Code, thread: Value) {
    let companions = companions(code);
    let companion = |value: Value| match value {
        Value::Unwritten(_, variable) => word(variable),
        Value::Var(var) => companions.get(var.0).copied().flatten().map_or(ZERO, Value::Var),
        Value::Constant(..) => ZERO,
    };
    let extend = |values: &mut Vec<Value>, joins: &[Var]| {
        let followed = joins.iter().zip(&*values).filter(|(join, _)| companions[join.0].is_some());
        values.extend(Vec::from_iter(followed.map(|(_, &value)| companion(value))));
    };
    for mut statement in std::mem::take(&mut code.statements) {
        let (used, site) = match &mut statement {
            Statement::Step(step) if step.operation == Builtin::Pure(Pure::Select) => {
                if let (Some(result), &[condition, then, otherwise]) =
                    (companions[step.results[0].0], &*step.inputs)
                {
                    let inputs = vec![condition, companion(then), companion(otherwise)];
                    code.statements.push(Statement::Step(Step {
                        results: vec![result],
                        inputs,
                        ..step.clone()
                    }));
                }
                (vec![step.inputs[0]], step.site)
            }
            Statement::Step(step) => (step.inputs.clone(), step.site),
            Statement::Open(index) => {
                let scope = &mut code.scopes[*index];
                match &mut scope.shape {
                    Shape::If(condition) => (vec![*condition], scope.site),
                    Shape::Loop(values) => {
                        extend(values, &scope.joins);
                        (Vec::new(), 0)
                    }
                    Shape::Block | Shape::Idle => (Vec::new(), 0),
                }
            }
            Statement::Exit(scope, values) => {
                extend(values, &code.scopes[*scope].joins);
                (Vec::new(), 0)
            }
            Statement::Close(_) => (Vec::new(), 0),
        };
        for variable in used.into_iter().map(companion).filter(|&it| it != ZERO) {
            let is_unwritten = code.two(Pure::Below, ZERO, variable);
            let event = word(Event::Unwritten as u32);
            code.call(
                Routine::Report,
                &[GROUP, event, word(site), ZERO, thread, variable, ZERO, is_unwritten],
            );
        }
        code.statements.push(statement);
    }
    for scope in &mut code.scopes {
        scope
            .joins
            .extend(Vec::from_iter(scope.joins.iter().filter_map(|join| companions[join.0])));
    }
}

fn companions(code: &mut Code) -> Vec<Option<Var>> {
    let mut sources = code.sources();
    for statement in &code.statements {
        if let Statement::Step(step) = statement
            && step.operation == Builtin::Pure(Pure::Select)
        {
            sources[step.results[0].0] = step.inputs[1..].to_vec();
        }
    }
    let (mut companions, mut changed) = (vec![None; sources.len()], true);
    while std::mem::take(&mut changed) {
        for (index, given) in sources.iter().enumerate() {
            let may_be_unwritten = |value: &Value| match value {
                Value::Var(var) => Option::is_some(&companions[var.0]),
                other => matches!(other, Value::Unwritten(..)),
            };
            if companions[index].is_none() && given.iter().any(may_be_unwritten) {
                (companions[index], changed) = (Some(code.fresh(Kind::Word)), true);
            }
        }
    }
    companions
}
