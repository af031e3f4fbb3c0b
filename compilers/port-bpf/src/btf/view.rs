//! One type, read on demand.

use super::read::{self, Btf, HEAD, Kind};
use crate::error::{Error, Result};
use std::fmt;

/// How far types may nest.
pub const DEPTH: usize = 256;

/// A type of a [`Btf`].
#[derive(Clone, Copy)]
pub struct Type<'a> {
    btf: &'a Btf,
    /// Its id.
    pub id: u32,
    words: &'a [[u8; 4]],
}

/// A member of a struct or a union, or a variable of a section.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    /// Its name; empty for an anonymous one.
    pub name: &'a str,
    /// Its type.
    pub ty: Type<'a>,
    /// Its first bit.
    pub bit: u64,
    /// Its bits if it is a bitfield, and otherwise zero.
    pub width: u32,
    /// Whether it lies in a union.
    pub in_union: bool,
}

/// A named value of an enum.
pub type Enumerator<'a> = (&'a str, i128);

fn too_deep() -> Error {
    Error::malformed("its BTF has a type that holds itself")
}

impl Btf {
    /// The type of this id. Zero is `void`.
    pub fn get(&self, id: u32) -> Result<Type<'_>> {
        Ok(Type { btf: self, id, words: self.words(id)? })
    }

    /// Its own types.
    pub fn types(&self) -> impl Iterator<Item = Type<'_>> {
        self.ids().filter_map(|id| self.get(id).ok())
    }

    /// Its first own type of this kind and name.
    pub fn named(&self, kind: Kind, name: &str) -> Option<Type<'_>> {
        self.get(self.find(kind, name)?).ok()
    }
}

impl<'a> Type<'a> {
    /// Parsing has checked that a type has all the words of its kind.
    pub(super) fn word(self, index: usize) -> u32 {
        read::word(self.words[index], self.btf.big_endian)
    }

    pub(super) fn all_words(self) -> impl Iterator<Item = u32> {
        (0..self.words.len()).map(move |index| self.word(index))
    }

