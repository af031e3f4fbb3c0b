//! Types as data.

use super::id::{Id, TypeId};
use super::instruction::Operand;
use spirv::{Dim, ImageFormat, Op, StorageClass};

/// A type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "named as in the specification")]
pub enum Type {
    Void,
    Bool,
    Int {
        width: u32,
        signed: bool,
    },
    /// In the encoding of IEEE 754.
    Float {
        width: u32,
    },
    Vector {
        lane: TypeId,
        count: u32,
    },
    Matrix {
        column: TypeId,
        count: u32,
    },
    Image(Image),
    Sampler,
    SampledImage(TypeId),
    Array {
        element: TypeId,
        length: Id,
    },
    RuntimeArray {
        element: TypeId,
    },
    Struct(Vec<TypeId>),
    Pointer {
        class: StorageClass,
        pointee: TypeId,
    },
    Function {
        result: TypeId,
        parameters: Vec<TypeId>,
    },
    /// One that Port passes through.
    Other(Op, Vec<Operand>),
}

/// The type of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    /// The scalar that reads give.
    pub sampled: TypeId,
    /// How it is addressed.
    pub dim: Dim,
    /// 1 for a depth image, 0 for another, 2 if that is not known. Vulkan ignores it.
    pub depth: u32,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it has several samples a texel.
    pub multisampled: bool,
    /// How it is reached.
    pub usage: Usage,
    /// The format that it must have.
    pub format: ImageFormat,
}

/// How an [`Image`] is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    /// By sampling and fetching.
    Sampled = 1,
    /// By reading and writing.
    Storage = 2,
}

impl Image {
    /// The numbers that address a texel within one layer.
    pub fn axes(&self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D | Dim::DimCube => 3,
            _ => 2,
        }
    }
}

impl Type {
    /// The type that an instruction declares; none if its operands are not those of one.
    pub(crate) fn decode(op: Op, operands: Vec<Operand>) -> Option<Self> {
        use Operand::{Id as I, Literal as L};
        let types =
            |ids: &[Operand]| ids.iter().map(|it| it.id().map(TypeId)).collect::<Option<_>>();
        Some(match (op, operands.as_slice()) {
            (Op::TypeVoid, []) => Self::Void,
            (Op::TypeBool, []) => Self::Bool,
            (Op::TypeSampler, []) => Self::Sampler,
            (Op::TypeInt, &[L(width @ (8 | 16 | 32 | 64)), L(sign @ (0 | 1))]) => {
                Self::Int { width, signed: sign == 1 }
            }
            (Op::TypeFloat, &[L(width @ (16 | 32 | 64))]) => Self::Float { width },
            (Op::TypeFloat, [_, _]) => Self::Other(op, operands),
            (Op::TypeVector, &[I(lane), L(count @ 1..=16)]) => {
                Self::Vector { lane: TypeId(lane), count }
            }
            (Op::TypeMatrix, &[I(column), L(count @ 1..=16)]) => {
                Self::Matrix { column: TypeId(column), count }
            }
            (
                Op::TypeImage,
                &[
                    I(sampled),
                    L(dim),
                    L(depth),
                    L(arrayed),
                    L(samples),
                    L(usage @ (1 | 2)),
                    L(format),
                ],
            ) => Self::Image(Image {
                sampled: TypeId(sampled),
                dim: Dim::from_u32(dim)?,
                depth,
                arrayed: arrayed == 1,
                multisampled: samples == 1,
                usage: if usage == 1 { Usage::Sampled } else { Usage::Storage },
                format: ImageFormat::from_u32(format)?,
            }),
            (Op::TypeSampledImage, &[I(image)]) => Self::SampledImage(TypeId(image)),
            (Op::TypeArray, &[I(element), I(length)]) => {
                Self::Array { element: TypeId(element), length }
            }
            (Op::TypeRuntimeArray, &[I(element)]) => {
                Self::RuntimeArray { element: TypeId(element) }
            }
            (Op::TypeStruct, members) => Self::Struct(types(members)?),
            (Op::TypePointer, &[L(class), I(pointee)]) => {
                Self::Pointer { class: StorageClass::from_u32(class)?, pointee: TypeId(pointee) }
            }
            (Op::TypeFunction, &[I(result), ref parameters @ ..]) => {
                Self::Function { result: TypeId(result), parameters: types(parameters)? }
            }
            _ if op <= Op::TypeFunction => return None,
            _ => Self::Other(op, operands),
        })
    }

