//! Legalises buffers, textures and samplers that are passed, returned or kept in variables.
//!
//! Vulkan wants every use of a resource to name its global variable. So each such *handle* becomes
//! a plain integer, its index in an array of resources, and travels as any number does. Which
//! variable it stands for, its *root*, is worked out here, and a function is copied for each set
//! of roots that it is called with. Nothing is inlined, so control flow stays as it was.

mod memory;
mod rewrite;
mod types;

use super::instruction::Id;
use super::module::{Function, Module};
use memory::{Memory, Roots, Value};
use port_model::Diagnostic;
use rspirv::spirv::{Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use types::Lowering;

const MAX_CALL_DEPTH: usize = 64;
const MAX_COPIES: usize = 16_384;

/// What a function is called with. Cells that arguments point to are under its parameters' ids.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Context {
    arguments: Vec<Option<Value>>,
    memory: Memory,
}

/// What a call in some [`Context`] comes to.
#[derive(Clone, Default)]
struct Outcome {
    function: Id,
    result: Roots,
    memory: Memory,
}

struct Legaliser<'a> {
    module: &'a mut Module,
    types: Lowering,
    /// The functions that depend on their callers, with the `static` handles that each may use.
    dependent: FxHashMap<Id, (Function, BTreeSet<Id>)>,
    /// The `static` variables that hold handles, with the types that they had before.
    statics: FxHashMap<Id, Id>,
    outcomes: FxHashMap<(Id, Context), Outcome>,
    copies: Vec<Function>,
    depth: usize,
}

/// Returns whether there was anything to do.
pub(super) fn legalise_handles(module: &mut Module) -> Result<bool, Diagnostic> {
    let mut types = Lowering::new(module);
    let is_static = |ty| module.class(ty) == Some(StorageClass::Private) && types.holds_handles(ty);
    let statics: Vec<_> =
        module.variables().filter(|variable| is_static(variable.ty)).cloned().collect();
    let used_statics = statics_by_function(module, statics.iter().map(|variable| variable.id));
    let old_types = statics.iter().map(|variable| (variable.id, variable.ty)).collect();
    for mut variable in statics {
        variable.ty = types.lower(module, variable.ty);
        variable.operands.truncate(1);
        module.push_global(variable);
    }

    let entries: FxHashSet<Id> = module.entry_points.iter().map(|entry| entry.function).collect();
    let (mut dependent, mut independent) = (FxHashMap::default(), Vec::new());
    for function in std::mem::take(&mut module.functions) {
        let statics = used_statics.get(&function.id()).cloned().unwrap_or_default();
        let depends = types.holds_handles(function.head.word(1)) || !statics.is_empty();
        if depends && !entries.contains(&function.id()) {
            dependent.insert(function.id(), (function, statics));
        } else {
            independent.push(function);
        }
    }
    let mut legaliser = Legaliser {
        module,
        types,
        dependent,
        statics: old_types,
        outcomes: FxHashMap::default(),
        copies: Vec::new(),
        depth: 0,
    };
    let mut changed = false;
    for function in &mut independent {
        let moves_handles = used_statics.contains_key(&function.id())
            || function.callees().any(|callee| legaliser.dependent.contains_key(&callee))
            || function.body.iter().any(|inst| {
                matches!(inst.op, Op::Variable | Op::Select | Op::Phi)
                    && legaliser.types.holds_handles(inst.ty)
            });
        if moves_handles {
            legaliser.rewrite(function, &Context::default())?;
            changed = true;
        }
    }
    independent.append(&mut legaliser.copies);
    module.functions = independent;
    Ok(changed)
}

/// The variables among `statics` that each function uses, itself or through calls.
fn statics_by_function(
    module: &Module,
    statics: impl Iterator<Item = Id>,
) -> FxHashMap<Id, BTreeSet<Id>> {
    let mut pending: Vec<(Id, Id)> = statics.map(|variable| (variable, variable)).collect();
    let mut used: FxHashMap<Id, BTreeSet<Id>> = FxHashMap::default();
    if pending.is_empty() {
        return used;
    }
    let mut users: FxHashMap<Id, BTreeSet<Id>> = FxHashMap::default();
    for function in &module.functions {
        for id in function.body.iter().flat_map(|inst| inst.uses()) {
            users.entry(id).or_default().insert(function.id());
        }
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

impl Legaliser<'_> {
    /// The copy of a dependent function for `context`.
    fn specialise(&mut self, callee: Id, context: Context) -> Result<Outcome, Diagnostic> {
        let key = (callee, context);
        if let Some(outcome) = self.outcomes.get(&key) {
            return Ok(outcome.clone());
        }
        if self.depth == MAX_CALL_DEPTH || self.copies.len() >= MAX_COPIES {
            let message = format!(
                "resources are passed through more than {MAX_CALL_DEPTH} levels of calls, or in more than {MAX_COPIES} ways"
            );
            return Err(Diagnostic::new(message).at(self.module.place(callee), ""));
        }
        let mut function = self.dependent[&callee].0.clone();
        self.depth += 1;
        let mut outcome = self.rewrite(&mut function, &key.1)?;
        self.depth -= 1;

        let mut fresh = FxHashMap::default();
        for inst in function.instructions().filter(|inst| inst.id != 0) {
            let id = self.module.fresh_id();
            self.module.copy_notes(inst.id, id);
            fresh.insert(inst.id, id);
        }
        function
            .instructions_mut()
            .for_each(|inst| inst.map_ids(|id| fresh.get(&id).copied().unwrap_or(id)));
        outcome.function = function.id();
        self.copies.push(function);
        self.outcomes.insert(key, outcome.clone());
        Ok(outcome)
    }
}
