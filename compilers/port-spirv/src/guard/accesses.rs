//! Puts each use of a pointer or an image under the condition that its indices are in range.
//!
//! An index is a value, which is read once: no race can change it after its check.

use super::ranges::{Ranges, Use};
use super::robustness::{Assumption, Robustness};
use crate::ir::{Id, IdMap, Image, Instruction, Module, Operand, Type, TypeId, Usage, Value, View};
use crate::rewrite::Code;
use spirv::{Capability, Dim, GlslStd450Op, ImageOperands, Op, StorageClass};
use std::collections::BTreeSet;

pub(super) struct Accesses<'a> {
    device: &'a Robustness,
    ranges: Ranges,
    /// When each pointer or handle leads where the source says. One without an entry always does.
    conditions: IdMap<Value>,
    /// For a pointer to an array of any length: its buffer, and its place there.
    open_arrays: IdMap<(Value, u32)>,
    /// Whether a resource is chosen at run time.
    pub picks_resources: bool,
    pub assumed: BTreeSet<Assumption>,
    /// The result of the instruction at hand.
    user: Option<Id>,
}

impl<'a> Accesses<'a> {
    pub fn new(module: &Module, device: &'a Robustness) -> Self {
        let (conditions, open_arrays, picks_resources, assumed, user) = Default::default();
        Self {
            device,
            ranges: Ranges::new(module),
            conditions,
            open_arrays,
            picks_resources,
            assumed,
            user,
        }
    }

    pub fn guard(&mut self, code: &mut Code<'_>, mut inst: Instruction) {
        self.user = inst.result.map(|it| it.id);
        let mut condition = None;
        for id in inst.ids() {
            condition = code.both(condition, self.conditions.get(id).copied());
        }
        let mut otherwise = None;
        let own = match inst.op {
            Op::AccessChain | Op::InBoundsAccessChain => self.chain(code, &mut inst),
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => {
                let operands: Vec<_> = inst.ids().map(|id| code.value(id)).collect();
                otherwise = (inst.op == Op::VectorInsertDynamic).then_some(operands[0]);
                let lanes = code.uint(code.lanes(operands[0].ty));
                self.below(code, operands[operands.len() - 1], lanes)
            }
            Op::ImageFetch
            | Op::ImageSparseFetch
            | Op::ImageRead
            | Op::ImageSparseRead
            | Op::ImageWrite
            | Op::ImageTexelPointer => self.texel(code, &inst),
            Op::CopyObject => {
                if let View::Copy { result, value } = inst.view()
                    && let Some(&array) = self.open_arrays.get(value)
                {
                    self.open_arrays.insert(result.id, array);
                }
                None
            }
            _ => None,
        };
        let Some(condition) = code.both(condition, own) else { return code.push(inst) };
        match inst.result.map(|result| (result, code.module.ty(result.ty))) {
            Some((
                result,
                Type::Pointer { .. } | Type::Image(_) | Type::Sampler | Type::SampledImage(_),
            )) => {
                self.conditions.insert(result.id, condition);
                code.push(inst);
            }
            None | Some((_, Type::Void)) => {
                code.when(condition, None, |code| code.repeat(inst));
            }
            Some((result, _)) => {
                let otherwise = otherwise.unwrap_or_else(|| code.module.null(result.ty));
                let value = code.when(condition, Some(otherwise), |code| code.repeat(inst));
                code.define(result, value.unwrap_or(otherwise));
            }
        }
    }

    fn here(&self, operand: Value) -> Use {
        Use { operand: operand.id, user: self.user }
    }

    /// Whether `index` is below `length`, for all launches or for those that are let through.
    fn is_taken_below(&mut self, module: &Module, index: Value, length: u32) -> bool {
        let index = self.here(index);
        if self.ranges.is_below(module, index, length) {
            return true;
        }
        let conditions =
            self.device.assumptions.then(|| self.ranges.conditions(module, index, length));
        conditions.flatten().map(|all| self.assumed.extend(all)).is_some()
    }

    /// Whether `index` is below `length`; none if it always is.
    fn below(&self, code: &mut Code<'_>, index: Value, length: Value) -> Option<Value> {
        let known = code.module.constant(length.id);
        if known.is_some_and(|length| self.ranges.is_below(code.module, self.here(index), length)) {
            return None;
        }
        let width = code.width(index.ty).max(code.width(length.ty)).max(32);
        let [index, length] = [index, length].map(|it| code.unsigned(it, width));
        Some(code.compare(Op::ULessThan, index, length))
    }

