//! Finds where each type lies. Nothing is copied: a kernel has over 100,000.

use crate::elf::Elf;
use crate::error::{Error, Result};
use std::collections::HashMap;
use std::ffi::CStr;
use std::ops::Range;
use std::sync::Arc;

pub(super) const MAGIC: u16 = 0xeb9f;
pub(super) const VERSION: u8 = 1;

/// The words that every type starts with: its name, its kind and count, and a size or a type.
pub(super) const HEAD: usize = 3;

/// What a type is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the kinds of `<linux/btf.h>`, in their order")]
pub enum Kind {
    Void,
    Integer,
    Pointer,
    Array,
    Struct,
    Union,
    Enum,
    Forward,
    Typedef,
    Volatile,
    Const,
    Restrict,
    Function,
    Prototype,
    Variable,
    Section,
    Float,
    DeclarationTag,
    TypeTag,
    WideEnum,
    /// Something that describes no data, such as where a function was inlined.
    Other,
}

/// By number: each kind, the words after its head, and the words of each of its items.
#[rustfmt::skip]
const KINDS: [(Kind, u8, u8); 23] = {
    use Kind::*;
    [
        (Void, 0, 0), (Integer, 1, 0), (Pointer, 0, 0), (Array, 3, 0), (Struct, 0, 3), (Union, 0, 3),
        (Enum, 0, 2), (Forward, 0, 0), (Typedef, 0, 0), (Volatile, 0, 0), (Const, 0, 0),
        (Restrict, 0, 0), (Function, 0, 0), (Prototype, 0, 2), (Variable, 1, 0), (Section, 0, 3),
        (Float, 0, 0), (DeclarationTag, 1, 0), (TypeTag, 0, 0), (WideEnum, 0, 3),
        (Other, 1, 1), (Other, 0, 1), (Other, 0, 3),
    ]
};

impl Kind {
    #[inline]
    pub(super) fn of(info: u32) -> Self {
        KINDS.get(kind_number(info)).map_or(Self::Other, |row| row.0)
    }
}

#[inline]
fn kind_number(info: u32) -> usize {
    (info >> 24 & 0x7f) as usize
}

#[inline]
pub(super) fn count(info: u32) -> u32 {
    info & 0xff_ffff
}

#[inline]
pub(super) fn word(bytes: [u8; 4], big_endian: bool) -> u32 {
    if big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) }
}

pub(super) fn bytes_of(words: &[u32], big_endian: bool) -> Vec<u8> {
    let bytes = |word: &u32| if big_endian { word.to_be_bytes() } else { word.to_le_bytes() };
    Vec::from_iter(words.iter().map(bytes)).into_flattened()
}

/// `name` without a flavour such as `___old`, which CO-RE ignores.
pub fn essential(name: &str) -> &str {
    let is_mark = |it: &[u8]| it[0] != b'_' && &it[1..4] == b"___" && it[4] != b'_';
    name.as_bytes().windows(5).rposition(is_mark).map_or(name, |at| &name[..=at])
}

/// A table of types.
pub struct Btf {
    bytes: Box<dyn AsRef<[u8]> + Send + Sync>,
    pub(super) big_endian: bool,
    types: Range<usize>,
    strings: Range<usize>,
    /// The first word of each type, and the end of the last.
    starts: Vec<u32>,
    /// The kernel's, whose ids and strings a module's continue.
    base: Option<Arc<Self>>,
}

fn damaged(what: impl std::fmt::Display) -> Error {
    Error::malformed(format!("its BTF {what}"))
}

impl Btf {
    /// The types of an object.
    pub fn of(elf: &Elf<'_>) -> Result<Self> {
        let section = elf.section(".BTF");
        let section =
            section.ok_or_else(|| Error::malformed("it has no BTF, for which clang needs `-g`"))?;
        Self::parse(section.bytes.to_vec())
    }

    /// Reads BTF of either byte order.
    pub fn parse(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        Self::index(Box::new(bytes), None)
    }

    /// Reads the BTF of a module of the kernel whose own is `base`.
    pub fn parse_module(bytes: Vec<u8>, base: Arc<Self>) -> Result<Self> {
        Self::index(Box::new(bytes), Some(base))
    }

