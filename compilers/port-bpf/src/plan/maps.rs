//! The maps of an object: those that it declares, its sections of variables and its `struct_ops`.

use super::model::{Map, Pointer, Role, Slot, anchor};
use crate::abi::{MapType, Shape, map_flag};
use crate::btf::{Btf, Kind, Type};
use crate::elf::{Elf, Place, Relocation, Section, Symbol};
use crate::error::{Error, Fault, Result};
use crate::section::{Storage, storage};
use std::collections::HashMap;

/// The maps, and what in the object stands for each.
#[derive(Default)]
pub(super) struct Maps {
    pub(super) list: Vec<Map>,
    /// The maps that are variables.
    pub(super) by_place: HashMap<Place, usize>,
    /// The map that holds each section, if one does.
    pub(super) by_section: Vec<Option<usize>>,
}

fn refuse<T>(message: impl std::fmt::Display) -> Result<T> {
    Err(Error::new(Fault::Source, message))
}

impl Maps {
    pub(super) fn read(elf: &Elf<'_>, btf: &Btf, programs: &HashMap<Place, usize>) -> Result<Self> {
        let mut maps = Self { by_section: vec![None; elf.sections.len()], ..Self::default() };
        let sections = || {
            elf.sections
                .iter()
                .enumerate()
                .filter_map(|(index, it)| Some((index, it, storage(it.name)?)))
        };
        let mut variables = Vec::new();
        for (index, section, kind) in
            sections().filter(|it| matches!(it.2, Storage::Maps | Storage::StructOps))
        {
            let mut symbols: Vec<&Symbol<'_>> = elf.variables(index).collect();
            symbols.sort_by_cached_key(|symbol| symbol.offset);
            for symbol in symbols {
                let map = variable_type(btf, symbol.name).and_then(|ty| match kind {
                    Storage::Maps => declared(symbol.name, ty, btf, true).map(|map| (map, ty)),
                    _ => Ok((table(section, symbol, ty)?, ty)),
                });
                let (map, ty) = map.map_err(|error| error.about(symbol.name))?;
                maps.by_place.insert((index, symbol.offset), maps.list.len());
                maps.list.push(map);
                variables.push((section, symbol, ty));
            }
        }
        for (index, (section, symbol, ty)) in variables.into_iter().enumerate() {
            let slots = maps.slots(elf, section, symbol, ty, programs);
            maps.list[index].slots = slots.map_err(|error| error.about(symbol.name))?;
        }
        for (index, section, kind) in sections().filter(|it| it.1.size > 0) {
            let first = elf.variables(index).next().map_or(section.name, |it| it.name);
            maps.add_section(index, section, kind, btf).map_err(|error| error.about(first))?;
        }
        for (section, map) in maps.by_section.iter().enumerate() {
            let &Some(map) = map else { continue };
            let pointers =
                elf.sections[section].relocations.iter().map(|it| maps.pointer(elf, section, it));
            maps.list[map].pointers = pointers.collect::<Result<_>>()?;
        }
        Ok(maps)
    }

    fn add_section(
        &mut self,
        index: usize,
        section: &Section<'_>,
        kind: Storage,
        btf: &Btf,
    ) -> Result<()> {
        let size = u32::try_from(section.size).or_else(|_| refuse("its section has over 4 GiB"))?;
        let (role, shape) = match kind {
            Storage::Maps | Storage::StructOps => return Ok(()),
            Storage::Variables => (Role::Variables, Shape::single(size, map_flag::MAPPABLE)),
            Storage::PerCpu => (
                Role::Variables,
                Shape { kind: MapType::PercpuArray as u32, ..Shape::single(size, 0) },
            ),
            Storage::Constants => {
                (Role::Constants, Shape::single(size, map_flag::READ_ONLY_FOR_PROGRAMS))
            }
            Storage::Arena => {
                let mut arenas = self
                    .list
                    .iter_mut()
                    .enumerate()
                    .filter(|(_, it)| it.shape.is(&[MapType::Arena]));
                let (Some((map, arena)), None) = (arenas.next(), arenas.next()) else {
                    return refuse(
                        "a variable in an arena needs exactly one map of `BPF_MAP_TYPE_ARENA`",
                    );
                };
                arena.contents = section.bytes.to_vec();
                arena.value_type = btf.find(Kind::Section, section.name).unwrap_or(0);
                self.by_section[index] = Some(map);
                return Ok(());
            }
        };
        let (name, contents) = (section.name.to_owned(), section.bytes.to_vec());
        let value_type = btf.find(Kind::Section, &name).unwrap_or(0);
        self.by_section[index] = Some(self.list.len());
        self.list.push(Map { name, role, shape, value_type, contents, ..Map::default() });
        Ok(())
    }

