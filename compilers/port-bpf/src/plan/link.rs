//! Appends to a program each function that it reaches, and lists the holes that are left.

use super::maps::Maps;
use super::model::{Extern, Hole, Program};
use crate::btf::{Btf, Extension, Kind, Record, Table};
use crate::co_re::Access;
use crate::elf::{Elf, Place, Symbol};
use crate::error::{Error, Fault, Result};
use crate::instruction::{CALL, Instruction, SIZE, WIDE, pseudo};
use std::collections::HashMap;

/// More instructions than any kernel takes.
const LONGEST: usize = 1 << 21;

/// A function on its own. Indices count from its first instruction.
#[derive(Default)]
struct Function {
    code: Vec<Instruction>,
    ty: Option<u32>,
    lines: Vec<(u32, Record)>,
    holes: Vec<(usize, Hole)>,
    /// In order: the instructions that call a function or take its address.
    callees: Vec<(usize, Place)>,
    /// The function that `bpf_throw` goes to, which no instruction names.
    handler: Option<Place>,
}

pub(super) struct Linker {
    functions: HashMap<Place, Function>,
    pub(super) accesses: Vec<Access>,
}

/// What instructions refer to.
pub(super) struct Scope<'a> {
    pub(super) elf: &'a Elf<'a>,
    pub(super) btf: &'a Btf,
    pub(super) extension: &'a Extension<'a>,
    pub(super) maps: &'a Maps,
    pub(super) externs: &'a [Extern],
}

impl Linker {
    pub(super) fn new(scope: &Scope<'_>, symbols: &[(Place, &Symbol<'_>)]) -> Result<Self> {
        let mut linker = Self { functions: HashMap::new(), accesses: Vec::new() };
        let handlers = handlers(scope.btf)?;
        for &(place, symbol) in symbols {
            let mut function =
                linker.read(scope, place, symbol).map_err(|it| it.about(symbol.name))?;
            if let Some((_, name)) = handlers.iter().rfind(|(owner, _)| *owner == symbol.name) {
                let found = symbols.iter().find(|(_, it)| it.name == *name).ok_or_else(|| {
                    Error::new(
                        Fault::Source,
                        format!("the exception callback `{name}` is undefined"),
                    )
                });
                function.handler = Some(found.map_err(|it| it.about(symbol.name))?.0);
            }
            linker.functions.insert(place, function);
        }
        Ok(linker)
    }

    fn read(
        &mut self,
        scope: &Scope<'_>,
        (home, start): Place,
        symbol: &Symbol<'_>,
    ) -> Result<Function> {
        let section = &scope.elf.sections[home];
        let slots = section.bytes_of(symbol)?.as_chunks().0;
        let code = slots.iter().map(|slot| Instruction::decode(*slot, scope.elf.big_endian));
        let mut function = Function { code: code.collect(), ..Function::default() };
        let records = |table| within(table, section.name, start, slots.len());
        function.ty = records(&scope.extension.functions).next().map(|(_, record)| record[0]);
        function.lines = records(&scope.extension.lines).map(|(at, it)| (at as u32, it)).collect();
        for (index, record) in records(&scope.extension.accesses) {
            function.holes.push((index, Hole::Access(self.accesses.len())));
            self.accesses.push(Access::parse(scope.btf, record)?);
        }

        let relocations = section.relocations_of(symbol);
        for (index, instruction) in function.code.iter_mut().enumerate() {
            let (here, immediate) =
                (start + (index * SIZE) as u64, i64::from(instruction.immediate));
            let after = |base: u64| base.wrapping_add_signed((immediate + 1) * SIZE as i64);
            let is_call = (instruction.opcode, instruction.source) == (CALL, pseudo::LOCAL_CALL);
            let Ok(found) = relocations.binary_search_by_key(&here, |it| it.offset) else {
                function.callees.extend(is_call.then(|| (index, (home, after(here)))));
                continue;
            };
            let target = &scope.elf.symbols[relocations[found].symbol];
            let address = target.offset.wrapping_add_signed(immediate);
            match target.section {
                _ if !is_call && instruction.opcode != WIDE => {
                    return Err(Error::malformed(
                        "a relocation is on an instruction that takes none",
                    ));
                }
                None => {
                    let found = scope.externs.iter().position(|it| it.name == target.name);
                    let found =
                        found.ok_or_else(|| Error::malformed("a relocation names nothing"))?;
                    function.holes.push((index, Hole::Extern(found)));
                }
                Some(section) if is_call => {
                    function.callees.push((index, (section, after(target.offset))))
                }
                Some(section) if scope.elf.sections[section].is_code() => {
                    instruction.source = pseudo::FUNCTION;
                    function.callees.push((index, (section, address)));
                }
                Some(section) => function.holes.push((index, data(scope, (section, address))?)),
            }
        }
        Ok(function)
    }

    /// Fills in the code of `program`, whose function is at `entry`. Callees follow depth first.
    pub(super) fn link(&self, entry: Place, program: &mut Program) -> Result<()> {
        let mut starts = HashMap::new();
        let handler = self.functions.get(&entry).and_then(|function| function.handler);
        // Each is a function to place, with the instruction that refers to it.
        let mut pending: Vec<(Option<usize>, Place)> = Vec::new();
        pending.extend(handler.map(|handler| (None, handler)));
        pending.push((None, entry));
        while let Some((caller, place)) = pending.pop() {
            let function = self.functions.get(&place);
            let function =
                function.ok_or_else(|| Error::malformed("a call is to no function's start"))?;
            let start = *starts.entry(place).or_insert_with(|| {
                let start = program.code.len();
                program.code.extend(&function.code);
                program.functions.extend(function.ty.map(|ty| [start as u32, ty]));
                program
                    .lines
                    .extend(function.lines.iter().map(|&(at, it)| (start as u32 + at, it)));
                program.holes.extend(function.holes.iter().map(|&(at, it)| (start + at, it)));
                pending
                    .extend(function.callees.iter().rev().map(|&(at, it)| (Some(start + at), it)));
                start
            });
            if let Some(caller) = caller {
                program.code[caller].immediate = start as i32 - caller as i32 - 1;
            }
            if program.code.len() > LONGEST {
                return Err(Error::new(
                    Fault::Source,
                    format!("a program has over {LONGEST} instructions"),
                ));
            }
        }
        Ok(())
    }
}

