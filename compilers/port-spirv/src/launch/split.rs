//! Lets one grid run as several dispatches, with the thread ids of the whole.
//!
//! `vkCmdDispatchBase` cannot do it, since base and count together are held to the same limit. So
//! the module is rewritten to add offsets, from a constant buffer, to each id that it reads.

use crate::ir::{Global, Id, IdMap, Instruction, Module, Type, TypeId, Value, View};
use spirv::{BuiltIn, Decoration, Op, StorageClass};

/// The bytes of the constant buffer: the first group, then from byte 16 the first thread.
pub const OFFSETS_SIZE: u32 = 32;

/// A pointer to an id, or to one of its lanes.
#[derive(Clone, Copy)]
struct IdPointer {
    /// The member of the constant buffer that holds its offset.
    member: u32,
    lane: Option<Id>,
}

/// `module` with the constant buffer at `binding` of set 0; none if that would change its result.
pub fn with_offsets(mut module: Module, binding: u32) -> Option<Module> {
    let mut pointers = IdMap::default();
    for id in module.variables().map(|variable| variable.pointer.id) {
        let member = match module.notes(id).number(Decoration::BuiltIn).and_then(BuiltIn::from_u32)
        {
            Some(BuiltIn::NumWorkgroups) => return None,
            Some(BuiltIn::WorkgroupId) => 0,
            Some(BuiltIn::GlobalInvocationId) => 1,
            _ => continue,
        };
        pointers.insert(id, IdPointer { member, lane: None });
    }
    module.index_globals();
    let uint = module.uint_type();
    let vector = module.intern(Type::Vector { lane: uint, count: 3 });
    let (offsets, mut is_faithful) = (add_block(&mut module, vector, binding), true);
    module.edit_functions(|module, function| {
        for block in &mut function.blocks {
            for inst in std::mem::take(&mut block.code) {
                let code = &mut block.code;
                match inst.view() {
                    View::AccessChain { result, base, indices }
                        if let Some(&whole) = pointers.get(base) =>
                    {
                        let lane = indices.first().and_then(|index| index.id()).or(whole.lane);
                        pointers.insert(result.id, IdPointer { lane, ..whole });
                    }
                    View::Load { result, pointer } if let Some(source) = pointers.get(pointer) => {
                        let plain = module.emit(code, Op::Load, result.ty, &[pointer]);
                        let (ty, member) = (
                            module.pointer_type(StorageClass::Uniform, vector),
                            module.uint(source.member),
                        );
                        let place =
                            module.emit(code, Op::AccessChain, ty, &[offsets.id, member.id]);
                        let mut offset = module.emit(code, Op::Load, vector, &[place.id]);
                        if let Some(lane) = source.lane {
                            offset = module.emit(
                                code,
                                Op::VectorExtractDynamic,
                                uint,
                                &[offset.id, lane],
                            );
                        }
                        code.push(Instruction::of_ids(
                            Op::IAdd,
                            Some(result),
                            &[plain.id, offset.id],
                        ));
                        continue;
                    }
                    View::Extended { .. } => {}
                    _ => is_faithful &= !inst.ids().any(|id| pointers.contains(id)),
                }
                code.push(inst);
            }
        }
    });
    let reaches = module.reaches();
    module.list_interfaces(&reaches);
    module.prune(Vec::new());
    is_faithful.then_some(module)
}

fn add_block(module: &mut Module, vector: TypeId, binding: u32) -> Value {
    let block = TypeId(module.add(Global::Type(Type::Struct(vec![vector; 2]))));
    let notes = module.notes_mut(block).decorate(Decoration::Block, &[]);
    notes.member_mut(0).decorate(Decoration::Offset, &[0]);
    notes.member_mut(1).decorate(Decoration::Offset, &[OFFSETS_SIZE / 2]);
    let variable = module.add_variable(StorageClass::Uniform, block, None);
    module
        .notes_mut(variable.id)
        .decorate(Decoration::DescriptorSet, &[0])
        .decorate(Decoration::Binding, &[binding]);
    variable
}
