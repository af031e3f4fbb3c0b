//! Names, types and constants. A vector is a wave, and any integer of up to 32 bits is a word.

use crate::ir::{Operand, Type, Value};

pub(super) fn list(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

pub(super) fn name(name: &str) -> String {
    name.replace('.', "_")
}

pub(super) fn is_wide(ty: &Type) -> bool {
    matches!(ty, Type::Vector(..))
}

pub(super) fn scalar_type(ty: &Type) -> &'static str {
    match *ty.lanes().1 {
        Type::BOOL => "bool",
        Type::I64 => "u64",
        Type::Pointer(_) => "*mut u8",
        _ => "u32",
    }
}

/// The runtime's module for such scalars. That for whole waves has `wide_` before it.
pub(super) fn module(ty: &Type) -> &'static str {
    match *ty.lanes().1 {
        Type::BOOL => "flags",
        Type::I64 => "longs",
        _ => "words",
    }
}

fn splat(ty: &Type, scalar: &str) -> String {
    format!("wide_{}::splat({scalar})", module(ty))
}

/// What is undefined is zero.
pub(super) fn plain(Operand { ty, value }: &Operand) -> String {
    let number = match value {
        Value::Local(local) => return name(local),
        Value::Aggregate(_, lanes) if lanes.iter().all(|it| *it == lanes[0]) => {
            return splat(ty, &plain(&lanes[0]));
        }
        Value::Aggregate(_, lanes) => {
            return format!("{}::wide([{}])", scalar_type(ty), list(lanes.iter().map(plain)));
        }
        Value::Integer(number) => *number,
        _ => 0,
    };
    let scalar = match *ty.lanes().1 {
        Type::BOOL => (number != 0).to_string(),
        Type::I64 => format!("{}u64", number as u64),
        Type::Pointer(_) => "core::ptr::null_mut::<u8>()".to_owned(),
        _ => format!("{}u32", number as u32),
    };
    if is_wide(ty) { splat(ty, &scalar) } else { scalar }
}

/// `operand` for each lane.
pub(super) fn wide(operand: &Operand) -> String {
    if is_wide(&operand.ty) { plain(operand) } else { splat(&operand.ty, &plain(operand)) }
}
