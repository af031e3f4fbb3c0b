//! The sections, symbols and relocations of an eBPF object.

use crate::error::{Error, Result};
use object::Endianness;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader as _, SectionHeader as _, Sym as _};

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
        let header = FileHeader64::<Endianness>::parse(bytes)?;
        let endian = header.endian()?;
        if header.e_machine(endian) != elf::EM_BPF {
            return Err(Error::malformed("it is not for the eBPF machine"));
        }
        let text = |name| str::from_utf8(name).map_err(|_| Error::malformed("a name is not UTF-8"));
        let table = header.sections(endian, bytes)?;
        let symbol_table = table.symbols(endian, bytes, elf::SHT_SYMTAB)?;
        let symbol = |it: &elf::Sym64<Endianness>| {
            let section = usize::from(it.st_shndx(endian));
            Ok(Symbol {
                name: text(symbol_table.symbol_name(endian, it)?)?,
                section: (1..table.len()).contains(&section).then_some(section),
                offset: it.st_value(endian),
                size: it.st_size(endian),
                info: it.st_info(),
                visibility: it.st_visibility(),
            })
        };
        let symbols = symbol_table.iter().map(symbol).collect::<Result<Vec<_>>>()?;
        let section = |it: &elf::SectionHeader64<Endianness>| {
            Ok(Section {
                name: text(table.section_name(endian, it)?)?,
                bytes: it.data(endian, bytes)?,
                size: it.sh_size(endian),
                kind: it.sh_type(endian),
                flags: it.sh_flags(endian),
                align: it.sh_addralign(endian),
                relocations: Vec::new(),
            })
        };
        let mut sections = table.iter().map(section).collect::<Result<Vec<_>>>()?;
        for header in table.iter() {
            let Some((entries, _)) = header.rel(endian, bytes)? else { continue };
            let section = sections.get_mut(header.sh_info(endian) as usize);
            let Some(section) = section.filter(|it| it.relocations.is_empty()) else {
                return Err(Error::malformed("a table of relocations has no section of its own"));
            };
            section.relocations.extend(entries.iter().map(|entry| Relocation {
                offset: entry.r_offset.get(endian),
                symbol: entry.r_sym(endian) as usize,
                kind: entry.r_type(endian),
            }));
            section.relocations.sort_by_key(|it| it.offset);
            if section.relocations.iter().any(|it| it.symbol >= symbols.len()) {
                return Err(Error::malformed("a relocation names no symbol"));
            }
        }
        Ok(Self { big_endian: endian == Endianness::Big, sections, symbols })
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
        self.flags & u64::from(elf::SHF_EXECINSTR) != 0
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
        self.info & 15 == elf::STT_FUNC
    }

    /// Whether it is a variable.
    pub fn is_variable(&self) -> bool {
        self.info & 15 == elf::STT_OBJECT
    }

    pub(crate) fn is_local(&self) -> bool {
        self.info >> 4 == elf::STB_LOCAL
    }

    pub(crate) fn is_weak(&self) -> bool {
        self.info >> 4 == elf::STB_WEAK
    }

    pub(crate) fn is_hidden(&self) -> bool {
        matches!(self.visibility, elf::STV_HIDDEN | elf::STV_INTERNAL)
    }
}
