//! The linked ELF file: where its globals lie, and whether aya will load it.

use aya_obj::btf::BtfFeatures;
use object::elf::{FileHeader64, SectionHeader64};
use object::read::elf::{ElfFile64, FileHeader as _, SectionHeader as _};
use object::{Endian, Endianness, Object, ObjectSection, ObjectSymbol, SectionIndex};
use port_model::{DataSection, Diagnostic, Interface, Type};
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

/// The size of an instruction, and the offset of its immediate.
const INSTRUCTION: usize = 8;
const IMMEDIATE: usize = 4;

pub(super) fn malformed(cause: impl Display) -> Diagnostic {
    Diagnostic::new(format!("the eBPF object is not as Port expects: {cause}"))
}

pub(super) fn parse(elf: &[u8]) -> Result<ElfFile64<'_>, Diagnostic> {
    ElfFile64::parse(elf).map_err(malformed)
}

fn is_writable(section: &str) -> bool {
    section.starts_with(".bss") || section.starts_with(".data")
}

/// Fills in the place of each global, and drops those that are in no map.
pub(super) fn locate(elf: &[u8], interface: &mut Interface) -> Result<(), Diagnostic> {
    let file = parse(elf)?;
    let symbols: HashMap<&str, _> =
        file.symbols().filter_map(|it| Some((it.name().ok()?, it))).collect();
    for mut global in std::mem::take(&mut interface.globals) {
        let Some(symbol) = symbols.get(global.name.as_str()) else { continue };
        let Some(index) = symbol.section_index() else { continue };
        let section = file.section_by_index(index).map_err(malformed)?;
        let size = interface.size_of(&global.ty);
        global.section = section.name().map_err(malformed)?.to_owned();
        global.offset = symbol.address();
        if symbol.size() < size {
            return Err(malformed(format!(
                "`{}` has {} bytes, not {size}",
                global.name,
                symbol.size()
            )));
        }
        if global.section.starts_with(".rodata") {
            let bytes = section.data_range(global.offset, symbol.size()).map_err(malformed)?;
            global.config = bytes.map(<[u8]>::to_vec);
        }
        if global.config.is_some() || is_writable(&global.section) {
            interface.globals.push(global);
        }
    }
    Ok(())
}

/// Takes every step of loading that needs no kernel, so that what would fail fails now.
pub(super) fn rehearse(elf: &[u8], interface: &Interface) -> Result<(), Diagnostic> {
    let refuse = |error: &dyn std::error::Error| {
        let causes = std::iter::successors(Some(error), |error| error.source());
        let causes: Vec<String> = causes.map(ToString::to_string).collect();
        beyond_loader(&causes.join(": "))
    };
    let file = parse(elf)?;
    for section in file.sections() {
        let name = section.name().unwrap_or_default();
        if (is_writable(name) || name.starts_with(".rodata"))
            && section.relocations().next().is_some()
        {
            return Err(beyond_loader(&format!("a variable in `{name}` starts as an address")));
        }
    }
    let mut object = aya_obj::Object::parse(elf).map_err(|error| refuse(&error))?;
    object.fixup_and_sanitize_btf(&BtfFeatures::default()).map_err(|error| refuse(&error))?;
    let maps = std::mem::take(&mut object.maps);
    let code = object.functions.keys().map(|(section, _)| *section).collect();
    let descriptors = maps.iter().map(|(name, map)| (name.as_str(), 0, map));
    object.relocate_maps(descriptors, &code).map_err(|error| refuse(&error))?;
    object.relocate_calls(&code).map_err(|error| refuse(&error))?;

    if let Some(lost) = interface.programs.iter().find(|it| !object.programs.contains_key(&it.name))
    {
        return Err(malformed(format!("it lacks the program `{}`", lost.name)));
    }
    for map in &interface.maps {
        let is_known =
            |name: &String| object.programs.contains_key(name) || maps.contains_key(name);
        if let Some((_, target)) = map.slots.iter().find(|(_, target)| !is_known(target)) {
            let message = format!("`.values` names `{target}`, which is no map and has no `SEC`");
            return Err(Diagnostic::new(message).at(map.location.clone(), ""));
        }
        let agrees = |ty: &Option<Type>, size: u32| {
            super::maps::holds_records(map.shape.kind)
                || ty.as_ref().is_none_or(|ty| interface.size_of(ty) == u64::from(size))
        };
        let found = maps.get(&map.name);
        if !found.is_some_and(|it| {
            agrees(&map.shape.key, it.key_size()) && agrees(&map.shape.value, it.value_size())
        }) {
            let message = format!("the map `{}` has a type and a size that disagree", map.name);
            return Err(Diagnostic::new(message).at(map.location.clone(), ""));
        }
    }
    Ok(())
}