    /// The programs and maps whose addresses a variable holds.
    fn slots(
        &self,
        elf: &Elf<'_>,
        section: &Section<'_>,
        symbol: &Symbol<'_>,
        ty: Type<'_>,
        programs: &HashMap<Place, usize>,
    ) -> Result<Vec<(u32, Slot)>> {
        let (start, stride) = match (storage(section.name), ty.member("values")?) {
            (Some(Storage::Maps), Some(values)) => (values.bit / 8, 8),
            _ => (0, 1),
        };
        let slot = |relocation: &Relocation| {
            let target = elf.symbols[relocation.symbol];
            let offset = target.offset.wrapping_add(elf.addend(section, relocation)?);
            let place = (target.section.unwrap_or(0), offset);
            let slot = match (programs.get(&place), self.by_place.get(&place)) {
                (Some(&program), _) => Slot::Program(program),
                (_, Some(&map)) => Slot::Map(map),
                _ => {
                    let named = elf
                        .symbols
                        .iter()
                        .rfind(|it| (it.section, it.offset) == (target.section, offset));
                    let (owner, name) = (symbol.name, named.map_or(target.name, |it| it.name));
                    return refuse(format!(
                        "`{owner}` names `{name}`, which is no map and has no `SEC`"
                    ));
                }
            };
            Ok((((relocation.offset - symbol.offset).saturating_sub(start) / stride) as u32, slot))
        };
        section.relocations_of(symbol).iter().map(slot).collect()
    }

    fn pointer(&self, elf: &Elf<'_>, section: usize, relocation: &Relocation) -> Result<Pointer> {
        let target = elf.symbols[relocation.symbol];
        let offset = target.offset.wrapping_add(elf.addend(&elf.sections[section], relocation)?);
        let map = target.section.and_then(|it| self.by_section[it]);
        match map.filter(|&map| !self.list[map].shape.is_per_cpu()) {
            Some(map) => Ok(Pointer { at: relocation.offset as u32, map, offset }),
            None => {
                let holder = elf
                    .variables(section)
                    .filter(|it| it.offset <= relocation.offset)
                    .max_by_key(|it| it.offset);
                let name = holder.map_or(elf.sections[section].name, |it| it.name);
                let message = format!(
                    "`{name}` starts as the address of a function, a map or something else that has none"
                );
                Err(Error::new(Fault::Unsupported, message).about(name))
            }
        }
    }
}

fn variable_type<'a>(btf: &'a Btf, name: &str) -> Result<Type<'a>> {
    let variable = btf.named(Kind::Variable, name);
    let ty = variable
        .ok_or_else(|| Error::malformed(format!("its BTF lacks `{name}`")))?
        .inner()?
        .bare()?;
    if ty.kind() == Kind::Struct { Ok(ty) } else { refuse(format!("`{name}` must be a struct")) }
}

