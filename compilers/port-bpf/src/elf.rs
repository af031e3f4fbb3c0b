//! The sections, symbols and relocations of an eBPF object.

use crate::error::{Error, Result};
use elf::endian::AnyEndian;
use elf::file::Class;
use elf::{ElfBytes, abi};

/// A section's index, and an offset in it.
pub(crate) type Place = (usize, u64);

pub(crate) const RELOCATION_SIZE: u64 = 16;

/// An object.
#[derive(Debug)]
pub struct Elf<'a> {
    /// Its byte order.
    pub big_endian: bool,
    /// By index.
    pub sections: Vec<Section<'a>>,
    /// By index.
    pub symbols: Vec<Symbol<'a>>,
}

/// A section, with the relocations that apply to it.
#[derive(Debug)]
pub struct Section<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its contents; empty if they are zeros.
    pub bytes: &'a [u8],
    /// Its size.
    pub size: u64,
    pub(crate) kind: u32,
    pub(crate) flags: u64,
    pub(crate) align: u64,
    /// By offset.
    pub(crate) relocations: Vec<Relocation>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Relocation {
    pub(crate) offset: u64,
    /// A valid index.
    pub(crate) symbol: usize,
    pub(crate) kind: u32,
}

/// A function, a variable, a label or a section's start.
#[derive(Clone, Copy, Debug)]
pub struct Symbol<'a> {
    /// Its name.
    pub name: &'a str,
    /// The index of its section; none if it is undefined.
    pub section: Option<usize>,
    /// Its first byte there.
    pub offset: u64,
    /// Its size.
    pub size: u64,
    pub(crate) info: u8,
    pub(crate) visibility: u8,
}

impl<'a> Elf<'a> {
    /// Reads an object of either byte order.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let file = ElfBytes::<AnyEndian>::minimal_parse(bytes)?;
        if (file.ehdr.e_machine, file.ehdr.class) != (abi::EM_BPF, Class::ELF64) {
            return Err(Error::malformed("it is not for the eBPF machine"));
        }
        let (Some(headers), Some(names)) = file.section_headers_with_strtab()? else {
            return Err(Error::malformed("it has no sections"));
        };
        let (mut sections, mut symbols) = (Vec::new(), Vec::new());
        for header in headers {
            sections.push(Section {
                name: names.get(header.sh_name as usize)?,
                bytes: file.section_data(&header)?.0,
                size: header.sh_size,
                kind: header.sh_type,
                flags: header.sh_flags,
                align: header.sh_addralign,
                relocations: Vec::new(),
            });
        }
        if let Some((table, names)) = file.symbol_table()? {
            for symbol in table {
                let section = usize::from(symbol.st_shndx);
                symbols.push(Symbol {
                    name: names.get(symbol.st_name as usize)?,
                    section: (1..sections.len()).contains(&section).then_some(section),
                    offset: symbol.st_value,
                    size: symbol.st_size,
                    info: symbol.st_info,
                    visibility: symbol.st_vis(),
                });
            }
        }
        for header in headers.iter().filter(|it| it.sh_type == abi::SHT_REL) {
            let section = sections.get_mut(header.sh_info as usize);
            let Some(section) = section.filter(|it| it.relocations.is_empty()) else {
                return Err(Error::malformed("a table of relocations has no section of its own"));
            };
            for entry in file.section_data_as_rels(&header)? {
                let (offset, symbol, kind) = (entry.r_offset, entry.r_sym as usize, entry.r_type);
                if symbol >= symbols.len() {
                    return Err(Error::malformed("a relocation names no symbol"));
                }
                section.relocations.push(Relocation { offset, symbol, kind });
            }
            if !header.sh_size.is_multiple_of(RELOCATION_SIZE) {
                return Err(Error::malformed("a table of relocations is cut short"));
            }
            section.relocations.sort_by_cached_key(|it| it.offset);
        }
        Ok(Self { big_endian: file.ehdr.endianness == AnyEndian::Big, sections, symbols })
    }

    /// The functions, in the order of their places. Of several names for one, the last stands.
    pub(crate) fn functions(&self) -> Vec<(Place, &Symbol<'a>)> {
        let symbols = self.symbols.iter().rev().filter(|it| it.is_function());
        let mut found: Vec<_> =
            symbols.filter_map(|it| Some(((it.section?, it.offset), it))).collect();
        found.sort_by_cached_key(|(place, _)| *place);
        found.dedup_by_key(|(place, _)| *place);
        found
    }

    /// The section of this name.
    pub fn section(&self, name: &str) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.name == name)
    }

    /// The variables of a section.
    pub(crate) fn variables(&self, section: usize) -> impl Iterator<Item = &Symbol<'a>> {
        self.symbols.iter().filter(move |it| it.section == Some(section) && it.is_variable())
    }

    /// The eight bytes that `relocation` applies to, as a number.
    pub(crate) fn addend(&self, section: &Section<'_>, relocation: &Relocation) -> Result<u64> {
        let rest = usize::try_from(relocation.offset).ok().and_then(|at| section.bytes.get(at..));
        match rest.and_then(<[u8]>::first_chunk) {
            Some(&bytes) if self.big_endian => Ok(u64::from_be_bytes(bytes)),
            Some(&bytes) => Ok(u64::from_le_bytes(bytes)),
            None => Err(Error::malformed(format!("a relocation is outside `{}`", section.name))),
        }
    }
}

impl<'a> Section<'a> {
    /// Whether it holds instructions.
    pub fn is_code(&self) -> bool {
        self.flags & u64::from(abi::SHF_EXECINSTR) != 0
    }

    /// The bytes of a symbol of this section.
    pub fn bytes_of(&self, symbol: &Symbol<'_>) -> Result<&'a [u8]> {
        let within = || {
            self.bytes.get(symbol.offset.try_into().ok()?..)?.get(..symbol.size.try_into().ok()?)
        };
        within()
            .ok_or_else(|| Error::malformed(format!("`{}` is outside its section", symbol.name)))
    }

    /// The relocations within a symbol of this section.
    pub(crate) fn relocations_of(&self, symbol: &Symbol<'_>) -> &[Relocation] {
        let before = |end: u64| self.relocations.partition_point(|it| it.offset < end);
        &self.relocations[before(symbol.offset)..before(symbol.offset.saturating_add(symbol.size))]
    }
}

impl Symbol<'_> {
    /// Whether it is a function.
    pub fn is_function(&self) -> bool {
        self.info & 15 == abi::STT_FUNC
    }

    /// Whether it is a variable.
    pub fn is_variable(&self) -> bool {
        self.info & 15 == abi::STT_OBJECT
    }

    pub(crate) fn is_local(&self) -> bool {
        self.info >> 4 == abi::STB_LOCAL
    }

    pub(crate) fn is_weak(&self) -> bool {
        self.info >> 4 == abi::STB_WEAK
    }

    pub(crate) fn is_hidden(&self) -> bool {
        matches!(self.visibility, abi::STV_HIDDEN | abi::STV_INTERNAL)
    }
}
