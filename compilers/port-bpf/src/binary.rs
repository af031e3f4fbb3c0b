//! Where probes go in a program or a library of any architecture.

use crate::error::{Error, Fault, Result};
use elf::endian::{AnyEndian, EndianParse as _};
use elf::file::Class;
use elf::note::{Note, NoteAny};
use elf::{ElfBytes, abi};
use std::ops::Range;

type File<'a> = ElfBytes<'a, AnyEndian>;

/// The bytes of a USDT note's header and name.
const NOTE_HEAD: u64 = 20;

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
    version: Option<String>,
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
        if !bytes.starts_with(&abi::ELFMAGIC) {
            return Err(Error::malformed("it is not an ELF file"));
        }
        let file = File::minimal_parse(bytes)?;
        let btf = match file.section_header_by_name(".BTF")? {
            Some(header) => Some(file.section_data(&header)?.0),
            None => None,
        };
        let segments = Segments::of(&file);
        Ok(Self {
            machine: file.ehdr.e_machine,
            is_fixed: file.ehdr.e_type == abi::ET_EXEC,
            functions: functions(&file, &segments)?,
            probes: probes(&file, &segments)?,
            btf,
        })
    }

    /// The place in the file of `name` or `name@VERSION`. A plain name is the default version.
    pub fn function(&self, spelling: &str) -> Result<u64> {
        let (name, version, _) = split_version(spelling);
        let fits = |it: &&Function<'_>| {
            it.name == name && (version.is_none() || it.version.as_deref() == version)
        };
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
    pub fn matching(&self, pattern: &str) -> Vec<(u64, &'a str)> {
        let direct = self.functions.iter().filter(|it| !it.is_indirect && fits(pattern, it.name));
        let mut found: Vec<_> = direct.rev().map(|it| (it.offset, it.name)).collect();
        found.sort_by_cached_key(|(offset, _)| *offset);
        found.dedup_by_key(|(offset, _)| *offset);
        found
    }
}

/// Where each segment is in memory, and where it starts in the file.
struct Segments(Vec<(Range<u64>, u64)>);

impl Segments {
    fn of(file: &File<'_>) -> Self {
        let mut loaded = Vec::new();
        for it in file.segments().into_iter().flatten() {
            if it.p_type == abi::PT_LOAD {
                loaded.push((it.p_vaddr..it.p_vaddr.saturating_add(it.p_memsz), it.p_offset));
            }
        }
        Self(loaded)
    }

    fn place_in_file(&self, address: u64) -> Option<u64> {
        let (memory, start) = self.0.iter().find(|(memory, _)| memory.contains(&address))?;
        Some(start.wrapping_add(address - memory.start))
    }
}

fn functions<'a>(file: &File<'a>, segments: &Segments) -> Result<Vec<Function<'a>>> {
    let mut functions = Vec::new();
    let dynamic = (file.dynamic_symbol_table()?, file.symbol_version_table()?);
    for (table, versions) in [dynamic, (file.symbol_table()?, None)] {
        let Some((symbols, names)) = table else { continue };
        for (index, symbol) in symbols.iter().enumerate() {
            let is_indirect = symbol.st_symtype() == abi::STT_GNU_IFUNC;
            if symbol.is_undefined() || !(is_indirect || symbol.st_symtype() == abi::STT_FUNC) {
                continue;
            }
            let name = str::from_utf8(names.get_raw(symbol.st_name as usize)?);
            let (Ok(name), Some(offset)) = (name, segments.place_in_file(symbol.st_value)) else {
                continue;
            };
            let (name, mut version, mut is_default) = split_version(name);
            // The base version is only the library's name.
            if let Some(versions) = &versions
                && let Some(mut defined) = versions.get_definition(index)?
                && defined.flags & abi::VER_FLG_BASE == 0
            {
                (version, is_default) = (defined.names.next().transpose()?, !defined.hidden);
            }
            let rank = match symbol.st_bind() {
                abi::STB_GLOBAL => 0,
                abi::STB_WEAK => 1,
                _ => 2,
            };
            let version = version.map(str::to_owned);
            functions.push(Function { name, version, is_default, is_indirect, rank, offset });
        }
    }
    Ok(functions)
}

fn probes<'a>(file: &File<'a>, segments: &Segments) -> Result<Vec<Probe<'a>>> {
    let Some(header) = file.section_header_by_name(".note.stapsdt")? else { return Ok(Vec::new()) };
    let base = file.section_header_by_name(".stapsdt.base")?.map(|it| it.sh_addr);
    let damaged = || Error::malformed("a USDT note is damaged");
    let (mut probes, mut read) = (Vec::new(), 0);
    for note in file.section_data_as_notes(&header)? {
        let Note::Unknown(NoteAny { n_type: 3, name: b"stapsdt\0", desc }) = note else {
            return Err(damaged());
        };
        probes.push(probe(file, desc, base, segments).ok_or_else(damaged)?);
        read += (NOTE_HEAD + desc.len() as u64).next_multiple_of(header.sh_addralign);
    }
    // The list of notes ends without a word at one that is cut short.
    if read < header.sh_size { Err(damaged()) } else { Ok(probes) }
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
fn probe<'a>(
    file: &File<'_>,
    note: &'a [u8],
    base: Option<u64>,
    segments: &Segments,
) -> Option<Probe<'a>> {
    let (endian, mut at) = (file.ehdr.endianness, 0);
    let mut address = || match file.ehdr.class {
        Class::ELF32 => endian.parse_u32_at(&mut at, note).ok().map(u64::from),
        Class::ELF64 => endian.parse_u64_at(&mut at, note).ok(),
    };
    let (site, linked, semaphore) = (address()?, address()?, address()?);
    let shift = base.filter(|_| linked != 0).map_or(0, |base| base.wrapping_sub(linked));
    let in_file = |address: u64| segments.place_in_file(address.wrapping_add(shift));
    let mut strings = str::from_utf8(&note[at..]).ok()?.split('\0');
    Some(Probe {
        provider: strings.next()?,
        name: strings.next()?,
        arguments: strings.next()?,
        address: site.wrapping_add(shift),
        offset: in_file(site)?,
        semaphore: if semaphore == 0 { 0 } else { in_file(semaphore)? },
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
