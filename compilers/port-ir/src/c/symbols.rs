//! Link faults. Drivers and LLVM accept most of them, or report them without a place.

use super::signature::Signature;
use crate::unit::{self, Linkage};
use port_model::{Diagnostic, Kind, Location};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A function or variable that a file offers to the others, or needs from them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Symbol {
    /// The name that is linked.
    pub name: String,
    /// The name in the source, which differs for overloaded functions.
    pub source_name: String,
    /// What its file does for it.
    pub role: Role,
    /// Its type, if that is known.
    pub signature: Option<Signature>,
    /// Where it is declared.
    pub location: Option<Location>,
    first_use: Option<Location>,
}

/// What a file does for a symbol. Of several, the first here is linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    /// It defines it.
    Definition,
    /// A definition that yields to another.
    Weak,
    /// An `inline` definition, which serves its own file whatever the others define.
    Inline,
    /// It needs it from another.
    Declaration,
}

impl Symbol {
    /// None for a `static` symbol.
    pub fn new(symbol: &unit::Symbol<'_>) -> Option<Self> {
        let role = match symbol.linkage() {
            Linkage::Private => return None,
            Linkage::Undefined => Role::Declaration,
            Linkage::Weak => Role::Weak,
            Linkage::Strong => Role::Definition,
        };
        let debug = symbol.debug();
        Some(Self {
            name: symbol.name(),
            source_name: debug.and_then(|node| node.name()).unwrap_or_else(|| symbol.name()),
            role,
            signature: debug.map(|node| Signature::of(node.child("type"))),
            location: symbol.location(),
            first_use: symbol.first_use(),
        })
    }

    fn place(&self, file: &str) -> Location {
        let known = self.location.as_ref().or(self.first_use.as_ref());
        known.cloned().unwrap_or_else(|| Location::new(file, 0))
    }
}

/// Checks that every symbol of the named files has one definition, and one type.
pub fn check<'a>(
    files: impl Iterator<Item = (&'a String, &'a [Symbol])>,
) -> Result<(), Vec<Diagnostic>> {
    let mut by_name: BTreeMap<&str, Vec<(&str, &Symbol)>> = BTreeMap::new();
    for (file, symbols) in files {
        for symbol in symbols {
            by_name.entry(&symbol.name).or_default().push((file, symbol));
        }
    }
    let mut errors = Vec::new();
    for mut namesakes in by_name.into_values() {
        namesakes.sort_by_key(|(_, symbol)| symbol.role);
        let (file, chosen) = namesakes[0];
        if chosen.role == Role::Declaration {
            errors.push(undefined(file, chosen));
            continue;
        }
        let conflicts = namesakes[1..].iter().filter_map(|&other| conflict((file, chosen), other));
        errors.extend(conflicts);
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn undefined(file: &str, symbol: &Symbol) -> Diagnostic {
    let mut error = Diagnostic::of(Kind::Link, format!("`{}` is undefined", symbol.source_name))
        .at(symbol.first_use.clone(), "used here");
    if symbol.location.is_some() || symbol.first_use.is_none() {
        error = error.at(symbol.place(file), "declared here");
    }
    error.help("define it without `static` in one of the kernel's files, or add the file that does")
}

fn conflict(
    (file, chosen): (&str, &Symbol),
    (other_file, other): (&str, &Symbol),
) -> Option<Diagnostic> {
    let name = &chosen.source_name;
    let (here, there) = (chosen.place(file), other.place(other_file));
    // A header's line says nothing of which file included it.
    let via = |place: &Location, file: &str| match place.file == file {
        true => String::new(),
        false => format!(", for {file}"),
    };
    let (via_here, via_there) = (via(&here, file), via(&there, other_file));
    match other.role {
        Role::Definition => Some(
            Diagnostic::of(Kind::Link, format!("`{name}` is defined twice"))
                .at(there, format!("defined again here{via_there}"))
                .at(here, format!("first defined here{via_here}"))
                .help("remove one, or make it `static`"),
        ),
        Role::Inline => None,
        Role::Weak | Role::Declaration => {
            let [ours, theirs] =
                chosen.signature.as_ref()?.difference(other.signature.as_ref()?)?;
            Some(
                Diagnostic::of(
                    Kind::Link,
                    format!("the declaration of `{name}` differs from its definition"),
                )
                .at(there, format!("declared {theirs}{via_there}"))
                .at(here, format!("defined {ours}{via_here}"))
                .help("declare it in a header that both files include"),
            )
        }
    }
}
