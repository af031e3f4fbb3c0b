//! The types that each instruction takes and gives.

use crate::ir::{
    Function, Id, IdMap, Image, Instruction, Module, Operand, Type, TypeId, Value, View,
};
use spirv::{Dim, GlslStd450Op as Std, ImageOperands, Op, StorageClass};

/// What the lanes of a scalar or a vector are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Bool,
    Int,
    Float,
}

/// A scalar or a vector.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Shape {
    class: Class,
    width: u32,
    lanes: u32,
}

pub(super) struct Checker<'a> {
    module: &'a Module,
    types: IdMap<TypeId>,
    functions: IdMap<usize>,
}

impl<'a> Checker<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, types: module.value_types(), functions: module.function_indices() }
    }

    pub fn check(&self, function: &Function, inst: &Instruction) -> Result<(), String> {
        if let Op::Line = inst.op {
            return Ok(());
        }
        let (module, view) = (self.module, inst.view());
        let class = |pointer| Some(module.pointer(self.ty(pointer)?)?.0);
        let fault = match view {
            View::Store { pointer, .. } => match class(pointer) {
                Some(StorageClass::UniformConstant) => Some("a resource is assigned to"),
                Some(StorageClass::Uniform | StorageClass::PushConstant | StorageClass::Input) => {
                    Some("a constant or an input is assigned to")
                }
                _ => None,
            },
            View::Load { result, .. } if module.buffer_array(result.ty).is_some() => {
                Some("a whole buffer is copied")
            }
            View::Atomic { pointer, .. }
                if matches!(
                    class(pointer),
                    Some(StorageClass::Function | StorageClass::Private)
                ) =>
            {
                Some(
                    "an atomic operation needs a buffer, an image or `groupshared` memory, not a variable",
                )
            }
            _ => None,
        };
        match fault {
            Some(fault) => Err(fault.to_owned()),
            None if self.suits(function, inst, view) == Some(true) => Ok(()),
            None => {
                let types: Vec<String> =
                    inst.ids().filter_map(|id| Some(module.spell(self.ty(id)?))).collect();
                let result = inst.result.map(|it| format!(" and give a `{}`", module.spell(it.ty)));
                Err(format!(
                    "an Op{:?} cannot take ({}){}",
                    inst.op,
                    types.join(", "),
                    result.unwrap_or_default()
                ))
            }
        }
    }

    fn ty(&self, id: Id) -> Option<TypeId> {
        self.types.get(id).copied()
    }

    fn shape(&self, ty: TypeId) -> Option<Shape> {
        let (lane, lanes) = match self.module.ty(ty) {
            &Type::Vector { lane, count } => (self.module.ty(lane), count),
            scalar => (scalar, 1),
        };
        let (class, width) = match *lane {
            Type::Bool => (Class::Bool, 1),
            Type::Int { width, .. } => (Class::Int, width),
            Type::Float { width } => (Class::Float, width),
            Type::Other(Op::TypeFloat, ref encoding) => {
                (Class::Float, encoding.first()?.literal()?)
            }
            _ => return None,
        };
        Some(Shape { class, width, lanes })
    }

    fn shape_of(&self, id: Id) -> Option<Shape> {
        self.shape(self.ty(id)?)
    }

    fn is_scalar(&self, id: Id, class: Class) -> bool {
        self.shape_of(id).is_some_and(|shape| shape.class == class && shape.lanes == 1)
    }

    /// Whether an instruction keeps its rules; none if an operand is not even of the right kind.
    fn suits(&self, function: &Function, inst: &Instruction, view: View<'_>) -> Option<bool> {
        let module = self.module;
        let held = |pointer| Some(module.pointer(self.ty(pointer)?)?.1);
        let all = |ids: &[Operand], ty| {
            ids.iter().filter_map(Operand::id).all(|id| self.ty(id) == Some(ty))
        };
        Some(match view {
            View::Malformed => false,
            View::Load { result, pointer } => held(pointer)? == result.ty,
            View::Store { pointer, value } => held(pointer)? == self.ty(value)?,
            View::Variable { result, initialiser } => {
                let (class, ty) = module.pointer(result.ty)?;
                class == StorageClass::Function
                    && initialiser.is_none_or(|id| self.ty(id) == Some(ty))
            }
            View::AccessChain { result, base, indices } => {
                let (class, whole) = module.pointer(self.ty(base)?)?;
                indices
                    .iter()
                    .all(|index| index.id().is_some_and(|id| self.is_scalar(id, Class::Int)))
                    && module.pointer(result.ty)? == (class, module.reached_type(whole, indices)?)
            }
            View::Copy { result, value } => {
                inst.op == Op::CopyLogical || self.ty(value)? == result.ty
            }
            View::Call { result, callee, arguments } => {
                let callee = &module.functions[*self.functions.get(callee.0)?];
                let given = arguments.iter().map(|argument| self.ty(argument.id()?));
                !callee.is_declaration()
                    && callee.result == result.ty
                    && given.eq(callee.parameters.iter().map(|it| Some(it.ty)))
            }
            View::Construct { result, parts } => self.constructs(result.ty, parts)?,
            View::Extract { result, composite, path } => {
                self.part(self.ty(composite)?, path)? == result.ty
            }
            View::Insert { result, part, composite, path } => {
                self.ty(composite)? == result.ty && self.part(result.ty, path)? == self.ty(part)?
            }
            View::Shuffle { result, vectors, lanes } => {
                let [first, second] = [self.ty(vectors[0])?, self.ty(vectors[1])?];
                let count = module.length(first)? + module.length(second)?;
                module.length(result.ty)? as usize == lanes.len()
                    && [first, second].iter().all(|&ty| module.lane(ty) == module.lane(result.ty))
                    && lanes
                        .iter()
                        .filter_map(Operand::literal)
                        .all(|lane| lane < count || lane == u32::MAX)
            }
            View::Select { result, condition, choices } => {
                let condition = self.shape_of(condition)?;
                let is_lane_wise =
                    self.shape(result.ty).is_some_and(|shape| shape.lanes == condition.lanes);
                condition.class == Class::Bool
                    && choices.iter().all(|&id| self.ty(id) == Some(result.ty))
                    && (is_lane_wise || condition.lanes == 1 && module.version >= 0x1_0400)
            }
            View::Phi { result, sources } => {
                sources.chunks(2).all(|pair| all(&pair[..1], result.ty))
            }
            View::Extended { result, set, number, arguments }
                if module.text(set) == Some("GLSL.std.450") =>
            {
                self.suits_standard(Std::from_u32(number)?, result, arguments)?
            }
            View::Atomic { pointer, .. } => {
                let ty = held(pointer)?;
                self.shape(ty)?.class != Class::Bool
                    && inst.result.is_none_or(|result| result.ty == ty)
            }
            View::Texel { image, coordinate, fixed, mask, extra } => {
                self.suits_texel(inst, image, coordinate, mask, extra)?
                    && (!inst.compares_depth() || self.is_scalar(fixed?, Class::Float))
            }
            View::BranchIf { condition, .. } => self.is_scalar(condition, Class::Bool),
            View::Switch { selector, .. } => self.is_scalar(selector, Class::Int),
            View::Return { value: Some(value) } => self.ty(value)? == function.result,
            View::Return { value: None } => *module.ty(function.result) == Type::Void,
            View::Other => match inst.result {
                Some(result) => self.suits_arithmetic(inst, result)?,
                None => true,
            },
            View::Extended { .. }
            | View::Line { .. }
            | View::Merge { .. }
            | View::Branch { .. } => true,
        })
    }

    fn part(&self, mut ty: TypeId, path: &[Operand]) -> Option<TypeId> {
        for index in path {
            let index = index
                .literal()
                .filter(|&index| self.module.length(ty).is_none_or(|length| index < length));
            ty = self.module.ty(ty).part(Some(index?))?;
        }
        Some(ty)
    }

    fn constructs(&self, ty: TypeId, parts: &[Operand]) -> Option<bool> {
        let (module, mut count) = (self.module, 0);
        for part in parts {
            let part = self.ty(part.id()?)?;
            count += match module.ty(ty) {
                &Type::Vector { lane, .. } if module.lane(part) == lane => self.shape(part)?.lanes,
                Type::Other(..) => return Some(true),
                whole if whole.part(Some(count)) == Some(part) => 1,
                _ => return None,
            };
        }
        Some(module.length(ty).is_none_or(|length| length == count))
    }

    fn suits_arithmetic(&self, inst: &Instruction, result: Value) -> Option<bool> {
        use Class::{Bool, Float, Int};
        let op = inst.op as u32;
        let within = |first: Op, last: Op| first as u32 <= op && op <= last as u32;
        // The classes of the operands and of the result, and whether all have one width.
        let (from, to, keeps_width) = match inst.op {
            Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod => {
                (Float, Float, true)
            }
            Op::SNegate
            | Op::IAdd
            | Op::ISub
            | Op::IMul
            | Op::UDiv
            | Op::SDiv
            | Op::UMod
            | Op::SRem
            | Op::SMod => (Int, Int, true),
            Op::BitwiseOr | Op::BitwiseXor | Op::BitwiseAnd | Op::Not | Op::BitReverse => {
                (Int, Int, true)
            }
            Op::ConvertFToU | Op::ConvertFToS => (Float, Int, false),
            Op::ConvertSToF | Op::ConvertUToF => (Int, Float, false),
            Op::UConvert | Op::SConvert | Op::BitCount => (Int, Int, false),
            Op::FConvert => (Float, Float, false),
            Op::IsNan | Op::IsInf => (Float, Bool, false),
            _ if within(Op::ShiftRightLogical, Op::ShiftLeftLogical) => (Int, Int, false),
            _ if within(Op::LogicalEqual, Op::LogicalNot) => (Bool, Bool, true),
            _ if within(Op::IEqual, Op::SLessThanEqual) => (Int, Bool, false),
            _ if within(Op::FOrdEqual, Op::FUnordGreaterThanEqual) => (Float, Bool, false),
            _ if within(Op::DPdx, Op::FwidthCoarse) => (Float, Float, true),
            Op::Any | Op::All => {
                let vector = self.shape_of(inst.ids().next()?)?;
                return Some(
                    vector.class == Bool
                        && vector.lanes > 1
                        && *self.module.ty(result.ty) == Type::Bool,
                );
            }
            Op::Dot => {
                let vector = self.ty(inst.ids().next()?)?;
                let is_alike = inst.ids().all(|id| self.ty(id) == Some(vector));
                return Some(
                    is_alike
                        && vector != result.ty
                        && self.module.lane(vector) == result.ty
                        && self.shape(vector)?.class == Float,
                );
            }
            Op::Bitcast => {
                let (Some(from), Some(to)) =
                    (self.shape_of(inst.ids().next()?), self.shape(result.ty))
                else {
                    return Some(true);
                };
                return Some(from.class != Bool && from.width * from.lanes == to.width * to.lanes);
            }
            _ => return Some(true),
        };
        // Such as a vendor's cooperative matrix.
        if let Type::Other(..) = self.module.ty(result.ty) {
            return Some(true);
        }
        let (shape, mut suits) = (self.shape(result.ty)?, true);
        for operand in &inst.operands {
            let given = self.shape_of(operand.id()?)?;
            suits &= given.class == from
                && given.lanes == shape.lanes
                && (!keeps_width || given.width == shape.width);
        }
        Some(suits && shape.class == to)
    }

    fn suits_standard(&self, op: Std, result: Value, arguments: &[Operand]) -> Option<bool> {
        let is_alike = |class| {
            let shape = self.shape(result.ty)?;
            Some(
                shape.class == class
                    && arguments
                        .iter()
                        .all(|it| it.id().and_then(|id| self.shape_of(id)) == Some(shape)),
            )
        };
        match op {
            Std::SAbs
            | Std::SSign
            | Std::UMin
            | Std::SMin
            | Std::UMax
            | Std::SMax
            | Std::UClamp
            | Std::SClamp => is_alike(Class::Int),
            Std::FindILsb | Std::FindSMsb | Std::FindUMsb => {
                Some(is_alike(Class::Int)? && self.shape(result.ty)?.width == 32)
            }
            _ if (Std::Radians as u32..=Std::Log2 as u32).contains(&(op as u32)) => {
                Some(is_alike(Class::Float)? && self.shape(result.ty)?.width <= 32)
            }
            Std::Round
            | Std::RoundEven
            | Std::Trunc
            | Std::FAbs
            | Std::FSign
            | Std::Floor
            | Std::Ceil
            | Std::Fract
            | Std::Sqrt
            | Std::InverseSqrt
            | Std::FMin
            | Std::FMax
            | Std::FClamp
            | Std::NMin
            | Std::NMax
            | Std::NClamp
            | Std::FMix
            | Std::Step
            | Std::SmoothStep
            | Std::Fma
            | Std::Cross
            | Std::Normalize
            | Std::Reflect => is_alike(Class::Float),
            _ => Some(true),
        }
    }

    fn suits_texel(
        &self,
        inst: &Instruction,
        image: Id,
        coordinate: Id,
        mask: ImageOperands,
        extra: &[Operand],
    ) -> Option<bool> {
        let module = self.module;
        let (image, is_sampled): (&Image, bool) = match module.ty(self.ty(image)?) {
            Type::Image(image) => (image, false),
            &Type::SampledImage(image) if let Type::Image(image) = module.ty(image) => {
                (image, true)
            }
            _ => return None,
        };
        let is_addressed = matches!(
            inst.op,
            Op::ImageFetch
                | Op::ImageRead
                | Op::ImageWrite
                | Op::ImageSparseFetch
                | Op::ImageSparseRead
        );
        let coordinate = self.shape_of(coordinate)?;
        let axes =
            image.axes() + u32::from(image.arrayed && (is_sampled || image.dim != Dim::DimCube));
        let with_operand = ImageOperands::from_bits_retain(0x1_03ff);
        let operands = (mask & with_operand).bits().count_ones()
            + u32::from(mask.contains(ImageOperands::GRAD));
        let levels = ImageOperands::BIAS | ImageOperands::LOD | ImageOperands::GRAD;
        let before_offset =
            (mask & levels).bits().count_ones() + u32::from(mask.contains(ImageOperands::GRAD));
        let has_constant_offset = || {
            extra
                .get(before_offset as usize)
                .and_then(Operand::id)
                .is_some_and(|id| module.global(id).is_some())
        };
        let is_gather = matches!(inst.op, Op::ImageGather | Op::ImageDrefGather);
        let gives_texel = |result: Value| {
            let lanes = if inst.compares_depth() && !is_gather { 1 } else { 4 };
            inst.op > Op::ImageDrefGather
                || self.shape(result.ty).is_some_and(|shape| shape.lanes == lanes)
                    && module.lane(result.ty) == image.sampled
        };
        Some(
            is_sampled != is_addressed
                && coordinate.class == if is_addressed { Class::Int } else { Class::Float }
                && coordinate.lanes >= axes
                && operands as usize == extra.len()
                && (!mask.contains(ImageOperands::CONST_OFFSET) || has_constant_offset())
                && (!is_gather || !mask.intersects(ImageOperands::GRAD))
                && self.suits_offsets(image, mask, extra.get(before_offset as usize))?
                && inst.result.is_none_or(gives_texel),
        )
    }

    fn suits_offsets(
        &self,
        image: &Image,
        mask: ImageOperands,
        offset: Option<&Operand>,
    ) -> Option<bool> {
        if !mask.intersects(ImageOperands::CONST_OFFSET | ImageOperands::OFFSET) {
            return Some(true);
        }
        let shape = self.shape_of(offset?.id()?)?;
        Some(image.dim != Dim::DimCube && shape.class == Class::Int && shape.lanes == image.axes())
    }
}
