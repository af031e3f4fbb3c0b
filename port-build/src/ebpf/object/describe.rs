//! The interface of any eBPF object, from its symbols and its BTF.

use super::place::locate;
use port_bpf::btf::{self, Btf, DEPTH, Kind};
use port_bpf::elf::Elf;
use port_bpf::section::{Family, Section, Storage, current_name, storage};
use port_bpf::{Error, Result};
use port_model::{
    Bits, Body, Definition, Element, Field, Global, Interface, Map, MapShape, Program, ProgramKind,
    Record, Scalar, Type,
};
use std::collections::HashMap;

/// What a program in this section attaches to; none if the name means nothing.
pub(crate) fn program_kind(section: &str) -> Option<ProgramKind> {
    macro_rules! same_name {
        ($($name:ident)*) => {
            match Section::find(current_name(section))?.0.family {
                $(Family::$name => Some(ProgramKind::$name),)*
            }
        };
    }
    same_name! {
        Cgroup Extension Iterator Kprobe KprobeMulti Ksyscall Namespace Netfilter Netkit Other
        PerfEvent RawTracepoint Reuseport SocketFilter SocketMap Syscall Tc Tracepoint Trampoline
        TrampolineMulti Uprobe UprobeMulti Usdt Xdp
    }
}

/// Reads an object. BTF does not record alignments, so each record's is 1.
pub(crate) fn describe(object: &[u8]) -> Result<Interface> {
    let elf = Elf::parse(object)?;
    let btf = Btf::of(&elf)?;
    let variables = btf.types().filter(|ty| ty.kind() == Kind::Variable);
    let variables =
        variables.map(|it| Ok((it.name()?, it.inner()?))).collect::<Result<HashMap<_, _>>>()?;
    let mut reader = Reader::default();
    for symbol in &elf.symbols {
        let Some(section) = symbol.section.map(|index| elf.sections[index].name) else { continue };
        let (name, location) = (symbol.name.to_owned(), None);
        let unreadable =
            || Error::malformed(format!("the type of `{}` is unreadable", symbol.name));
        match variables.get(symbol.name) {
            _ if symbol.is_function() && section != ".text" => {
                let (optional, section) =
                    (section.starts_with('?'), section.trim_start_matches('?'));
                let (kind, section) =
                    (program_kind(section).unwrap_or(ProgramKind::Other), section.to_owned());
                reader.interface.programs.push(Program { name, section, kind, optional, location });
            }
            Some(&ty) if storage(section) == Some(Storage::Maps) => {
                let shape = reader.shape(ty, &name).ok_or_else(unreadable)?;
                reader.interface.maps.push(Map::new(name, shape, location));
            }
            Some(&ty) => {
                let (ty, section) =
                    (reader.ty(ty, &name, 0).ok_or_else(unreadable)?, String::new());
                reader.interface.globals.push(Global {
                    name,
                    ty,
                    section,
                    offset: 0,
                    config: None,
                    location,
                });
            }
            None => {}
        }
    }
    locate(&elf, &mut reader.interface)?;
    Ok(reader.interface)
}

#[derive(Default)]
struct Reader {
    interface: Interface,
    known: HashMap<u32, Type>,
}

impl Reader {
    fn shape(&mut self, definition: btf::Type<'_>, name: &str) -> Option<MapShape> {
        let pointee =
            |name: &str| definition.bare().ok()?.member(name).ok()??.ty.bare().ok()?.inner().ok();
        let number = |name: &str| pointee(name)?.bare().ok()?.length();
        let mut side = |side: &str| match pointee(side) {
            Some(ty) => self.ty(ty, &format!("{name}_{side}"), 0),
            None => number(&format!("{side}_size")).map(MapShape::bytes),
        };
        let [max_entries, flags] = ["max_entries", "map_flags"].map(|it| number(it).unwrap_or(0));
        let (key, value) = (side("key"), side("value"));
        Some(MapShape { kind: number("type")?, key, value, max_entries, flags, inner: None })
    }

    fn ty(&mut self, written: btf::Type<'_>, name: &str, depth: usize) -> Option<Type> {
        let ty = written.bare().ok().filter(|_| depth < DEPTH)?;
        if let Some(known) = self.known.get(&ty.id) {
            return Some(known.clone());
        }
        let size = u64::from(ty.size().ok()?);
        // A typedef's name is better than the use's.
        let name =
            [ty.name().ok()?, written.name().ok()?, name].into_iter().find(|it| !it.is_empty())?;
        let body = match ty.kind() {
            Kind::Integer if ty.is_bool() => return Some(Type::Scalar(Scalar::Bool)),
            Kind::Integer => return Scalar::integer(size, ty.is_signed()).map(Type::Scalar),
            Kind::Float => return Scalar::float(size).map(Type::Scalar),
            Kind::Pointer => return Some(Type::Scalar(Scalar::Address)),
            Kind::Array => {
                let element = self.ty(ty.inner().ok()?, name, depth + 1)?;
                let element =
                    Box::new(Element { stride: self.interface.size_of(&element), ty: element });
                return Some(Type::Array(element, ty.length()?.into()));
            }
            Kind::Enum | Kind::WideEnum => {
                let values = ty
                    .enumerators()
                    .map(|it| it.ok().map(|(name, value)| (name.to_owned(), value)));
                Body::Enum(Scalar::integer(size, ty.is_signed())?, values.collect::<Option<_>>()?)
            }
            Kind::Struct | Kind::Union => {
                Body::Record(Record { size, align: 1, fields: self.fields(ty, name, depth)? })
            }
            _ => return None,
        };
        let definition =
            Definition { name: name.to_owned(), qualifier: None, location: None, body };
        let defined = Type::Defined(self.interface.define(definition));
        self.known.insert(ty.id, defined.clone());
        Some(defined)
    }

    fn fields(&mut self, record: btf::Type<'_>, owner: &str, depth: usize) -> Option<Vec<Field>> {
        let field = |member: btf::Member<'_>| {
            let ty = self.ty(member.ty, &format!("{owner}_{}", member.name), depth + 1)?;
            let bits = (member.width > 0)
                .then_some(Bits { skip: (member.bit % 8) as u32, width: member.width });
            Some(Field {
                bits,
                in_union: member.in_union,
                ..Field::new(member.name, ty, member.bit / 8)
            })
        };
        record.flat_members().ok()?.into_iter().map(field).collect()
    }
}
