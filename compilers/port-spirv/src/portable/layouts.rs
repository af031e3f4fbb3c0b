//! Which layouts mean the same in all of naga's languages, some of which ignore offsets and strides.

use crate::ir::{Global, MatrixLayout, Module, Type, TypeId};
use spirv::{Decoration, StorageClass};

/// The size and the alignment that WGSL gives a type, if the module lays it out the same way.
/// A constant buffer must suit GLSL's `std140` too.
pub(super) fn natural(
    module: &Module,
    ty: TypeId,
    matrix: MatrixLayout,
    is_uniform: bool,
) -> Option<(u64, u64)> {
    let stride_of = |(size, align): (u64, u64), stride: Option<u32>| {
        let natural = size.next_multiple_of(align);
        let fits = u64::from(stride?) == natural && (!is_uniform || align.is_multiple_of(16));
        fits.then_some(natural)
    };
    let part = |ty| natural(module, ty, matrix, is_uniform);
    match *module.ty(ty) {
        Type::Int { width, .. } | Type::Float { width } => {
            Some((width as u64 / 8, width as u64 / 8))
        }
        Type::Vector { lane, count } => {
            let (size, _) = part(lane)?;
            Some((size * u64::from(count), size * u64::from(count.next_power_of_two())))
        }
        // naga transposes only some of the accesses to such a matrix.
        Type::Matrix { .. } if matrix.transposed => None,
        Type::Matrix { column, count } => {
            let column = part(column)?;
            Some((stride_of(column, matrix.stride)? * u64::from(count), column.1))
        }
        Type::Array { element, .. } | Type::RuntimeArray { element } => {
            let (element, count) = (part(element)?, module.length(ty).unwrap_or(1));
            Some((stride_of(element, module.stride(ty))?.checked_mul(count.into())?, element.1))
        }
        Type::Struct(_) => {
            let (mut end, mut most) = (0u64, 0);
            for member in module.members(ty) {
                let (size, align) = natural(module, member.ty, member.matrix, is_uniform)?;
                (u64::from(member.offset?) == end.next_multiple_of(align)).then_some(())?;
                (end, most) = (end.next_multiple_of(align) + size, most.max(align));
            }
            let fits = most > 0 && (!is_uniform || module.is_block(ty) || most >= 16);
            fits.then(|| (end.next_multiple_of(most), most))
        }
        _ => None,
    }
}

/// Takes the layout from each type that no buffer holds any more, since naga would still judge it.
pub(super) fn drop_unused(module: &mut Module) {
    let is_buffer = |class| matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer);
    let buffers = module.variables().filter(|it| is_buffer(it.class)).map(|it| it.pointer.id);
    let held = module.reach_from(buffers.collect());
    let is_free = |(id, it): &(_, &Global)| matches!(it, Global::Type(_)) && !held.contains(*id);
    for id in module.globals().filter(is_free).map(|(id, _)| id).collect::<Vec<_>>() {
        use Decoration::{ColMajor, MatrixStride, Offset, RowMajor};
        let notes = module.notes_mut(id);
        notes.undecorate(Decoration::ArrayStride);
        for member in &mut notes.members {
            let layout = [Offset, MatrixStride, RowMajor, ColMajor];
            member.decorations.retain(|it| !layout.iter().any(|&kind| it.is(kind)));
        }
    }
}
