//! An object with only what loaders read. DWARF is often nine tenths of what clang writes.

use crate::btf::{Btf, Draft, Extension};
use crate::elf::{Elf, RELOCATION_SIZE, Section, Symbol};
use crate::error::Result;
use elf::abi;

/// The indices of the two tables, which come before the sections that are kept.
const STRINGS: u32 = 1;
const SYMBOLS: u32 = 2;

const HEADER_SIZE: usize = 64;
const SYMBOL_SIZE: u64 = 24;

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
    let is_kept = |it: &Section<'_>| {
        matches!(it.kind, abi::SHT_PROGBITS | abi::SHT_NOBITS)
            && !it.name.starts_with(".debug_")
            && (it.name, it.size) != (".text", 0)
    };
    let kept: Vec<usize> =
        (0..elf.sections.len()).filter(|&it| is_kept(&elf.sections[it])).collect();
    let new_index = |old: usize| kept.binary_search(&old).ok().map(|it| it as u32 + SYMBOLS + 1);
    let is_relocated =
        |it: &Section<'_>| !it.relocations.is_empty() && !it.name.starts_with(".BTF");
    let mut relocated = kept.clone();
    relocated.retain(|&index| is_relocated(&elf.sections[index]));

    let is_named = |it: &Symbol<'_>| it.is_function() || it.is_variable() || !it.is_local();
    let mut needed: Vec<bool> = elf.symbols.iter().map(is_named).collect();
    for &index in &relocated {
        elf.sections[index].relocations.iter().for_each(|it| needed[it.symbol] = true);
    }
    let mut writer = Writer {
        big_endian: elf.big_endian,
        file: vec![0; HEADER_SIZE],
        strings: vec![0],
        headers: Vec::new(),
    };
    let (mut table, mut numbers) = (vec![0; SYMBOL_SIZE as usize], vec![0_u64; needed.len()]);
    let (mut count, mut locals) = (1, 1);
    for (index, symbol) in elf.symbols.iter().enumerate().skip(1).filter(|(it, _)| needed[*it]) {
        let Some(section) = symbol.section.map_or(Some(0), new_index) else { continue };
        let name = writer.string(symbol.name);
        table.extend(writer.record(&[
            (4, name.into()),
            (1, symbol.info.into()),
            (1, symbol.visibility.into()),
            (2, section.into()),
            (8, symbol.offset),
            (8, symbol.size),
        ]));
        numbers[index] = count;
        count += 1;
        locals += u32::from(symbol.is_local());
    }

    writer.add(&Header::default(), &[]);
    let strings = Header {
        name: writer.string(".strtab"),
        kind: abi::SHT_STRTAB,
        align: 1,
        ..Header::default()
    };
    writer.add(&strings, &[]);
    let name = writer.string(".symtab");
    writer.add(&Header::table(name, abi::SHT_SYMTAB, SYMBOL_SIZE, STRINGS, locals), &table);
    // A section's name is the end of that of its relocations.
    let names: Vec<(usize, u32)> = (relocated.iter())
        .map(|&index| (index, writer.string(&format!(".rel{}", elf.sections[index].name))))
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
        let mut entries = Vec::new();
        for it in &elf.sections[index].relocations {
            let info = numbers[it.symbol] << 32 | u64::from(it.kind);
            entries.extend(writer.record(&[(8, it.offset), (8, info)]));
        }
        let target = new_index(index).unwrap_or_default();
        writer.add(&Header::table(name, abi::SHT_REL, RELOCATION_SIZE, SYMBOLS, target), &entries);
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
    fn table(name: u32, kind: u32, entry_size: u64, link: u32, info: u32) -> Self {
        Self { name, kind, align: 8, link, info, entry_size, ..Self::default() }
    }
}

struct Writer {
    big_endian: bool,
    file: Vec<u8>,
    strings: Vec<u8>,
    headers: Vec<Vec<u8>>,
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

    /// Fields, each with its size in bytes.
    fn record(&self, fields: &[(usize, u64)]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for &(size, value) in fields {
            match self.big_endian {
                true => bytes.extend(&value.to_be_bytes()[8 - size..]),
                false => bytes.extend(&value.to_le_bytes()[..size]),
            }
        }
        bytes
    }

    fn add(&mut self, header: &Header, contents: &[u8]) {
        self.file.resize(self.file.len().next_multiple_of(header.align.clamp(1, 8) as usize), 0);
        let offset = if header.kind == abi::SHT_NULL { 0 } else { self.file.len() as u64 };
        self.file.extend(contents);
        self.headers.push(self.record(&[
            (4, header.name.into()),
            (4, header.kind.into()),
            (8, header.flags),
            (8, 0), // Its address.
            (8, offset),
            (8, header.size.unwrap_or(contents.len() as u64)),
            (4, header.link.into()),
            (4, header.info.into()),
            (8, header.align),
            (8, header.entry_size),
        ]));
    }

    fn finish(mut self, strings: &Header) -> Vec<u8> {
        let contents = std::mem::take(&mut self.strings);
        self.add(strings, &contents);
        self.headers.swap_remove(STRINGS as usize);
        self.file.resize(self.file.len().next_multiple_of(8), 0);
        let order = if self.big_endian { abi::ELFDATA2MSB } else { abi::ELFDATA2LSB };
        let identity = [abi::ELFMAGIC, [abi::ELFCLASS64, order, abi::EV_CURRENT, 0]];
        let header = self.record(&[
            (2, abi::ET_REL.into()),
            (2, abi::EM_BPF.into()),
            (4, abi::EV_CURRENT.into()),
            (8, 0), // No entry point,
            (8, 0), // and no segments.
            (8, self.file.len() as u64),
            (4, 0), // No flags.
            (2, HEADER_SIZE as u64),
            (4, 0), // The size and the count of the segments' headers.
            (2, self.headers[0].len() as u64),
            (2, self.headers.len() as u64),
            (2, STRINGS.into()),
        ]);
        self.file[..8].copy_from_slice(identity.as_flattened());
        self.file[abi::EI_NIDENT..HEADER_SIZE].copy_from_slice(&header);
        self.file.extend(self.headers.concat());
        self.file
    }
}