    /// The instruction that declares it, without its id.
    pub(crate) fn encode(&self) -> (Op, Vec<Operand>) {
        use Operand::Literal as L;
        let ty = |ty: &TypeId| Operand::Id(ty.0);
        match self {
            Self::Void => (Op::TypeVoid, vec![]),
            Self::Bool => (Op::TypeBool, vec![]),
            Self::Sampler => (Op::TypeSampler, vec![]),
            &Self::Int { width, signed } => (Op::TypeInt, vec![L(width), L(signed.into())]),
            &Self::Float { width } => (Op::TypeFloat, vec![L(width)]),
            Self::Vector { lane, count } => (Op::TypeVector, vec![ty(lane), L(*count)]),
            Self::Matrix { column, count } => (Op::TypeMatrix, vec![ty(column), L(*count)]),
            Self::Image(image) => {
                let Image { sampled, dim, depth, arrayed, multisampled, usage, format } = *image;
                let flags = [arrayed.into(), multisampled.into(), usage as u32, format as u32];
                let words = [dim as u32, depth].into_iter().chain(flags).map(L);
                (Op::TypeImage, [ty(&sampled)].into_iter().chain(words).collect())
            }
            Self::SampledImage(image) => (Op::TypeSampledImage, vec![ty(image)]),
            Self::Array { element, length } => {
                (Op::TypeArray, vec![ty(element), Operand::Id(*length)])
            }
            Self::RuntimeArray { element } => (Op::TypeRuntimeArray, vec![ty(element)]),
            Self::Struct(members) => (Op::TypeStruct, members.iter().map(ty).collect()),
            Self::Pointer { class, pointee } => {
                (Op::TypePointer, vec![L(*class as u32), ty(pointee)])
            }
            Self::Function { result, parameters } => {
                (Op::TypeFunction, [result].into_iter().chain(parameters).map(ty).collect())
            }
            Self::Other(op, operands) => (*op, operands.clone()),
        }
    }

    /// The types that it is made of.
    pub fn parts(&self) -> Vec<TypeId> {
        match self {
            Self::Vector { lane: part, .. }
            | Self::Matrix { column: part, .. }
            | Self::Image(Image { sampled: part, .. })
            | Self::SampledImage(part)
            | Self::Array { element: part, .. }
            | Self::RuntimeArray { element: part }
            | Self::Pointer { pointee: part, .. } => vec![*part],
            Self::Struct(members) => members.clone(),
            Self::Function { result, parameters } => [&[*result], &parameters[..]].concat(),
            _ => Vec::new(),
        }
    }

    /// The part that `index` picks; any index will do but for a struct.
    pub fn part(&self, index: Option<u32>) -> Option<TypeId> {
        match self {
            Self::Vector { lane: part, .. }
            | Self::Matrix { column: part, .. }
            | Self::Array { element: part, .. }
            | Self::RuntimeArray { element: part } => Some(*part),
            Self::Struct(members) => members.get(index? as usize).copied(),
            _ => None,
        }
    }

    /// Replaces every id in it.
    pub fn map_ids(&mut self, mut map: impl FnMut(Id) -> Id) {
        let mut replace = |id: &mut Id| *id = map(*id);
        match self {
            Self::Vector { lane: part, .. }
            | Self::Matrix { column: part, .. }
            | Self::Image(Image { sampled: part, .. })
            | Self::SampledImage(part)
            | Self::RuntimeArray { element: part }
            | Self::Pointer { pointee: part, .. } => replace(&mut part.0),
            Self::Array { element, length } => {
                [&mut element.0, length].into_iter().for_each(replace)
            }
            Self::Struct(members) => members.iter_mut().for_each(|member| replace(&mut member.0)),
            Self::Function { result, parameters } => {
                [result].into_iter().chain(parameters).for_each(|ty| replace(&mut ty.0));
            }
            Self::Other(_, operands) => {
                for operand in operands {
                    if let Operand::Id(id) = operand {
                        replace(id);
                    }
                }
            }
            Self::Void | Self::Bool | Self::Int { .. } | Self::Float { .. } | Self::Sampler => {}
        }
    }

    /// Whether two of these may differ by their decorations alone.
    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Struct(_) | Self::Array { .. } | Self::RuntimeArray { .. })
    }
}
