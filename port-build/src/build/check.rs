//! Faults in the build script's own settings.

use crate::error::{Outcome, unless};
use crate::target::Target;
use crate::tree::Tree;
use crate::{Kernel, limits};
use port_model::{Diagnostic, Kind, Language};
use std::path::{Path, PathBuf};

pub(super) fn settings(kernel: &Kernel) -> Outcome<()> {
    let mut errors: Vec<Diagnostic> = name("kernel", &kernel.name).err().into_iter().collect();
    for (name, value) in &kernel.defines {
        let identifier = name.split('(').next().unwrap_or_default();
        if !is_identifier(identifier) || name.contains(['\n', '\r', '=']) {
            errors
                .push(Diagnostic::of(Kind::Setting, format!("{name:?} is not a name for a macro")));
        } else if value.contains(['\n', '\r', '\0']) || value.trim_end().ends_with('\\') {
            let message = format!("the value of the macro `{name}` is not one line: {value:?}");
            errors.push(Diagnostic::of(Kind::Setting, message));
        }
    }
    let undefined = kernel.flags.iter().filter_map(|flag| flag.strip_prefix("-U"));
    for name in undefined.filter(|name| !is_identifier(name)) {
        errors.push(Diagnostic::of(Kind::Setting, format!("{name:?} is not a name for a macro")));
    }
    for path in kernel.files.iter().chain(&kernel.includes) {
        if path.to_str().is_none_or(|text| text.contains(char::is_control)) {
            let message = format!("the path {path:?} is not plain text, so it cannot be reported");
            errors.push(Diagnostic::of(Kind::Setting, message).help("rename it"));
        }
    }
    if let Some(triple) = kernel.target.as_ref().filter(|it| !Target(it.to_string()).is_known()) {
        let error =
            Diagnostic::of(Kind::Setting, format!("{triple:?} is not a Rust target triple"));
        errors.push(error.help("`rustc --print target-list` names them"));
    }
    unless(errors, ())
}

/// Names of kernels and libraries become file names and Rust modules.
pub(super) fn name(what: &str, name: &str) -> Result<(), Diagnostic> {
    if is_identifier(&name.replace('-', "_")) && !name.starts_with('-') {
        return Ok(());
    }
    Err(Diagnostic::of(Kind::Setting, format!("{name:?} is not a name for a {what}"))
        .help("use ASCII letters, digits, `_` and `-`, and start with a letter"))
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The files in a folder with a mount's label would be taken for the mount's.
pub(super) fn labels(tree: &Tree, paths: &[PathBuf]) -> Result<(), Diagnostic> {
    let mut folders = tree.mounts().iter().map(|mount| tree.base().join(&mount.label));
    let is_used = |folder: &PathBuf| paths.iter().any(|path| path.starts_with(folder));
    folders.find(is_used).map_or(Ok(()), |folder| {
        let message = format!("Port needs the name of `{}` for other files", folder.display());
        Err(Diagnostic::of(Kind::Setting, message).help("rename the folder, without the brackets"))
    })
}

pub(super) fn file_count(count: usize) -> Result<(), Diagnostic> {
    match count {
        0 => Err(Diagnostic::of(Kind::Setting, "the kernel has no source file")
            .help("add one with `.file(..)`")),
        1..=limits::FILES => Ok(()),
        _ => Err(Diagnostic::of(
            Kind::Limit,
            format!("the kernel has {count} source files, and the limit is {}", limits::FILES),
        )),
    }
}

/// The language that a file's extension gives.
pub(super) fn language_of(file: &Path) -> Option<Language> {
    match file.extension()?.to_ascii_lowercase().to_str()? {
        "hlsl" | "spv" => Some(Language::Hlsl),
        "cl" => Some(Language::OpenCl),
        "c" => Some(Language::Ebpf),
        _ => None,
    }
}

/// The one language of all the kernel's files.
pub(super) fn language(kernel: &Kernel) -> Result<Language, Diagnostic> {
    if let Some(language) = kernel.language {
        return Ok(language);
    }
    let of = |file: &Path| {
        language_of(file).ok_or_else(|| {
            Diagnostic::of(
                Kind::Setting,
                format!("cannot tell the language of `{}`", file.display()),
            )
            .help("use the extension `.hlsl`, `.spv`, `.cl` or `.c`, or call `.language(..)`")
            .help("headers need no listing: `#include` them")
        })
    };
    let Some((first, others)) = kernel.files.split_first() else {
        return Err(Diagnostic::of(Kind::Setting, "the kernel has no source file")
            .help("add one with `.file(..)`; a kernel of libraries alone needs `.language(..)`"));
    };
    let language = of(first)?;
    for other in others {
        if of(other)? != language {
            let (first, other) = (first.display(), other.display());
            return Err(Diagnostic::of(
                Kind::Setting,
                format!("`{first}` and `{other}` differ in language"),
            )
            .help("make a `Kernel` for each language, or call `.language(..)`"));
        }
    }
    Ok(language)
}
