//! Where probes go in a program or a library of any architecture.

use crate::error::{Error, Fault, Result};
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader as _, SectionHeader as _, Sym as _};
use object::{Endian as _, Endianness, FileKind};
use std::collections::BTreeMap;

/// The functions and the USDT probes of an ELF file.
#[derive(Debug, Default)]
pub struct Binary<'a> {
    /// Its `e_machine`.
    pub machine: u16,
    /// Whether it is loaded at the addresses that it names.
    pub is_fixed: bool,
    functions: Vec<Function<'a>>,
    /// Its USDT probes. One name may have several.
    pub probes: Vec<Probe<'a>>,
    /// Its BTF, if it is a kernel's image.
    pub btf: Option<&'a [u8]>,
}

#[derive(Debug)]
struct Function<'a> {
    name: &'a str,
    version: Option<&'a str>,
    /// Whether a program that is linked today gets this version.
    is_default: bool,
    is_indirect: bool,
    /// Strong definitions rank before weak ones, and those before `static` ones.
    rank: u8,
    offset: u64,
}

/// One site of a USDT probe.
#[derive(Debug)]
pub struct Probe<'a> {
    /// Who defines it.
    pub provider: &'a str,
    /// Its name.
    pub name: &'a str,
    /// Where its arguments are, in the assembler's words.
    pub arguments: &'a str,
    /// Its instruction's address.
    pub address: u64,
    /// Its instruction's place in the file.
    pub offset: u64,
    /// The place of the counter that turns it on; zero if it has none.
    pub semaphore: u64,
}

impl<'a> Binary<'a> {
    /// Reads a file of 32 or 64 bits.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        match FileKind::parse(bytes) {
            Ok(FileKind::Elf32) => Self::read::<FileHeader32<Endianness>>(bytes),
            Ok(FileKind::Elf64) => Self::read::<FileHeader64<Endianness>>(bytes),
            _ => Err(Error::malformed("it is not an ELF file")),
        }
    }

    fn read<Header: FileHeader<Endian = Endianness>>(bytes: &'a [u8]) -> Result<Self> {
        let header = Header::parse(bytes)?;
        let endian = header.endian()?;
        let (sections, segments) =
            (header.sections(endian, bytes)?, header.program_headers(endian, bytes)?);
        let in_file = |address: u64| {
            segments.iter().filter(|it| it.p_type(endian) == elf::PT_LOAD).find_map(|it| {
                let within = address.checked_sub(it.p_vaddr(endian).into())?;
                (within < it.p_memsz(endian).into())
                    .then(|| within.wrapping_add(it.p_offset(endian).into()))
            })
        };
        let (machine, is_fixed) = (header.e_machine(endian), header.e_type(endian) == elf::ET_EXEC);
        let mut binary = Self { machine, is_fixed, ..Self::default() };

        let versions = sections.versions(endian, bytes)?;
        for kind in [elf::SHT_DYNSYM, elf::SHT_SYMTAB] {
            let table = sections.symbols(endian, bytes, kind)?;
            for (index, symbol) in table.enumerate() {
                let is_indirect = symbol.st_type() == elf::STT_GNU_IFUNC;
                if symbol.is_undefined(endian)
                    || !(is_indirect || symbol.st_type() == elf::STT_FUNC)
                {
                    continue;
                }
                let name = str::from_utf8(table.symbol_name(endian, symbol)?);
                let (Ok(name), Some(offset)) = (name, in_file(symbol.st_value(endian).into()))
                else {
                    continue;
                };
                let (name, mut version, mut is_default) = split_version(name);
                if let Some(versions) = versions.as_ref().filter(|_| kind == elf::SHT_DYNSYM) {
                    let index = versions.version_index(endian, index);
                    version =
                        versions.version(index)?.and_then(|it| str::from_utf8(it.name()).ok());
                    is_default = !index.is_hidden();
                }
                let rank = [elf::STB_GLOBAL, elf::STB_WEAK]
                    .iter()
                    .take_while(|it| **it != symbol.st_bind())
                    .count() as u8;
                binary.functions.push(Function {
                    name,
                    version,
                    is_default,
                    is_indirect,
                    rank,
                    offset,
                });
            }
        }

        let named = |name: &str| sections.section_by_name(endian, name.as_bytes()).map(|it| it.1);
        binary.btf = named(".BTF").map(|it| it.data(endian, bytes)).transpose()?;
        let base: Option<u64> = named(".stapsdt.base").map(|it| it.sh_addr(endian).into());
        let notes = named(".note.stapsdt").map(|it| it.notes(endian, bytes)).transpose()?.flatten();
        for note in notes.into_iter().flatten() {
            let note = note?;
            if (note.name(), note.n_type(endian)) == (b"stapsdt", 3) {
                let probe = probe(note.desc(), header.is_type_64(), endian, base, in_file);
                binary
                    .probes
                    .push(probe.ok_or_else(|| Error::malformed("a USDT note is damaged"))?);
            }
        }
        Ok(binary)
    }

    /// The place in the file of `name` or `name@VERSION`. A plain name is the default version.
    pub fn function(&self, spelling: &str) -> Result<u64> {
        let (name, version, _) = split_version(spelling);
        let fits =
            |it: &&Function<'_>| it.name == name && (version.is_none() || it.version == version);
        let preference = |it: &Function<'_>| (!it.is_default, it.rank);
        let namesakes: Vec<&Function<'_>> = self.functions.iter().filter(fits).collect();
        let best = namesakes.iter().min_by_key(|it| preference(it));
        let best =
            best.ok_or_else(|| Error::missing(format!("it has no function `{spelling}`")))?;
        if namesakes.iter().any(|it| preference(it) == preference(best) && it.offset != best.offset)
        {
            return Err(Error::missing(format!(
                "it has several functions `{spelling}`: name a version or an offset"
            )));
        }
        if best.is_indirect {
            let message = format!(
                "`{spelling}` is an IFUNC, which only chooses a function when the library loads: probe the one that it chooses"
            );
            return Err(Error::new(Fault::Unsupported, message));
        }
        Ok(best.offset)
    }

    /// The places of the functions whose names fit `pattern`, each once, with one of its names.
    pub fn matching(&self, pattern: &str) -> BTreeMap<u64, &'a str> {
        let direct = self.functions.iter().filter(|it| !it.is_indirect && fits(pattern, it.name));
        direct.map(|it| (it.offset, it.name)).collect()
    }
}

