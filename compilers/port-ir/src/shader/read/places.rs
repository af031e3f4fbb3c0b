//! Variables, and pointers into them.

use super::reader::{Item, Place, Reader, Result, Root, Scalar, Step, Writes, lacking, malformed};
use crate::checks::{Event, Space};
use crate::ir::builtins::{Builtin, Kind, Routine};
use crate::shader::code::{GROUP, OWN, SHARED, TRUE, Value, ZERO, word};
use port_model::{Access, Count, ParameterKind, Slot};
use port_spirv::ir::{self, Id, MatrixLayout, Operand, Type, TypeId};
use port_spirv::spec::StorageClass;
use std::rc::Rc;

/// A private variable of more scalars is never kept in registers.
const MOST_IN_REGISTERS: usize = 256;
/// The bytes of a thread's private arrays that are on the stack, and the most that it may have.
const STACK_LIMIT: u32 = 2 << 10;
const PRIVATE_LIMIT: u32 = 1 << 20;
/// No buffer is larger.
const LARGEST: u32 = i32::MAX as u32;

fn too_large() -> String {
    "has a type of over 2 GiB".to_owned()
}

impl Place {
    /// The bytes of each scalar, outside a buffer.
    pub fn unit(&self) -> Option<u32> {
        match self.root {
            Root::Slots(_) => Some(1),
            Root::Own { unit, .. } | Root::Shared { unit, .. } | Root::Table { unit, .. } => {
                Some(unit)
            }
            _ => None,
        }
    }
}