fn beyond_loader(cause: &str) -> Diagnostic {
    Diagnostic::new(format!("Port's loader cannot load this kernel: {cause}"))
        .help("`.object_only()` builds `OBJECT` and the types, for another loader")
}

/// Takes the writable sections away from aya, whose maps for them cannot be mapped into memory.
///
/// Each instruction that refers to one is completed but for the map's descriptor, and its
/// relocation is removed.
pub(super) fn detach_data(elf: &mut [u8]) -> Result<Vec<DataSection>, Diagnostic> {
    let original = elf.to_vec();
    let file = parse(&original)?;
    let endian = file.endian();
    let mut sections: BTreeMap<usize, DataSection> = BTreeMap::new();
    for section in file.sections().filter(|it| it.size() > 0 && it.name().is_ok_and(is_writable)) {
        let (name, contents) =
            (section.name().unwrap_or_default().to_owned(), section.file_range());
        let (size, contents) = (section.size(), contents.map(|(start, _)| start));
        sections.insert(
            section.index().0,
            DataSection { name, size, contents, references: Vec::new() },
        );
    }
    let headers =
        FileHeader64::<Endianness>::parse(original.as_slice()).map_err(malformed)?.e_shoff(endian);
    for (index, header) in file.elf_section_table().enumerate() {
        let Some((relocations, _)) = header.rel(endian, original.as_slice()).map_err(malformed)?
        else {
            continue;
        };
        let code = file
            .section_by_index(SectionIndex(header.sh_info(endian) as usize))
            .map_err(malformed)?;
        let Some((start, _)) =
            code.file_range().filter(|_| code.kind() == object::SectionKind::Text)
        else {
            continue;
        };
        let mut kept = Vec::new();
        for relocation in relocations {
            let symbol = object::SymbolIndex(relocation.r_sym(endian) as usize);
            let symbol = file.symbol_by_index(symbol).map_err(malformed)?;
            match symbol.section_index().and_then(|index| sections.get_mut(&index.0)) {
                Some(section) => {
                    let at = (start + relocation.r_offset.get(endian)) as usize;
                    let instruction = elf.get_mut(at..).and_then(|rest| rest.first_chunk_mut());
                    point_into_map(
                        instruction.ok_or_else(|| malformed("a relocation is out of range"))?,
                        symbol.address(),
                        endian,
                    );
                    section.references.push((at + IMMEDIATE) as u64);
                }
                None => kept.extend_from_slice(object::bytes_of(relocation)),
            }
        }
        elf[header.sh_offset(endian) as usize..][..kept.len()].copy_from_slice(&kept);
        let mut shortened: SectionHeader64<Endianness> = *header;
        shortened.sh_size.set(endian, kept.len() as u64);
        let bytes = object::bytes_of(&shortened);
        elf[headers as usize + index.0 * bytes.len()..][..bytes.len()].copy_from_slice(bytes);
    }
    Ok(sections.into_values().collect())
}

/// Makes a wide load yield the address of a byte of a map's value.
fn point_into_map(load: &mut [u8; 2 * INSTRUCTION], address: u64, endian: Endianness) {
    let source = aya_obj::generated::BPF_PSEUDO_MAP_VALUE as u8;
    load[1] |= if endian.is_little_endian() { source << 4 } else { source };
    let addend = endian.read_u32([load[4], load[5], load[6], load[7]]);
    let offset = endian.write_u32(addend.wrapping_add(address as u32));
    load[INSTRUCTION + IMMEDIATE..].copy_from_slice(&offset);
}
