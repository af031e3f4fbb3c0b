//! Marks the resources that differ between threads.
//!
//! The source marks an index, and Vulkan wants the mark on the resource that is used in the end.
//! An index can travel through any variable, so where a module has one such mark, every resource
//! that is chosen at run time gets one.

use crate::ir::{IdMap, Module, Type, Usage, Variable, View};
use spirv::{Capability, Decoration, Dim, Op, StorageClass};

pub(crate) fn mark_nonuniform(module: &mut Module) {
    if !module.has_capability(Capability::ShaderNonUniform) {
        return;
    }
    let mut marked = IdMap::default();
    module.edit_functions(|module, function| {
        for inst in function.code() {
            let Some(result) = inst.result else { continue };
            let is_marked = match inst.view() {
                View::AccessChain { base, indices: [index, ..], .. }
                    if let Some(array) =
                        module.variable(base).filter(|it| is_array_of_resources(module, it)) =>
                {
                    let is_chosen = index.id().is_some_and(|id| module.global(id).is_none());
                    if is_chosen {
                        module.require(capability_for(module, &array));
                    }
                    is_chosen
                }
                _ => {
                    let is_resource = matches!(
                        module.ty(result.ty),
                        Type::Pointer { .. }
                            | Type::Image(_)
                            | Type::Sampler
                            | Type::SampledImage(_)
                    );
                    is_resource
                        && inst.op != Op::FunctionCall
                        && inst.ids().any(|id| marked.contains(id))
                }
            };
            if is_marked {
                marked.insert(result.id, ());
                module.notes_mut(result.id).decorate(Decoration::NonUniform, &[]);
            }
        }
    });
}

fn is_array_of_resources(module: &Module, variable: &Variable) -> bool {
    let held = module.pointee(variable.pointer.ty);
    variable.is_descriptor() && module.innermost(held) != held
}

fn capability_for(module: &Module, array: &Variable) -> Capability {
    match (array.class, module.ty(module.innermost(module.pointee(array.pointer.ty)))) {
        (StorageClass::Uniform, _) => Capability::UniformBufferArrayNonUniformIndexing,
        (StorageClass::StorageBuffer, _) => Capability::StorageBufferArrayNonUniformIndexing,
        (_, Type::Image(image)) => match (image.dim, image.usage) {
            (Dim::DimBuffer, Usage::Sampled) => {
                Capability::UniformTexelBufferArrayNonUniformIndexing
            }
            (Dim::DimBuffer, Usage::Storage) => {
                Capability::StorageTexelBufferArrayNonUniformIndexing
            }
            (Dim::DimSubpassData, _) => Capability::InputAttachmentArrayNonUniformIndexing,
            (_, Usage::Storage) => Capability::StorageImageArrayNonUniformIndexing,
            (_, Usage::Sampled) => Capability::SampledImageArrayNonUniformIndexing,
        },
        _ => Capability::SampledImageArrayNonUniformIndexing,
    }
}
