//! Types, and the layouts of buffers.

use crate::ir::{Global, Id, IdMap, MatrixLayout, Module, Type, TypeId};
use spirv::StorageClass;

/// On a fault, also gives the global that is nearest to its cause.
pub(super) fn check(module: &Module) -> Result<(), (Id, String)> {
    let mut laid_out = IdMap::default();
    for (id, global) in module.globals() {
        let checked = match global {
            Global::Type(ty) => check_type(module, ty).map_err(str::to_owned),
            Global::Variable(variable) => match variable.class {
                class
                    if module.pointer(variable.pointer.ty).is_none_or(|(own, _)| own != class) =>
                {
                    Err("a variable's type has another storage class".to_owned())
                }
                StorageClass::Uniform
                | StorageClass::StorageBuffer
                | StorageClass::PushConstant => {
                    let block = module.innermost(module.pointee(variable.pointer.ty));
                    check_layout(module, block, MatrixLayout::default(), &mut laid_out)
                        .map_err(|fault| format!("in `{}`, {fault}", module.name(id)))
                }
                _ => Ok(()),
            },
            _ => Ok(()),
        };
        checked.map_err(|fault| (user_of(module, id), fault))?;
    }
    Ok(())
}

/// The first variable that is made with the global `id`, or else `id`.
fn user_of(module: &Module, id: Id) -> Id {
    let mut tainted = IdMap::default();
    tainted.insert(id, ());
    for (other, global) in module.globals() {
        let mut uses_it = other == id;
        global.each_use(|part| uses_it |= tainted.contains(part));
        match global {
            Global::Variable(_) if uses_it => return other,
            _ if uses_it => _ = tainted.insert(other, ()),
            _ => {}
        }
    }
    id
}

fn check_type(module: &Module, ty: &Type) -> Result<(), &'static str> {
    let is_number =
        |ty| matches!(module.ty(ty), Type::Int { .. } | Type::Float { .. } | Type::Other(..));
    let (holds, fault) = match *ty {
        Type::Vector { lane, count } => (
            (2..=4).contains(&count) && (is_number(lane) || *module.ty(lane) == Type::Bool),
            "a vector must have 2 to 4 scalars",
        ),
        Type::Matrix { column, count } => (
            (2..=4).contains(&count)
                && module.lane(column) != column
                && matches!(module.ty(module.lane(column)), Type::Float { .. }),
            "a matrix must have 2 to 4 rows and columns, of floats",
        ),
        Type::Array { element, length } => (
            *module.ty(element) != Type::Void
                && module.constant(length) != Some(0)
                && module
                    .global(length)
                    .and_then(Global::value)
                    .is_some_and(|it| matches!(module.ty(it.ty), Type::Int { .. })),
            "an array must have elements",
        ),
        Type::Image(image) => (is_number(image.sampled), "an image's texels must be numbers"),
        _ => return Ok(()),
    };
    if holds { Ok(()) } else { Err(fault) }
}

/// Holds a type to Vulkan's loosest layout, the scalar one. `done` has the structs that passed.
fn check_layout(
    module: &Module,
    ty: TypeId,
    matrix: MatrixLayout,
    done: &mut IdMap<()>,
) -> Result<(), String> {
    match *module.ty(ty) {
        Type::Bool => Err("a `bool` has no size".into()),
        Type::Vector { lane, .. } => check_layout(module, lane, matrix, done),
        Type::Matrix { .. } => {
            let lanes = module.stored_shape(ty, matrix).map_or(0, |(_, lanes)| lanes);
            match matrix.stride.map(u64::from) {
                Some(stride) if stride >= u64::from(lanes) * module.scalar_alignment(ty) => Ok(()),
                _ => Err(format!("a `{}` has no stride that holds its vectors", module.spell(ty))),
            }
        }
        Type::Array { element, .. } | Type::RuntimeArray { element } => {
            match module.stride(ty).map(u64::from) {
                Some(stride)
                    if stride % module.scalar_alignment(ty) == 0
                        && (stride > 0 || module.extent(element, matrix) == 0) =>
                {
                    check_layout(module, element, matrix, done)
                }
                _ => Err(format!("a `{}` has no stride that suits its elements", module.spell(ty))),
            }
        }
        Type::Struct(_) if done.insert(ty.0, ()) => {
            module.members(ty).into_iter().try_for_each(|member| {
                let name = || module.notes(ty).member_name(member.index);
                match member.offset.map(u64::from) {
                    None => Err(format!("`{}` has no offset", name())),
                    Some(offset) if offset % module.scalar_alignment(member.ty) != 0 => {
                        Err(format!("`{}` is not aligned, at offset {offset}", name()))
                    }
                    Some(_) => check_layout(module, member.ty, member.matrix, done),
                }
            })
        }
        _ => Ok(()),
    }
}
