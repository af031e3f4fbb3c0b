//! Completes an object's BTF. Clang leaves the places of variables to a linker.

use super::model::{Extern, ExternKind};
use crate::btf::{Btf, Draft, Kind, Type};
use crate::elf::Elf;
use crate::error::{Error, Result};
use std::collections::HashMap;

/// The types with each variable at its place, and the same without what only a loader may see.
pub(super) fn finish(elf: &Elf<'_>, btf: &Btf, externs: &[Extern]) -> Result<(Btf, Draft)> {
    let mut draft = Draft::of(btf);
    let mut unwanted: Vec<Type<'_>> = Vec::new();
    for section in btf.types().filter(|ty| ty.kind() == Kind::Section) {
        let name = section.name()?;
        let (size, offsets) = places(elf, name, externs)?;
        let mut variables = Vec::new();
        for entry in section.entries() {
            let (variable, _, declared) = entry?;
            let Some(&offset) = offsets.get(variable.name()?) else { continue };
            let size = if variable.is_extern() { variable.inner()?.size()? } else { declared };
            if variable.kind() == Kind::Variable && size > 0 {
                variables.push([variable.id, offset, size]);
            }
        }
        // Only recent kernels take a `?`, and none needs to know of these sections.
        if variables.is_empty() || name.starts_with('?') {
            unwanted.push(section);
        }
        draft.lay_out(section, size, variables);
    }
    let finished = Btf::parse(draft.to_bytes())?;

    let is_kconfig = |name: &str| {
        externs.iter().any(|it| it.name == name && matches!(it.kind, ExternKind::Kconfig { .. }))
    };
    let is_hidden = |name: &str| elf.symbols.iter().any(|it| it.is_hidden() && it.name == name);
    for ty in btf.types() {
        match ty.kind() {
            Kind::Variable if ty.is_extern() && is_kconfig(ty.name()?) => draft.define(ty),
            _ if ty.is_extern() => unwanted.push(ty),
            Kind::Function if is_hidden(ty.name()?) => draft.make_static(ty),
            _ => {}
        }
    }
    unwanted.into_iter().for_each(|ty| draft.erase(ty));
    Ok((finished, draft))
}

/// The size of a section, and the offset of each variable in it.
fn places<'a>(
    elf: &'a Elf<'_>,
    section: &str,
    externs: &'a [Extern],
) -> Result<(u32, HashMap<&'a str, u32>)> {
    let (mut end, mut offsets) = (0, HashMap::new());
    if section == ".kconfig" {
        for it in externs {
            if let ExternKind::Kconfig { offset, size, .. } = it.kind {
                offsets.insert(it.name.as_str(), offset);
                end = offset.saturating_add(size);
            }
        }
    } else if let Some(index) = elf.sections.iter().position(|it| it.name == section) {
        let size = u32::try_from(elf.sections[index].size);
        end = size.map_err(|_| Error::malformed(format!("`{section}` has over 4 GiB")))?;
        offsets.extend(elf.variables(index).map(|it| (it.name, it.offset as u32)));
    }
    Ok((end, offsets))
}
