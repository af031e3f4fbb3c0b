//! SPIR-V types as the model's, with the offsets and strides that the module gives them.

use crate::ir::{self, Global, MAX_EXTENT, MatrixLayout, Module, Order, TypeId};
use port_model::{Bits, Body, Definition, Element, Field, Interface, Record, Scalar, Type};
use rustc_hash::FxHashMap;

/// The kind of memory that a type lies in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Space {
    Storage,
    Uniform,
    Push,
}

pub(super) struct Types<'a> {
    module: &'a Module,
    pub interface: Interface,
    /// The stride of each type that some array holds.
    strides: FxHashMap<TypeId, u64>,
    /// Structs by their size as well, which depends on the room that their place leaves.
    records: FxHashMap<(TypeId, Space, u64), Type>,
}

impl<'a> Types<'a> {
    pub fn new(module: &'a Module) -> Self {
        let strides = module.globals().filter_map(|(id, global)| match global {
            Global::Type(array) => Some((array.part(None)?, module.stride(TypeId(id))?.into())),
            _ => None,
        });
        Self {
            module,
            interface: Interface::default(),
            strides: strides.collect(),
            records: FxHashMap::default(),
        }
    }

    pub fn scalar(&self, ty: TypeId) -> Result<Scalar, String> {
        let scalar = match *self.module.ty(ty) {
            ir::Type::Int { width, signed } => Scalar::integer((width / 8).into(), signed),
            ir::Type::Float { width } => Scalar::float((width / 8).into()),
            ir::Type::Bool => Some(Scalar::U32),
            _ => None,
        };
        scalar.ok_or_else(|| format!("`{}` has no Rust type", self.module.spell(ty)))
    }

    /// A value of type `ty` that must fit in `room` bytes, with its size as the stride.
    pub fn value(
        &mut self,
        ty: TypeId,
        matrix: MatrixLayout,
        space: Space,
        room: u64,
    ) -> Result<Element, String> {
        let module = self.module;
        let converted = match *module.ty(ty) {
            ir::Type::Vector { lane, count } => Type::Vector(self.scalar(lane)?, count.into()),
            ir::Type::Matrix { column, .. }
                if let Some((count, lanes)) = module.stored_shape(ty, matrix) =>
            {
                let vector = Type::Vector(self.scalar(module.lane(column))?, lanes.into());
                // Only inputs and outputs have no stride.
                let stride =
                    self.interface.size_of(&vector).max(matrix.stride.map_or(0, u64::from));
                let vector = Box::new(Element { ty: vector, stride });
                Type::Matrix { vector, count: count.into(), row_major: !matrix.transposed }
            }
            ir::Type::Array { element, length } => {
                let count = module
                    .constant(length)
                    .ok_or("an array's length is not known until it is loaded")?
                    .into();
                let vector = Box::new(self.element((ty, element), matrix, space)?);
                match module.notes(ty).matrix {
                    Some(order) => {
                        Type::Matrix { vector, count, row_major: order == Order::RowMajor }
                    }
                    None => Type::Array(vector, count),
                }
            }
            ir::Type::RuntimeArray { element } => {
                Type::OpenArray(Box::new(self.element((ty, element), matrix, space)?))
            }
            ir::Type::Struct(_) => self.record(ty, space, room)?,
            _ => Type::Scalar(self.scalar(ty)?),
        };
        match self.interface.size_of(&converted) {
            MAX_EXTENT.. => {
                Err(format!("`{}` is over the limit of {MAX_EXTENT} bytes", module.spell(ty)))
            }
            // In Direct3D's layout a member may lie in the padding of an array's last element,
            // which no Rust array allows. So such an array is given as its words.
            size if size > room && module.end_of_data(ty, matrix) <= room => {
                let word = if module.scalar_alignment(ty) == 2 { Scalar::U16 } else { Scalar::U32 };
                let element = Element { ty: Type::Scalar(word), stride: word.size() };
                let count = room / word.size();
                Ok(Element { ty: Type::Array(element.into(), count), stride: count * word.size() })
            }
            size if size > room => {
                Err(format!("a `{}` overlaps what follows it", module.spell(ty)))
            }
            stride => Ok(Element { ty: converted, stride }),
        }
    }

