//! The symbols that an object leaves to the kernel.

use super::model::{Extern, ExternKind};
use crate::btf::{Btf, Kind, Type};
use crate::elf::{Elf, Symbol};
use crate::error::{Error, Fault, Result};
use crate::kconfig::Form;
use std::cmp::Reverse;

/// The externs, and the size of the map for the `__kconfig` ones.
pub(super) fn read(elf: &Elf<'_>, btf: &Btf) -> Result<(Vec<Extern>, u32)> {
    let is_undefined =
        |it: &&Symbol<'_>| it.section.is_none() && !it.is_local() && !it.name.is_empty();
    let mut externs = Vec::new();
    for symbol in elf.symbols.iter().filter(is_undefined) {
        let kind = kind(symbol, btf).map_err(|error| error.about(symbol.name))?;
        externs.push(Extern { name: symbol.name.to_owned(), weak: symbol.is_weak(), kind });
    }
    // The widest come first, so that each is aligned.
    let order = |it: &Extern| match it.kind {
        ExternKind::Kconfig { form: Form::Text, size, .. } => (Reverse(1), size, it.name.clone()),
        ExternKind::Kconfig { size, .. } => (Reverse(size), size, it.name.clone()),
        _ => (Reverse(0), 0, it.name.clone()),
    };
    externs.sort_by_cached_key(order);
    let mut end = 0_u32;
    for it in &mut externs {
        if let ExternKind::Kconfig { offset, size, .. } = &mut it.kind {
            *offset = end;
            end = end.saturating_add(*size);
        }
    }
    Ok((externs, end))
}

fn kind(symbol: &Symbol<'_>, btf: &Btf) -> Result<ExternKind> {
    let name = symbol.name;
    if let Some(function) = btf.named(Kind::Function, name) {
        return Ok(ExternKind::Function(function.inner()?.id));
    }
    let undefined = || Error::new(Fault::Source, format!("`{name}` is undefined"));
    let variable = btf.named(Kind::Variable, name).ok_or_else(undefined)?;
    let holds =
        |section: Type<'_>| section.entries().flatten().any(|(it, ..)| it.id == variable.id);
    let is_in = |section: &str| btf.named(Kind::Section, section).is_some_and(holds);
    let ty = variable.inner()?.bare()?;
    if is_in(".ksyms") {
        return Ok(if ty.kind() == Kind::Void {
            ExternKind::Address
        } else {
            ExternKind::Variable(ty.id)
        });
    }
    if !is_in(".kconfig") {
        return Err(undefined());
    }
    const OWN: [&str; 3] =
        ["LINUX_KERNEL_VERSION", "LINUX_HAS_BPF_COOKIE", "LINUX_HAS_SYSCALL_WRAPPER"];
    if !(name.starts_with("CONFIG_")
        || OWN.contains(&name)
        || (name.starts_with("LINUX_") && symbol.is_weak()))
    {
        let message =
            format!("`{name}` is no `CONFIG_` option, and none of `{}`", OWN.join("`, `"));
        return Err(Error::new(Fault::Source, message));
    }
    Ok(ExternKind::Kconfig { form: Form::of(ty)?, offset: 0, size: ty.size()? })
}
