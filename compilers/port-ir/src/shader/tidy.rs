//! Drops the joins that join nothing, and all that no effect depends on.

use super::code::{Code, Shape, Statement, Value, Var};
use crate::ir::builtins::Builtin;

pub(super) fn tidy(code: &mut Code) {
    code.statements.retain(|it| !matches!(it, Statement::Open(scope) if matches!(code.scopes[*scope].shape, Shape::Idle)));
    forward_joins(code);
    let live = live_values(code);
    for statement in &mut code.statements {
        if let Statement::Exit(scope, values) = statement {
            keep_live(values, &code.scopes[*scope].joins, &live);
        }
    }
    for scope in &mut code.scopes {
        if let Shape::Loop(values) = &mut scope.shape {
            keep_live(values, &scope.joins, &live);
        }
        scope.joins.retain(|join| live[join.0]);
    }
    code.statements.retain_mut(|statement| {
        let Statement::Step(step) = statement else { return true };
        if let Builtin::Load(fields) = &mut step.operation {
            keep_live(&mut fields.offsets, &step.results, &live);
            step.results.retain(|result| live[result.0]);
        }
        step.has_effect() || step.results.iter().chain(&step.serves).any(|it| live[it.0])
    });
}

fn keep_live<T>(items: &mut Vec<T>, owners: &[Var], live: &[bool]) {
    let mut owners = owners.iter();
    items.retain(|_| owners.next().is_some_and(|owner| live[owner.0]));
}

/// Replaces each join that is only ever given one value from before its scope.
fn forward_joins(code: &mut Code) {
    let sources = code.sources();
    let mut replacements: Vec<Option<Value>> = vec![None; code.kinds.len()];
    let resolve = |replacements: &[Option<Value>], mut value: Value| {
        while let Some(next) = value.var().and_then(|var| replacements[var.0]) {
            value = next;
        }
        value
    };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        // Inner scopes come first, since theirs decide the outer ones.
        for scope in code.scopes.iter().rev() {
            for &join in &scope.joins {
                if replacements[join.0].is_some() {
                    continue;
                }
                let given = sources[join.0].iter().map(|&it| resolve(&replacements, it));
                let mut others = given.filter(|&it| it != Value::Var(join));
                if let Some(only) = others.next()
                    && only.var().is_none_or(|var| var.0 < scope.first.0)
                    && others.all(|it| it == only)
                {
                    (replacements[join.0], changed) = (Some(only), true);
                }
            }
        }
        // Each leads to an earlier value, so this leaves no chains.
        for index in 0..replacements.len() {
            replacements[index] = replacements[index].map(|value| resolve(&replacements, value));
        }
    }
    code.change_uses(|value| *value = resolve(&replacements, *value));
}

fn live_values(code: &Code) -> Vec<bool> {
    let (mut needs, mut pending) = (code.sources(), Vec::new());
    for statement in &code.statements {
        match statement {
            Statement::Step(step) if step.has_effect() => pending.extend(&step.inputs),
            Statement::Step(step) => step
                .results
                .iter()
                .chain(&step.serves)
                .for_each(|it| needs[it.0].extend(&step.inputs)),
            Statement::Open(scope) => {
                if let Shape::If(condition) = code.scopes[*scope].shape {
                    pending.push(condition);
                }
            }
            _ => {}
        }
    }
    let mut live = vec![false; code.kinds.len()];
    while let Some(value) = pending.pop() {
        if let Value::Var(Var(index)) = value
            && !std::mem::replace(&mut live[index], true)
        {
            pending.append(&mut needs[index]);
        }
    }
    live
}
