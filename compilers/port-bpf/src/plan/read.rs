//! From an object to its plan.

use super::link::{Linker, Scope};
use super::maps::Maps;
use super::model::{Map, Plan, Program, Role};
use super::{externs, types};
use crate::abi::{Shape, map_flag};
use crate::btf::{Btf, Extension, Kind};
use crate::elf::{Elf, Symbol};
use crate::error::{Error, Fault, Result};
use crate::section::Section;
use std::collections::HashMap;

impl Plan {
    /// Reads an object, and fails at whatever would fail with any kernel.
    pub fn new(object: &[u8]) -> Result<Self> {
        let elf = Elf::parse(object)?;
        let original = Btf::of(&elf)?;
        let extension = elf.section(".BTF.ext").map(|it| Extension::parse(it.bytes, &original));
        let extension = extension.transpose()?.unwrap_or_default();
        let (externs, kconfig_size) = externs::read(&elf, &original)?;
        let (btf, for_kernel) = types::finish(&elf, &original, &externs)?;

        let is_entry = |it: usize| elf.sections[it].is_code() && elf.sections[it].name != ".text";
        let functions = elf.functions();
        let mut entries = functions.clone();
        entries.retain(|&((section, _), _)| is_entry(section));
        let mut maps = Maps::read(&elf, &btf, &entries.iter().map(|it| it.0).zip(0..).collect())?;
        if kconfig_size > 0 {
            maps.list.push(Map {
                name: ".kconfig".to_owned(),
                role: Role::Kconfig,
                shape: Shape::single(kconfig_size, map_flag::READ_ONLY_FOR_PROGRAMS),
                value_type: btf.find(Kind::Section, ".kconfig").unwrap_or(0),
                ..Map::default()
            });
        }

        let scope =
            Scope { elf: &elf, btf: &btf, extension: &extension, maps: &maps, externs: &externs };
        let linker = Linker::new(&scope, &functions)?;
        let mut programs = Vec::new();
        for &(place, symbol) in &entries {
            let mut program = empty_program(symbol, elf.sections[place.0].name)?;
            linker.link(place, &mut program).map_err(|error| error.about(symbol.name))?;
            programs.push(program);
        }
        let mut variables = HashMap::new();
        for (section, map) in maps.by_section.iter().enumerate() {
            let &Some(map) = map else { continue };
            let entry =
                |it: &Symbol<'_>| (it.name.to_owned(), (map, it.offset as u32, it.size as u32));
            variables.extend(elf.variables(section).map(entry));
        }
        let licence =
            elf.section("license").and_then(|it| it.bytes.split(|byte| *byte == 0).next());
        let licence = String::from_utf8_lossy(licence.unwrap_or_default()).into_owned();
        Ok(Self {
            licence,
            btf,
            for_kernel,
            maps: maps.list,
            variables,
            programs,
            externs,
            accesses: linker.accesses,
        })
    }
}

fn empty_program(symbol: &Symbol<'_>, section: &str) -> Result<Program> {
    let name = symbol.name;
    let (row, target) = Section::find(section.trim_start_matches('?')).ok_or_else(|| {
        let message =
            format!("`{name}` is in the section `{section}`, which names no kind of program");
        Error::new(Fault::Unsupported, message).about(name)
    })?;
    let (code, functions, lines, holes) = Default::default();
    let (name, target) = (name.to_owned(), target.map(str::to_owned));
    Ok(Program { name, section: row, target, code, functions, lines, holes })
}