    /// The element of an array type.
    pub fn element(
        &mut self,
        (array, element): (TypeId, TypeId),
        matrix: MatrixLayout,
        space: Space,
    ) -> Result<Element, String> {
        let stride = self.module.stride(array).map(u64::from);
        let value = self.value(element, matrix, space, stride.unwrap_or(u64::MAX))?;
        Ok(Element { stride: stride.unwrap_or(value.stride), ty: value.ty })
    }

    /// The members of a struct that ends at `end`, each after its index.
    pub fn fields(
        &mut self,
        ty: TypeId,
        space: Space,
        end: u64,
    ) -> Result<Vec<(usize, Field)>, String> {
        let (module, mut members) = (self.module, self.module.members(ty));
        members.retain(
            |member| !matches!(module.ty(member.ty), ir::Type::Struct(parts) if parts.is_empty()),
        );
        let mut offsets: Vec<u64> =
            members.iter().filter_map(|member| member.offset).map(u64::from).collect();
        offsets.sort_unstable();
        let mut fields = Vec::new();
        for member in members {
            let name = module.notes(ty).member_name(member.index);
            let offset = u64::from(member.offset.ok_or_else(|| format!("`{name}` has no offset"))?);
            let next = offsets.get(offsets.partition_point(|&other| other < offset) + 1);
            let room = next.copied().unwrap_or(end).saturating_sub(offset);
            let value = self.value(member.ty, member.matrix, space, room);
            let field = Field::new(
                &name,
                value.map_err(|cause| format!("in `{name}`, {cause}"))?.ty,
                offset,
            );
            let bitfields = &module.notes(ty).member(member.index).bitfields;
            fields.extend(bitfields.iter().map(|part| {
                let (name, offset) = (part.name.clone(), offset + u64::from(part.offset / 8));
                let bits = Some(Bits { skip: part.offset % 8, width: part.width });
                (member.index, Field { name, offset, bits, ..field.clone() })
            }));
            fields.extend(bitfields.is_empty().then_some((member.index, field)));
        }
        Ok(fields)
    }

    /// The size of a struct with its tail padding, as far as `room` allows for that.
    pub fn padded_size(&self, ty: TypeId, space: Space, room: u64) -> u64 {
        let (module, matrix) = (self.module, MatrixLayout::default());
        let tight = module.extent(ty, matrix).next_multiple_of(module.scalar_alignment(ty));
        let padded = self.strides.get(&ty).copied().unwrap_or_else(|| match space {
            Space::Storage => tight.next_multiple_of(module.base_alignment(ty, matrix)),
            Space::Uniform => tight.next_multiple_of(16),
            Space::Push => tight,
        });
        if (tight..=room).contains(&padded) { padded } else { tight }
    }

    fn record(&mut self, ty: TypeId, space: Space, room: u64) -> Result<Type, String> {
        let size = self.padded_size(ty, space, room);
        if let Some(known) = self.records.get(&(ty, space, size)) {
            return Ok(known.clone());
        }
        let (align, fields) = (self.module.scalar_alignment(ty), self.fields(ty, space, size)?);
        let fields = fields.into_iter().map(|(_, field)| field).collect();
        let name = self.module.struct_name(ty).rsplit("::").next().unwrap_or_default().to_owned();
        // Where it has no room for its tail padding, it is a type of its own.
        let qualifier = match (space, size < self.padded_size(ty, space, u64::MAX)) {
            (Space::Storage, false) => None,
            (Space::Storage, true) => Some("tight"),
            (Space::Uniform, false) => Some("uniform"),
            (Space::Uniform, true) => Some("uniform_tight"),
            (Space::Push, _) => Some("push"),
        };
        let defined = Type::Defined(self.interface.define(Definition {
            name: if name.is_empty() { format!("Struct{}", self.records.len()) } else { name },
            qualifier: qualifier.map(str::to_owned),
            location: None,
            body: Body::Record(Record { size, align, fields }),
        }));
        self.records.insert((ty, space, size), defined.clone());
        Ok(defined)
    }
}
