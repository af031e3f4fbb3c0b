//! Types: as values have them, and as buffers do.

use super::state::Emitter;
use crate::problem::Problem;
use crate::typed::layout::{Rule, repeated};
use crate::typed::scalar::Scalar;
use crate::typed::tree::GlobalId;
use crate::typed::types::{Field, Image, Length, Resource, ResourceKind, Shape, Type};
use port_model::Kind;
use port_spirv::ir::{self, Bitfield, Global, Notes, Order, TypeId, Usage};
use port_spirv::spec::{Capability, Decoration, Dim, ImageFormat, Op, StorageClass};
use std::rc::Rc;

/// A name that Rust can take too, after the last `::`.
fn plain_name(name: &str) -> String {
    let (stem, arguments) = name.split_once('<').unwrap_or((name, ""));
    let words = arguments
        .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty());
    words.fold(stem.to_owned(), |name, word| name + "_" + word)
}

/// The scalar of an image's texels in the source, and in SPIR-V.
pub(super) fn texel_scalars(resource: &Resource) -> (Scalar, Scalar) {
    let mut lanes = Vec::new();
    resource.element.list_leaves(&mut lanes);
    let own = lanes.first().and_then(Type::numeric).map_or(Scalar::F32, |(scalar, _)| scalar);
    (
        own,
        if own.is_float() {
            Scalar::F32
        } else {
            Scalar::integer(own.width().max(32), own.is_signed())
        },
    )
}

