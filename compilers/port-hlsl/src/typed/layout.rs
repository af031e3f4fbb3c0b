//! Where the members of a type lie in memory.

use super::types::{Field, Length, Shape, Type};
use port_spirv::ir::Order;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rule {
    /// OpenGL's std140 for uniforms and std430 for the rest. If `is_relaxed`, a vector may also lie
    /// wherever it does not cross 16 bytes, though the size of its struct stays.
    Standard { is_uniform: bool, is_relaxed: bool },
    /// As C does. Also that of `sizeof` and `Load<T>`.
    Scalar,
    /// That of Direct3D's constant buffers.
    Registers,
}

/// In bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub size: u64,
    pub align: u64,
}

/// Past this, sizes stay as they are, and whoever uses one refuses it.
const CEILING: u64 = 1 << 40;

impl Rule {
    /// What every array, matrix and struct is aligned to, at least.
    fn least_alignment(self) -> u64 {
        if matches!(self, Self::Standard { is_uniform: true, .. } | Self::Registers) {
            16
        } else {
            1
        }
    }

    /// Like [`repeated`]. In registers, a matrix of one row is also stored column by column.
    pub fn repeated(self, ty: &Type, order: Order) -> Option<(Type, u64)> {
        match (self, ty, order) {
            (
                Self::Registers,
                &Type::Numeric(scalar, Shape::Matrix(1, count @ 2..)),
                Order::ColumnMajor,
            )
            | (
                Self::Registers,
                &Type::Numeric(scalar, Shape::Matrix(count @ 2.., 1)),
                Order::RowMajor,
            ) => Some((Type::scalar(scalar), count.into())),
            _ => repeated(ty, order),
        }
    }

    pub fn extent(self, ty: &Type, order: Order) -> Extent {
        if let Some((element, count)) = self.repeated(ty, order) {
            let (inner, stride) = (self.extent(&element, order), self.stride(&element, order));
            // In registers, the next member may follow within the last element's.
            let last = if self == Self::Registers { inner.size } else { stride };
            let size = stride.saturating_mul(count - 1).saturating_add(last).min(CEILING);
            return Extent { size, align: inner.align.max(self.least_alignment()) };
        }
        match (ty, ty.numeric()) {
            (Type::Struct(definition), _) => {
                let strict = if let Self::Standard { is_uniform, .. } = self {
                    Self::Standard { is_uniform, is_relaxed: false }
                } else {
                    self
                };
                let Extent { size, align } = strict.place(definition.fields()).1;
                Extent {
                    size: if self == Self::Registers { size } else { size.next_multiple_of(align) },
                    align,
                }
            }
            (_, Some((scalar, shape))) => {
                let (lane, lanes) = (u64::from(scalar.width() / 8), shape.lanes() as u64);
                let aligned =
                    if let Self::Standard { .. } = self { lanes.next_power_of_two() } else { 1 };
                Extent { size: lane * lanes, align: lane * aligned }
            }
            _ => Extent { size: 0, align: 1 },
        }
    }

    /// The distance between elements of this type.
    pub fn stride(self, element: &Type, order: Order) -> u64 {
        let Extent { size, align } = self.extent(element, order);
        size.next_multiple_of(align.max(self.least_alignment()))
    }

    pub fn relaxed(self) -> Self {
        if let Self::Standard { is_uniform, .. } = self {
            Self::Standard { is_uniform, is_relaxed: true }
        } else {
            self
        }
    }

    /// The first byte from `start` on at which a field may lie.
    pub fn first_offset(self, field: &Field, start: u64) -> u64 {
        let Extent { size, align } = self.extent(&field.ty, field.order);
        let vector = field.ty.numeric().filter(|_| self.repeated(&field.ty, field.order).is_none());
        match (self, vector.map(|(scalar, _)| u64::from(scalar.width() / 8))) {
            (Self::Standard { is_relaxed: true, .. }, Some(lane @ ..=4))
            | (Self::Registers, Some(lane)) => {
                let offset = start.next_multiple_of(lane);
                if offset % 16 + size > 16 { offset.next_multiple_of(16) } else { offset }
            }
            _ => start.next_multiple_of(align),
        }
    }

    /// The offset of each field, and where they end.
    pub fn place(self, fields: &[Field]) -> (Vec<u64>, Extent) {
        let (mut offsets, mut whole, mut next) =
            (Vec::new(), Extent { size: 0, align: self.least_alignment() }, 0u64);
        for (index, field) in fields.iter().enumerate() {
            if index > 0 && fields[index - 1].slot == field.slot {
                offsets.push(offsets[index - 1]);
                continue;
            }
            let Extent { size, align } = self.extent(&field.ty, field.order);
            let offset = field.offset.map_or_else(|| self.first_offset(field, next), u64::from);
            offsets.push(offset);
            next = (offset + size).min(CEILING);
            whole = Extent { size: whole.size.max(next), align: whole.align.max(align) };
        }
        (offsets, whole)
    }
}

/// The element and the length of an array, or the vectors that a matrix is stored as.
pub(crate) fn repeated(ty: &Type, order: Order) -> Option<(Type, u64)> {
    match ty {
        Type::Array(element, Length::Fixed(length)) => {
            Some(((**element).clone(), (*length).into()))
        }
        Type::Array(element, _) => Some(((**element).clone(), 1)),
        Type::Numeric(scalar, shape) => {
            let (rows, columns) = shape.wide()?;
            let (lanes, count) =
                if order == Order::RowMajor { (columns, rows) } else { (rows, columns) };
            Some((Type::Numeric(*scalar, Shape::Vector(lanes)), count.into()))
        }
        _ => None,
    }
}
