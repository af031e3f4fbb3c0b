//! Offsets and sizes, as a module's decorations give them.

use super::id::TypeId;
use super::module::Module;
use super::types::Type;
use spirv::Decoration;

/// More than any buffer holds, and little enough that sums of sizes cannot overflow.
pub const MAX_EXTENT: u64 = 1 << 40;

/// How the matrices in a struct member are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MatrixLayout {
    /// The distance between stored vectors; none outside buffers.
    pub stride: Option<u32>,
    /// SPIR-V's `RowMajor`, which is HLSL's `column_major`.
    pub transposed: bool,
}

/// A member of a struct.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    /// Its place among the members.
    pub index: usize,
    /// Its type.
    pub ty: TypeId,
    /// Its first byte; none outside buffers.
    pub offset: Option<u32>,
    /// How its matrices are stored.
    pub matrix: MatrixLayout,
}

impl Module {
    /// The members of a struct type, in source order; none for another type.
    pub fn members(&self, ty: TypeId) -> Vec<Member> {
        let Type::Struct(types) = self.ty(ty) else { return Vec::new() };
        let notes = self.notes(ty);
        let member = |(index, &ty)| {
            let notes = notes.member(index);
            let stride = notes.number(Decoration::MatrixStride);
            let matrix = MatrixLayout { stride, transposed: notes.has(Decoration::RowMajor) };
            Member { index, ty, offset: notes.number(Decoration::Offset), matrix }
        };
        types.iter().enumerate().map(member).collect()
    }

    /// The distance between the elements of an array type that is in a buffer.
    pub fn stride(&self, array: TypeId) -> Option<u32> {
        self.notes(array).number(Decoration::ArrayStride)
    }

    /// How many vectors a matrix type is stored as, and how many numbers each has.
    pub fn stored_shape(&self, matrix: TypeId, layout: MatrixLayout) -> Option<(u32, u32)> {
        let Type::Matrix { column, count } = *self.ty(matrix) else { return None };
        let rows = self.length(column)?;
        Some(if layout.transposed { (rows, count) } else { (count, rows) })
    }

    /// The bytes from a value's start to its end. Arrays and matrices end after a whole stride,
    /// structs after their last member. What has no layout takes none.
    pub fn extent(&self, ty: TypeId, matrix: MatrixLayout) -> u64 {
        let times =
            |count: u32, size: Option<u32>| u64::from(count) * u64::from(size.unwrap_or_default());
        let extent = match *self.ty(ty) {
            Type::Int { width, .. } | Type::Float { width } => u64::from(width / 8),
            Type::Vector { lane, count } => self.extent(lane, matrix) * u64::from(count),
            Type::Matrix { .. } => {
                self.stored_shape(ty, matrix).map_or(0, |(count, _)| times(count, matrix.stride))
            }
            Type::Array { length, .. } => {
                times(self.constant(length).unwrap_or(1), self.stride(ty))
            }
            Type::Struct(_) => {
                let end = |member: Member| {
                    Some(u64::from(member.offset?) + self.extent(member.ty, member.matrix))
                };
                self.members(ty).into_iter().filter_map(end).max().unwrap_or_default()
            }
            _ => 0,
        };
        extent.min(MAX_EXTENT)
    }

    /// Like [`extent`](Self::extent), without the padding of a last element.
    pub fn end_of_data(&self, ty: TypeId, matrix: MatrixLayout) -> u64 {
        let (whole, end) = (self.extent(ty, matrix), |ty| self.end_of_data(ty, matrix));
        let (stride, last) = match *self.ty(ty) {
            Type::Array { element, .. } => (self.stride(ty), end(element)),
            Type::Matrix { column, .. } if let Some((_, lanes)) = self.stored_shape(ty, matrix) => {
                (matrix.stride, end(self.lane(column)) * u64::from(lanes))
            }
            Type::Struct(_) => {
                let end = |member: Member| {
                    Some(u64::from(member.offset?) + self.end_of_data(member.ty, member.matrix))
                };
                return self.members(ty).into_iter().filter_map(end).max().unwrap_or_default();
            }
            _ => return whole,
        };
        whole.saturating_sub(stride.unwrap_or_default().into()) + last
    }

    /// The size of the widest number in a type.
    pub fn scalar_alignment(&self, ty: TypeId) -> u64 {
        match self.ty(ty) {
            Type::Int { width, .. } | Type::Float { width } => u64::from(width / 8),
            Type::Struct(members) => {
                members.iter().map(|&member| self.scalar_alignment(member)).max().unwrap_or(1)
            }
            other => other.part(None).map_or(1, |part| self.scalar_alignment(part)),
        }
    }

    /// Vulkan's base alignment of a type, to which a storage buffer rounds the size of a struct.
    pub fn base_alignment(&self, ty: TypeId, matrix: MatrixLayout) -> u64 {
        let vector = |lanes: u32| self.scalar_alignment(ty) * if lanes > 2 { 4 } else { 2 };
        match *self.ty(ty) {
            Type::Vector { count, .. } => vector(count),
            Type::Matrix { .. } => {
                self.stored_shape(ty, matrix).map_or(1, |(_, lanes)| vector(lanes))
            }
            Type::Array { element, .. } | Type::RuntimeArray { element } => {
                self.base_alignment(element, matrix)
            }
            Type::Struct(_) => {
                let members = self.members(ty).into_iter();
                members
                    .map(|member| self.base_alignment(member.ty, member.matrix))
                    .max()
                    .unwrap_or(1)
            }
            _ => self.scalar_alignment(ty),
        }
    }
}