impl Reader<'_> {
    fn pointer_to(&mut self, pointer: ir::Value, root: Root, space: Space) -> Result<Item> {
        let (id, ty) = (pointer.id, self.module.pointee(pointer.ty));
        let path = match root {
            Root::Resource(index)
                if !matches!(self.target.entry.parameters[index].kind, ParameterKind::Value(_)) =>
            {
                self.target.entry.parameters[index].name.clone()
            }
            _ => self.module.name(id).trim_start_matches("param.var.").to_owned(),
        };
        let mut place = Place {
            root,
            variable: (id, 0),
            path,
            ty,
            matrix: MatrixLayout::default(),
            spacing: None,
            offset: 0,
            steps: Vec::new(),
        };
        let element = match (place.unit(), self.module.ty(ty)) {
            (Some(unit), Type::Array { element, .. }) => {
                self.scalars_of(*element)?.len() as u32 * unit
            }
            (Some(_), _) => 0,
            (None, _) => {
                let array = self.module.buffer_array(self.module.innermost(ty));
                array.and_then(|(array, _)| self.module.stride(array)).unwrap_or(0)
            }
        };
        place.variable.1 = self.number(id, &place.path, element, space);
        Ok(Item { values: vec![ZERO], place: Some(Rc::new(place)) })
    }

    /// A variable in registers, with these contents.
    pub fn fixed_variable(&mut self, pointer: ir::Value, values: Vec<Value>) -> Result<Item> {
        let count = self.scalars_of(self.module.pointee(pointer.ty))?.len();
        (values.len() == count).then_some(()).ok_or_else(malformed)?;
        let slots = self.allocate(values.into_iter().map(Some), false);
        self.pointer_to(pointer, Root::Slots(slots.start), Space::Constant)
    }

    pub fn variable(
        &mut self,
        pointer: ir::Value,
        class: StorageClass,
        initialiser: Option<Id>,
    ) -> Result<Item> {
        let item = match class {
            StorageClass::Function | StorageClass::Private => self.private(pointer)?,
            StorageClass::Workgroup => {
                let (unit, size) = self.room(pointer)?;
                let offset = self.shared_size.next_multiple_of(64);
                self.shared_size =
                    offset.checked_add(size).filter(|&it| it <= LARGEST).ok_or_else(too_large)?;
                let start = self.code.get(Routine::Advance, &[SHARED, word(offset)]);
                // It can only start as zero, which it does anyway.
                return self.pointer_to(pointer, Root::Shared { start, unit, size }, Space::Local);
            }
            _ => return self.resource(pointer, class),
        };
        if let (Some(initialiser), Some(place)) = (initialiser, &item.place) {
            self.store(place, &item.values, &self.values(initialiser)?)?;
        }
        Ok(item)
    }

    /// The bytes of each scalar of a variable, and of all.
    fn room(&mut self, pointer: ir::Value) -> Result<(u32, u32)> {
        let scalars = self.scalars_of(self.module.pointee(pointer.ty))?;
        let unit = if scalars.iter().any(|it| it.kind() == Kind::Long) { 8 } else { 4 };
        Ok((unit, unit * scalars.len() as u32))
    }

    fn private(&mut self, pointer: ir::Value) -> Result<Item> {
        let scalars = self.scalars_of(self.module.pointee(pointer.ty))?;
        if scalars.len() > MOST_IN_REGISTERS {
            self.facts.indexed.insert(pointer.id, ());
        }
        if !self.facts.indexed.contains(pointer.id) {
            let item =
                self.pointer_to(pointer, Root::Slots(self.is_mutable.len()), Space::Private)?;
            let number = item.place.as_ref().map_or(0, |it| it.variable.1);
            let first = |it: &Scalar| {
                if number > 0 { Value::Unwritten(it.kind(), number) } else { it.bits(0) }
            };
            self.allocate(scalars.iter().map(first).map(Some), true);
            return Ok(item);
        }
        let (unit, size) = self.room(pointer)?;
        if let Some(Writes::Constant(values)) = self.facts.writes.get(pointer.id) {
            let bits =
                values.iter().map(|it| if let Value::Constant(_, bits) = *it { bits } else { 0 });
            let words = bits
                .flat_map(|it| [it as u32, (it >> 32) as u32].into_iter().take(unit as usize / 4));
            let start = self.code.add(Builtin::Table(words.collect()), &[], &[Kind::Pointer])[0];
            return self.pointer_to(pointer, Root::Table { start, unit }, Space::Constant);
        }
        let start = if self.stack_size + size <= STACK_LIMIT {
            self.stack_size += size;
            self.code.add(Builtin::Stack(size / 4), &[], &[Kind::Pointer])[0]
        } else if self.own_size + size <= PRIVATE_LIMIT {
            self.own_size += size;
            self.code
                .get(Routine::Advance, &[OWN, word((self.own_size - size) * self.target.lanes)])
        } else {
            return Err(format!("has over {PRIVATE_LIMIT} bytes of private arrays"));
        };
        self.code.call(Routine::Clear, &[start, word(size / 4)]);
        let item = self.pointer_to(pointer, Root::Own { start, unit, size }, Space::Private)?;
        if let Some(place) = item.place.as_ref().filter(|_| self.target.is_checked) {
            let [event, site, number] =
                [Event::Declare as u32, self.code.site, place.variable.1].map(word);
            self.code.call(
                Routine::Observe,
                &[GROUP, event, site, number, start, word(size), ZERO, self.thread, ZERO, TRUE],
            );
        }
        Ok(item)
    }

    /// Notes a write to a private variable. `whole` is its new contents, if it has replaced all.
    pub fn note_write(&mut self, variable: Id, whole: Option<&[Value]>) {
        let constant = whole.filter(|all| all.iter().all(|it| matches!(it, Value::Constant(..))));
        let new = match (self.facts.writes.get(variable), constant) {
            (Some(Writes::Various), _) => return,
            (Some(Writes::Constant(known)), Some(values)) if known == values => return,
            (None, Some(values)) => Writes::Constant(values.to_vec()),
            _ => Writes::Various,
        };
        let is_first_of_various = new == Writes::Various && !self.facts.writes.contains(variable);
        self.facts.has_news |= self.facts.indexed.contains(variable) && !is_first_of_various;
        self.facts.writes.insert(variable, new);
    }

    fn resource(&mut self, pointer: ir::Value, class: StorageClass) -> Result<Item> {
        let binding = self.module.notes(pointer.id).binding();
        let held = self.module.ty(self.module.innermost(self.module.pointee(pointer.ty)));
        let found =
            self.target.entry.parameters.iter().position(|it| match (it.slot, &it.kind, held) {
                (Slot::PushConstant(_), ..) => class == StorageClass::PushConstant,
                (Slot::Uniform { binding: own, .. }, ..) => {
                    class == StorageClass::Uniform && own == binding
                }
                (
                    Slot::Descriptor(own),
                    ParameterKind::Buffer(..) | ParameterKind::UniformBuffer(_),
                    Type::Struct(_),
                )
                | (Slot::Descriptor(own), ParameterKind::Image(_), Type::Image(_))
                | (
                    Slot::Descriptor(own),
                    ParameterKind::Sampler | ParameterKind::ComparisonSampler,
                    Type::Sampler,
                ) => class != StorageClass::PushConstant && own == binding,
                _ => false,
            });
        let index = found.ok_or_else(|| lacking(class))?;
        let space = if self.is_writable(index) { Space::Global } else { Space::Constant };
        self.pointer_to(pointer, Root::Resource(index), space)
    }

    pub fn is_writable(&self, parameter: usize) -> bool {
        match &self.target.entry.parameters[parameter].kind {
            ParameterKind::Buffer(_, access) => *access == Access::Write,
            ParameterKind::Image(image) => image.access == Access::Write,
            _ => false,
        }
    }

    pub fn is_array(&self, parameter: usize) -> bool {
        self.target.entry.parameters[parameter].count != Count::One
    }

    pub fn access_chain(&mut self, base: Id, indices: &[Operand]) -> Result<Item> {
        let (place, mut values) = self.place(base)?;
        let mut place = Rc::unwrap_or_clone(place);
        for index in indices {
            let index = self.index(index.id().ok_or_else(malformed)?)?;
            let is_whole = self
                .module
                .variable(place.variable.0)
                .is_some_and(|it| self.module.pointee(it.pointer.ty) == place.ty);
            match (place.root, self.module.ty(place.ty)) {
                (
                    Root::Resource(_),
                    Type::Array { element, .. } | Type::RuntimeArray { element },
                ) if is_whole => {
                    (place.ty, values[0]) = (*element, index);
                }
                (_, Type::Struct(_)) => {
                    self.enter_member(&mut place, index.as_word().ok_or_else(malformed)?)?
                }
                _ => values.extend(self.enter_element(&mut place, index)?),
            }
        }
        Ok(Item { values, place: Some(Rc::new(place)) })
    }

    fn enter_member(&mut self, place: &mut Place, index: u32) -> Result<()> {
        if self.target.is_checked && self.module.buffer_array(place.ty).is_none() {
            let member = self.module.notes(place.ty).member_name(index as usize);
            place.path = format!("{}.{member}", place.path);
        }
        let offset = match place.unit() {
            Some(unit) => {
                let before;
                (place.ty, before) = self.part_of(place.ty, index)?;
                before * unit
            }
            None => {
                let member =
                    *self.module.members(place.ty).get(index as usize).ok_or_else(malformed)?;
                (place.ty, place.matrix) = (member.ty, member.matrix);
                member.offset.ok_or_else(malformed)?
            }
        };
        place.offset = place.offset.checked_add(offset).ok_or_else(too_large)?;
        Ok(())
    }

    /// The distance between the members of what `place` points to. Makes it point to the first.
    fn enter_first(&mut self, place: &mut Place) -> Result<u32> {
        let outer = place.ty;
        place.ty = self.module.ty(outer).part(None).ok_or_else(malformed)?;
        if let Some(unit) = place.unit() {
            return Ok(self.scalars_of(place.ty)?.len() as u32 * unit);
        }
        let stride = match self.module.ty(outer) {
            Type::Vector { .. } => {
                Some(place.spacing.unwrap_or(self.scalar_of(outer)?.width() / 8))
            }
            Type::Matrix { .. } if place.matrix.transposed => {
                place.spacing = place.matrix.stride;
                Some(self.scalar_of(outer)?.width() / 8)
            }
            Type::Matrix { .. } => place.matrix.stride,
            _ => self.module.stride(outer),
        };
        stride.filter(|&it| it > 0).ok_or_else(malformed)
    }

    /// Gives the index if it has become a step.
    fn enter_element(&mut self, place: &mut Place, index: Value) -> Result<Option<Value>> {
        let is_open = matches!(self.module.ty(place.ty), Type::RuntimeArray { .. });
        let length = if is_open { None } else { Some(self.length_of(place.ty)?) };
        let (stride, array) = (
            self.enter_first(place)?,
            self.number(place.variable.0, &place.path, 0, Space::Constant),
        );
        if self.target.is_checked {
            place.path += &index.as_word().map_or("[_]".to_owned(), |it| format!("[{it}]"));
        }
        if let Some(index) = index.as_word().filter(|&it| length.is_some_and(|length| it < length))
        {
            place.offset = index
                .checked_mul(stride)
                .and_then(|it| it.checked_add(place.offset))
                .ok_or_else(too_large)?;
            return Ok(None);
        }
        place.steps.push(Step { stride, length, start: place.offset, array });
        Ok(Some(index))
    }

    /// Each scalar that `place` points to, with its offset were all steps zero.
    pub fn fields(&mut self, place: &Place) -> Result<Vec<(u32, Scalar)>> {
        let scalars = self.scalars_of(place.ty)?;
        if let Some(unit) = place.unit() {
            return Ok((0..)
                .zip(&*scalars)
                .map(|(at, &it)| (place.offset + at * unit, it))
                .collect());
        }
        let (mut fields, mut pending) =
            (Vec::new(), vec![Place { path: String::new(), steps: Vec::new(), ..*place }]);
        while let Some(mut place) = pending.pop() {
            match self.module.ty(place.ty) {
                Type::Int { .. } | Type::Float { .. } => {
                    fields.push((place.offset, self.scalar_of(place.ty)?))
                }
                Type::Struct(members) => {
                    for index in (0..members.len() as u32).rev() {
                        self.enter_member(pending.push_mut(place.clone()), index)?;
                    }
                }
                _ => {
                    let (length, stride) =
                        (self.length_of(place.ty)?, self.enter_first(&mut place)?);
                    for index in (0..length).rev() {
                        let offset = u64::from(index) * u64::from(stride) + u64::from(place.offset);
                        pending.push(Place {
                            offset: offset.try_into().map_err(|_| too_large())?,
                            ..place.clone()
                        });
                    }
                }
            }
        }
        Ok(fields)
    }

    /// The first byte after all that `fields` may cover, were the index into an open array zero.
    pub fn reach(place: &Place, fields: &[(u32, Scalar)]) -> Result<u32> {
        let end =
            fields.iter().map(|&(offset, it)| u64::from(offset) + u64::from(it.width() / 8)).max();
        let span =
            |it: &Step| u64::from(it.length.unwrap_or(1).saturating_sub(1)) * u64::from(it.stride);
        let reach = place.steps.iter().map(span).fold(end.unwrap_or(0), u64::saturating_add);
        u32::try_from(reach).ok().filter(|&it| it <= LARGEST).ok_or_else(too_large)
    }

    /// The offset and the stride of the open array that ends the block `ty`.
    pub fn open_array(&self, ty: TypeId) -> Result<(u32, u32)> {
        let last = self.module.members(ty).pop().ok_or_else(malformed)?;
        last.offset.zip(self.module.stride(last.ty).filter(|&it| it > 0)).ok_or_else(malformed)
    }
}
