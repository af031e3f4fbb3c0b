//! Links one function of an ELF object, and all that it reaches, into a program.

mod elf;

use crate::bytecode::{CALL, Function, LOCAL, Program, Slot, WIDE};
use crate::{Error, Flaw, MAX_MEMORY, Result, kernel};
use elf::{Contents, Location, Object, Relocation};
use object::elf::{R_BPF_64_32, R_BPF_64_64};
use std::collections::HashMap;

/// The relocation of a pointer in data.
const R_BPF_64_ABS64: u32 = 2;

pub(crate) fn link(bytes: &[u8], entry: &str) -> Result<Program> {
    let object = Object::parse(bytes)?;
    let mut linker = Linker {
        object: &object,
        program: Program::default(),
        functions: HashMap::new(),
        sections: HashMap::new(),
        pending: Vec::new(),
    };
    linker.function(object.find(entry)?)?;
    while let Some(piece) = linker.pending.pop() {
        match piece {
            Piece::Code(origin, function) => linker.relocate_code(origin, &function)?,
            Piece::Data { section, address, length } => {
                linker.relocate_data(section, address, length)?;
            }
        }
    }
    Ok(linker.program)
}

/// A part of the program whose references have yet to be followed.
enum Piece {
    Code(Location, Function),
    Data { section: usize, address: u64, length: usize },
}

struct Linker<'a> {
    object: &'a Object<'a>,
    program: Program,
    /// The first slots of the functions that have been placed.
    functions: HashMap<Location, usize>,
    /// The addresses of the sections of data that have been placed.
    sections: HashMap<usize, u64>,
    pending: Vec<Piece>,
}

impl Linker<'_> {
    /// The first slot of the function that starts at `origin`, if one does.
    fn function(&mut self, origin: Location) -> Result<Option<usize>> {
        if let Some(&start) = self.functions.get(&origin) {
            return Ok(Some(start));
        }
        let Some((name, code)) = self.object.function(origin)? else { return Ok(None) };
        let start = self.program.push(Some(name), code)?;
        self.functions.insert(origin, start);
        let function = self.program.functions.last().cloned();
        self.pending.extend(function.map(|function| Piece::Code(origin, function)));
        Ok(Some(start))
    }

    /// The address of a relocation's target, or the words for why it can have none.
    fn address(&mut self, relocation: &Relocation) -> Result<Result<u64, String>> {
        let name = self.object.name(relocation);
        let Some(Location { section, offset }) = relocation.target else {
            return Ok(Err(format!("a relocation to the undefined `{name}`")));
        };
        let start = match (self.sections.get(&section), self.object.contents(section)?) {
            (Some(&start), _) => start,
            (None, Contents::Data { is_writable, size, bytes }) => {
                self.place(section, is_writable, size, bytes)?
            }
            (None, Contents::Maps) => return Ok(Err(format!("a relocation to the map `{name}`"))),
            (None, Contents::Other) => {
                return Ok(Err(format!("a relocation to the address of `{name}`")));
            }
        };
        Ok(Ok(start.wrapping_add(offset)))
    }

    fn place(&mut self, section: usize, is_writable: bool, size: u64, bytes: &[u8]) -> Result<u64> {
        let (region, what) = match is_writable {
            true => (kernel::PORT_VM_DATA as u64, "bytes of writable data"),
            false => (kernel::PORT_VM_CONSTANTS as u64, "bytes of read-only data"),
        };
        let alignment = self.object.alignment(section)?;
        let image = self.image(region);
        let start = image.len().next_multiple_of(alignment);
        Error::at_most(MAX_MEMORY, what, size.saturating_add(start as u64))?;
        image.resize(start, 0);
        image.extend(bytes);
        image.resize(start + size as usize, 0);

        let address = region << 32 | start as u64;
        self.sections.insert(section, address);
        self.pending.push(Piece::Data { section, address, length: size as usize });
        Ok(address)
    }

    fn image(&mut self, region: u64) -> &mut Vec<u8> {
        match region == kernel::PORT_VM_DATA as u64 {
            true => &mut self.program.data,
            false => &mut self.program.constants,
        }
    }

    fn relocate_code(&mut self, origin: Location, function: &Function) -> Result<()> {
        for index in function.slots.clone() {
            let unsupported = |what| function.invalid(index, Flaw::Unsupported(what));
            let here = origin.after((index - function.slots.start) as i64);
            if self.object.needs_co_re(here) {
                return Err(unsupported("a CO-RE relocation".into()));
            }
            let slot = self.program.slots[index];
            let is_call = (slot.opcode, slot.source) == (CALL, LOCAL);
            let base = match self.object.relocation(here) {
                None if is_call => here,
                None => continue,
                Some(call @ Relocation { kind: R_BPF_64_32, .. }) if is_call => {
                    call.target.ok_or_else(|| {
                        let name = self.object.name(call);
                        unsupported(format!("a relocation to the undefined `{name}`"))
                    })?
                }
                Some(data @ Relocation { kind: R_BPF_64_64, .. })
                    if slot.opcode == WIDE && index + 1 < function.slots.end =>
                {
                    let address = self.address(data)?.map_err(unsupported)?;
                    let slots = &mut self.program.slots[index..];
                    let address = address.wrapping_add(slot.wide_immediate(slots[1]));
                    (slots[0].immediate, slots[1].immediate) = (address as _, (address >> 32) as _);
                    continue;
                }
                Some(other) => {
                    return Err(unsupported(format!("a relocation of type {}", other.kind)));
                }
            };
            let callee = self.function(base.after(i64::from(slot.immediate) + 1))?;
            let callee =
                callee.ok_or_else(|| unsupported("a call to no function's start".into()))?;
            self.program.slots[index].immediate = callee as i32 - index as i32 - 1;
        }
        Ok(())
    }

    fn relocate_data(&mut self, section: usize, address: u64, length: usize) -> Result<()> {
        let object = self.object;
        for (offset, relocation) in object.relocations(section) {
            let unsupported = |what: String| {
                let section = object.section_name(section);
                Error::Object(format!(
                    "byte {offset} of `{section}` needs {what}, which is unsupported"
                ))
            };
            if relocation.kind != R_BPF_64_ABS64 {
                return Err(unsupported(format!("a relocation of type {}", relocation.kind)));
            }
            let target = self.address(relocation)?.map_err(unsupported)?;
            let contents = &mut self.image(address >> 32)[address as u32 as usize..][..length];
            let pointer = usize::try_from(offset)
                .ok()
                .and_then(|offset| contents.get_mut(offset..)?.first_chunk_mut())
                .ok_or_else(|| unsupported("a relocation past the section's end".into()))?;
            *pointer = target.wrapping_add(u64::from_le_bytes(*pointer)).to_le_bytes();
        }
        Ok(())
    }
}

impl Location {
    fn after(self, slots: i64) -> Self {
        Self { offset: self.offset.wrapping_add_signed(slots * Slot::BYTES as i64), ..self }
    }
}
