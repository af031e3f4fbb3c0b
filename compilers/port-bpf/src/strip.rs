//! An object with only what loaders read. DWARF is often nine tenths of what clang writes.

use crate::btf::{Btf, Draft, Extension};
use crate::elf::{Elf, Section};
use crate::error::Result;
use object::elf::{self, FileHeader64, Ident, Rel64, SectionHeader64, Sym64};
use object::{Endianness, U16, U32, U64, bytes_of};

/// The indices of the two tables, which come before the sections that are kept.
const STRINGS: u32 = 1;
const SYMBOLS: u32 = 2;

/// `object` without DWARF, labels, and the relocations of BTF, which loaders ignore, and with each type once.
pub fn strip(object: &[u8]) -> Result<Vec<u8>> {
    let mut elf = Elf::parse(object)?;
    let (types, extension) = merged_types(&elf)?;
    for section in &mut elf.sections {
        section.bytes = match section.name {
            ".BTF" => &types,
            ".BTF.ext" => &extension,
            _ => continue,
        };
        section.size = section.bytes.len() as u64;
    }
    let endian = if elf.big_endian { Endianness::Big } else { Endianness::Little };
    let is_kept = |it: &Section<'_>| {
        matches!(it.kind, elf::SHT_PROGBITS | elf::SHT_NOBITS)
            && !it.name.starts_with(".debug_")
            && (it.name, it.size) != (".text", 0)
    };
    let kept: Vec<usize> =
        (0..elf.sections.len()).filter(|&it| is_kept(&elf.sections[it])).collect();
    let new_index = |old: usize| kept.binary_search(&old).ok().map(|it| it as u32 + SYMBOLS + 1);
    let relocated = || {
        let sections = kept.iter().map(|&index| (index, &elf.sections[index]));
        sections.filter(|(_, it)| !it.relocations.is_empty() && !it.name.starts_with(".BTF"))
    };

    let is_named =
        |it: &crate::elf::Symbol<'_>| it.is_function() || it.is_variable() || !it.is_local();
    let mut needed: Vec<bool> = elf.symbols.iter().map(is_named).collect();
    relocated().flat_map(|(_, it)| &it.relocations).for_each(|it| needed[it.symbol] = true);
    let mut writer = Writer {
        endian,
        file: vec![0; size_of::<FileHeader64<Endianness>>()],
        strings: vec![0],
        headers: Vec::new(),
    };
    let (mut table, mut numbers) = (vec![0; size_of::<Sym64<Endianness>>()], vec![0; needed.len()]);
    let (mut count, mut locals) = (1, 1);
    for (index, symbol) in elf.symbols.iter().enumerate().skip(1).filter(|(it, _)| needed[*it]) {
        let Some(section) = symbol.section.map_or(Some(0), new_index) else { continue };
        table.extend(bytes_of(&Sym64 {
            st_name: U32::new(endian, writer.string(symbol.name)),
            st_info: symbol.info,
            st_other: symbol.visibility,
            st_shndx: U16::new(endian, section as u16),
            st_value: U64::new(endian, symbol.offset),
            st_size: U64::new(endian, symbol.size),
        }));
        numbers[index] = count;
        count += 1;
        locals += u32::from(symbol.is_local());
    }

    writer.add(&Header::default(), &[]);
    let strings = Header {
        name: writer.string(".strtab"),
        kind: elf::SHT_STRTAB,
        align: 1,
        ..Header::default()
    };
    writer.add(&strings, &[]);
    let name = writer.string(".symtab");
    writer.add(&Header::table::<Sym64<Endianness>>(name, elf::SHT_SYMTAB, STRINGS, locals), &table);
    // A section's name is the end of that of its relocations.
    let names: Vec<(usize, u32)> = relocated()
        .map(|(index, it)| (index, writer.string(&format!(".rel{}", it.name))))
        .collect();
    for &index in &kept {
        let Section { name, bytes, size, kind, flags, align, .. } = elf.sections[index];
        let shared = names.iter().find(|it| it.0 == index).map(|it| it.1 + 4);
        let name = shared.unwrap_or_else(|| writer.string(name));
        writer.add(
            &Header { name, kind, flags, align, size: Some(size), ..Header::default() },
            bytes,
        );
    }
    for (index, name) in names {
        let entries = elf.sections[index].relocations.iter().map(|it| Rel64 {
            r_offset: U64::new(endian, it.offset),
            r_info: Rel64::r_info(endian, numbers[it.symbol], it.kind),
        });
        let target = new_index(index).unwrap_or_default();
        let header = Header::table::<Rel64<Endianness>>(name, elf::SHT_REL, SYMBOLS, target);
        writer.add(&header, object::bytes_of_slice(&entries.collect::<Vec<_>>()));
    }
    Ok(writer.finish(&strings))
}

