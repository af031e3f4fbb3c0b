//! Uniforms declared outside any `cbuffer`. Each file gathers its own in one block; those of one
//! name must become one, so the blocks are joined member by member.

use crate::ir::{
    Global, Id, LOOSE_BLOCK, Member, Module, Notes, Operand, Type, TypeId, Value, Variable, View,
};
use port_model::{Diagnostic, Kind};
use rustc_hash::FxHashMap;
use spirv::{Decoration, StorageClass};

pub(crate) fn join_loose_blocks(module: &mut Module) -> Result<(), Diagnostic> {
    let blocks: Vec<Variable> =
        module.variables().filter(|it| module.name(it.pointer.id) == LOOSE_BLOCK).collect();
    let [first, _, ..] = blocks[..] else { return Ok(()) };

    let (mut types, mut notes, mut end) = (Vec::new(), Notes::default(), 0u64);
    let mut by_name: FxHashMap<String, (usize, Member, Id)> = FxHashMap::default();
    let mut new_indices: FxHashMap<(Id, u32), u32> = FxHashMap::default();
    for Variable { pointer: Value { ty, id }, .. } in blocks {
        let block = module.pointee(ty);
        for member in module.members(block) {
            let name = module.notes(block).member_name(member.index);
            let (index, known, owner) =
                *by_name.entry(name.clone()).or_insert((types.len(), member, id));
            new_indices.insert((id, member.index as u32), index as u32);
            if (known.ty, known.matrix) != (member.ty, member.matrix) {
                let difference = module.difference(known.ty, member.ty);
                return Err(Diagnostic::of(
                    Kind::Link,
                    format!("`{name}` is not the same in two files: {difference}"),
                )
                .at(module.place(owner), "one declaration")
                .at(module.place(id), "the other"));
            }
            if index == types.len() {
                end = end.next_multiple_of(module.base_alignment(member.ty, member.matrix));
                let too_large = |_| {
                    Diagnostic::of(Kind::Limit, "the uniforms take over 4 GiB")
                        .at(module.place(id), "")
                };
                notes.members.push(module.notes(block).member(member.index).clone());
                notes
                    .member_mut(index)
                    .decorate(Decoration::Offset, &[u32::try_from(end).map_err(too_large)?]);
                end = (end + module.extent(member.ty, member.matrix)).next_multiple_of(16);
                types.push(member.ty);
            }
        }
    }
    let joined = TypeId(module.add(Global::Type(Type::Struct(types))));
    notes.decorate(Decoration::Block, &[]);
    *module.notes_mut(joined) = notes;
    let pointer = Value { ty: module.pointer_type(StorageClass::Uniform, joined), ..first.pointer };
    module.define(pointer.id, Global::Variable(Variable { pointer, ..first }));
    module.edit_functions(|module, function| {
        for chain in function.code_mut() {
            if let View::AccessChain { base, indices: &[Operand::Id(member), ..], .. } =
                chain.view()
                && let Some(&index) =
                    module.constant(member).and_then(|old| new_indices.get(&(base, old)))
            {
                chain.operands[..2]
                    .copy_from_slice(&[pointer.id, module.uint(index).id].map(Operand::Id));
            }
        }
    });
    Ok(())
}