/// The records of the `count` instructions from `start` of a section, by their index from there.
fn within<'a>(
    table: &'a Table<'_>,
    section: &str,
    start: u64,
    count: usize,
) -> impl Iterator<Item = (usize, Record)> + use<'a> {
    let records = table.get(section).map_or(&[][..], Vec::as_slice);
    let first = records.partition_point(|(offset, _)| u64::from(*offset) < start);
    let indexed =
        records[first..].iter().map(move |&(at, it)| ((u64::from(at) - start) as usize / SIZE, it));
    indexed.take_while(move |(index, _)| *index < count)
}

fn data(scope: &Scope<'_>, place @ (section, offset): Place) -> Result<Hole> {
    if let Some(map) = scope.maps.by_section[section] {
        return Ok(Hole::Value(map, offset as u32));
    }
    scope.maps.by_place.get(&place).map(|&map| Hole::Map(map)).ok_or_else(|| {
        let name = scope.elf.sections[section].name;
        let message = format!("code refers to the section `{name}`, which is not `.data`, `.bss`, `.rodata` or below them");
        Error::new(Fault::Unsupported, message)
    })
}

/// The name of each function that has an `__exception_cb`, and the name of that.
fn handlers(btf: &Btf) -> Result<Vec<(&str, &str)>> {
    let mut handlers = Vec::new();
    for tag in btf.types().filter(|ty| ty.kind() == Kind::DeclarationTag) {
        if let Some(handler) = tag.name()?.strip_prefix("exception_callback:") {
            handlers.push((tag.inner()?.name()?, handler));
        }
    }
    Ok(handlers)
}
