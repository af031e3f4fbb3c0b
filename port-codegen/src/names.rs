//! Source names as Rust identifiers.

use port_model::Location;
use proc_macro2::{Ident, Span};
use std::collections::HashSet;

/// Keywords that cannot even be raw identifiers.
const UNSPELLABLE: &[&str] = &["self", "Self", "super", "crate", "_", ""];

const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn",
    "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let",
    "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return",
    "static", "struct", "trait", "true", "try", "type", "typeof", "unsafe", "unsized", "use",
    "virtual", "where", "while", "yield",
];

/// Hands out distinct identifiers in one namespace.
pub(crate) struct Namer {
    taken: HashSet<String>,
}

impl Namer {
    /// A namespace in which Port has already used `reserved`.
    pub(crate) fn new(reserved: &[&str]) -> Self {
        Self { taken: reserved.iter().chain(UNSPELLABLE).map(|&name| name.to_owned()).collect() }
    }

    /// An identifier for each name. Those that Rust can spell go first, and so stay as they are.
    pub(crate) fn all<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) -> Vec<Ident> {
        let mut claim =
            |name: &'a str| (name, spell(name) == name && self.taken.insert(name.into()));
        let claims: Vec<(&str, bool)> = names.into_iter().map(&mut claim).collect();
        let ident = |(name, claimed)| if claimed { raw(name) } else { self.one(name) };
        claims.into_iter().map(ident).collect()
    }

    /// `name`, with as many trailing underscores as make it new.
    pub(crate) fn one(&mut self, name: &str) -> Ident {
        let mut name = spell(name);
        while !self.taken.insert(name.clone()) {
            name.push('_');
        }
        raw(&name)
    }
}

/// The identifier for a name that has no neighbours.
pub(crate) fn ident(name: &str) -> Ident {
    Namer::new(&[]).one(name)
}

/// An identifier as people read it, without `r#`.
pub(crate) fn text(ident: &Ident) -> String {
    ident.to_string().trim_start_matches("r#").to_owned()
}

/// A sentence for rustdoc that says where something is declared; empty if that is unknown.
pub(crate) fn declared_at(location: Option<&Location>) -> String {
    location
        .map_or_else(String::new, |place| format!(" Declared at {}.", quoted(&place.to_string())))
}

/// Any text as code in rustdoc.
pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", text.replace(|c: char| c.is_control() || c == '`', "?"))
}

/// `name` with only the characters of an identifier.
fn spell(name: &str) -> String {
    let fits = |c: char| match c.is_ascii() {
        true => c.is_ascii_alphanumeric(),
        false => syn::parse_str::<Ident>(&format!("_{c}")).is_ok(),
    };
    let start = if name.starts_with(|c: char| fits(c) && !c.is_alphabetic()) { "_" } else { "" };
    start.chars().chain(name.chars().map(|c| if fits(c) { c } else { '_' })).collect()
}

fn raw(name: &str) -> Ident {
    match KEYWORDS.contains(&name) {
        true => Ident::new_raw(name, Span::call_site()),
        false => Ident::new(name, Span::call_site()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellable_names_keep_their_spelling() {
        let names = ["self", "self_", "type", "_", "a$b", "a_b", "load", "größe", "1st"];
        let idents: Vec<String> =
            Namer::new(&["load"]).all(names).iter().map(Ident::to_string).collect();
        assert_eq!(
            idents,
            ["self__", "self_", "r#type", "__", "a_b_", "a_b", "load_", "größe", "_1st"]
        );
    }
}
