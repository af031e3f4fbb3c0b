//! Uniforms declared outside any `cbuffer`. Each file gathers its own in one block; those of one
//! name must become one, so the blocks are joined member by member.

use super::instruction::{Id, Instruction, Operand};
use super::layout::Member;
use super::module::Module;
use port_model::Diagnostic;
use rspirv::spirv::{Op, StorageClass};
use rustc_hash::FxHashMap;

/// The name of the block's variable, as DXC has it.
pub(crate) const LOOSE_BLOCK: &str = "$Globals";

pub(super) fn is_loose_block(module: &Module, variable: Id) -> bool {
    module.name(variable) == LOOSE_BLOCK
}

pub(super) fn join_loose_blocks(module: &mut Module) -> Result<(), Diagnostic> {
    let blocks = module.variables().filter(|variable| is_loose_block(module, variable.id));
    let blocks: Vec<Instruction> = blocks.cloned().collect();
    let [first, _, ..] = &blocks[..] else { return Ok(()) };

    let joined = module.fresh_id();
    let mut types = Vec::new();
    let mut by_name: FxHashMap<String, (u32, Member, Id)> = FxHashMap::default();
    let mut new_indices: FxHashMap<(Id, u32), u32> = FxHashMap::default();
    let mut end = 0u64;
    for variable in &blocks {
        let block = module.pointee(variable.ty);
        for member in module.members(block) {
            let name = module.member_name(block, member.index);
            if let Some((index, known, owner)) = by_name.get(&name) {
                if (known.ty, known.matrix) != (member.ty, member.matrix) {
                    let difference = module.difference(known.ty, member.ty);
                    return Err(Diagnostic::new(format!(
                        "`{name}` is not the same in two files: {difference}"
                    ))
                    .at(module.place(*owner), "one declaration")
                    .at(module.place(variable.id), "the other"));
                }
                new_indices.insert((variable.id, member.index), *index);
                continue;
            }
            let index = types.len() as u32;
            for mut note in module.notes_of(block).to_vec() {
                if matches!(note.op, Op::MemberName | Op::MemberDecorate)
                    && note.word(1) == member.index
                {
                    note.set_word(1, index);
                    module.add_note(note.op, joined, note.operands.into_iter().skip(1));
                }
            }
            end = end.next_multiple_of(module.base_alignment(member.ty, member.matrix));
            let offset =
                u32::try_from(end).map_err(|_| Diagnostic::new("the uniforms take over 4 GiB"))?;
            module.set_offset(joined, index, offset);
            end = (end + module.extent(member.ty, member.matrix)).next_multiple_of(16);
            types.push(Operand::Id(member.ty));
            new_indices.insert((variable.id, member.index), index);
            by_name.insert(name, (index, member, variable.id));
        }
    }
    module.push_global(Instruction::new(Op::TypeStruct, 0, joined, types));
    module.decorate(joined, rspirv::spirv::Decoration::Block, &[]);
    let ty = module.pointer_type(StorageClass::Uniform as u32, joined);
    module.push_global(Instruction { ty, ..first.clone() });
    module.edit_functions(|module, function| {
        for chain in function.body.iter_mut().filter(|inst| inst.is_access_chain()) {
            let old = module.constant(chain.word(1)).map(|index| (chain.word(0), index));
            if let Some(&index) = old.and_then(|old| new_indices.get(&old)) {
                chain.set_word(0, first.id);
                chain.set_word(1, module.uint(index));
            }
        }
    });
    Ok(())
}