    fn chain(&mut self, code: &mut Code<'_>, inst: &mut Instruction) -> Option<Value> {
        inst.op = Op::AccessChain;
        let mut path: Vec<_> = inst.ids().map(|id| code.value(id)).collect();
        let base = *path.first()?;
        let (class, mut ty) = code.module.pointer(base.ty)?;
        let (mut open_array, mut condition) = (self.open_arrays.get(base.id).copied(), None);
        for at in 1..path.len() {
            let (index, whole) = (path[at], code.module.ty(ty).clone());
            let member = code.module.constant(index.id);
            let part = whole.part(member)?;
            let own = match whole {
                Type::Struct(_) => {
                    if matches!(code.module.ty(part), Type::RuntimeArray { .. }) {
                        open_array = Some((code.chain(base, &path[1..at], ty), member?));
                    }
                    None
                }
                _ if holds_resources(code.module, class, part) => {
                    self.resource(code, base.id, &whole, &mut path[at])
                }
                Type::RuntimeArray { .. } => {
                    self.element(code, open_array.take()?, ty, &mut path[at])
                }
                _ => {
                    let length = match whole {
                        Type::Array { length, .. } => code.value(length),
                        _ => code.uint(code.module.length(ty)?),
                    };
                    let own = self.below(code, index, length);
                    // Some drivers refuse a constant that is out of range, even in dead code.
                    if let Some(own) = own.filter(|_| code.module.global(index.id).is_some()) {
                        let zero = code.bits(index.ty, 0);
                        path[at] = code.select(own, index, zero);
                    }
                    own
                }
            };
            (condition, ty) = (code.both(condition, own), part);
        }
        if let Some((array, result)) = open_array.zip(inst.result) {
            self.open_arrays.insert(result.id, array);
        }
        inst.operands = path.iter().map(|it| Operand::Id(it.id)).collect();
        condition
    }

    /// Handles cannot pass through a branch, so a wrong index picks the first of them.
    fn resource(
        &mut self,
        code: &mut Code<'_>,
        variable: Id,
        array: &Type,
        index: &mut Value,
    ) -> Option<Value> {
        self.picks_resources |= code.module.global(index.id).is_none();
        let length = match *array {
            Type::Array { length, .. } if code.module.constant(length).is_some() => {
                code.value(length)
            }
            _ => {
                let binding = code.module.notes(variable).binding();
                code.uint(self.device.lengths.iter().find(|it| it.0 == binding)?.1)
            }
        };
        let (inside, zero) = (self.below(code, *index, length)?, code.bits(index.ty, 0));
        let is_constant = code.module.constant(index.id).is_some();
        *index = if is_constant { zero } else { code.select(inside, *index, zero) };
        Some(inside)
    }

    fn element(
        &mut self,
        code: &mut Code<'_>,
        (buffer, member): (Value, u32),
        array: TypeId,
        index: &mut Value,
    ) -> Option<Value> {
        let stride = code.module.stride(array).filter(|it| *it > 0 && it.is_multiple_of(4));
        match stride {
            Some(stride) if self.device.buffers && member == 0 && code.width(index.ty) == 32 => {
                // The device checks the offset in bytes, which must not wrap around.
                let last = u32::MAX / stride - 1;
                if !self.is_taken_below(code.module, *index, last) {
                    let operands = [code.unsigned(*index, 32), code.uint(last)];
                    *index = code.extended(GlslStd450Op::UMin, operands[0].ty, &operands);
                }
                None
            }
            _ => {
                let length = code.array_length(buffer, member);
                self.below(code, *index, length)
            }
        }
    }

    fn texel(&self, code: &mut Code<'_>, inst: &Instruction) -> Option<Value> {
        let mut operands = inst.ids();
        let (mut handle, at) = (code.value(operands.next()?), code.value(operands.next()?));
        let Type::Image(image) = *code.module.ty(code.module.pointee(handle.ty)) else {
            return None;
        };
        if if image.dim == Dim::DimBuffer { self.device.buffers } else { self.device.images } {
            return None;
        }
        if inst.op == Op::ImageTexelPointer {
            handle = code.load(handle);
        }
        code.module.require(Capability::ImageQuery);
        let at = code.unsigned(at, 32);
        let mut at = code.split(at);
        at.truncate((image.axes() + u32::from(image.arrayed)) as usize);
        let (mut level, word) = (code.uint(0), code.module.uint_type());
        if let View::Texel { mask, extra, .. } = inst.view() {
            let mut extra = extra.iter().filter_map(Operand::id);
            if mask.contains(ImageOperands::LOD) {
                level = code.value(extra.next()?);
                level = code.unsigned(level, 32);
            }
            if mask.intersects(ImageOperands::CONST_OFFSET | ImageOperands::OFFSET) {
                let offset = code.value(extra.next()?);
                let offset = code.unsigned(offset, 32);
                for (lane, offset) in at.iter_mut().zip(code.split(offset)) {
                    *lane = code.binary(Op::IAdd, *lane, offset);
                }
            }
        }
        let (at, mut has_level) = (code.join(&at), None);
        let size = if has_levels(&image) {
            if !self.ranges.is_below(code.module, self.here(level), 1) {
                let (levels, first) =
                    (code.op(Op::ImageQueryLevels, word, &[handle]), code.uint(0));
                let exists = *has_level.insert(code.compare(Op::ULessThan, level, levels));
                level = code.select(exists, level, first);
            }
            code.op(Op::ImageQuerySizeLod, at.ty, &[handle, level])
        } else {
            code.op(Op::ImageQuerySize, at.ty, &[handle])
        };
        let inside = code.compare(Op::ULessThan, at, size);
        let inside = code.all(inside);
        code.both(has_level, Some(inside))
    }
}

fn has_levels(image: &Image) -> bool {
    image.usage == Usage::Sampled && image.dim != Dim::DimBuffer && !image.multisampled
}

/// Whether an array of `element` in memory of `class` is one of resources.
fn holds_resources(module: &Module, class: StorageClass, element: TypeId) -> bool {
    class == StorageClass::UniformConstant
        || matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer)
            && module.is_block(module.innermost(element))
}