    /// The items after its head, if it is of one of `kinds`.
    fn items<const N: usize>(self, kinds: &[Kind]) -> impl Iterator<Item = [u32; N]> + use<'a, N> {
        let count = if kinds.contains(&self.kind()) { self.count() } else { 0 };
        (0..count).map(move |item| std::array::from_fn(|at| self.word(HEAD + N * item + at)))
    }

    /// What it is.
    pub fn kind(self) -> Kind {
        Kind::of(self.word(1))
    }

    /// Its name, which may be empty.
    pub fn name(self) -> Result<&'a str> {
        self.btf.string(self.word(0))
    }

    /// The number of its members, enumerators or parameters.
    pub fn count(self) -> usize {
        read::count(self.word(1)) as usize
    }

    /// Whether an enum is signed, a declaration is of a union, or a record has bitfields.
    pub(crate) fn flag(self) -> bool {
        self.word(1) >> 31 == 1
    }

    /// Whether it is a struct or a union.
    pub fn is_record(self) -> bool {
        matches!(self.kind(), Kind::Struct | Kind::Union)
    }

    /// Whether it is an enum of any width.
    pub fn is_enum(self) -> bool {
        matches!(self.kind(), Kind::Enum | Kind::WideEnum)
    }

    /// Whether it is a signed integer or enum.
    pub fn is_signed(self) -> bool {
        if self.kind() == Kind::Integer {
            self.word(HEAD) >> 24 & 1 != 0
        } else {
            self.is_enum() && self.flag()
        }
    }

    /// Whether it is `_Bool`.
    pub fn is_bool(self) -> bool {
        self.kind() == Kind::Integer && self.word(HEAD) >> 24 & 4 != 0
    }

    /// The bits that an integer skips: BTF's first way to describe a bitfield.
    pub(crate) fn skipped_bits(self) -> u32 {
        if self.kind() == Kind::Integer { self.word(HEAD) >> 16 & 0xff } else { 0 }
    }

    /// What it points to, names, qualifies, returns or is an array of; or a variable's type.
    pub fn inner(self) -> Result<Self> {
        self.btf.get(self.word(if self.kind() == Kind::Array { HEAD } else { 2 }))
    }

    /// The length of an array.
    pub fn length(self) -> Option<u32> {
        (self.kind() == Kind::Array).then(|| self.word(HEAD + 2))
    }

    /// Itself and each type that it names or qualifies, in turn. `visit` sees all but the last.
    pub(crate) fn peel(mut self, mut visit: impl FnMut(Self)) -> Result<Self> {
        use Kind::{Const, Restrict, TypeTag, Typedef, Volatile};
        for _ in 0..DEPTH {
            if !matches!(self.kind(), Typedef | Volatile | Const | Restrict | TypeTag) {
                return Ok(self);
            }
            visit(self);
            self = self.inner()?;
        }
        Err(too_deep())
    }

    /// The type without typedefs and qualifiers.
    pub fn bare(self) -> Result<Self> {
        self.peel(drop)
    }

    /// The bare type at the heart of any arrays, and how many of it there are.
    pub fn flatten(mut self) -> Result<(Self, u64)> {
        let mut count = 1_u64;
        for _ in 0..DEPTH {
            self = self.bare()?;
            let Some(length) = self.length() else { return Ok((self, count)) };
            (self, count) = (self.inner()?, count.saturating_mul(length.into()));
        }
        Err(too_deep())
    }

    /// Its bytes.
    pub fn size(self) -> Result<u32> {
        use Kind::{Enum, Float, Integer, Pointer, Section, Struct, Union, WideEnum};
        let (core, count) = self.flatten()?;
        let each = match core.kind() {
            Pointer => 8,
            Integer | Struct | Union | Enum | WideEnum | Float | Section => core.word(2),
            _ => return Err(Error::malformed(format!("`{core}` has no size"))),
        };
        let size = u32::try_from(count.saturating_mul(each.into()));
        size.map_err(|_| Error::malformed(format!("an array of `{core}` has over 4 GiB")))
    }

    /// The members of a struct or a union.
    pub fn members(self) -> impl Iterator<Item = Result<Member<'a>>> {
        self.items(&[Kind::Struct, Kind::Union]).map(move |[name, ty, offset]| {
            let (name, ty) = (self.btf.string(name)?, self.btf.get(ty)?);
            let (bit, width) = match self.flag() {
                true => (u64::from(offset & 0xff_ffff), offset >> 24),
                false => ty.bare()?.narrowed(offset.into()),
            };
            Ok(Member { name, ty, bit, width, in_union: self.kind() == Kind::Union })
        })
    }

    /// The first bit and the width of a member at `bit`, where only its integer tells of a bitfield.
    fn narrowed(self, bit: u64) -> (u64, u32) {
        let width = if self.kind() == Kind::Integer { self.word(HEAD) & 0xff } else { 0 };
        let is_whole = u64::from(width) == 8 * u64::from(self.word(2));
        (bit + u64::from(self.skipped_bits()), if is_whole { 0 } else { width })
    }

    /// The member of this name.
    pub fn member(self, name: &str) -> Result<Option<Member<'a>>> {
        self.members().find(|it| it.as_ref().map_or(true, |it| it.name == name)).transpose()
    }

    /// The named members of a struct or a union, with those of anonymous ones as its own.
    pub fn flat_members(self) -> Result<Vec<Member<'a>>> {
        const MOST: usize = 1 << 17;
        let mut pending = vec![Member { name: "", ty: self, bit: 0, width: 0, in_union: false }];
        let (mut members, mut seen) = (Vec::new(), 0);
        while let Some(outer) = pending.pop() {
            if !outer.name.is_empty() {
                members.push(outer);
                continue;
            }
            let start = pending.len();
            for inner in outer.ty.bare()?.members() {
                let inner = inner?;
                let in_union = outer.in_union || inner.in_union;
                pending.push(Member { bit: outer.bit + inner.bit, in_union, ..inner });
            }
            pending[start..].reverse();
            seen += pending.len() - start;
            if seen > MOST {
                return Err(too_deep());
            }
        }
        Ok(members)
    }

    /// The named values of an enum.
    pub fn enumerators(self) -> impl Iterator<Item = Result<Enumerator<'a>>> {
        let is_wide = self.kind() == Kind::WideEnum;
        let count = if is_wide || self.kind() == Kind::Enum { self.count() } else { 0 };
        let stride = if is_wide { 3 } else { 2 };
        (0..count).map(move |item| {
            let word = |at: usize| self.word(HEAD + stride * item + at);
            let wide = || u64::from(word(2)) << 32 | u64::from(word(1));
            let value = match (is_wide, self.flag()) {
                (true, true) => wide().cast_signed().into(),
                (true, false) => wide().into(),
                (false, true) => word(1).cast_signed().into(),
                (false, false) => word(1).into(),
            };
            Ok((self.btf.string(word(0))?, value))
        })
    }

    /// The types of a prototype's parameters.
    pub fn parameters(self) -> impl Iterator<Item = Result<Self>> {
        self.items(&[Kind::Prototype]).map(move |[_, ty]| self.btf.get(ty))
    }

    /// The variables or functions of a section, each with its offset and its size.
    pub fn entries(self) -> impl Iterator<Item = Result<(Self, u32, u32)>> {
        self.items(&[Kind::Section])
            .map(move |[ty, offset, size]| Ok((self.btf.get(ty)?, offset, size)))
    }

    /// Whether it is a function or a variable that is only declared.
    pub(crate) fn is_extern(self) -> bool {
        const EXTERN: u32 = 2;
        match self.kind() {
            Kind::Function => self.count() == EXTERN as usize,
            Kind::Variable => self.word(HEAD) == EXTERN,
            _ => false,
        }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keyword = match self.kind() {
            Kind::Void => return f.write_str("void"),
            Kind::Struct => "struct ",
            Kind::Union => "union ",
            Kind::Enum | Kind::WideEnum => "enum ",
            _ => "",
        };
        let name = self.name().ok().filter(|name| !name.is_empty());
        write!(f, "{keyword}{}", name.unwrap_or("(anonymous)"))
    }
}

impl fmt::Debug for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {self}", self.kind())
    }
}