fn table(section: &Section<'_>, symbol: &Symbol<'_>, ty: Type<'_>) -> Result<Map> {
    if ty.name()?.is_empty() {
        return refuse("a `struct_ops` table must have the name of the kernel's struct");
    }
    let flags = if section.name.ends_with(".link") { map_flag::LINK } else { 0 };
    Ok(Map {
        name: symbol.name.to_owned(),
        role: Role::StructOps,
        shape: Shape { kind: MapType::StructOps as u32, ..Shape::single(0, flags) },
        value_type: ty.id,
        optional: section.name.starts_with('?'),
        contents: section.bytes_of(symbol)?.to_vec(),
        ..Map::default()
    })
}

/// `__uint(name, N)` is a member that points to an array of N, `__ulong(name, N)` an enum whose one
/// value is N, and `__type(name, T)` a member that points to a T.
fn declared(name: &str, definition: Type<'_>, btf: &Btf, is_outer: bool) -> Result<Map> {
    let mut map = Map { name: name.to_owned(), ..Map::default() };
    let mut sizes = [None; 2];
    let mut set_size = |side: usize, size: u32| match sizes[side].replace(size) {
        Some(other) if other != size => {
            refuse(format!("the map `{name}` has a type and a size that disagree"))
        }
        _ => Ok(()),
    };
    for member in definition.members() {
        let member = member?;
        let (attribute, ty) = (member.name, member.ty.bare()?);
        let misspelt = |with: &str| {
            Error::new(Fault::Source, format!("a map's `{attribute}` is given with `{with}`"))
        };
        let pointee =
            |with| if ty.kind() == Kind::Pointer { ty.inner() } else { Err(misspelt(with)) };
        let number = || pointee("__uint")?.bare()?.length().ok_or_else(|| misspelt("__uint"));
        match attribute {
            "type" => map.shape.kind = number()?,
            "max_entries" => map.shape.max_entries = number()?,
            "map_flags" => map.shape.flags |= number()?,
            "key_size" => set_size(0, number()?)?,
            "value_size" => set_size(1, number()?)?,
            "key" | "value" => {
                let (side, ty) = (usize::from(attribute == "value"), pointee("__type")?);
                set_size(side, ty.size()?)?;
                *[&mut map.key_type, &mut map.value_type][side] = ty.id;
            }
            "numa_node" => {
                map.numa_node = number()?;
                map.shape.flags |= map_flag::NUMA_NODE;
            }
            "map_extra" => match ty.enumerators().next() {
                Some(value) => map.shape.extra = value?.1 as u64,
                None => map.shape.extra = number()?.into(),
            },
            "pinning" => match number()? {
                pinning @ (0 | 1) => map.pinned = pinning == 1,
                _ => {
                    return refuse(
                        "a map's `pinning` is `LIBBPF_PIN_NONE` or `LIBBPF_PIN_BY_NAME`",
                    );
                }
            },
            "values" if is_outer => {
                set_size(1, 4)?;
                let element = ty.flatten()?.0;
                let inner = if element.kind() == Kind::Pointer {
                    element.inner()?.bare()?
                } else {
                    element
                };
                if inner.kind() == Kind::Struct {
                    map.inner = Some(Box::new(declared(name, inner, btf, false)?));
                }
            }
            "values" => return refuse("maps nest only one deep"),
            _ => return refuse(format!("a map has no attribute `{attribute}`")),
        }
    }
    [map.shape.key_size, map.shape.value_size] = sizes.map(|size| size.unwrap_or(0));
    let (only, case) =
        (format!("{}{name}", anchor::RECORD), format!("{}{name}{}", anchor::CASE, anchor::TAG));
    let mut anchors = Vec::new();
    for variable in btf.types().filter(|ty| ty.kind() == Kind::Variable) {
        let name = variable.name()?;
        // In the order of their names, which no order of files changes.
        if (name == only || name.starts_with(&case))
            && let Err(at) = anchors.binary_search(&name)
        {
            anchors.insert(at, name);
            map.record_types.insert(at, variable.inner()?.bare()?.inner()?.id);
        }
    }
    Ok(map)
}
