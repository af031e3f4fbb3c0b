//! Where an object's globals lie.

use crate::elf::Elf;
use crate::error::{Error, Fault, Result};
use crate::section::{Storage, storage};
use port_model::{Diagnostic, Interface, Kind};
use std::collections::HashMap;

/// Fills in the place of each global, and drops those that Rust cannot reach.
pub fn locate(elf: &Elf<'_>, interface: &mut Interface) -> Result<()> {
    let symbols: HashMap<&str, _> = elf.symbols.iter().map(|it| (it.name, it)).collect();
    for mut global in std::mem::take(&mut interface.globals) {
        let Some(symbol) = symbols.get(global.name.as_str()) else { continue };
        let Some(section) = symbol.section.map(|index| &elf.sections[index]) else { continue };
        let size = interface.size_of(&global.ty);
        if symbol.size < size {
            let message = format!("`{}` has {} bytes, not {size}", symbol.name, symbol.size);
            return Err(Error::malformed(message).about(symbol.name));
        }
        (global.section, global.offset) = (section.name.to_owned(), symbol.offset);
        match storage(section.name) {
            Some(Storage::Constants) => global.config = Some(section.bytes_of(symbol)?.to_vec()),
            Some(Storage::Variables | Storage::Arena) => {}
            _ => continue,
        }
        interface.globals.push(global);
    }
    Ok(())
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        match error.fault {
            Fault::Malformed => {
                Self::of(Kind::Invalid, format!("the eBPF object is unreadable: {error}"))
            }
            Fault::Source => Self::of(Kind::Source, error.message),
            Fault::Unsupported | Fault::Missing => Self::of(Kind::Unsupported, error.message),
        }
    }
}
