//! Holds the types that were read from the IR against the object's BTF, which the kernel sees.

use super::object::{malformed, parse};
use crate::limits;
use object::{Endian as _, Endianness, Object, ObjectSection};
use port_model::{Body, Diagnostic, Interface, Type};
use std::collections::{HashMap, HashSet};

const POINTER: u32 = 2;
const ARRAY: u32 = 3;
const STRUCT: u32 = 4;
const UNION: u32 = 5;
const VARIABLE: u32 = 14;

/// Typedefs, qualifiers and tags.
const TRANSPARENT: [u32; 5] = [8, 9, 10, 11, 18];

pub(super) fn verify(elf: &[u8], interface: &Interface) -> Result<(), Diagnostic> {
    if interface.maps.is_empty() && interface.globals.is_empty() {
        return Ok(());
    }
    let file = parse(elf)?;
    let bytes = file.section_by_name(".BTF").and_then(|section| section.data().ok());
    let btf = bytes.and_then(|bytes| Btf::parse(bytes, file.endian()));
    let btf = btf.ok_or_else(|| malformed("it has no readable BTF; is there a `-g0` flag?"))?;
    let variables = btf.entries.iter().filter(|entry| entry.kind == VARIABLE);
    let variables: HashMap<&str, u32> = variables.map(|it| (it.name, it.size_or_type)).collect();

    let mut roots = Vec::new();
    for global in &interface.globals {
        roots.push((
            &global.name,
            &global.location,
            &global.ty,
            variables.get(&*global.name).copied(),
        ));
    }
    for map in interface.maps.iter().filter(|map| !super::maps::holds_records(map.shape.kind)) {
        let members =
            variables.get(&*map.name).map(|id| btf.members(*id, 0, 0)).unwrap_or_default();
        for (side, ty) in [("key", &map.shape.key), ("value", &map.shape.value)] {
            let pointer = members.get(side).and_then(|(id, _)| btf.resolve(*id));
            if let (Some(ty), Some(pointer)) = (ty, pointer) {
                roots.push((&map.name, &map.location, ty, Some(pointer.size_or_type)));
            }
        }
    }
    let mut comparison = Comparison { btf: &btf, interface, agreed: HashSet::new() };
    match roots.into_iter().find(|(.., ty, id)| !id.is_some_and(|id| comparison.agree(ty, id))) {
        Some((name, location, ..)) => {
            Err(malformed(format!("its BTF lays `{name}` out differently"))
                .at(location.clone(), ""))
        }
        None => Ok(()),
    }
}

struct Entry<'a> {
    name: &'a str,
    kind: u32,
    /// Whether members' offsets also hold bitfields' widths.
    flag: bool,
    size_or_type: u32,
    /// The words that follow the entry.
    extra: Vec<u32>,
}

struct Btf<'a> {
    /// By id, from 1.
    entries: Vec<Entry<'a>>,
    strings: &'a [u8],
}

impl<'a> Btf<'a> {
    fn parse(bytes: &'a [u8], endian: Endianness) -> Option<Self> {
        let words =
            |bytes: &'a [u8]| bytes.as_chunks().0.iter().map(move |word| endian.read_u32(*word));
        let header: Vec<usize> = words(bytes).take(6).map(|word| word as usize).collect();
        let &[_, length, types, type_bytes, strings, string_bytes] = header.as_slice() else {
            return None;
        };
        let part = |start: usize, size: usize| bytes.get(length..)?.get(start..)?.get(..size);
        let mut btf = Self { entries: Vec::new(), strings: part(strings, string_bytes)? };
        let mut words = words(part(types, type_bytes)?);
        while let Some(name) = words.next() {
            let (info, size_or_type) = (words.next()?, words.next()?);
            let (kind, count) = (info >> 24 & 31, info as usize & 0xffff);
            let length = match kind {
                1 | VARIABLE | 17 => 1,
                ARRAY => 3,
                STRUCT | UNION | 15 | 19 => 3 * count,
                6 | 13 => 2 * count,
                _ => 0,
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

    /// The type and first bit of each member, and of the members of anonymous ones.
    fn members(&self, id: u32, start: u64, depth: usize) -> HashMap<&'a str, (u32, u64)> {
        let mut members = HashMap::new();
        let record = self.resolve(id).filter(|entry| [STRUCT, UNION].contains(&entry.kind));
        let Some(record) = record.filter(|_| depth < limits::TYPE_DEPTH) else { return members };
        for &[name, ty, offset] in record.extra.as_chunks().0 {
            let bit = start + u64::from(if record.flag { offset & 0xff_ffff } else { offset });
            match self.string(name) {
                // A member's type comes after its holder's, so this cannot go round in circles.
                Some("") if ty != id => members.extend(self.members(ty, bit, depth + 1)),
                name => members.extend(name.map(|name| (name, (ty, bit)))),
            }
        }
        members
    }
}

struct Comparison<'a> {
    btf: &'a Btf<'a>,
    interface: &'a Interface,
    agreed: HashSet<(port_model::TypeId, u32)>,
}

impl Comparison<'_> {
    fn agree(&mut self, ty: &Type, id: u32) -> bool {
        let interface = self.interface;
        let Some((id, entry, count)) = self.btf.flatten(id) else { return false };
        let mut core = interface.resolve(ty);
        while let Type::Array(element, _) | Type::OpenArray(element) = core {
            core = interface.resolve(&element.ty);
        }
        let size = if entry.kind == POINTER { 8 } else { u64::from(entry.size_or_type) };
        // BTF has no vectors, and so leaves out the fourth lane of a 3-vector.
        if size.saturating_mul(count) != interface.size_of(ty) && !matches!(core, Type::Vector(..))
        {
            return false;
        }
        let Type::Defined(defined) = core else { return true };
        let Body::Record(record) = &interface.definition(*defined).body else { return true };
        if !self.agreed.insert((*defined, id)) {
            return true;
        }
        let members = self.btf.members(id, 0, 0);
        record.fields.iter().all(|field| {
            let bit = 8 * field.offset + field.bits.map_or(0, |bits| bits.skip.into());
            let member = members.get(field.name.as_str());
            member.is_some_and(|&(id, start)| start == bit && self.agree(&field.ty, id))
        })
    }
}
