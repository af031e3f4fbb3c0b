//! Variables and their parts: finding them, reading them and writing them.

use super::state::{Chain, Emitter, Place};
use super::types::slot_type;
use crate::problem::Problem;
use crate::typed::program::GlobalKind;
use crate::typed::scalar::Scalar;
use crate::typed::tree::{Access, Expr, ExprKind, GlobalId, LocalId};
use crate::typed::types::{Length, Shape, Type};
use port_model::Kind;
use port_spirv::ir::{Operand, TypeId, Value};
use port_spirv::spec::Op;

impl Emitter<'_> {
    pub(super) fn place(&mut self, expr: &Expr) -> Place {
        match &expr.kind {
            ExprKind::Local(id) => self.local(*id),
            ExprKind::Global(id) => self.global_place(*id),
            ExprKind::Field(whole, index) => {
                let place = self.place(whole);
                self.field(place, &whole.ty, *index)
            }
            ExprKind::Index(whole, index) => {
                let (place, position) =
                    (self.place(whole), index.constant().map(|leaves| leaves[0] as u32));
                let index = self.value(index);
                self.element(place, &whole.ty, index, position)
            }
            ExprKind::Swizzle(whole, lanes) => match self.place(whole) {
                Place::Lanes(place, ty, outer) => Place::Lanes(
                    place,
                    ty,
                    lanes.iter().map(|&lane| outer[usize::from(lane)]).collect(),
                ),
                place => Place::Lanes(Box::new(place), whole.ty.clone(), lanes.clone()),
            },
            ExprKind::Assign { place, value } => self.assign(place, value).0,
            ExprKind::Bind { name, is_place, parts } => {
                self.bind_local(*name, *is_place, &parts[0]);
                self.place(&parts[1])
            }
            ExprKind::Fixed(object) => self.place(object),
            ExprKind::Contents(buffer) => Place::Memory(Chain::of(self.handle(buffer))),
            ExprKind::Counter(buffer) => {
                let place = self.place(buffer);
                let counter = self.handle_at(place, &buffer.ty, true);
                Place::Memory(Chain::of(counter).then(self.module.uint(0)))
            }
            ExprKind::Texel(Access::Element, operands)
                if let [(_, image), (_, coordinate)] = &operands[..]
                    && let Type::Resource(resource) = &image.ty
                    && resource.is_writable =>
            {
                Place::Texel(self.handle(image), resource.clone(), self.value(coordinate))
            }
            _ => Place::Value(self.value(expr)),
        }
    }

    pub(super) fn assign(&mut self, place: &Expr, value: &Expr) -> (Place, Value) {
        let (value, target) = (self.value(value), self.place(place));
        self.store(&target, &place.ty, value);
        (target, value)
    }

    pub(super) fn bind_local(&mut self, name: LocalId, is_place: bool, to: &Expr) {
        self.frame.locals[name.0] =
            Some(if is_place { self.place(to) } else { Place::Value(self.value(to)) });
    }

    fn local(&mut self, id: LocalId) -> Place {
        if let Some(known) = &self.frame.locals[id.0] {
            return known.clone();
        }
        let body =
            self.frame.function.and_then(|function| self.program.function(function).body.as_ref());
        let local = &body.expect("a local is in a body").locals[id.0];
        let ty = self.ty(&local.ty);
        let pointer = self.variable(ty);
        self.module.notes_mut(pointer.id).name = local.name.to_string();
        self.frame.locals[id.0].insert(Place::Memory(Chain::of(pointer))).clone()
    }

    fn global_place(&mut self, id: GlobalId) -> Place {
        match self.program.global(id).kind {
            GlobalKind::Resource(_) => Place::Resource(id.0, None),
            GlobalKind::Special(..) | GlobalKind::Derived(_) => Place::Value(self.global(id)),
            GlobalKind::Member(block, index) => {
                Place::Memory(Chain::of(self.global(block)).then(self.module.uint(index as u32)))
            }
            _ => Place::Memory(Chain::of(self.global(id))),
        }
    }

    fn field(&mut self, whole: Place, ty: &Type, index: usize) -> Place {
        let Type::Struct(definition) = ty else { return whole };
        let (fields, field) = (definition.fields(), &definition.fields()[index]);
        match whole {
            Place::Memory(chain) => {
                let member = Place::Memory(chain.then(self.module.uint(field.slot)));
                if let Some(bits) = field.bits {
                    Place::Bits(Box::new(member), slot_type(fields, index), bits)
                } else {
                    member
                }
            }
            Place::Value(value) => Place::Value(self.field_of(value, fields, index)),
            texel => Place::Part(Box::new(texel), ty.clone(), index),
        }
    }

    /// `position` is the value of `index` if that is constant.
    fn element(&mut self, whole: Place, ty: &Type, index: Value, position: Option<u32>) -> Place {
        match (whole, ty) {
            (buffer, Type::Resource(_)) => {
                let buffer = self.handle_at(buffer, ty, false);
                Place::Memory(Chain::of(buffer).then(self.module.uint(0)).then(index))
            }
            // Vulkan has arrays of resources in one dimension only.
            (Place::Resource(global, first), Type::Array(element, _)) => {
                let (uint, size) = (
                    self.module.uint_type(),
                    self.module.uint(element.leaves().unwrap_or(1) as u32),
                );
                let scaled = if let Type::Array(..) = **element {
                    self.op(Op::IMul, uint, &[index.id, size.id])
                } else {
                    index
                };
                Place::Resource(
                    global,
                    Some(
                        first.map_or(scaled, |first| {
                            self.op(Op::IAdd, uint, &[first.id, scaled.id])
                        }),
                    ),
                )
            }
            (table, _) if ty.table().is_some() => {
                let chain = Chain::of(self.load(&table, ty)).then(index);
                Place::Value(self.pointer(&chain))
            }
            (whole, Type::Numeric(_, Shape::Vector(1) | Shape::Matrix(1, _))) => whole,
            (Place::Memory(chain), Type::Numeric(scalar, shape))
                if shape.wide().is_some() && !scalar.is_float() =>
            {
                Place::Row(chain.then(index))
            }
            (Place::Memory(chain) | Place::Row(chain), _) => Place::Memory(chain.then(index)),
            (Place::Value(value), _) if let Some(position) = position => {
                Place::Value(self.extract(value, position))
            }
            (Place::Lanes(place, from, lanes), Type::Numeric(_, shape))
                if let Some(position) = position =>
            {
                let size = shape.wide().map_or(1, |(_, columns)| usize::from(columns));
                Place::Lanes(place, from, lanes[position as usize * size..][..size].to_vec())
            }
            (whole, Type::Numeric(_, shape)) if shape.wide().is_none() => {
                Place::Lane(Box::new(whole), ty.clone(), index)
            }
            (whole, _) => {
                let value = self.load(&whole, ty);
                let copy = Place::Memory(Chain::of(self.spill(value)));
                self.element(copy, ty, index, position)
            }
        }
    }

    /// A pointer to a variable that holds `value`.
    pub(super) fn spill(&mut self, value: Value) -> Value {
        let pointer = self.variable(value.ty);
        self.act(Op::Store, &[pointer.id, value.id]);
        pointer
    }

    /// The pointer to the variable of a resource.
    pub(super) fn handle(&mut self, resource: &Expr) -> Value {
        let place = self.place(resource);
        self.handle_at(place, &resource.ty, false)
    }

    fn handle_at(&mut self, place: Place, ty: &Type, wants_counter: bool) -> Value {
        let Place::Resource(global, index) = place else {
            let value = self.load(&place, ty);
            return if matches!(ty, Type::Resource(it) if it.has_counter()) {
                self.extract(value, wants_counter.into())
            } else {
                value
            };
        };
        let variable = self.global(GlobalId(global));
        let chain = Chain::of(if wants_counter { self.counters[&global] } else { variable });
        self.pointer(&index.into_iter().fold(chain, Chain::then))
    }

    pub(super) fn pointer(&mut self, chain: &Chain) -> Value {
        let Some((class, whole)) =
            self.module.pointer(chain.base.ty).filter(|_| !chain.indices.is_empty())
        else {
            return chain.base;
        };
        let mut operands = chain.indices.clone();
        let part = self.module.follow_storage(whole, &mut operands).unwrap_or(whole);
        operands.insert(0, Operand::Id(chain.base.id));
        let ty = self.module.pointer_type(class, part);
        self.op_with(Op::AccessChain, ty, operands)
    }

    fn relayout(&mut self, value: Value, to: TypeId) -> Value {
        let message = "this is too large to copy between a buffer and a variable, or has a length that is specialised";
        let converted = self.module.relayout(&mut self.frame.code, value, to);
        converted.unwrap_or_else(|| {
            self.refuse(
                |span| Problem::new(Kind::Limit, message, span).help("copy its elements in a loop"),
                to,
            )
        })
    }

    /// The memory of one lane of a vector or a matrix, if it has any.
    pub(super) fn lane_place(&mut self, whole: &Place, ty: &Type, lane: u8) -> Option<Chain> {
        let (Place::Memory(chain) | Place::Row(chain), (_, shape)) = (whole, ty.numeric()?) else {
            return None;
        };
        let steps = match shape.wide() {
            Some((_, columns)) => vec![lane / columns, lane % columns],
            None => Vec::from_iter((shape.lanes() > 1).then_some(lane)),
        };
        Some(
            steps
                .into_iter()
                .fold(chain.clone(), |chain, step| chain.then(self.module.uint(step.into()))),
        )
    }

    pub(super) fn load(&mut self, place: &Place, ty: &Type) -> Value {
        let (scalar, shape) = ty.numeric().unwrap_or((Scalar::U32, Shape::Scalar));
        match place {
            Place::Value(value) => *value,
            Place::Memory(chain) => {
                let (pointer, wanted) = (self.pointer(chain), self.ty(ty));
                let loaded = self.op(Op::Load, self.module.pointee(pointer.ty), &[pointer.id]);
                if ty.has_resources() { loaded } else { self.relayout(loaded, wanted) }
            }
            Place::Row(_) => {
                let chains: Vec<Chain> = (0..shape.lanes() as u8)
                    .filter_map(|lane| self.lane_place(place, ty, lane))
                    .collect();
                let lanes: Vec<Value> = chains
                    .into_iter()
                    .map(|chain| self.load(&Place::Memory(chain), &Type::scalar(scalar)))
                    .collect();
                self.of_lanes(scalar, shape, &lanes)
            }
            Place::Lanes(whole, from, lanes)
                if let [lane] = lanes[..]
                    && let Some(chain) = self.lane_place(whole, from, lane) =>
            {
                self.load(&Place::Memory(chain), &Type::scalar(scalar))
            }
            Place::Lanes(whole, from, lanes) => {
                let value = self.load(whole, from);
                self.swizzle(
                    value,
                    from.numeric().map_or(shape, |(_, shape)| shape),
                    lanes,
                    (scalar, shape),
                )
            }
            Place::Lane(whole, from, index) => {
                let (vector, lane) = (self.load(whole, from), self.scalar(scalar));
                self.op(Op::VectorExtractDynamic, lane, &[vector.id, index.id])
            }
            Place::Bits(whole, from, bits) => {
                let word = self.load(whole, from);
                self.read_bits(word, from, *bits, ty)
            }
            Place::Part(whole, from, index) => {
                let value = Place::Value(self.load(whole, from));
                let part = self.field(value, from, *index);
                self.load(&part, ty)
            }
            Place::Texel(image, resource, coordinate) => {
                self.read_texel(*image, resource, *coordinate)
            }
            Place::Resource(..) => self.load_resources(place, ty),
        }
    }

    fn load_resources(&mut self, place: &Place, ty: &Type) -> Value {
        let id = self.ty(ty);
        let parts: Vec<Value> = match ty {
            Type::Array(element, Length::Fixed(length @ ..=4096)) => (0..*length)
                .map(|position| {
                    let index = self.module.uint(position);
                    let part = self.element(place.clone(), ty, index, Some(position));
                    self.load(&part, element)
                })
                .collect(),
            Type::Array(..) if ty.table().is_none() => return self.refuse(
                |span| {
                    Problem::new(
                        Kind::Limit,
                        "this array of resources has no length, or one over 4096, and can only be indexed",
                        span,
                    )
                },
                id,
            ),
            Type::Resource(resource) if resource.has_counter() => {
                [false, true].map(|it| self.handle_at(place.clone(), ty, it)).into()
            }
            _ => {
                // An image's format is no part of its type in HLSL. The linker follows it all the same.
                let handle = self.handle_at(place.clone(), ty, false);
                return if handle.ty == id {
                    handle
                } else {
                    self.op(Op::CopyObject, id, &[handle.id])
                };
            }
        };
        self.op(Op::CompositeConstruct, id, &parts.iter().map(|part| part.id).collect::<Vec<_>>())
    }

    pub(super) fn store(&mut self, place: &Place, ty: &Type, value: Value) {
        let (scalar, shape) = ty.numeric().unwrap_or((Scalar::U32, Shape::Scalar));
        let (whole, from, changed) = match place {
            Place::Value(_) | Place::Resource(..) => return,
            Place::Memory(chain) => {
                let pointer = self.pointer(chain);
                let value = if ty.has_resources() {
                    value
                } else {
                    self.relayout(value, self.module.pointee(pointer.ty))
                };
                return self.act(Op::Store, &[pointer.id, value.id]);
            }
            Place::Texel(image, resource, coordinate) => {
                return self.write_texel(*image, resource, *coordinate, value);
            }
            Place::Row(_) => {
                return self.store(
                    &Place::Lanes(
                        Box::new(place.clone()),
                        ty.clone(),
                        (0..shape.lanes() as u8).collect(),
                    ),
                    ty,
                    value,
                );
            }
            // Lane by lane, since other threads may write the others.
            Place::Lanes(whole, from, lanes)
                if matches!(**whole, Place::Memory(_) | Place::Row(_)) =>
            {
                for (&lane, part) in lanes.iter().zip(self.lanes(value, shape)) {
                    if let Some(chain) = self.lane_place(whole, from, lane) {
                        self.store(&Place::Memory(chain), &Type::scalar(scalar), part);
                    }
                }
                return;
            }
            Place::Lanes(whole, from, lanes) => {
                let (old, form) =
                    (self.load(whole, from), from.numeric().map_or(shape, |(_, shape)| shape));
                let mut all = self.lanes(old, form);
                lanes
                    .iter()
                    .zip(self.lanes(value, shape))
                    .for_each(|(&lane, part)| all[usize::from(lane)] = part);
                (whole, from, self.of_lanes(scalar, form, &all))
            }
            Place::Lane(whole, from, index) => {
                let old = self.load(whole, from);
                (
                    whole,
                    from,
                    self.op(Op::VectorInsertDynamic, old.ty, &[old.id, value.id, index.id]),
                )
            }
            Place::Bits(whole, from, bits) => {
                let old = self.load(whole, from);
                (whole, from, self.write_bits(old, from, *bits, value, ty))
            }
            Place::Part(whole, from, index) => {
                let old = self.load(whole, from);
                let copy = Place::Memory(Chain::of(self.spill(old)));
                let part = self.field(copy.clone(), from, *index);
                self.store(&part, ty, value);
                (whole, from, self.load(&copy, from))
            }
        };
        self.store(whole, from, changed);
    }
}
