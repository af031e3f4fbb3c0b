//! Loads and stores. Each index is compared with its array's length here, and the runtime
//! touches no memory for a lane that has failed.

use super::reader::{Bound, Item, Place, Reader, Result, Root, Scalar, malformed};
use crate::checks::Event;
use crate::ir::builtins::{Builtin, Fields, Kind, Pure, Routine};
use crate::shader::code::{GROUP, Shape, Statement, TRUE, Value, ZERO, word};
use port_spirv::ir::{Id, Type};
use port_spirv::spec::Capability;

/// Up to so many choices between registers cost less than memory would.
const MOST_CHOICES: u64 = 16;

/// A guarded address.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub start: Value,
    pub size: Value,
    pub offset: Value,
    pub is_valid: Value,
    /// The size of the element that `offset` leads to the start of, if it does.
    pub element: Option<u32>,
    pub is_contended: bool,
}

impl Reader<'_> {
    /// Runs `with` on a resource. Lanes that want different members of an array take turns.
    pub fn with_resource(
        &mut self,
        parameter: usize,
        index: Value,
        with: impl FnOnce(&mut Self, Bound) -> Result<Vec<Value>>,
    ) -> Result<Vec<Value>> {
        let bound = self.bound[parameter];
        if !self.is_array(parameter) {
            return with(self, bound);
        }
        let [done, again] = [Shape::Block, Shape::Loop(Vec::new())].map(|it| self.code.open(it));
        let chosen = self.code.get(Routine::First, &[index]);
        let is_due = self.code.two(Pure::Equal, index, chosen);
        let turn = self.code.open(Shape::If(is_due));
        let member = self.code.get(Routine::Member, &[bound.resource, chosen]);
        let member = self.bind(member);
        let values = with(self, member)?;
        let joins = values.iter().map(|&it| self.add_join(done, self.code.kind(it))).collect();
        self.code.statements.extend([
            Statement::Exit(done, values),
            Statement::Close(turn),
            Statement::Exit(again, Vec::new()),
            Statement::Close(again),
            Statement::Close(done),
        ]);
        Ok(joins)
    }

    /// How many elements of `stride` bytes follow the first `skipped` of `size`.
    fn count(&mut self, size: Value, skipped: u32, stride: u32) -> Value {
        let at_least = self.code.two(Pure::Max, size, word(skipped));
        let rest = self.code.two(Pure::Sub, at_least, word(skipped));
        self.code.two(Pure::Divide, rest, word(stride))
    }

    pub fn array_length(&mut self, block: Id) -> Result<Vec<Value>> {
        let (place, values) = self.place(block)?;
        let (Root::Resource(parameter), (start, stride)) = (place.root, self.open_array(place.ty)?)
        else {
            return Err(malformed());
        };
        self.with_resource(parameter, values[0], |this, bound| {
            Ok(vec![this.count(bound.size, start, stride)])
        })
    }

    /// The offset of all steps, and whether each is in range. In a buffer, of `size` bytes, `reach`
    /// more must be there too.
    fn guard(
        &mut self,
        place: &Place,
        indices: &[Value],
        buffer: Option<(Value, u32)>,
        writes: bool,
    ) -> [Value; 2] {
        let (mut offset, mut is_valid) = (ZERO, TRUE);
        for (step, &index) in place.steps.iter().zip(indices) {
            let length = match (step.length, buffer) {
                (None, Some((size, reach))) => {
                    self.count(size, step.start.max(reach.saturating_sub(step.stride)), step.stride)
                }
                (length, _) => word(length.unwrap_or(0)),
            };
            let is_inside = self.code.two(Pure::Below, index, length);
            if self.target.is_checked && (writes || step.length.is_some()) && is_inside != TRUE {
                let is_outside = self.code.not(is_inside);
                self.report(
                    if writes { Event::WritePast } else { Event::ReadPast },
                    step.array,
                    [index, length],
                    is_outside,
                );
            }
            is_valid = self.code.two(Pure::And, is_valid, is_inside);
            offset = self.scale(index, step.stride, offset);
        }
        if let Some((size, reach)) =
            buffer.filter(|_| place.steps.iter().all(|it| it.length.is_some()))
        {
            let fits = self.code.two(Pure::Below, word(reach.saturating_sub(1)), size);
            is_valid = self.code.two(Pure::And, is_valid, fits);
        }
        [offset, is_valid]
    }

    /// Runs `with` on the address of `place`, which is in memory.
    pub fn with_address(
        &mut self,
        (place, values): (&Place, &[Value]),
        fields: &[(u32, Scalar)],
        writes: bool,
        with: impl FnOnce(&mut Self, Address) -> Result<Vec<Value>>,
    ) -> Result<Vec<Value>> {
        let element = if let [only] = &*place.steps {
            Some(only.stride).filter(|_| only.start == 0)
        } else {
            None
        };
        let (start, size) = match place.root {
            Root::Own { start, size, .. } | Root::Shared { start, size, .. } => (start, word(size)),
            Root::Table { start, .. } => (start, ZERO),
            Root::Resource(parameter) | Root::Texel(parameter)
                if writes && !self.is_writable(parameter) =>
            {
                return Err(format!("writes `{}`, which it declares as read-only", place.path));
            }
            Root::Texel(parameter) => {
                return self.with_resource(parameter, values[0], |this, bound| {
                    let address =
                        this.texel_address(place, bound, &values[1..], fields[0].1.width() / 8);
                    with(this, address)
                });
            }
            Root::Resource(parameter) => {
                let alignment = |(_, it): &(u32, Scalar)| (it.width() / 8).min(4);
                let is_aligned = |field: &(u32, Scalar)| {
                    place
                        .steps
                        .iter()
                        .map(|it| it.stride)
                        .chain([field.0])
                        .all(|it| it % alignment(field) == 0)
                };
                fields.iter().all(is_aligned).then_some(()).ok_or_else(malformed)?;
                let (reach, is_contended) =
                    (Self::reach(place, fields)?, self.is_writable(parameter));
                self.check_alignment(place, &values[1..]);
                return self.with_resource(
                    parameter,
                    values[0],
                    |this, Bound { start, size, .. }| {
                        let [offset, is_valid] =
                            this.guard(place, &values[1..], Some((size, reach)), writes);
                        // The last element of a closed array may end before its stride does.
                        let element = element.filter(|_| place.steps[0].length.is_none());
                        with(this, Address { start, size, offset, is_valid, element, is_contended })
                    },
                );
            }
            Root::Slots(_) | Root::Sampled(..) => return Err(malformed()),
        };
        let [offset, is_valid] = self.guard(place, &values[1..], None, writes);
        with(self, Address { start, size, offset, is_valid, element, is_contended: false })
    }

    /// For the checked device: the address that a `ByteAddressBuffer` is given must be that of a word.
    fn check_alignment(&mut self, place: &Place, indices: &[Value]) {
        let narrow =
            [Capability::Int16, Capability::Float16].map(|it| self.module.has_capability(it));
        let variable = self.module.variable(place.variable.0).filter(|_| narrow == [false; 2]);
        let block = variable.map(|it| self.module.innermost(self.module.pointee(it.pointer.ty)));
        let address = indices.first().and_then(|it| self.addresses.get(&it.var()?)).copied();
        if let Some(address) = address
            .filter(|_| block.is_some_and(|it| self.module.name(it).contains("ByteAddressBuffer")))
        {
            let rest = self.code.two(Pure::And, address, word(3));
            let is_odd = self.code.two(Pure::Below, ZERO, rest);
            self.report(Event::Misaligned, place.variable.1, [address, word(4)], is_odd);
        }
    }

    /// For the checked device: tells of an access of `bytes`, `field` bytes after `address`.
    /// `value` is what it has read, or what it stores.
    pub fn observe(
        &mut self,
        event: Event,
        place: &Place,
        address: Address,
        (field, bytes): (u32, Value),
        value: Option<Value>,
    ) {
        let is_own = matches!(place.root, Root::Own { .. });
        if !self.target.is_checked
            || !(address.is_contended || is_own || matches!(place.root, Root::Shared { .. }))
        {
            return;
        }
        let offset = self.code.two(Pure::Add, address.offset, word(field));
        let [number, site, variable] = [event as u32, self.code.site, place.variable.1].map(word);
        let mut inputs = vec![
            GROUP,
            number,
            site,
            variable,
            address.start,
            address.size,
            bytes,
            self.thread,
            offset,
            address.is_valid,
        ];
        let stored = value.filter(|_| event == Event::Write && !is_own);
        inputs.extend(stored);
        self.code
            .call(if stored.is_some() { Routine::ObserveStore } else { Routine::Observe }, &inputs);
        if let (Event::Read, Some(Statement::Step(step))) = (event, self.code.statements.last_mut())
        {
            step.serves = value.and_then(Value::var);
        }
    }

    /// The offset and the bytes of each word, or part of one, that `fields` take.
    fn pieces(place: &Place, fields: &[(u32, Scalar)]) -> Vec<(u32, u32)> {
        let pieces = fields.iter().flat_map(|&(offset, scalar)| match scalar.width() {
            64 => vec![(offset, 4), (offset + 4, 4)],
            width => vec![(offset, if place.unit().is_some() { 4 } else { width / 8 })],
        });
        pieces.collect()
    }

    /// Each way in which the steps of a variable in registers may go: its condition and its offset.
    /// None if there are too many, in which case the next round keeps the variable in memory.
    fn choices(
        &mut self,
        place: &Place,
        indices: &[Value],
        count: usize,
        writes: bool,
    ) -> Option<Vec<(Value, u32)>> {
        let ways = place
            .steps
            .iter()
            .fold(count as u64, |all, it| all.saturating_mul(it.length.unwrap_or(0).into()));
        if !place.steps.is_empty() && ways > MOST_CHOICES {
            self.facts.has_news |= self.facts.indexed.insert(place.variable.0, ());
            return None;
        }
        self.guard(place, indices, None, writes);
        let mut choices = vec![(TRUE, 0)];
        for (step, &index) in place.steps.iter().zip(indices) {
            for (condition, offset) in std::mem::take(&mut choices) {
                for at in 0..step.length.unwrap_or(0) {
                    let matches = self.code.two(Pure::Equal, index, word(at));
                    choices.push((
                        self.code.two(Pure::And, condition, matches),
                        offset + at * step.stride,
                    ));
                }
            }
        }
        Some(choices)
    }

    pub fn load(&mut self, pointer: Id) -> Result<Item> {
        let (place, values) = self.place(pointer)?;
        if matches!(self.module.ty(self.module.innermost(place.ty)), Type::Image(_) | Type::Sampler)
        {
            return self.item(pointer);
        }
        let fields = self.fields(&place)?;
        if let Root::Slots(first) = place.root {
            let Some(choices) = self.choices(&place, &values[1..], fields.len(), false) else {
                // This round's code is dropped, but the value must not pass for a constant.
                return Ok(Item::of(
                    fields.iter().map(|(_, it)| Value::Var(self.code.fresh(it.kind()))).collect(),
                ));
            };
            let mut loaded = Vec::from_iter(fields.iter().map(|(_, it)| it.bits(0)));
            for (condition, offset) in choices {
                let start = first + (place.offset + offset) as usize;
                for (value, held) in
                    loaded.iter_mut().zip(self.in_slots(start..start + fields.len())?)
                {
                    *value = self.code.select(condition, held, *value);
                }
            }
            return Ok(Item::of(loaded));
        }
        let words = self.with_address((&place, &values), &fields, false, |this, address| {
            Ok(this.load_pieces(&place, &fields, address))
        })?;
        let mut words = words.into_iter();
        let scalar = |(_, scalar): (u32, Scalar)| match self.join(&mut words, scalar.kind()) {
            bits if scalar == Scalar::Float(16) && place.unit().is_none() => {
                self.code.one(Pure::FromHalf, bits)
            }
            value => value,
        };
        Ok(Item::of(fields.into_iter().map(scalar).collect()))
    }

    fn load_pieces(
        &mut self,
        place: &Place,
        fields: &[(u32, Scalar)],
        address: Address,
    ) -> Vec<Value> {
        let Address { start, offset, is_valid, element, is_contended, .. } = address;
        let (pieces, is_own) =
            (Self::pieces(place, fields), matches!(place.root, Root::Own { .. }));
        let offsets =
            Vec::from_iter(pieces.iter().filter(|it| it.1 == 4 && !is_own).map(|it| it.0));
        let kinds = vec![Kind::Word; offsets.len()];
        let mut words = self
            .code
            .add(
                Builtin::Load(Fields { offsets, element, is_contended }),
                &[start, offset, is_valid],
                &kinds,
            )
            .into_iter();
        // A copy of a private struct or array may well have parts that nothing wrote.
        let is_copy = is_own && self.module.ty(place.ty).is_aggregate();
        let load = |(field, bytes): (u32, u32)| {
            let at = self.code.two(Pure::Add, offset, word(field));
            let value = match bytes {
                _ if is_own => self.code.get(Routine::LoadOwn, &[start, at, is_valid]),
                4 => words.next().unwrap_or(ZERO),
                _ => self.code.get(Routine::LoadNarrow, &[start, word(bytes), at, is_valid]),
            };
            if !is_copy {
                self.observe(Event::Read, place, address, (field, word(bytes)), Some(value));
            }
            value
        };
        pieces.into_iter().map(load).collect()
    }

    pub fn store(&mut self, place: &Place, indices: &[Value], values: &[Value]) -> Result<()> {
        let fields = self.fields(place)?;
        let fits = fields.len() == values.len()
            && fields.iter().zip(values).all(|(field, &it)| field.1.kind() == self.code.kind(it));
        fits.then_some(()).ok_or_else(malformed)?;
        if matches!(place.root, Root::Slots(_) | Root::Own { .. } | Root::Table { .. }) {
            let is_whole = self.module.pointee(self.type_of(place.variable.0)?) == place.ty;
            self.note_write(place.variable.0, is_whole.then_some(values));
        }
        match place.root {
            Root::Table { .. } => {}
            Root::Slots(first) => {
                for (condition, offset) in
                    self.choices(place, &indices[1..], values.len(), true).unwrap_or_default()
                {
                    let start = first + (place.offset + offset) as usize;
                    for (at, (old, &new)) in (start..)
                        .zip(self.in_slots(start..start + values.len())?.into_iter().zip(values))
                    {
                        self.slots[at] = Some(self.code.select(condition, new, old));
                    }
                }
            }
            _ => {
                let mut words = Vec::new();
                for (&value, &(_, scalar)) in values.iter().zip(&fields) {
                    words.extend(match value {
                        _ if scalar == Scalar::Float(16) && place.unit().is_none() => {
                            vec![self.code.one(Pure::ToHalf, value)]
                        }
                        Value::Unwritten(..) if matches!(place.root, Root::Own { .. }) => {
                            self.split(scalar.bits(0))
                        }
                        _ => self.split(value),
                    });
                }
                self.with_address((place, indices), &fields, true, |this, address| {
                    this.store_pieces(place, &fields, address, words);
                    Ok(Vec::new())
                })?;
            }
        }
        Ok(())
    }

    fn store_pieces(
        &mut self,
        place: &Place,
        fields: &[(u32, Scalar)],
        address: Address,
        words: Vec<Value>,
    ) {
        let Address { start, offset, is_valid, element, is_contended, .. } = address;
        let (mut offsets, mut inputs) = (Vec::new(), vec![start, offset, is_valid]);
        for ((field, bytes), value) in Self::pieces(place, fields).into_iter().zip(words) {
            self.observe(Event::Write, place, address, (field, word(bytes)), Some(value));
            let at = self.code.two(Pure::Add, offset, word(field));
            match (place.root, bytes) {
                (Root::Own { .. }, _) => {
                    _ = self.code.call(Routine::StoreOwn, &[start, at, is_valid, value])
                }
                (_, 4) => {
                    offsets.push(field);
                    inputs.push(value);
                }
                _ => {
                    _ = self
                        .code
                        .call(Routine::StoreNarrow, &[start, word(bytes), at, is_valid, value])
                }
            }
        }
        if !offsets.is_empty() {
            self.code.add(Builtin::Store(Fields { offsets, element, is_contended }), &inputs, &[]);
        }
    }
}