    fn index(owner: Box<dyn AsRef<[u8]> + Send + Sync>, base: Option<Arc<Self>>) -> Result<Self> {
        let bytes = (*owner).as_ref();
        let big_endian = match *bytes {
            [a, b, VERSION, ..] if [a, b] == MAGIC.to_le_bytes() => false,
            [a, b, VERSION, ..] if [a, b] == MAGIC.to_be_bytes() => true,
            _ => return Err(damaged("does not start as version 1 does")),
        };
        let field =
            |index: usize| Some(word(*bytes.as_chunks().0.get(index)?, big_endian) as usize);
        let part = |index: usize| {
            let start =
                field(1).filter(|length| *length >= 4 * (index + 2))?.checked_add(field(index)?)?;
            let range = start..start.checked_add(field(index + 1)?)?;
            bytes.get(range.clone()).map(|_| range)
        };
        let (Some(types), Some(strings)) = (part(2), part(4)) else {
            return Err(damaged("is cut short"));
        };
        if bytes[strings.clone()].last().map_or(base.is_none(), |last| *last != 0) {
            return Err(damaged("has an unfinished string"));
        }
        // Newer BTF tells the sizes of its kinds, so that a reader can step over those it does not know.
        let sizes: &[[u8; 4]] = part(6).map_or(&[], |range| bytes[range].as_chunks().0);
        let names = strings.len() + base.as_ref().map_or(0, |base| base.strings.len());
        let (words, []) = bytes[types.clone()].as_chunks() else {
            return Err(damaged("is cut short"));
        };
        let (mut starts, mut at) = (Vec::with_capacity(words.len() / 5), 0_usize);
        while let Some(&[name, info, _]) = words.get(at..at.saturating_add(HEAD)) {
            let info = word(info, big_endian);
            let (fixed, each) = match (kind_number(info), KINDS.get(kind_number(info))) {
                (1.., Some(&(_, fixed, each))) => (fixed, each),
                (kind, _) => match sizes.get(kind) {
                    Some(&[fixed, each, ..]) if kind > 0 && (fixed | each) % 4 == 0 => {
                        (fixed / 4, each / 4)
                    }
                    _ => {
                        return Err(damaged(format_args!("has a type of the unknown kind {kind}")));
                    }
                },
            };
            if word(name, big_endian) as usize >= names {
                return Err(damaged("has a name outside its strings"));
            }
            starts.push(at as u32);
            at += HEAD + usize::from(fixed) + usize::from(each) * count(info) as usize;
        }
        if at != words.len() {
            return Err(damaged("ends within a type"));
        }
        starts.push(at as u32);
        Ok(Self { bytes: owner, big_endian, types, strings, starts, base })
    }

    /// The ids of its own types: without `void`, and without the kernel's in a module.
    pub fn ids(&self) -> Range<u32> {
        let first = self.base.as_ref().map_or(1, |base| base.ids().end);
        first..first + self.starts.len() as u32 - 1
    }

    fn all_words(&self) -> &[[u8; 4]] {
        (*self.bytes).as_ref()[self.types.clone()].as_chunks().0
    }

    pub(super) fn string_table(&self) -> &[u8] {
        &(*self.bytes).as_ref()[self.strings.clone()]
    }

    /// The words of a type: at least its head.
    pub(super) fn words(&self, id: u32) -> Result<&[[u8; 4]]> {
        match (id.checked_sub(self.ids().start), &self.base) {
            (None, Some(base)) => base.words(id),
            (None, None) => Ok(&[[0; 4]; HEAD]),
            (Some(index), _) => match self.starts.get(index as usize..) {
                Some(&[start, end, ..]) => Ok(&self.all_words()[start as usize..end as usize]),
                _ => Err(damaged(format_args!("refers to the type {id}, which it lacks"))),
            },
        }
    }

    /// The strings from `offset` on.
    #[inline]
    fn strings_from(&self, offset: u32) -> &[u8] {
        let inherited = self.base.as_ref().map_or(&[][..], |base| base.string_table());
        match (offset as usize).checked_sub(inherited.len()) {
            Some(own) => self.string_table().get(own..).unwrap_or_default(),
            None => &inherited[offset as usize..],
        }
    }

    /// The string at `offset`.
    pub fn string(&self, offset: u32) -> Result<&str> {
        let text = CStr::from_bytes_until_nul(self.strings_from(offset)).ok();
        text.and_then(|it| it.to_str().ok()).ok_or_else(|| damaged("has an unreadable string"))
    }

    /// The id and the name's offset of each of its own types whose kind is `wanted`.
    #[inline]
    fn scan(&self, wanted: impl Fn(Kind) -> bool) -> impl Iterator<Item = (u32, u32)> {
        let (words, big_endian) = (self.all_words(), self.big_endian);
        self.ids().zip(&self.starts).filter_map(move |(id, &start)| {
            let info = word(words[start as usize + 1], big_endian);
            wanted(Kind::of(info)).then(|| (id, word(words[start as usize], big_endian)))
        })
    }

    /// The id of its first own type of this kind and name.
    pub fn find(&self, kind: Kind, name: &str) -> Option<u32> {
        let (name, first) = (name.as_bytes(), name.as_bytes().first()?);
        let is_named = |offset: u32| {
            let rest = self.strings_from(offset);
            rest.first() == Some(first)
                && rest.get(name.len()) == Some(&0)
                && rest.starts_with(name)
        };
        self.scan(|it| it == kind).find(|&(_, offset)| is_named(offset)).map(|(id, _)| id)
    }

    /// The ids of its own data types by [`essential`] name, for all of `names` in one pass.
    pub(crate) fn namesakes<'n>(&self, names: &[&'n str]) -> HashMap<&'n str, Vec<u32>> {
        let mut found: HashMap<&str, Vec<u32>> = names.iter().map(|it| (*it, Vec::new())).collect();
        let mut by_initial = [const { Vec::new() }; 256];
        for name in found.keys().filter(|name| !name.is_empty()) {
            by_initial[usize::from(name.as_bytes()[0])].push(*name);
        }
        let is_data = |kind| !matches!(kind, Kind::Function | Kind::Variable | Kind::Other);
        for (id, offset) in self.scan(is_data).filter(|(_, offset)| *offset != 0) {
            let rest = self.strings_from(offset);
            for name in rest.first().map_or(&[][..], |initial| &by_initial[usize::from(*initial)]) {
                if matches!(rest.get(name.len()), Some(0 | b'_'))
                    && rest.starts_with(name.as_bytes())
                    && self.string(offset).is_ok_and(|whole| essential(whole) == *name)
                {
                    found.entry(name).or_default().push(id);
                }
            }
        }
        found
    }
}

impl std::fmt::Debug for Btf {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Btf({} types)", self.ids().len())
    }
}
