//! How a struct gets its alignment.

use crate::types::table::{Traits, Types};
use port_model::Record;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repr {
    Natural,
    Packed,
    Aligned,
}

pub(super) fn repr(types: &Types<'_>, record: &Record, align: u64) -> Repr {
    let fields = record.fields.iter().filter(|field| field.bits.is_none() && !field.in_union);
    let held: Vec<(u64, Traits)> =
        fields.map(|field| (field.offset, types.traits(&types.lower(&field.ty)))).collect();
    let fitting = held.iter().filter(|(offset, it)| it.align <= align && offset % it.align == 0);
    let natural = fitting.map(|(_, it)| it.align).max().unwrap_or(1);
    if align == 1 && held.iter().any(|(_, it)| it.align > 1) && !held.iter().any(|it| it.1.aligned)
    {
        Repr::Packed
    // Some 32-bit targets align a `u64` to 4.
    } else if natural == align && align <= 4 {
        Repr::Natural
    } else {
        Repr::Aligned
    }
}
