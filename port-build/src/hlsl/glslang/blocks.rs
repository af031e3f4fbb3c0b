//! Constant buffers and push constants, as HLSL means them and as DXC names them.

use super::refusal;
use crate::hlsl::draft::Draft;
use crate::hlsl::plan::Plan;
use crate::spirv::{COUNTER_PREFIX, Id, Instruction, LOOSE_BLOCK, MatrixLayout, Module};
use port_model::Diagnostic;
use rspirv::spirv::{Decoration, Op, StorageClass};
use std::collections::HashSet;

/// The start of the name of a `cbuffer` made for the variable whose name follows.
const BLOCK_PREFIX: &str = "__port_block_";
const ROW: u64 = 16;

/// Declares each `ConstantBuffer<S> x` and `[[vk::push_constant]] S x` as a `cbuffer` that holds
/// `x`. Otherwise glslang loses the name `S`, cannot pass `x` for one, and ignores the attribute.
pub(super) fn declare_as_cbuffers(plan: &Plan, draft: &mut Draft) {
    let source = plan.source;
    for variable in &plan.declarations.variables {
        let (head, ty, suffix) = (&variable.head, variable.ty.clone(), variable.suffix.clone());
        let template = ty.clone().find(|&index| source.text(index) == "ConstantBuffer");
        let is_push = head.attribute(source, "push_constant").is_some();
        let is_alone = ty.end == head.name
            && source.text(suffix.end) == ";"
            && source.text(suffix.start) != "[";
        if !is_alone || template.is_none() && !is_push {
            continue;
        }
        let name = source.text(head.name);
        let inner = match template {
            Some(template) => source.join(template + 2..ty.end - 1),
            None => source.join(
                ty.clone().filter(|&index| !matches!(source.text(index), "const" | "uniform")),
            ),
        };
        // A struct that is defined in passing moves ahead of the attributes.
        let inner = match inner.split_once('{') {
            Some((keywords, body)) => {
                let tag = keywords
                    .split_whitespace()
                    .nth(1)
                    .map_or_else(|| format!("{name}_t"), str::to_owned);
                draft.before(head.attributes.start, &format!("struct {tag} {{{body};"));
                tag
            }
            None => inner,
        };
        draft.remove(ty);
        draft.replace(head.name, &format!("cbuffer {BLOCK_PREFIX}{name}"));
        draft.replace(suffix.end, &format!("{{ {inner} {name}; }};"));
    }
}

pub(super) fn name_as_dxc_does(plan: &Plan, module: &mut Module) {
    let source = plan.source;
    for variable in module.variables().cloned().collect::<Vec<Instruction>>() {
        let (name, block) =
            (module.name(variable.id), module.innermost(module.pointee(variable.ty)));
        let block_name = module.struct_name(block);
        if let Some(buffer) = name.strip_suffix("@count") {
            module.set_name(variable.id, &format!("{COUNTER_PREFIX}{buffer}"));
        } else if name.is_empty() && module.is_block(block) {
            let name = if block_name == "$Global" {
                LOOSE_BLOCK
            } else {
                &block_name.replace(BLOCK_PREFIX, "")
            };
            module.set_name(variable.id, name);
            module.set_name(block, &format!("type.{name}"));
        } else if module.class(variable.ty) == Some(StorageClass::Uniform)
            && let Some(declared) =
                plan.declarations.variables.iter().find(|v| v.head.qualified(source) == name)
        {
            module.set_name(
                block,
                &format!("type.ConstantBuffer.{}", source.text(declared.ty.end.wrapping_sub(2))),
            );
        }
    }
}

/// glslang packs a member of a constant buffer into the padding of an array, matrix or struct
/// before it. Vulkan forbids that, and Rust could not express it.
pub(super) fn separate_members(draft: &Draft, module: &mut Module) -> Result<(), Diagnostic> {
    let uniforms = module
        .variables()
        .filter(|variable| module.class(variable.ty) == Some(StorageClass::Uniform));
    let blocks: Vec<Id> =
        uniforms.map(|variable| module.innermost(module.pointee(variable.ty))).collect();
    let (mut done, mut moved) = (HashSet::new(), Vec::new());
    blocks.into_iter().for_each(|block| spread(module, block, &mut done, &mut moved));

    let source = draft.source;
    let placed = |index: usize| match source.text(index) {
        "packoffset" => Some(source.text(index.wrapping_sub(2))),
        "offset" if source.before(index) == "::" => {
            Some(source.before(source.find(source.partner(index + 1) + 3, &[";", "[", ":"])))
        }
        _ => None,
    };
    match draft
        .indices()
        .find(|&index| placed(index).is_some_and(|name| moved.iter().any(|member| member == name)))
    {
        Some(index) => {
            let what = "a member placed in the padding of the one before it";
            Err(refusal(source.location(index), what, "move it to the next multiple of 16 bytes"))
        }
        None => Ok(()),
    }
}

/// Lays out `ty` and its parts with no overlap, and adds the names of moved members to `moved`.
fn spread(module: &mut Module, ty: Id, done: &mut HashSet<Id>, moved: &mut Vec<String>) {
    let def = module.global(ty).clone();
    if !done.insert(ty) {
        return;
    }
    if def.op == Op::TypeArray {
        spread(module, def.word(0), done, moved);
        let needed =
            module.extent(def.word(0), MatrixLayout::default()).next_multiple_of(ROW) as u32;
        if module.decoration(ty, Decoration::ArrayStride).is_some_and(|stride| stride < needed) {
            module.decorate(ty, Decoration::ArrayStride, &[needed]);
        }
    } else if def.op == Op::TypeStruct {
        let mut members = module.members(ty);
        members.sort_by_key(|member| member.offset);
        let mut end = 0u64;
        for member in members {
            spread(module, member.ty, done, moved);
            let (old, size) =
                (u64::from(member.offset.unwrap_or(0)), module.extent(member.ty, member.matrix));
            let is_aggregate = matches!(
                module.global(member.ty).op,
                Op::TypeArray | Op::TypeStruct | Op::TypeMatrix
            );
            let mut offset = old.max(end).next_multiple_of(module.scalar_alignment(member.ty));
            if is_aggregate || offset % ROW + size > ROW {
                offset = offset
                    .next_multiple_of(module.base_alignment(member.ty, member.matrix).max(ROW));
            }
            if offset != old {
                module.set_offset(ty, member.index, offset as u32);
                moved.push(module.member_name(ty, member.index));
            }
            end = offset + if is_aggregate { size.next_multiple_of(ROW) } else { size };
        }
    }
}
