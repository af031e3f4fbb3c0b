//! Types as lists of scalars, and those as bits.

use super::reader::{Reader, Result, Scalar, lacking, malformed};
use crate::ir::builtins::{Kind, Pure};
use crate::shader::code::{Value, ZERO, word};
use port_spirv::ir::{Id, Type, TypeId};
use std::rc::Rc;

/// More than any variable that a device has room for.
const MOST_SCALARS: usize = 1 << 20;

impl Reader<'_> {
    /// The members of an array, a vector or a matrix.
    pub fn length_of(&self, ty: TypeId) -> Result<u32> {
        let length = self.module.length(ty);
        length.ok_or_else(|| "has an array whose length is a specialisation constant".to_owned())
    }

    /// All that a value of `ty` is made of. A matrix goes column by column, as SPIR-V sees it.
    pub fn scalars_of(&mut self, ty: TypeId) -> Result<Rc<[Scalar]>> {
        if let Some(known) = self.scalars.get(ty.0) {
            return Ok(known.clone());
        }
        let too_many = || format!("has a value of over {MOST_SCALARS} numbers");
        let scalars = match self.module.ty(ty) {
            Type::Void => Vec::new(),
            Type::Bool => vec![Scalar::Bool],
            Type::Int { width, .. } => vec![Scalar::Int(*width)],
            Type::Float { width } => vec![Scalar::Float(*width)],
            Type::Vector { lane: part, .. }
            | Type::Matrix { column: part, .. }
            | Type::Array { element: part, .. } => {
                let (part, count) = (self.scalars_of(*part)?, self.length_of(ty)? as usize);
                (part.len() * count <= MOST_SCALARS)
                    .then(|| part.repeat(count))
                    .ok_or_else(too_many)?
            }
            Type::Struct(members) => {
                let mut all = Vec::new();
                for &member in members {
                    all.extend(&*self.scalars_of(member)?);
                    (all.len() <= MOST_SCALARS).then_some(()).ok_or_else(too_many)?;
                }
                all
            }
            Type::Other(op, _) => return Err(lacking(op)),
            _ => return Err("keeps a pointer or a resource in a variable".to_owned()),
        };
        self.scalars.insert(ty.0, scalars.into());
        self.scalars_of(ty)
    }

    /// The first scalar of `ty`, which for a vector or a matrix stands for all.
    pub fn scalar_of(&mut self, ty: TypeId) -> Result<Scalar> {
        self.scalars_of(ty)?.first().copied().ok_or_else(malformed)
    }

    pub fn scalar_in(&mut self, value: Id) -> Result<Scalar> {
        self.scalar_of(self.type_of(value)?)
    }

    /// The type of member `index` of `ty`, and how many scalars come before it.
    pub fn part_of(&mut self, ty: TypeId, index: u32) -> Result<(TypeId, u32)> {
        let part = self.module.ty(ty).part(Some(index)).ok_or_else(malformed)?;
        let Type::Struct(members) = self.module.ty(ty) else {
            return Ok((part, (self.scalars_of(part)?.len() as u32).saturating_mul(index)));
        };
        let mut before = 0;
        for &member in &members[..index as usize] {
            before += self.scalars_of(member)?.len() as u32;
        }
        Ok((part, before))
    }

    /// Brings a result that was worked out in a whole word back into the range of `scalar`.
    pub fn fit(&mut self, value: Value, scalar: Scalar) -> Value {
        match scalar {
            Scalar::Int(..32) => self.code.two(Pure::And, value, scalar.bits(u64::MAX)),
            Scalar::Float(16) => {
                let bits = self.code.one(Pure::ToHalf, value);
                self.code.one(Pure::FromHalf, bits)
            }
            _ => value,
        }
    }

    /// A narrow integer as a whole word of the same sign.
    pub fn sign_extend(&mut self, value: Value, scalar: Scalar) -> Value {
        let Scalar::Int(width @ ..32) = scalar else { return value };
        let at_top = self.code.two(Pure::ShiftLeft, value, word(32 - width));
        self.code.two(Pure::SignedShiftRight, at_top, word(32 - width))
    }

    /// An unsigned integer in a word or a long one.
    pub fn resize(&mut self, value: Value, kind: Kind) -> Value {
        match (self.code.kind(value), kind) {
            (Kind::Word, Kind::Long) => self.code.two(Pure::Pack, value, ZERO),
            (Kind::Long, Kind::Word) => self.code.one(Pure::Low, value),
            _ => value,
        }
    }

    /// An index as a word. One that does not fit stays out of range.
    pub fn index(&mut self, id: Id) -> Result<Value> {
        Ok(match self.value(id)? {
            Value::Constant(_, bits) => word(bits.try_into().unwrap_or(u32::MAX)),
            value if self.code.kind(value) == Kind::Long => {
                let clamped =
                    self.code.two(Pure::Min, value, Value::Constant(Kind::Long, u32::MAX.into()));
                self.code.one(Pure::Low, clamped)
            }
            value => value,
        })
    }

    /// The words that hold `value`, low first.
    pub fn split(&mut self, value: Value) -> Vec<Value> {
        match (self.code.kind(value), value) {
            (Kind::Long, Value::Constant(_, bits)) => {
                vec![word(bits as u32), word((bits >> 32) as u32)]
            }
            (Kind::Long, _) => {
                vec![self.code.one(Pure::Low, value), self.code.one(Pure::High, value)]
            }
            (Kind::Bool, _) => vec![self.code.select(value, word(1), ZERO)],
            _ => vec![value],
        }
    }

    /// The value of `kind` that the next of `words` hold.
    pub fn join(&mut self, words: &mut impl Iterator<Item = Value>, kind: Kind) -> Value {
        let first = words.next().unwrap_or(ZERO);
        match kind {
            Kind::Long => self.code.two(Pure::Pack, first, words.next().unwrap_or(ZERO)),
            Kind::Bool => self.code.two(Pure::Below, ZERO, first),
            _ => first,
        }
    }

    /// The same bits as other scalars.
    pub fn reinterpret(&mut self, values: &[Value], from: Scalar, to: Scalar) -> Vec<Value> {
        if from == to || (from.width() == to.width() && to.width() != 16) {
            return values.to_vec();
        }
        let (piece, mut pieces) = (from.width().min(to.width()).min(32), Vec::new());
        for &value in values {
            let bits =
                if from == Scalar::Float(16) { self.code.one(Pure::ToHalf, value) } else { value };
            for whole in self.split(bits) {
                for shift in (0..from.width().min(32)).step_by(piece as usize) {
                    let moved = self.code.two(Pure::Divide, whole, word(1 << shift));
                    pieces.push(self.fit(moved, Scalar::Int(piece)));
                }
            }
        }
        let mut words = Vec::new();
        for group in pieces.chunks((to.width().min(32) / piece) as usize) {
            let whole = (0..).zip(group).fold(ZERO, |sum, (at, &part)| {
                let moved = self.code.two(Pure::Mul, part, word(1 << (at * piece)));
                self.code.two(Pure::Add, sum, moved)
            });
            words.push(if to == Scalar::Float(16) {
                self.code.one(Pure::FromHalf, whole)
            } else {
                whole
            });
        }
        let chunks = words.chunks(if to.kind() == Kind::Long { 2 } else { 1 });
        chunks.map(|it| self.join(&mut it.iter().copied(), to.kind())).collect()
    }
}
