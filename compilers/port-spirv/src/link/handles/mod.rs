//! Legalises buffers, textures and samplers that are passed, returned or kept in variables.
//!
//! Vulkan wants every use of a resource to name its global variable. So each such *handle* becomes
//! a plain integer, its index in an array of resources, and travels as any number does. Which
//! variable it stands for, its *root*, is worked out by `walk`, and a function is copied for each
//! set of roots that it is called with. Nothing is inlined, so control flow stays as it was.

mod memory;
mod types;
mod walk;

use crate::ir::{Function, Global, Id, Module, Value, Variable};
use port_model::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Op, StorageClass};
use std::collections::BTreeSet;
use types::Lowering;
use walk::{Context, Legaliser};

/// Returns whether there was anything to do.
pub(crate) fn legalise_handles(module: &mut Module) -> Result<bool, Diagnostic> {
    let mut types = Lowering::new(module);
    let is_static =
        |it: &Variable| it.class == StorageClass::Private && types.holds_handles(it.pointer.ty);
    let statics: Vec<Variable> = module.variables().filter(is_static).collect();
    let mut used_statics = statics_by_function(module, &statics);
    let moves_handles = |function: &Function| {
        let moves = |op, result: Option<Value>| {
            matches!(op, Op::Variable | Op::Select | Op::Phi | Op::CompositeConstruct)
                && result.is_some_and(|result| types.holds_handles(result.ty))
        };
        function
            .blocks
            .iter()
            .any(|block| block.code.iter().any(|inst| moves(inst.op, inst.result)))
    };
    let moving: Vec<bool> = module.functions.iter().map(moves_handles).collect();
    if statics.is_empty()
        && !moving.contains(&true)
        && !module.functions.iter().any(|it| types.holds_handles(it.ty))
    {
        return Ok(false);
    }

    let old_types = module.value_types();
    for variable in &statics {
        let pointer = Value { ty: types.lower(module, variable.pointer.ty), ..variable.pointer };
        module.define(
            pointer.id,
            Global::Variable(Variable { pointer, initialiser: None, ..*variable }),
        );
    }
    let entries: FxHashSet<_> = module.entry_points.iter().map(|entry| entry.function).collect();
    let (mut dependent, mut independent) = (FxHashMap::default(), Vec::new());
    for (function, moves_handles) in std::mem::take(&mut module.functions).into_iter().zip(moving) {
        let statics = used_statics.remove(&function.id.0).unwrap_or_default();
        if (types.holds_handles(function.ty) || !statics.is_empty())
            && !entries.contains(&function.id)
        {
            dependent.insert(function.id, (function, statics));
        } else {
            independent.push((function, moves_handles || !statics.is_empty()));
        }
    }
    let statics = statics.iter().map(|variable| variable.pointer.id).collect();
    let (outcomes, copies) = Default::default();
    let mut legaliser =
        Legaliser { module, types, old_types, dependent, statics, outcomes, copies, depth: 0 };
    for (function, moves_handles) in &mut independent {
        if *moves_handles
            || function.callees().iter().any(|it| legaliser.dependent.contains_key(it))
        {
            legaliser.rewrite(function, &Context::default())?;
        }
    }
    module.functions =
        independent.into_iter().map(|(function, _)| function).chain(legaliser.copies).collect();
    Ok(true)
}

/// The variables among `statics` that each function uses, itself or through calls.
fn statics_by_function(module: &Module, statics: &[Variable]) -> FxHashMap<Id, BTreeSet<Id>> {
    let mut pending: Vec<(Id, Id)> =
        statics.iter().map(|it| (it.pointer.id, it.pointer.id)).collect();
    let mut used: FxHashMap<Id, BTreeSet<Id>> = FxHashMap::default();
    if pending.is_empty() {
        return used;
    }
    let mut users: FxHashMap<Id, BTreeSet<Id>> = FxHashMap::default();
    for function in &module.functions {
        function.each_use(|id| _ = users.entry(id).or_default().insert(function.id.0));
    }
    while let Some((id, variable)) = pending.pop() {
        for &user in users.get(&id).into_iter().flatten() {
            if used.entry(user).or_default().insert(variable) {
                pending.push((user, variable));
            }
        }
    }
    used
}
