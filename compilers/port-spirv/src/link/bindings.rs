//! Gives every resource a binding of its own, once all files are known.

use crate::ir::{Claim, Image, Module, Type, Usage, Variable};
use port_model::Binding;
use rustc_hash::FxHashMap;
use spirv::{Decoration, StorageClass};
use std::cmp::Reverse;

pub(crate) fn assign_bindings(module: &mut Module) {
    let mut resources: Vec<Variable> = module.variables().filter(Variable::is_descriptor).collect();
    // Ties go by place, so that the order in which files are listed changes no binding.
    resources.sort_by_cached_key(|it| {
        let notes = module.notes(it.pointer.id);
        (Reverse(notes.claim()), notes.place.clone().map(|place| (place.file, place.line)))
    });

    let mut taken: FxHashMap<Binding, Variable> = FxHashMap::default();
    let mut unbound = Vec::new();
    for variable in resources {
        let notes = module.notes_mut(variable.pointer.id);
        let binding = notes.binding();
        notes.decorate(Decoration::DescriptorSet, &[binding.set]);
        match (notes.claim(), taken.get(&binding)) {
            (Claim::Explicit | Claim::Preferred, None) => _ = taken.insert(binding, variable),
            // Two names for one resource: the driver must not assume that they are apart.
            (Claim::Explicit, Some(&other)) => {
                for name in [variable, other] {
                    if is_storage(module, name) {
                        module.notes_mut(name.pointer.id).decorate(Decoration::Aliased, &[]);
                    }
                }
            }
            _ => unbound.push((variable.pointer.id, binding.set)),
        }
    }
    let mut next_free: FxHashMap<u32, u32> = FxHashMap::default();
    for (id, set) in unbound {
        let binding = next_free.entry(set).or_default();
        while taken.contains_key(&Binding { set, binding: *binding }) {
            *binding += 1;
        }
        module.notes_mut(id).decorate(Decoration::Binding, &[*binding]);
        *binding += 1;
    }
}

/// Whether a variable holds storage buffers or storage images.
fn is_storage(module: &Module, variable: Variable) -> bool {
    let held = module.ty(module.innermost(module.pointee(variable.pointer.ty)));
    variable.class == StorageClass::StorageBuffer
        || matches!(held, Type::Image(Image { usage: Usage::Storage, .. }))
}
