//! The functions, data and relocations of an eBPF object.

use crate::{Error, Result};
use object::elf::{self, FileHeader64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as Little, SectionIndex, SymbolIndex};
use port_bpf::btf::{Btf, Extension};
use std::collections::{BTreeMap, BTreeSet};

type Header = FileHeader64<Little>;

/// Many symbols may share one long name, so names are cut to this many bytes.
const LONGEST_NAME: usize = 256;

/// A byte of a section.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Location {
    pub(super) section: usize,
    pub(super) offset: u64,
}

pub(super) struct Relocation {
    pub(super) kind: u32,
    /// Where its symbol is, if the object defines it.
    pub(super) target: Option<Location>,
    symbol: Sym64<Little>,
}

/// What a section holds.
pub(super) enum Contents<'a> {
    /// `bytes`, and then zeros up to `size`.
    Data {
        is_writable: bool,
        size: u64,
        bytes: &'a [u8],
    },
    Maps,
    Other,
}

pub(super) struct Object<'a> {
    bytes: &'a [u8],
    sections: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
    functions: BTreeMap<Location, &'a Sym64<Little>>,
    relocations: BTreeMap<Location, Relocation>,
    co_re: BTreeSet<Location>,
}

fn refuse<T>(reason: &str) -> Result<T> {
    Err(Error::Object(reason.into()))
}

fn damaged(error: object::Error) -> Error {
    Error::Object(format!("it is damaged ({error})"))
}

fn text(name: object::Result<&[u8]>) -> String {
    let name = name.unwrap_or(b"?");
    String::from_utf8_lossy(&name[..name.len().min(LONGEST_NAME)]).into_owned()
}

fn location(symbol: &Sym64<Little>) -> Option<Location> {
    let section = symbol.st_shndx(Little);
    (1..elf::SHN_LORESERVE)
        .contains(&section)
        .then(|| Location { section: section.into(), offset: symbol.st_value(Little) })
}

