//! Offsets and sizes, as a module's decorations give them.

use super::instruction::Id;
use super::module::Module;
use rspirv::spirv::{Decoration, Op};

/// More than any buffer holds, and little enough that sums of sizes cannot overflow.
pub(crate) const MAX_EXTENT: u64 = 1 << 40;

/// How the matrices in a struct member are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct MatrixLayout {
    pub stride: u32,
    /// SPIR-V's `RowMajor`, which is HLSL's `column_major`.
    pub transposed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub index: u32,
    pub ty: Id,
    pub offset: Option<u32>,
    pub matrix: MatrixLayout,
}

impl Module {
    /// The members of a struct type, in source order.
    pub fn members(&self, ty: Id) -> Vec<Member> {
        let member =
            |(index, ty)| Member { index, ty, offset: None, matrix: MatrixLayout::default() };
        let mut members: Vec<Member> = (0..).zip(self.global(ty).uses()).map(member).collect();
        for note in self.notes_of(ty).iter().filter(|note| note.op == Op::MemberDecorate) {
            let Some(member) = members.get_mut(note.word(1) as usize) else { continue };
            match Decoration::from_u32(note.word(2)) {
                Some(Decoration::Offset) => member.offset = Some(note.word(3)),
                Some(Decoration::MatrixStride) => member.matrix.stride = note.word(3),
                Some(Decoration::RowMajor) => member.matrix.transposed = true,
                _ => {}
            }
        }
        members
    }

    /// How many vectors a matrix type is stored as, and how many numbers each has.
    pub fn stored_shape(&self, matrix: Id, layout: MatrixLayout) -> (u32, u32) {
        let def = self.global(matrix);
        let (columns, rows) = (def.word(1), self.global(def.word(0)).word(1));
        if layout.transposed { (rows, columns) } else { (columns, rows) }
    }

    /// The bytes from a value's start to its end. Arrays and matrices end after a whole stride,
    /// structs after their last member.
    pub fn extent(&self, ty: Id, matrix: MatrixLayout) -> u64 {
        let def = self.global(ty);
        let times = |count: u32, size: u64| size.saturating_mul(count.into());
        let extent = match def.op {
            Op::TypeInt | Op::TypeFloat => u64::from(def.word(0) / 8),
            Op::TypeVector => times(def.word(1), self.extent(def.word(0), matrix)),
            Op::TypeMatrix => times(self.stored_shape(ty, matrix).0, matrix.stride.into()),
            Op::TypeArray => {
                let stride = self.decoration(ty, Decoration::ArrayStride).unwrap_or(0);
                times(self.constant(def.word(1)).unwrap_or(1), stride.into())
            }
            Op::TypeStruct => {
                let end = |member: Member| {
                    u64::from(member.offset.unwrap_or(0)) + self.extent(member.ty, member.matrix)
                };
                self.members(ty).into_iter().map(end).max().unwrap_or(0)
            }
            _ => 0,
        };
        extent.min(MAX_EXTENT)
    }

    /// The size of the widest number in a type.
    pub fn scalar_alignment(&self, ty: Id) -> u64 {
        let def = self.global(ty);
        match def.op {
            Op::TypeInt | Op::TypeFloat => u64::from(def.word(0) / 8).max(1),
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray => {
                self.scalar_alignment(def.word(0))
            }
            Op::TypeStruct => {
                def.uses().map(|member| self.scalar_alignment(member)).max().unwrap_or(1)
            }
            _ => 1,
        }
    }

    /// Vulkan's base alignment of a type, to which a storage buffer rounds the size of a struct.
    pub fn base_alignment(&self, ty: Id, matrix: MatrixLayout) -> u64 {
        let def = self.global(ty);
        let vector = |lanes: u32| self.scalar_alignment(ty) * if lanes > 2 { 4 } else { 2 };
        match def.op {
            Op::TypeVector => vector(def.word(1)),
            Op::TypeMatrix => vector(self.stored_shape(ty, matrix).1),
            Op::TypeArray | Op::TypeRuntimeArray => self.base_alignment(def.word(0), matrix),
            Op::TypeStruct => {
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
