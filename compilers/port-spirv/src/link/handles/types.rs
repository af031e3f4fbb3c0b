//! Which types hold handles, and the same types with integers in their place.

use crate::ir::{Global, IdMap, Module, Type, TypeId};
use spirv::{Op, StorageClass};

pub(super) struct Lowering {
    /// The types that are made with a handle, and whether each is one itself.
    holders: IdMap<bool>,
    lowered: IdMap<TypeId>,
}

impl Lowering {
    pub fn new(module: &Module) -> Self {
        let mut holders = IdMap::default();
        for (id, global) in module.globals() {
            let Global::Type(ty) = global else { continue };
            let is_handle = match *ty {
                Type::Image(_)
                | Type::Sampler
                | Type::SampledImage(_)
                | Type::Other(Op::TypeAccelerationStructureKHR, _)
                | Type::Pointer { class: StorageClass::UniformConstant, .. } => true,
                Type::Pointer {
                    class: StorageClass::Uniform | StorageClass::StorageBuffer,
                    pointee,
                } => module.is_block(module.innermost(pointee)),
                _ => false,
            };
            if is_handle || ty.parts().iter().any(|part| holders.contains(part.0)) {
                holders.insert(id, is_handle);
            }
        }
        Self { holders, lowered: IdMap::default() }
    }

    /// Whether `ty` is a texture, a sampler, or a pointer to a whole resource.
    pub fn is_handle(&self, ty: TypeId) -> bool {
        self.holders.get(ty.0) == Some(&true)
    }

    pub fn holds_handles(&self, ty: TypeId) -> bool {
        self.holders.contains(ty.0)
    }

    pub fn lower(&mut self, module: &mut Module, ty: TypeId) -> TypeId {
        match (self.holders.get(ty.0), self.lowered.get(ty.0)) {
            (None, _) => ty,
            (Some(true), _) => module.uint_type(),
            (_, Some(&known)) => known,
            _ => {
                let mut definition = module.ty(ty).clone();
                definition.map_ids(|part| self.lower(module, TypeId(part)).0);
                let lowered = module.intern(definition);
                self.lowered.insert(ty.0, lowered);
                lowered
            }
        }
    }
}