/// The new contents of `.BTF` and `.BTF.ext`.
fn merged_types(elf: &Elf<'_>) -> Result<(Vec<u8>, Vec<u8>)> {
    let btf = Btf::of(elf)?;
    let mut draft = Draft::of(&btf);
    let ids = draft.merge_equal()?;
    let extension = elf.section(".BTF.ext").map(|it| Extension::renumber(it.bytes, &btf, &ids));
    Ok((draft.encode(elf.big_endian), extension.transpose()?.unwrap_or_default()))
}

#[derive(Default)]
struct Header {
    name: u32,
    kind: u32,
    flags: u64,
    align: u64,
    /// None for that of the contents.
    size: Option<u64>,
    link: u32,
    info: u32,
    entry_size: u64,
}

impl Header {
    fn table<Entry>(name: u32, kind: u32, link: u32, info: u32) -> Self {
        let entry_size = size_of::<Entry>() as u64;
        Self { name, kind, align: 8, link, info, entry_size, ..Self::default() }
    }
}

struct Writer {
    endian: Endianness,
    file: Vec<u8>,
    strings: Vec<u8>,
    headers: Vec<SectionHeader64<Endianness>>,
}

impl Writer {
    fn string(&mut self, text: &str) -> u32 {
        if text.is_empty() {
            return 0;
        }
        let offset = self.strings.len() as u32;
        self.strings.extend(text.bytes().chain([0]));
        offset
    }

    fn add(&mut self, header: &Header, contents: &[u8]) {
        let endian = self.endian;
        self.file.resize(self.file.len().next_multiple_of(header.align.clamp(1, 8) as usize), 0);
        let offset = if header.kind == elf::SHT_NULL { 0 } else { self.file.len() as u64 };
        self.file.extend(contents);
        self.headers.push(SectionHeader64 {
            sh_name: U32::new(endian, header.name),
            sh_type: U32::new(endian, header.kind),
            sh_flags: U64::new(endian, header.flags),
            sh_addr: U64::new(endian, 0),
            sh_offset: U64::new(endian, offset),
            sh_size: U64::new(endian, header.size.unwrap_or(contents.len() as u64)),
            sh_link: U32::new(endian, header.link),
            sh_info: U32::new(endian, header.info),
            sh_addralign: U64::new(endian, header.align),
            sh_entsize: U64::new(endian, header.entry_size),
        });
    }

    fn finish(mut self, strings: &Header) -> Vec<u8> {
        let (endian, contents) = (self.endian, std::mem::take(&mut self.strings));
        self.add(strings, &contents);
        self.headers.swap_remove(STRINGS as usize);
        self.file.resize(self.file.len().next_multiple_of(8), 0);
        let short = |value: usize| U16::new(endian, value as u16);
        let header = FileHeader64 {
            e_ident: Ident {
                magic: elf::ELFMAG,
                class: elf::ELFCLASS64,
                data: if endian == Endianness::Big { elf::ELFDATA2MSB } else { elf::ELFDATA2LSB },
                version: elf::EV_CURRENT,
                os_abi: 0,
                abi_version: 0,
                padding: [0; 7],
            },
            e_type: U16::new(endian, elf::ET_REL),
            e_machine: U16::new(endian, elf::EM_BPF),
            e_version: U32::new(endian, elf::EV_CURRENT.into()),
            e_entry: U64::new(endian, 0),
            e_phoff: U64::new(endian, 0),
            e_shoff: U64::new(endian, self.file.len() as u64),
            e_flags: U32::new(endian, 0),
            e_ehsize: short(size_of::<FileHeader64<Endianness>>()),
            e_phentsize: short(0),
            e_phnum: short(0),
            e_shentsize: short(size_of::<SectionHeader64<Endianness>>()),
            e_shnum: short(self.headers.len()),
            e_shstrndx: short(STRINGS as usize),
        };
        self.file[..size_of_val(&header)].copy_from_slice(bytes_of(&header));
        self.file.extend(object::bytes_of_slice(&self.headers));
        self.file
    }
}