impl<'a> Object<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self> {
        if !bytes.starts_with(&elf::ELFMAG) {
            return refuse("it is not an ELF file");
        }
        let is_ours = |it: &&Header| it.is_little_endian() && it.e_machine(Little) == elf::EM_BPF;
        let Some(header) = Header::parse(bytes).ok().filter(is_ours) else {
            return refuse("it is not little-endian eBPF, as `clang --target=bpfel` makes");
        };
        let sections = header.sections(Little, bytes).map_err(damaged)?;
        let symbols = sections.symbols(Little, bytes, elf::SHT_SYMTAB).map_err(damaged)?;
        let functions = symbols.iter().filter(|symbol| symbol.st_type() == elf::STT_FUNC);
        let functions = functions.filter_map(|symbol| Some((location(symbol)?, symbol))).collect();
        let (relocations, co_re) = Default::default();
        let mut object = Self { bytes, sections, symbols, functions, relocations, co_re };
        object.read_relocations()?;
        object.read_co_re()?;
        Ok(object)
    }

    fn read_relocations(&mut self) -> Result<()> {
        let mut room = self.bytes.len();
        for table in self.sections.iter() {
            if matches!(table.sh_type(Little), elf::SHT_RELA | elf::SHT_CREL) {
                return refuse("its relocations are not in the form that clang gives eBPF");
            }
            let Some((entries, _)) = table.rel(Little, self.bytes).map_err(damaged)? else {
                continue;
            };
            let Some(rest) = room.checked_sub(size_of_val(entries)) else {
                return refuse("its tables of relocations overlap");
            };
            room = rest;
            let section = table.sh_info(Little) as usize;
            for entry in entries.iter().filter(|entry| entry.r_type(Little) != elf::R_BPF_NONE) {
                let index = SymbolIndex(entry.r_sym(Little) as usize);
                let symbol = *self.symbols.symbol(index).map_err(damaged)?;
                let (kind, offset) = (entry.r_type(Little), entry.r_offset.get(Little));
                let relocation = Relocation { kind, target: location(&symbol), symbol };
                if self.is_code(section) && offset % 8 != 0 {
                    return refuse("a relocation is in the middle of an instruction");
                }
                if self.relocations.insert(Location { section, offset }, relocation).is_some() {
                    return refuse("two relocations are for one place");
                }
            }
        }
        Ok(())
    }

    /// ELF's own relocations do not mention CO-RE's, and to run those as they are would be wrong.
    fn read_co_re(&mut self) -> Result<()> {
        let named = |name: &[u8]| self.sections.section_by_name(Little, name);
        let (Some((_, btf)), Some((_, extension))) = (named(b".BTF"), named(b".BTF.ext")) else {
            return Ok(());
        };
        let [btf, extension] = [btf, extension].map(|it| it.data(Little, self.bytes));
        let unreadable = |error: port_bpf::Error| Error::Object(error.to_string());
        let btf = Btf::parse(btf.map_err(damaged)?.to_vec()).map_err(unreadable)?;
        let groups =
            Extension::parse(extension.map_err(damaged)?, &btf).map_err(unreadable)?.accesses;
        if groups.is_empty() {
            return Ok(());
        }
        let name = |section| self.sections.section_name(Little, section).unwrap_or_default();
        let indices: BTreeMap<_, _> = self.sections.iter().map(name).zip(0..).collect();
        for (name, offsets) in groups {
            let Some(&section) = indices.get(name.as_bytes()) else { continue };
            self.co_re
                .extend(offsets.into_iter().map(|(at, _)| Location { section, offset: at.into() }));
        }
        Ok(())
    }

    fn section(&self, index: usize) -> Result<&'a SectionHeader64<Little>> {
        self.sections.section(SectionIndex(index)).map_err(damaged)
    }

    fn has_flag(&self, section: usize, flag: u32) -> bool {
        self.section(section).is_ok_and(|section| section.sh_flags(Little) & u64::from(flag) != 0)
    }

    fn is_code(&self, section: usize) -> bool {
        self.has_flag(section, elf::SHF_EXECINSTR)
    }

    /// The start of the function `name`.
    pub(super) fn find(&self, name: &str) -> Result<Location> {
        let name_of = |symbol| self.symbols.symbol_name(Little, symbol);
        let mut functions = self.symbols.iter().filter(|it| it.st_type() == elf::STT_FUNC);
        let found = functions.find(|symbol| name_of(symbol) == Ok(name.as_bytes()));
        found.and_then(location).ok_or_else(|| Error::NoFunction {
            name: name.into(),
            others: self.functions.values().take(16).map(|it| text(name_of(it))).collect(),
        })
    }

    /// The name and the code of the function that starts at `start`, if one does.
    pub(super) fn function(&self, start: Location) -> Result<Option<(String, &'a [u8])>> {
        let Some(symbol) = self.functions.get(&start) else { return Ok(None) };
        let name = text(self.symbols.symbol_name(Little, symbol));
        let section = self.section(start.section)?.data(Little, self.bytes).map_err(damaged)?;
        let code = || {
            let rest = section.get(start.offset.try_into().ok()?..)?;
            rest.get(..symbol.st_size(Little).try_into().ok()?)
        };
        match code().filter(|_| self.is_code(start.section) && start.offset.is_multiple_of(8)) {
            Some(code) => Ok(Some((name, code))),
            None => refuse(&format!("the function `{name}` is not within a section of code")),
        }
    }

    pub(super) fn contents(&self, index: usize) -> Result<Contents<'a>> {
        let section = self.section(index)?;
        Ok(match self.section_name(index).as_str() {
            ".maps" | "maps" => Contents::Maps,
            _ if self.is_code(index) || !self.has_flag(index, elf::SHF_ALLOC) => Contents::Other,
            _ => Contents::Data {
                is_writable: self.has_flag(index, elf::SHF_WRITE),
                size: section.sh_size(Little),
                bytes: section.data(Little, self.bytes).map_err(damaged)?,
            },
        })
    }

    pub(super) fn alignment(&self, section: usize) -> Result<usize> {
        let alignment = self.section(section)?.sh_addralign(Little).max(1);
        Error::at_most(crate::MAX_MEMORY, "bytes of alignment", alignment)?;
        Ok(alignment as usize)
    }

    pub(super) fn relocation(&self, at: Location) -> Option<&Relocation> {
        self.relocations.get(&at)
    }

    /// The relocations in a section, with their offsets.
    pub(super) fn relocations(&self, section: usize) -> impl Iterator<Item = (u64, &Relocation)> {
        let whole = Location { section, offset: 0 }..=Location { section, offset: u64::MAX };
        self.relocations.range(whole).map(|(at, relocation)| (at.offset, relocation))
    }

    pub(super) fn needs_co_re(&self, instruction: Location) -> bool {
        self.co_re.contains(&instruction)
    }

    /// The name of what a relocation refers to.
    pub(super) fn name(&self, relocation: &Relocation) -> String {
        match relocation.target.filter(|_| relocation.symbol.st_type() == elf::STT_SECTION) {
            Some(target) => self.section_name(target.section),
            None => text(self.symbols.symbol_name(Little, &relocation.symbol)),
        }
    }

    pub(super) fn section_name(&self, index: usize) -> String {
        let section = self.sections.section(SectionIndex(index));
        text(section.and_then(|section| self.sections.section_name(Little, section)))
    }
}