/// The name, the version, and whether that is the default, of `name`, `name@OLD` or `name@@NEW`.
fn split_version(spelling: &str) -> (&str, Option<&str>, bool) {
    match spelling.split_once('@') {
        Some((name, version)) => {
            (name, Some(version.trim_start_matches('@')), version.starts_with('@'))
        }
        None => (spelling, None, true),
    }
}

/// A note has three addresses and three strings. `base` tells how far the file was moved after linking.
fn probe(
    note: &[u8],
    is_wide: bool,
    endian: Endianness,
    base: Option<u64>,
    in_file: impl Fn(u64) -> Option<u64>,
) -> Option<Probe<'_>> {
    let size = if is_wide { 8 } else { 4 };
    let (addresses, strings) = note.split_at_checked(3 * size)?;
    let address = |index: usize| match is_wide {
        true => Some(endian.read_u64(*addresses[index * size..].first_chunk()?)),
        false => Some(endian.read_u32(*addresses[index * size..].first_chunk()?).into()),
    };
    let (site, linked, semaphore) = (address(0)?, address(1)?, address(2)?);
    let shift = base.filter(|_| linked != 0).map_or(0, |base| base.wrapping_sub(linked));
    let mut strings = str::from_utf8(strings).ok()?.split('\0');
    Some(Probe {
        provider: strings.next()?,
        name: strings.next()?,
        arguments: strings.next()?,
        address: site.wrapping_add(shift),
        offset: in_file(site.wrapping_add(shift))?,
        semaphore: if semaphore == 0 { 0 } else { in_file(semaphore.wrapping_add(shift))? },
    })
}

/// Whether `name` fits `pattern`, in which `*` is any text and `?` any one byte.
pub fn fits(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (pattern.as_bytes(), name.as_bytes());
    let (mut at, mut read, mut star) = (0, 0, None);
    while read < name.len() {
        match (pattern.get(at), star) {
            (Some(b'*'), _) => (at, star) = (at + 1, Some((at + 1, read))),
            (Some(&byte), _) if byte == b'?' || byte == name[read] => {
                (at, read) = (at + 1, read + 1)
            }
            (_, Some((after, from))) => {
                (at, read, star) = (after, from + 1, Some((after, from + 1)))
            }
            (_, None) => return false,
        }
    }
    pattern[at..].iter().all(|byte| *byte == b'*')
}
