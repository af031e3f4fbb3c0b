//! A reader of BTF, the types that an eBPF object carries. aya-obj keeps its own private.

mod describe;
mod verify;

pub(crate) use describe::describe;
pub(crate) use verify::verify;

use super::object::{malformed, parse};
use crate::limits;
use object::{Endian as _, Endianness, Object, ObjectSection};
use port_model::Diagnostic;
use std::collections::HashMap;

const MAGIC: u16 = 0xeb9f;
const VERSION: u8 = 1;

const INTEGER: u32 = 1;
const POINTER: u32 = 2;
const ARRAY: u32 = 3;
const STRUCT: u32 = 4;
const UNION: u32 = 5;
const ENUM: u32 = 6;
const PROTOTYPE: u32 = 13;
const VARIABLE: u32 = 14;
const SECTION: u32 = 15;
const FLOAT: u32 = 16;
const TAG: u32 = 17;
const WIDE_ENUM: u32 = 19;

/// Typedefs, qualifiers and tags.
const TRANSPARENT: [u32; 5] = [8, 9, 10, 11, 18];

struct Entry<'a> {
    name: &'a str,
    kind: u32,
    /// Whether an enum is signed, or a record's offsets also hold its bitfields' widths.
    flag: bool,
    size_or_type: u32,
    /// The words that follow the entry.
    extra: Vec<u32>,
}

struct Member<'a> {
    name: &'a str,
    ty: u32,
    bit: u64,
    /// Zero unless it is a bitfield.
    width: u32,
    in_union: bool,
}

struct Btf<'a> {
    /// By id, from 1.
    entries: Vec<Entry<'a>>,
    strings: &'a [u8],
    /// The size of the entries, which bounds any honest walk through them.
    words: usize,
}

impl<'a> Btf<'a> {
    fn of(elf: &'a [u8]) -> Result<Self, Diagnostic> {
        let file = parse(elf)?;
        let bytes = file.section_by_name(".BTF").and_then(|section| section.data().ok());
        let btf = bytes.and_then(|bytes| Self::parse(bytes, file.endian()));
        btf.ok_or_else(|| malformed("it has no readable BTF, for which clang needs `-g`"))
    }

    fn parse(bytes: &'a [u8], endian: Endianness) -> Option<Self> {
        let words =
            |bytes: &'a [u8]| bytes.as_chunks().0.iter().map(move |word| endian.read_u32(*word));
        let [first, second] = endian.write_u16(MAGIC);
        let bytes = bytes.starts_with(&[first, second, VERSION]).then_some(bytes)?;
        let header: Vec<usize> = words(bytes).take(6).map(|word| word as usize).collect();
        let &[_, length, types, type_bytes, strings, string_bytes] = header.as_slice() else {
            return None;
        };
        let part = |start: usize, size: usize| bytes.get(length..)?.get(start..)?.get(..size);
        let mut btf =
            Self { entries: Vec::new(), strings: part(strings, string_bytes)?, words: type_bytes };
        let mut words = words(part(types, type_bytes)?);
        while let Some(name) = words.next() {
            let (info, size_or_type) = (words.next()?, words.next()?);
            let (kind, count) = (info >> 24 & 31, info as usize & 0xffff);
            let length = match kind {
                INTEGER | VARIABLE | TAG => 1,
                ARRAY => 3,
                STRUCT | UNION | SECTION | WIDE_ENUM => 3 * count,
                ENUM | PROTOTYPE => 2 * count,
                POINTER..=WIDE_ENUM => 0,
                // Nothing tells how long an entry of a later kind is.
                _ => return None,
            };
            let extra: Vec<u32> = words.by_ref().take(length).collect();
            let (name, flag) =
                (btf.string(name).filter(|_| extra.len() == length)?, info >> 31 == 1);
            btf.entries.push(Entry { name, kind, flag, size_or_type, extra });
        }
        Some(btf)
    }

    fn string(&self, offset: u32) -> Option<&'a str> {
        std::ffi::CStr::from_bytes_until_nul(self.strings.get(offset as usize..)?)
            .ok()?
            .to_str()
            .ok()
    }

    /// The type without typedefs and qualifiers.
    fn resolve(&self, id: u32) -> Option<&Entry<'a>> {
        let get = |id: u32| self.entries.get((id as usize).checked_sub(1)?);
        let mut layers = std::iter::successors(get(id), |entry| get(entry.size_or_type));
        layers
            .by_ref()
            .take(4 * limits::TYPE_DEPTH)
            .find(|entry| !TRANSPARENT.contains(&entry.kind))
    }

    /// The type at the heart of any arrays, and how many of it there are.
    fn flatten(&self, mut id: u32) -> Option<(u32, &Entry<'a>, u64)> {
        let mut count = 1_u64;
        for _ in 0..=limits::TYPE_DEPTH {
            let entry = self.resolve(id)?;
            let (ARRAY, &[element, _, length]) = (entry.kind, entry.extra.as_slice()) else {
                return Some((id, entry, count));
            };
            (id, count) = (element, count.saturating_mul(length.into()));
        }
        None
    }

    /// The members of a struct or a union, with those of anonymous ones as its own.
    fn members(&self, id: u32) -> Vec<Member<'a>> {
        let whole = Member { name: "", ty: id, bit: 0, width: 0, in_union: false };
        let (mut pending, mut members, mut opened) = (vec![whole], Vec::new(), 0);
        while let Some(member) = pending.pop() {
            let record =
                self.resolve(member.ty).filter(|entry| [STRUCT, UNION].contains(&entry.kind));
            if !member.name.is_empty() {
                members.push(member);
            // Every anonymous member has a type of its own, so more of them mean a cycle.
            } else if let Some(record) = record.filter(|_| opened + pending.len() < self.words) {
                opened += record.extra.len().max(1);
                let inner = record.extra.as_chunks().0.iter().rev().map(|&[name, ty, offset]| {
                    let (width, bit) = match record.flag {
                        true => (offset >> 24, u64::from(offset & 0xff_ffff)),
                        false => self.narrowed(ty, offset.into()),
                    };
                    let (name, in_union) = (
                        self.string(name).unwrap_or_default(),
                        member.in_union || record.kind == UNION,
                    );
                    Member { name, ty, bit: member.bit + bit, width, in_union }
                });
                pending.extend(inner);
            }
        }
        members
    }

    /// The width and first bit of a member at `bit`, where only its integer tells of a bitfield.
    fn narrowed(&self, ty: u32, bit: u64) -> (u32, u64) {
        let Some(integer) = self.resolve(ty).filter(|entry| entry.kind == INTEGER) else {
            return (0, bit);
        };
        let [width, _, skip, _] = integer.extra[0].to_le_bytes().map(u32::from);
        let is_whole = u64::from(width) == 8 * u64::from(integer.size_or_type);
        (if is_whole { 0 } else { width }, bit + u64::from(skip))
    }

    /// The type of each global variable.
    fn variables(&self) -> HashMap<&'a str, u32> {
        let variables = self.entries.iter().filter(|entry| entry.kind == VARIABLE);
        variables.map(|entry| (entry.name, entry.size_or_type)).collect()
    }
}