impl Emitter<'_> {
    pub(super) fn numeric(&mut self, scalar: Scalar, shape: Shape) -> TypeId {
        let (rows, lanes) = shape.wide().unwrap_or((0, shape.lanes() as u8));
        let slot = scalar.stored() as usize * 25 + usize::from(rows * 5 + lanes);
        if let Some(known) = self.numeric_types[slot] {
            return known;
        }
        let ty = match (rows, lanes, scalar.width()) {
            (0, 1, _) if scalar == Scalar::Bool => ir::Type::Bool,
            (0, 1, width) => {
                let capabilities = if scalar.is_float() {
                    [Capability::Float16, Capability::Float64]
                } else {
                    [Capability::Int16, Capability::Int64]
                };
                [16, 64]
                    .into_iter()
                    .zip(capabilities)
                    .filter(|it| it.0 == width)
                    .for_each(|(_, it)| self.module.require(it));
                if scalar.is_float() {
                    ir::Type::Float { width }
                } else {
                    ir::Type::Int { width, signed: scalar.is_signed() }
                }
            }
            (0, ..) => {
                ir::Type::Vector { lane: self.numeric(scalar, Shape::Scalar), count: lanes.into() }
            }
            _ if scalar.is_float() => ir::Type::Matrix {
                column: self.numeric(scalar, Shape::Vector(lanes)),
                count: rows.into(),
            },
            _ => ir::Type::Array {
                element: self.numeric(scalar, Shape::Vector(lanes)),
                length: self.module.uint(rows.into()).id,
            },
        };
        *self.numeric_types[slot].insert(self.module.intern(ty))
    }

    pub(super) fn scalar(&mut self, scalar: Scalar) -> TypeId {
        self.numeric(scalar, Shape::Scalar)
    }

    pub(super) fn ty(&mut self, ty: &Type) -> TypeId {
        if let Some((scalar, shape)) = ty.numeric() {
            return self.numeric(scalar, shape);
        }
        let key = (ty.clone(), None);
        if let Some(&known) = self.types.get(&key) {
            return known;
        }
        let id = match ty {
            _ if let Some(resource) = ty.table() => {
                let (class, element) = self.held(resource, None);
                let array = self.module.intern(ir::Type::RuntimeArray { element });
                self.module.pointer_type(class, array)
            }
            Type::Array(element, length) => {
                let element = self.ty(element);
                let array = self.array(element, *length);
                self.module.intern(array)
            }
            Type::Struct(definition) => {
                self.record(&plain_name(&definition.name), definition.fields(), None)
            }
            Type::Resource(resource) => {
                let (class, held) = self.held(resource, None);
                let pointer = self.module.pointer_type(class, held);
                if resource.has_counter() {
                    let counter = self.counter_block();
                    let counter = self.module.pointer_type(class, counter);
                    self.module.intern(ir::Type::Struct(vec![pointer, counter]))
                } else {
                    pointer
                }
            }
            _ => self.module.intern(ir::Type::Void),
        };
        *self.types.entry(key).or_insert(id)
    }

    pub(super) fn array(&mut self, element: TypeId, length: Length) -> ir::Type {
        match length {
            Length::Fixed(length) => {
                ir::Type::Array { element, length: self.module.uint(length).id }
            }
            Length::Special(global) => {
                ir::Type::Array { element, length: self.global(GlobalId(global)).id }
            }
            Length::Open => ir::Type::RuntimeArray { element },
        }
    }

    /// A type in a buffer.
    fn stored(&mut self, ty: &Type, rule: Rule, order: Order) -> TypeId {
        let is_matrix = matches!(ty.innermost(), Type::Numeric(_, Shape::Matrix(..)));
        let key = (ty.clone(), Some((rule, if is_matrix { order } else { Order::RowMajor })));
        if let Some(&known) = self.types.get(&key) {
            return known;
        }
        let id = match (ty, ty.numeric(), rule.repeated(ty, order)) {
            (Type::Struct(definition), ..) => {
                self.record(&plain_name(&definition.name), definition.fields(), Some(rule))
            }
            (_, Some((scalar, shape)), parts)
                if scalar.is_float() && shape.wide().is_some() || parts.is_none() =>
            {
                self.numeric(if scalar == Scalar::Bool { Scalar::U32 } else { scalar }, shape)
            }
            (_, numeric, Some((element, count))) => {
                let length = if let Type::Array(_, length) = ty {
                    *length
                } else {
                    Length::Fixed(count as u32)
                };
                let (part, stride) = (
                    self.stored(&element, rule, order),
                    self.within_limit(rule.stride(&element, order)),
                );
                let array = self.array(part, length);
                let id = self.module.add(Global::Type(array));
                self.module.notes_mut(id).decorate(Decoration::ArrayStride, &[stride]).matrix =
                    numeric.and_then(|(_, shape)| shape.wide()).map(|_| order);
                TypeId(id)
            }
            _ => self.ty(ty),
        };
        *self.types.entry(key).or_insert(id)
    }

    fn within_limit(&mut self, bytes: u64) -> u32 {
        u32::try_from(bytes).unwrap_or_else(|_| {
            let ty = self.module.uint_type();
            self.refuse(
                |span| Problem::new(Kind::Limit, "a type in a buffer takes over 4 GiB", span),
                ty,
            );
            0
        })
    }

    /// A new struct type, with a layout if there is a `rule`.
    pub(super) fn record(&mut self, name: &str, fields: &[Field], rule: Option<Rule>) -> TypeId {
        let (mut members, mut notes) =
            (Vec::new(), Notes { name: name.to_owned(), ..Notes::default() });
        let offsets = rule.map(|rule| rule.place(fields).0).unwrap_or_default();
        for (index, field) in fields.iter().enumerate() {
            let member = notes.member_mut(field.slot as usize);
            if let Some((offset, width)) = field.bits.filter(|_| !field.name.text.is_empty()) {
                member.bitfields.push(Bitfield {
                    name: field.name.text.to_string(),
                    offset,
                    width,
                });
            }
            if members.len() > field.slot as usize {
                continue;
            }
            member.name = field.name.text.to_string();
            let ty = &slot_type(fields, index);
            let Some(rule) = rule else {
                members.push(self.ty(ty));
                continue;
            };
            members.push(self.stored(ty, rule, field.order));
            member.decorate(Decoration::Offset, &[self.within_limit(offsets[index])]);
            self.check_offset(field, rule);
            if let Some((vector, _)) = repeated(ty.innermost(), field.order)
                .filter(|(it, _)| it.numeric().is_some_and(|it| it.0.is_float()))
            {
                // A row of HLSL is a column of SPIR-V.
                let order = if field.order == Order::RowMajor {
                    Decoration::ColMajor
                } else {
                    Decoration::RowMajor
                };
                member.decorate(order, &[]).decorate(
                    Decoration::MatrixStride,
                    &[rule.stride(&vector, field.order) as u32],
                );
            }
        }
        let id = self.module.add(Global::Type(ir::Type::Struct(members)));
        *self.module.notes_mut(id) = notes;
        TypeId(id)
    }

    /// An offset that the source gives must be one that the rule could have given.
    fn check_offset(&mut self, field: &Field, rule: Rule) {
        let Some(offset) = field.offset else { return };
        if rule.relaxed().first_offset(field, offset.into()) != u64::from(offset) {
            let message = format!("a `{}` cannot start at byte {offset}", field.ty);
            self.problems.push(Problem::new(Kind::Type, message, field.name.span));
        }
    }

    pub(super) fn block(
        &mut self,
        name: &str,
        fields: &[Field],
        rule: Rule,
        class: StorageClass,
        is_writable: bool,
    ) -> TypeId {
        let id = self.record(name, fields, Some(rule));
        let notes = self.module.notes_mut(id).decorate(Decoration::Block, &[]);
        if class == StorageClass::StorageBuffer && !is_writable {
            notes
                .members
                .iter_mut()
                .for_each(|member| _ = member.decorate(Decoration::NonWritable, &[]));
        }
        if fields.iter().any(|field| has_short(&field.ty)) {
            self.module.require(match class {
                StorageClass::Uniform => Capability::UniformAndStorageBuffer16BitAccess,
                StorageClass::PushConstant => Capability::StoragePushConstant16,
                _ => Capability::StorageBuffer16BitAccess,
            });
        }
        id
    }

    pub(super) fn counter_block(&mut self) -> TypeId {
        let known = self.counter_type.unwrap_or_else(|| {
            self.block(
                "type.ACSBuffer.counter",
                &[Field::plain("counter", Type::UINT, Order::RowMajor)],
                Rule::Scalar,
                StorageClass::StorageBuffer,
                true,
            )
        });
        *self.counter_type.insert(known)
    }

    /// Where the variable of a resource lives, and what it holds.
    pub(super) fn held(
        &mut self,
        resource: &Rc<Resource>,
        format: Option<ImageFormat>,
    ) -> (StorageClass, TypeId) {
        let class = match resource.kind {
            ResourceKind::Image(_) | ResourceKind::Sampler => StorageClass::UniformConstant,
            ResourceKind::Constants => StorageClass::Uniform,
            _ => StorageClass::StorageBuffer,
        };
        let key = (resource.clone(), format.map(|format| format as u32));
        if let Some(&known) = self.held_types.get(&key) {
            return (class, known);
        }
        let name = format!("type.{}.{}", resource.name, plain_name(&resource.element.to_string()));
        let id = match (resource.kind, &resource.element) {
            (ResourceKind::Sampler, _) => self.module.intern(ir::Type::Sampler),
            (ResourceKind::Image(image), _) => self.image(resource, image, format),
            (ResourceKind::Constants, Type::Struct(definition)) => {
                self.block(&name, definition.fields(), self.settings.uniform, class, false)
            }
            (ResourceKind::TextureConstants, Type::Struct(definition)) => {
                self.block(&name, definition.fields(), self.settings.storage, class, false)
            }
            (_, element) => {
                let elements = Field::plain(
                    "",
                    Type::Array(Rc::new(element.clone()), Length::Open),
                    resource.order,
                );
                self.block(&name, &[elements], self.settings.storage, class, resource.is_writable)
            }
        };
        (class, *self.held_types.entry(key).or_insert(id))
    }

    fn image(&mut self, resource: &Resource, image: Image, format: Option<ImageFormat>) -> TypeId {
        use ImageFormat::{
            R32f, R32i, R32ui, R64i, R64ui, Rg32f, Rg32i, Rg32ui, Rgba32f, Rgba32i, Rgba32ui,
        };
        let ((_, scalar), is_storage) =
            (texel_scalars(resource), resource.is_writable || image.dim == Dim::DimSubpassData);
        let by_lanes = match scalar {
            Scalar::I32 => [R32i, Rg32i, Rgba32i],
            Scalar::U32 => [R32ui, Rg32ui, Rgba32ui],
            Scalar::I64 => [R64i; 3],
            Scalar::U64 => [R64ui; 3],
            _ => [R32f, Rg32f, Rgba32f],
        };
        let usual = by_lanes[resource.element.leaves().unwrap_or(4).clamp(1, 3) as usize - 1];
        let format =
            format.unwrap_or(if resource.is_writable { usual } else { ImageFormat::Unknown });
        let needed = match (image.dim, is_storage) {
            (Dim::Dim1D, false) => Some(Capability::Sampled1D),
            (Dim::Dim1D, true) => Some(Capability::Image1D),
            (Dim::DimBuffer, false) => Some(Capability::SampledBuffer),
            (Dim::DimBuffer, true) => Some(Capability::ImageBuffer),
            (Dim::DimSubpassData, _) => Some(Capability::InputAttachment),
            (dim, _) => {
                (dim == Dim::DimCube && image.is_arrayed).then_some(Capability::SampledCubeArray)
            }
        };
        // The linker drops those that turn out not to be needed.
        let of_formats = [
            Capability::StorageImageExtendedFormats,
            Capability::StorageImageReadWithoutFormat,
            Capability::StorageImageWriteWithoutFormat,
        ];
        let of_formats = of_formats
            .into_iter()
            .filter(|_| resource.is_writable || format != ImageFormat::Unknown);
        of_formats
            .chain(needed)
            .chain((scalar.width() == 64).then_some(Capability::Int64ImageEXT))
            .for_each(|it| self.module.require(it));
        let (sampled, usage) =
            (self.scalar(scalar), if is_storage { Usage::Storage } else { Usage::Sampled });
        let (dim, arrayed, multisampled) = (image.dim, image.is_arrayed, image.is_multisampled);
        self.module.intern(ir::Type::Image(ir::Image {
            sampled,
            dim,
            depth: 0,
            arrayed,
            multisampled,
            usage,
            format,
        }))
    }

    pub(super) fn null(&mut self, ty: &Type) -> ir::Value {
        let id = self.ty(ty);
        if ty.has_resources() { self.op(Op::Undef, id, &[]) } else { self.module.null(id) }
    }
}

/// The type of the member that holds a field: for bitfields, that of the first that shares it.
pub(super) fn slot_type(fields: &[Field], index: usize) -> Type {
    let field = &fields[index];
    let first = || {
        fields[..=index]
            .iter()
            .rev()
            .take_while(|other| other.slot == field.slot)
            .last()?
            .ty
            .numeric()
    };
    match field.bits.and_then(|_| first()) {
        Some((scalar, _)) => Type::scalar(Scalar::integer(scalar.width(), scalar.is_signed())),
        None => field.ty.clone(),
    }
}

pub(super) fn has_short(ty: &Type) -> bool {
    match ty.innermost() {
        Type::Struct(definition) => definition.fields().iter().any(|field| has_short(&field.ty)),
        other => other.numeric().is_some_and(|(scalar, _)| scalar.width() == 16),
    }
}
