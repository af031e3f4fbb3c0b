//! Legalises atomics of 64 bits on a buffer of bytes, which is an array of 32-bit words.
//!
//! A pointer cannot be cast, so such a buffer gets a twin at its binding: an array of 64-bit
//! integers. Only now is it known which buffer an atomic means, since buffers are passed about.

use crate::ir::{Id, IdMap, Instruction, Module, Type, TypeId, Value, Variable, View};
use crate::rewrite::add_buffer;
use spirv::{Capability, Decoration, Op, StorageClass};

/// For each pointer into a buffer: the buffer, the indices that lead from there, and what it points to.
type Paths = IdMap<(Variable, Vec<Id>, TypeId)>;

pub(crate) fn redirect_long_atomics(module: &mut Module) {
    if !module.has_capability(Capability::Int64Atomics) {
        return;
    }
    let (mut paths, mut twins) = (Paths::default(), IdMap::default());
    for buffer in module.variables().filter(|it| it.class == StorageClass::StorageBuffer) {
        paths.insert(buffer.pointer.id, (buffer, Vec::new(), module.pointee(buffer.pointer.ty)));
    }
    module.edit_functions(|module, function| {
        for block in &mut function.blocks {
            for mut inst in std::mem::take(&mut block.code) {
                follow(module, &inst, &mut paths);
                if let (View::Atomic { pointer, .. }, Some(long)) = (inst.view(), inst.result)
                    && let Some((buffer, indices, word)) = paths.get(pointer)
                    && let Some((&last, outer)) = indices.split_last()
                    && matches!(module.ty(*word), Type::Int { width: 32, .. })
                    && matches!(module.ty(long.ty), Type::Int { width: 64, .. })
                {
                    let twin = twins.get(buffer.pointer.id).copied();
                    let twin = twin.unwrap_or_else(|| add_twin(module, *buffer, long.ty));
                    twins.insert(buffer.pointer.id, twin);
                    let (one, code) = (module.uint(1), &mut block.code);
                    let half = module.emit(code, Op::ShiftRightLogical, one.ty, &[last, one.id]);
                    let ty = module.pointer_type(StorageClass::StorageBuffer, long.ty);
                    let path = [&[twin.id], outer, &[half.id]].concat();
                    inst.retarget(module.emit(code, Op::AccessChain, ty, &path).id);
                }
                block.code.push(inst);
            }
        }
    });
}

fn follow(module: &Module, inst: &Instruction, paths: &mut Paths) {
    let (result, base, further) = match inst.view() {
        View::AccessChain { result, base, indices } => (result, base, indices),
        View::Copy { result, value } => (result, value, &[][..]),
        _ => return,
    };
    if let Some((buffer, indices, _)) = paths.get(base) {
        let indices = indices.iter().copied().chain(further.iter().filter_map(|it| it.id()));
        paths.insert(result.id, (*buffer, indices.collect(), module.pointee(result.ty)));
    }
}

/// Another name for `buffer`, or for each of an array of them, with elements of type `long`.
fn add_twin(module: &mut Module, buffer: Variable, long: TypeId) -> Value {
    let single = add_buffer(module, buffer.class, (long, 8), None);
    let element = module.pointee(single.ty);
    let many = match *module.ty(module.pointee(buffer.pointer.ty)) {
        Type::Array { length, .. } => Some(Type::Array { element, length }),
        Type::RuntimeArray { .. } => Some(Type::RuntimeArray { element }),
        _ => None,
    };
    let twin = many.map_or(single, |many| {
        let many = module.intern(many);
        module.add_variable(buffer.class, many, None)
    });
    let notes = module.notes_mut(buffer.pointer.id).decorate(Decoration::Aliased, &[]).clone();
    *module.notes_mut(twin.id) = notes;
    twin
}
