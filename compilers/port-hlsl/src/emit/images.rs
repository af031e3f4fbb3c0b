//! Sampling, gathering, reading and writing texels.

use super::expressions::form;
use super::state::{Chain, Emitter, Place};
use super::types::texel_scalars;
use crate::typed::scalar::Scalar;
use crate::typed::tree::{Access, Expr, Role};
use crate::typed::types::{Image, Length, Resource, ResourceKind, Shape, Type};
use port_spirv::ir::{self, Id, Operand, Value};
use port_spirv::spec::{Capability, Dim, ImageOperands as Mask, Op, SelectionControl};
use std::rc::Rc;

const TEXEL: Shape = Shape::Vector(4);

/// One instruction on an image, but for its offsets.
#[derive(Clone)]
struct Request {
    op: Op,
    /// Pointers to the image and to the sampler.
    handles: (Value, Option<Value>),
    fixed: Vec<Id>,
    optional: Vec<(Mask, Id)>,
    result: (Scalar, Shape),
    status: Option<Place>,
}

fn image_of(expr: &Expr) -> (&Resource, Image) {
    match &expr.ty {
        Type::Resource(resource) if let ResourceKind::Image(image) = resource.kind => {
            (resource, image)
        }
        _ => unreachable!("the checker gives an image here"),
    }
}

fn sparse(op: Op) -> Op {
    match op {
        Op::ImageSampleImplicitLod => Op::ImageSparseSampleImplicitLod,
        Op::ImageSampleExplicitLod => Op::ImageSparseSampleExplicitLod,
        Op::ImageSampleDrefImplicitLod => Op::ImageSparseSampleDrefImplicitLod,
        Op::ImageSampleDrefExplicitLod => Op::ImageSparseSampleDrefExplicitLod,
        Op::ImageGather => Op::ImageSparseGather,
        Op::ImageDrefGather => Op::ImageSparseDrefGather,
        Op::ImageFetch => Op::ImageSparseFetch,
        _ => Op::ImageSparseRead,
    }
}

