//! Which types hold handles, and the same types with integers in their place.

use crate::spirv::bindings::is_descriptor;
use crate::spirv::{Id, Instruction, Module};
use rspirv::spirv::{Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) struct Lowering {
    handles: FxHashSet<Id>,
    /// The handles, and all types that are made with one.
    holders: FxHashSet<Id>,
    lowered: FxHashMap<Id, Id>,
}

impl Lowering {
    pub fn new(module: &Module) -> Self {
        let (mut handles, mut holders) = (FxHashSet::default(), FxHashSet::default());
        for ty in module.globals().filter(|global| global.ty == 0) {
            let is_handle = match ty.op {
                Op::TypeImage
                | Op::TypeSampler
                | Op::TypeSampledImage
                | Op::TypeAccelerationStructureKHR => true,
                Op::TypePointer => {
                    let class = module.class(ty.id);
                    class == Some(StorageClass::UniformConstant)
                        || is_descriptor(class) && module.is_block(module.innermost(ty.word(1)))
                }
                _ => false,
            };
            if is_handle {
                handles.insert(ty.id);
            }
            if is_handle || ty.uses().any(|part| holders.contains(&part)) {
                holders.insert(ty.id);
            }
        }
        Self { handles, holders, lowered: FxHashMap::default() }
    }

    /// Whether `ty` is a texture, a sampler, or a pointer to a whole resource.
    pub fn is_handle(&self, ty: Id) -> bool {
        self.handles.contains(&ty)
    }

    pub fn holds_handles(&self, ty: Id) -> bool {
        self.holders.contains(&ty)
    }

    pub fn lower(&mut self, module: &mut Module, ty: Id) -> Id {
        if self.is_handle(ty) {
            return module.integer_type(32, false);
        }
        if !self.holds_handles(ty) {
            return ty;
        }
        if let Some(&known) = self.lowered.get(&ty) {
            return known;
        }
        let mut def = Instruction { id: 0, ..module.global(ty).clone() };
        def.map_ids(|part| self.lower(module, part));
        let lowered = module.intern(def.op, 0, def.operands);
        self.lowered.insert(ty, lowered);
        lowered
    }
}
