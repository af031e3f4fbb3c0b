//! Where an object's globals lie.

use port_bpf::elf::Elf;
use port_bpf::section::{Storage, storage};
use port_bpf::{Error, Fault, Result};
use port_model::{Diagnostic, Interface, Kind};
use std::collections::HashMap;

/// Fills in the place of each global, and drops those that Rust cannot reach.
pub(crate) fn locate(elf: &Elf<'_>, interface: &mut Interface) -> Result<()> {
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

pub(crate) fn diagnostic(error: Error) -> Diagnostic {
    match error.fault {
        Fault::Malformed => {
            Diagnostic::of(Kind::Invalid, format!("the eBPF object is unreadable: {error}"))
        }
        Fault::Source => Diagnostic::of(Kind::Source, error.message),
        _ => Diagnostic::of(Kind::Unsupported, error.message),
    }
}