impl Emitter<'_> {
    fn loaded(&mut self, handle: Value) -> Value {
        self.op(Op::Load, self.module.pointee(handle.ty), &[handle.id])
    }

    pub(super) fn read_texel(
        &mut self,
        image: Value,
        resource: &Resource,
        coordinate: Value,
    ) -> Value {
        let result = (texel_scalars(resource).1, TEXEL);
        let request = Request {
            op: Op::ImageRead,
            handles: (image, None),
            fixed: vec![coordinate.id],
            optional: Vec::new(),
            result,
            status: None,
        };
        let texel = self.request(&request, None);
        self.recast(&[(texel, &Type::Numeric(result.0, TEXEL))], &resource.element)
    }

    pub(super) fn write_texel(
        &mut self,
        image: Value,
        resource: &Resource,
        coordinate: Value,
        value: Value,
    ) {
        // Four lanes suit every format.
        let (mut leaves, scalar) = (Vec::new(), texel_scalars(resource).1);
        self.take_apart(value, &resource.element, 4, &mut leaves);
        leaves.resize(4, (self.number(scalar, Shape::Scalar, 0), Some(scalar)));
        let (texel, image) = (
            self.put_together(&Type::Numeric(scalar, TEXEL), &mut leaves.into_iter()),
            self.loaded(image),
        );
        self.act(Op::ImageWrite, &[image.id, coordinate.id, texel.id]);
    }

    pub(super) fn access(
        &mut self,
        access: Access,
        operands: &[(Role, Expr)],
        expr: &Expr,
    ) -> Value {
        let (resource, image) = image_of(&operands[0].1);
        let (handles, result) =
            ((self.handle(&operands[0].1), None), (texel_scalars(resource).1, TEXEL));
        let mut request = Request {
            op: Op::ImageFetch,
            handles,
            fixed: Vec::new(),
            optional: Vec::new(),
            result,
            status: None,
        };
        let (mut coordinate, mut depth, mut offsets) = (None, None, Vec::new());
        for (role, operand) in &operands[1..] {
            let mut add =
                |this: &mut Self, mask| request.optional.push((mask, this.value(operand).id));
            match role {
                Role::Bias => add(self, Mask::BIAS),
                Role::Level => add(self, Mask::LOD),
                Role::Gradient => add(self, Mask::GRAD),
                Role::Sample => add(self, Mask::SAMPLE),
                Role::Clamp => add(self, Mask::MIN_LOD),
                Role::Coordinate => coordinate = Some((self.value(operand), form(operand))),
                Role::Depth => depth = Some(self.value(operand).id),
                Role::Offset => offsets.push((self.value(operand), operand)),
                Role::Status => request.status = Some(self.place(operand)),
                Role::Image | Role::Sampler => request.handles.1 = Some(self.handle(operand)),
            }
        }
        self.mark(expr.span);
        let pair = (Scalar::I32, Shape::Vector(2));
        let (mut coordinate, form) =
            coordinate.unwrap_or_else(|| (self.number(pair.0, pair.1, 0), pair));
        let is_explicit =
            request.optional.iter().any(|(mask, _)| mask.intersects(Mask::LOD | Mask::GRAD));
        request.op = match (access, depth, is_explicit) {
            (Access::Element, ..) if resource.is_writable || image.dim == Dim::DimSubpassData => {
                Op::ImageRead
            }
            (Access::Element, ..) => Op::ImageFetch,
            (Access::Detail, ..) => Op::ImageQueryLod,
            (Access::Gather(_), None, _) => Op::ImageGather,
            (Access::Gather(_), Some(_), _) => Op::ImageDrefGather,
            (Access::Sample, None, false) => Op::ImageSampleImplicitLod,
            (Access::Sample, None, true) => Op::ImageSampleExplicitLod,
            (Access::Sample, Some(_), false) => Op::ImageSampleDrefImplicitLod,
            (Access::Sample, Some(_), true) => Op::ImageSampleDrefExplicitLod,
        };
        match access {
            Access::Element => {
                coordinate = self.fetched(
                    coordinate,
                    form,
                    image,
                    offsets.pop().map(|(offset, _)| offset),
                    &mut request,
                )
            }
            Access::Detail => request.result = (Scalar::F32, Shape::Vector(2)),
            Access::Sample if depth.is_some() => request.result.1 = Shape::Scalar,
            _ => {}
        }
        let channel = if let Access::Gather(channel) = access {
            Some(self.module.uint(channel).id)
        } else {
            None
        };
        request.fixed = [coordinate.id].into_iter().chain(depth.or(channel)).collect();
        let texel = self.with_offsets(&request, access, &offsets);
        let ty = Type::Numeric(request.result.0, request.result.1);
        if ty == expr.ty { texel } else { self.recast(&[(texel, &ty)], &expr.ty) }
    }

    /// The coordinate of a fetch: with its offset added, and without a level at its end.
    fn fetched(
        &mut self,
        coordinate: Value,
        (scalar, shape): (Scalar, Shape),
        image: Image,
        offset: Option<Value>,
        request: &mut Request,
    ) -> Value {
        let count = usize::from(image.coordinates());
        if shape.lanes() == count && offset.is_none() {
            return coordinate;
        }
        let mut lanes = self.lanes(coordinate, shape);
        request.optional.extend(lanes.drain(count..).map(|level| (Mask::LOD, level.id)));
        let steps = offset
            .map(|offset| self.lanes(offset, Shape::of_lanes(image.axes().into())))
            .unwrap_or_default();
        for (lane, step) in lanes.iter_mut().zip(steps) {
            *lane = self.op(Op::IAdd, lane.ty, &[lane.id, step.id]);
        }
        self.of_lanes(scalar, Shape::of_lanes(count), &lanes)
    }

    fn with_offsets(
        &mut self,
        request: &Request,
        access: Access,
        offsets: &[(Value, &Expr)],
    ) -> Value {
        let constants: Option<Vec<&[u64]>> =
            offsets.iter().map(|(_, offset)| offset.constant()).collect();
        if access != Access::Sample && (offsets.len() > 1 || constants.is_none()) {
            self.module.require(Capability::ImageGatherExtended);
        }
        match (offsets, constants) {
            ([], _) => self.request(request, None),
            ([(offset, _)], Some(_)) => {
                self.request(request, Some((Mask::CONST_OFFSET, offset.id)))
            }
            ([(offset, written)], None) if access == Access::Sample => {
                self.each_offset(request, *offset, form(written).1)
            }
            ([(offset, _)], None) => self.request(request, Some((Mask::OFFSET, offset.id))),
            (_, Some(constants)) => {
                let all = self.constant(
                    &Type::Array(Rc::new(Type::vector(Scalar::I32, 2)), Length::Fixed(4)),
                    &constants.concat(),
                );
                self.request(request, Some((Mask::CONST_OFFSETS, all.id)))
            }
            // Each offset is for one of the four texels.
            _ => {
                let gathers: Vec<Value> = offsets
                    .iter()
                    .map(|(offset, _)| self.request(request, Some((Mask::OFFSET, offset.id))))
                    .collect();
                let lanes: Vec<Value> =
                    (0..).zip(gathers).map(|(lane, gather)| self.extract(gather, lane)).collect();
                self.of_lanes(request.result.0, TEXEL, &lanes)
            }
        }
    }

    /// Vulkan samples only with a constant offset, which in HLSL has four bits for each axis. So there
    /// is a case for each, of which a driver keeps one once it has unrolled the loop around them.
    fn each_offset(&mut self, request: &Request, offset: Value, shape: Shape) -> Value {
        let (ty, uint, [zero, four]) = (
            self.numeric(request.result.0, request.result.1),
            self.module.uint_type(),
            [0, 4].map(|it| self.module.uint(it)),
        );
        let (result, offset) =
            (self.variable(ty), self.convert(offset, Scalar::I32, (Scalar::U32, shape)));
        let mut key = zero;
        for (axis, lane) in (0..).zip(self.lanes(offset, shape)) {
            let start = self.module.uint(axis * 4);
            key = self.op(Op::BitFieldInsert, uint, &[key.id, lane.id, start.id, four.id]);
        }
        let (merge, labels): (_, Vec<_>) =
            (self.label(), (0..1u32 << (4 * shape.lanes())).map(|_| self.label()).collect());
        self.merge_at(merge, SelectionControl::NONE);
        let cases = (0..)
            .zip(&labels)
            .skip(1)
            .flat_map(|(number, label)| [Operand::Literal(number), Operand::Id(label.0)]);
        self.push(
            Op::Switch,
            None,
            [Operand::Id(key.id), Operand::Id(labels[0].0)].into_iter().chain(cases).collect(),
        );
        self.close();
        for (number, label) in (0i64..).zip(labels) {
            self.begin(label);
            let lanes: Vec<u64> = (0..shape.lanes())
                .map(|axis| (number << (60 - 4 * axis) >> 60).cast_unsigned())
                .collect();
            let offset = self.constant(&Type::Numeric(Scalar::I32, shape), &lanes);
            let texel = self.request(request, Some((Mask::CONST_OFFSET, offset.id)));
            self.act(Op::Store, &[result.id, texel.id]);
            self.end(Op::Branch, &[merge.0]);
        }
        self.begin(merge);
        self.load(
            &Place::Memory(Chain::of(result)),
            &Type::Numeric(request.result.0, request.result.1),
        )
    }

    fn request(&mut self, request: &Request, offset: Option<(Mask, Id)>) -> Value {
        let mut image = self.loaded(request.handles.0);
        if let Some(sampler) = request.handles.1 {
            let (sampler, ty) =
                (self.loaded(sampler), self.module.intern(ir::Type::SampledImage(image.ty)));
            image = self.op(Op::SampledImage, ty, &[image.id, sampler.id]);
        }
        let mut optional: Vec<(Mask, Id)> =
            request.optional.iter().copied().chain(offset).collect();
        optional.sort_by_key(|(mask, _)| mask.bits());
        let mask = optional.iter().fold(Mask::NONE, |all, (mask, _)| all | *mask);
        let mut operands: Vec<Operand> =
            [image.id].iter().chain(&request.fixed).copied().map(Operand::Id).collect();
        operands.extend((!mask.is_empty()).then_some(Operand::Literal(mask.bits())));
        operands.extend(optional.iter().map(|&(_, id)| Operand::Id(id)));
        let needs = [
            (mask.contains(Mask::MIN_LOD), Capability::MinLod),
            (request.op == Op::ImageQueryLod, Capability::ImageQuery),
            (request.status.is_some(), Capability::SparseResidency),
        ];
        needs
            .into_iter()
            .filter(|(is_needed, _)| *is_needed)
            .for_each(|(_, capability)| self.module.require(capability));
        let ty = self.numeric(request.result.0, request.result.1);
        let Some(status) = &request.status else { return self.op_with(request.op, ty, operands) };
        let code = self.module.uint_type();
        let pair = self.module.intern(ir::Type::Struct(vec![code, ty]));
        let both = self.op_with(sparse(request.op), pair, operands);
        let code = self.extract(both, 0);
        self.store(status, &Type::UINT, code);
        self.extract(both, 1)
    }

    pub(super) fn dimensions(&mut self, operands: &[Expr], expr: &Expr) -> Value {
        self.module.require(Capability::ImageQuery);
        let ((resource, image), handle) = (image_of(&operands[0]), self.handle(&operands[0]));
        let (level, loaded) = (operands.get(1).map(|level| self.value(level)), self.loaded(handle));
        let shape = Shape::of_lanes(
            usize::from(image.coordinates()) - usize::from(image.dim == Dim::DimCube),
        );
        let (ty, zero) = (self.numeric(Scalar::U32, shape), self.module.uint(0));
        let sizes = match resource.has_levels() {
            true => self.op(Op::ImageQuerySizeLod, ty, &[loaded.id, level.unwrap_or(zero).id]),
            false => self.op(Op::ImageQuerySize, ty, &[loaded.id]),
        };
        let mut lanes = self.lanes(sizes, shape);
        if lanes.len() < form(expr).1.lanes() {
            lanes.push(self.op(
                if image.is_multisampled { Op::ImageQuerySamples } else { Op::ImageQueryLevels },
                zero.ty,
                &[loaded.id],
            ));
        }
        self.of_lanes(Scalar::U32, form(expr).1, &lanes)
    }
}
