//! The interface of any eBPF object, from its symbols and its BTF.

use super::{ARRAY, Btf, ENUM, Entry, FLOAT, INTEGER, POINTER, STRUCT, UNION, WIDE_ENUM};
use crate::ebpf::object::{locate, malformed, parse};
use crate::ebpf::{maps, sections};
use crate::limits;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use port_model::{
    Bits, Body, Definition, Diagnostic, Element, Field, Global, Interface, Map, MapShape, Program,
    ProgramKind, Record, Scalar, Type,
};
use std::collections::HashMap;

/// BTF does not record alignments, so each record's is 1.
pub(crate) fn describe(elf: &[u8]) -> Result<Interface, Diagnostic> {
    let (file, btf) = (parse(elf)?, Btf::of(elf)?);
    let variables = btf.variables();
    let mut reader = Reader { btf: &btf, interface: Interface::default(), known: HashMap::new() };
    for symbol in file.symbols() {
        let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok());
        let (Ok(name), Some(Ok(section))) = (symbol.name(), section.map(|it| it.name())) else {
            continue;
        };
        let (unreadable, location) =
            (|| malformed(format!("the type of `{name}` is unreadable")), None);
        match (variables.get(name), name.to_owned()) {
            (_, name) if symbol.kind() == SymbolKind::Text && section != ".text" => {
                let (optional, section) =
                    (section.starts_with('?'), section.trim_start_matches('?'));
                let kind = sections::kind(sections::for_aya(sections::for_libbpf(section)));
                let (kind, section) = (kind.unwrap_or(ProgramKind::Other), section.to_owned());
                reader.interface.programs.push(Program { name, section, kind, optional, location });
            }
            (Some(&id), name) if section == ".maps" => {
                let shape = reader.shape(id, &name).ok_or_else(unreadable)?;
                reader.interface.maps.push(Map {
                    name,
                    pinned: false,
                    sized_by_cpus: false,
                    shape,
                    slots: Vec::new(),
                    location,
                });
            }
            (Some(&id), name) => {
                let (ty, section) =
                    (reader.ty(id, &name, 0).ok_or_else(unreadable)?, String::new());
                reader.interface.globals.push(Global {
                    name,
                    ty,
                    section,
                    offset: 0,
                    config: None,
                    location,
                });
            }
            (None, _) => {}
        }
    }
    locate(elf, &mut reader.interface)?;
    Ok(reader.interface)
}

struct Reader<'a> {
    btf: &'a Btf<'a>,
    interface: Interface,
    /// By the address of the entry.
    known: HashMap<*const Entry<'a>, Type>,
}

impl<'a> Reader<'a> {
    fn shape(&mut self, id: u32, name: &str) -> Option<MapShape> {
        let btf = self.btf;
        let members = btf.members(id);
        let pointee = |name: &str| {
            Some(btf.resolve(members.iter().find(|it| it.name == name)?.ty)?.size_or_type)
        };
        let number = |name: &str| btf.resolve(pointee(name)?)?.extra.get(2).copied();
        let mut side = |side: &str| match pointee(side) {
            Some(ty) => self.ty(ty, &format!("{name}_{side}"), 0),
            None => number(&format!("{side}_size")).map(maps::bytes),
        };
        let [max_entries, flags] = ["max_entries", "map_flags"].map(|it| number(it).unwrap_or(0));
        Some(MapShape {
            kind: number("type")?,
            key: side("key"),
            value: side("value"),
            max_entries,
            flags,
            inner: None,
        })
    }

    fn ty(&mut self, id: u32, name: &str, depth: usize) -> Option<Type> {
        let entry = self.btf.resolve(id).filter(|_| depth < limits::TYPE_DEPTH)?;
        if let Some(known) = self.known.get(&std::ptr::from_ref(entry)) {
            return Some(known.clone());
        }
        let size = u64::from(entry.size_or_type);
        // A typedef's name is better than the use's.
        let written = self.btf.entries.get(id as usize - 1).map_or("", |written| written.name);
        let name = [entry.name, written, name].into_iter().find(|name| !name.is_empty())?;
        let body = match (entry.kind, entry.extra.as_slice()) {
            (INTEGER, [encoding]) if encoding >> 24 & 4 != 0 => {
                return Some(Type::Scalar(Scalar::Bool));
            }
            (INTEGER, [encoding]) => {
                return Scalar::integer(size, encoding >> 24 & 1 != 0).map(Type::Scalar);
            }
            (FLOAT, _) => return Scalar::float(size).map(Type::Scalar),
            (POINTER, _) => return Some(Type::Scalar(Scalar::Address)),
            (ARRAY, &[element, _, count]) => {
                let ty = self.ty(element, name, depth + 1)?;
                let element = Box::new(Element { stride: self.interface.size_of(&ty), ty });
                return Some(Type::Array(element, count.into()));
            }
            (ENUM | WIDE_ENUM, _) => {
                Body::Enum(Scalar::integer(size, entry.flag)?, self.enumerators(entry)?)
            }
            (STRUCT | UNION, _) => {
                Body::Record(Record { size, align: 1, fields: self.fields(id, name, depth)? })
            }
            _ => return None,
        };
        let definition =
            Definition { name: name.to_owned(), qualifier: None, location: None, body };
        let ty = Type::Defined(self.interface.define(definition));
        self.known.insert(entry, ty.clone());
        Some(ty)
    }

    fn enumerators(&self, entry: &Entry<'_>) -> Option<Vec<(String, i128)>> {
        let enumerator = |words: &[u32]| {
            let bits = match *words {
                [_, low, high] => u64::from(high) << 32 | u64::from(low),
                [_, value] if entry.flag => i64::from(value.cast_signed()).cast_unsigned(),
                _ => (*words.get(1)?).into(),
            };
            let value = if entry.flag { bits.cast_signed().into() } else { bits.into() };
            Some((self.btf.string(words[0])?.to_owned(), value))
        };
        entry.extra.chunks_exact(if entry.kind == ENUM { 2 } else { 3 }).map(enumerator).collect()
    }

    fn fields(&mut self, id: u32, owner: &str, depth: usize) -> Option<Vec<Field>> {
        let members = self.btf.members(id);
        let field = |member: super::Member<'_>| {
            let ty = self.ty(member.ty, &format!("{owner}_{}", member.name), depth + 1)?;
            let bits = (member.width > 0)
                .then_some(Bits { skip: (member.bit % 8) as u32, width: member.width });
            Some(Field {
                name: member.name.to_owned(),
                ty,
                offset: member.bit / 8,
                bits,
                in_union: member.in_union,
            })
        };
        members.into_iter().map(field).collect()
    }
}
