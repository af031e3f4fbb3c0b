//! Gives every resource a binding of its own, once all files are known.

use super::instruction::Id;
use super::module::Module;
use super::notes::Fact;
use port_model::Binding;
use rspirv::spirv::{Decoration, StorageClass};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// How firmly a resource holds the binding that its compiler gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Claim {
    /// The source says nothing.
    None,
    /// A `register`, or a ready module's binding: it stays unless another resource has it.
    Preferred,
    /// A `vk::binding`: it always stays.
    Explicit,
}

impl Claim {
    pub fn of(module: &Module, variable: Id) -> Self {
        match module.fact(variable, Fact::Claim).as_deref() {
            Some("Explicit") => Self::Explicit,
            Some("None") => Self::None,
            _ if module.has(variable, Decoration::Binding) => Self::Preferred,
            _ => Self::None,
        }
    }

    pub fn record(self, module: &mut Module, variable: Id) {
        module.set_fact(variable, Fact::Claim, &format!("{self:?}"));
    }
}

/// Whether variables of this class are bound through descriptors.
pub(crate) fn is_descriptor(class: Option<StorageClass>) -> bool {
    use StorageClass::{StorageBuffer, Uniform, UniformConstant};
    matches!(class, Some(Uniform | UniformConstant | StorageBuffer))
}

/// Whether a pointer type leads to storage buffers or storage images.
fn is_storage(module: &Module, pointer: Id) -> bool {
    module.class(pointer) == Some(StorageClass::StorageBuffer)
        || module.global(module.innermost(module.pointee(pointer))).is_storage_image()
}

pub(super) fn binding_of(module: &Module, variable: Id) -> Binding {
    let number = |decoration| module.decoration(variable, decoration).unwrap_or(0);
    Binding { set: number(Decoration::DescriptorSet), binding: number(Decoration::Binding) }
}

pub(super) fn assign_bindings(module: &mut Module) {
    let resources = module.variables().filter(|variable| is_descriptor(module.class(variable.ty)));
    let mut resources: Vec<_> =
        resources.map(|variable| (variable.id, Claim::of(module, variable.id))).collect();
    // Ties go by place, so that the order in which files are listed changes no binding.
    resources.sort_by_cached_key(|&(id, claim)| {
        (Reverse(claim), module.place(id).map(|place| (place.file, place.line)))
    });

    let mut taken: FxHashMap<(u32, u32), Id> = FxHashMap::default();
    let mut unbound = Vec::new();
    for (id, claim) in resources {
        let Binding { set, binding } = binding_of(module, id);
        module.decorate(id, Decoration::DescriptorSet, &[set]);
        match (claim, taken.get(&(set, binding))) {
            (Claim::Explicit | Claim::Preferred, None) => drop(taken.insert((set, binding), id)),
            // Two names for one resource: the driver must not assume that they are apart.
            (Claim::Explicit, Some(&other)) => {
                for id in [id, other] {
                    if is_storage(module, module.global(id).ty) {
                        module.decorate(id, Decoration::Aliased, &[]);
                    }
                }
            }
            _ => unbound.push((id, set)),
        }
    }
    let mut next_free: FxHashMap<u32, u32> = FxHashMap::default();
    for (id, set) in unbound {
        let binding = next_free.entry(set).or_default();
        while taken.contains_key(&(set, *binding)) {
            *binding += 1;
        }
        module.decorate(id, Decoration::Binding, &[*binding]);
        *binding += 1;
    }
}
