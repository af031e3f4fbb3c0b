//! Built-in inputs, which a library declares without knowing the stage that will call it.

use super::module::Module;
use rspirv::spirv::{Decoration, ExecutionModel, Op, StorageClass};
use rustc_hash::FxHashMap;

/// Vulkan wants `Flat` on a fragment shader's integer inputs, and forbids it on a vertex shader's.
pub(super) fn suit_built_ins_to_stages(module: &mut Module) {
    let mut is_fragments_only = FxHashMap::default();
    for entry in &module.entry_points {
        for &variable in entry.interface.iter().filter(|&&id| module.has(id, Decoration::BuiltIn)) {
            *is_fragments_only.entry(variable).or_insert(true) &=
                entry.model == ExecutionModel::Fragment as u32;
        }
    }
    for (variable, is_fragments_only) in is_fragments_only {
        let pointer = module.global(variable).ty;
        let mut ty = module.global(module.innermost(module.pointee(pointer)));
        if ty.op == Op::TypeVector {
            ty = module.global(ty.word(0));
        }
        if ty.op == Op::TypeInt && module.class(pointer) == Some(StorageClass::Input) {
            match is_fragments_only {
                true => module.decorate(variable, Decoration::Flat, &[]),
                false => module.undecorate(variable, Decoration::Flat),
            }
        }
    }
}
