//! SPIR-V types as the model's, with the offsets and strides that the module gives them.

use crate::spirv::layout::{MAX_EXTENT, MatrixLayout};
use crate::spirv::{Id, Module};
use port_model::{Body, Definition, Element, Field, Interface, Record, Scalar, Type};
use rspirv::spirv::{Decoration, Op};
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
    strides: FxHashMap<Id, u64>,
    /// Structs by their size as well, which depends on the room that their place leaves.
    records: FxHashMap<(Id, Space, u64), Type>,
}

impl<'a> Types<'a> {
    pub fn new(module: &'a Module) -> Self {
        let stride = |id| module.decoration(id, Decoration::ArrayStride).map(u64::from);
        let arrays = module.globals().filter(|global| global.op != Op::TypePointer);
        let strides = arrays.filter_map(|array| Some((array.word(0), stride(array.id)?)));
        Self {
            module,
            interface: Interface::default(),
            strides: strides.collect(),
            records: FxHashMap::default(),
        }
    }

    pub fn scalar(&self, ty: Id) -> Result<Scalar, String> {
        let def = self.module.global(ty);
        let size = u64::from(def.word(0) / 8);
        let scalar = match def.op {
            Op::TypeInt => Scalar::integer(size, def.word(1) == 1),
            // A further operand names an encoding other than IEEE 754.
            Op::TypeFloat if def.operands.len() == 1 => Scalar::float(size),
            Op::TypeBool => Some(Scalar::U32),
            _ => None,
        };
        scalar.ok_or_else(|| format!("`{}` has no Rust type", self.module.spell(ty)))
    }

    /// A value of type `ty` that must fit in `room` bytes, with its size as the stride.
    pub fn value(
        &mut self,
        ty: Id,
        matrix: MatrixLayout,
        space: Space,
        room: u64,
    ) -> Result<Element, String> {
        let module = self.module;
        let def = module.global(ty);
        let lanes = |count: u32| match count {
            1..=16 => Ok(u64::from(count)),
            _ => Err(format!("`{}` is malformed", module.spell(ty))),
        };
        let converted = match def.op {
            Op::TypeVector => Type::Vector(self.scalar(def.word(0))?, lanes(def.word(1))?),
            Op::TypeMatrix => {
                let (count, length) = module.stored_shape(ty, matrix);
                let vector =
                    Type::Vector(self.scalar(module.global(def.word(0)).word(0))?, lanes(length)?);
                // Only inputs and outputs have no stride.
                let stride = self.interface.size_of(&vector).max(matrix.stride.into());
                let vector = Box::new(Element { ty: vector, stride });
                Type::Matrix { vector, count: lanes(count)?, row_major: !matrix.transposed }
            }
            Op::TypeArray => {
                let length = module
                    .constant(def.word(1))
                    .ok_or("an array's length is not known until it is loaded")?;
                Type::Array(Box::new(self.element(ty, matrix, space)?), length.into())
            }
            Op::TypeRuntimeArray => Type::OpenArray(Box::new(self.element(ty, matrix, space)?)),
            Op::TypeStruct => self.record(ty, space, room)?,
            _ => Type::Scalar(self.scalar(ty)?),
        };
        match self.interface.size_of(&converted) {
            MAX_EXTENT.. => {
                Err(format!("`{}` is over the limit of {MAX_EXTENT} bytes", module.spell(ty)))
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
        array: Id,
        matrix: MatrixLayout,
        space: Space,
    ) -> Result<Element, String> {
        let stride = self.module.decoration(array, Decoration::ArrayStride).map(u64::from);
        let value = self.value(
            self.module.global(array).word(0),
            matrix,
            space,
            stride.unwrap_or(u64::MAX),
        )?;
        Ok(Element { stride: stride.unwrap_or(value.stride), ty: value.ty })
    }

    /// The members of a struct that ends at `end`.
    pub fn fields(&mut self, ty: Id, space: Space, end: u64) -> Result<Vec<Field>, String> {
        let members = self.module.members(ty);
        let mut offsets: Vec<u64> =
            members.iter().filter_map(|member| member.offset).map(u64::from).collect();
        offsets.sort_unstable();
        let mut fields = Vec::new();
        for member in members {
            let name = self.module.member_name(ty, member.index);
            let offset = u64::from(member.offset.ok_or_else(|| format!("`{name}` has no offset"))?);
            let next = offsets.get(offsets.partition_point(|&other| other < offset) + 1);
            let room = next.copied().unwrap_or(end).saturating_sub(offset);
            let value = self.value(member.ty, member.matrix, space, room);
            fields.push(Field::new(
                &name,
                value.map_err(|cause| format!("in `{name}`, {cause}"))?.ty,
                offset,
            ));
        }
        Ok(fields)
    }

    /// The size of a struct with its tail padding, as far as `room` allows for that.
    pub fn padded_size(&self, ty: Id, space: Space, room: u64) -> u64 {
        let (module, matrix) = (self.module, MatrixLayout::default());
        let tight = module.extent(ty, matrix).next_multiple_of(module.scalar_alignment(ty));
        let padded = self.strides.get(&ty).copied().unwrap_or_else(|| match space {
            Space::Storage => tight.next_multiple_of(module.base_alignment(ty, matrix)),
            Space::Uniform => tight.next_multiple_of(16),
            Space::Push => tight,
        });
        if (tight..=room).contains(&padded) { padded } else { tight }
    }

    fn record(&mut self, ty: Id, space: Space, room: u64) -> Result<Type, String> {
        let size = self.padded_size(ty, space, room);
        if let Some(known) = self.records.get(&(ty, space, size)) {
            return Ok(known.clone());
        }
        let (align, fields) = (self.module.scalar_alignment(ty), self.fields(ty, space, size)?);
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
