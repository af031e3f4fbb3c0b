//! A preprocessed file: its tokens, their brackets, and the files that they came from.

use super::token::{Fault, Place, Token, fault, over_limit};
use port_model::{Diagnostic, Location};
use std::rc::Rc;

pub(crate) const MAX_NESTING: usize = 256;
/// The most macros that one error names.
const MAX_CHAIN: usize = 8;

/// The files and the macros that tokens come from.
#[derive(Default)]
pub(crate) struct Origins {
    /// The file itself comes first.
    pub files: Vec<File>,
    pub expansions: Vec<Expansion>,
}

/// One use of a macro.
pub(crate) struct Expansion {
    pub name: Rc<str>,
    pub definition: Place,
    /// That of the macro's name where it is used, as a [`Place`] has it.
    pub outer: u32,
}

pub(crate) struct File {
    pub name: String,
    /// Whether it is the user's, rather than one of Port's headers.
    pub is_own: bool,
}

impl Origins {
    /// The line of `place`.
    pub fn location(&self, place: Place) -> Location {
        Location::new(&self.files[place.file as usize].name, place.line)
    }

    /// Adds the exact place to a diagnostic, and the macros that it came through.
    pub fn label(&self, mut diagnostic: Diagnostic, place: Place, remark: &str) -> Diagnostic {
        let exact = |place: Place| self.location(place).spanning(place.column, place.length);
        diagnostic = diagnostic.at(exact(place), remark);
        let expansion = |number: u32| self.expansions.get((number as usize).checked_sub(1)?);
        let chain =
            std::iter::successors(expansion(place.expansion), |inner| expansion(inner.outer));
        for Expansion { name, definition, .. } in
            chain.take(MAX_CHAIN).filter(|it| it.definition.line > 0)
        {
            diagnostic = diagnostic.at(exact(*definition), format!("in the macro `{name}`"));
        }
        diagnostic
    }

    pub fn error(&self, place: Place, message: impl Into<String>) -> Diagnostic {
        self.report(fault(place, message))
    }

    pub fn report(&self, Fault { kind, place, message }: Fault) -> Diagnostic {
        self.label(Diagnostic::of(kind, message), place, "")
    }
}

/// Tokens whose brackets match.
pub(crate) struct Tokens {
    pub origins: Origins,
    pub tokens: Vec<Token>,
    /// For each bracket, the index of the one that matches it; for other tokens, their own.
    pub partners: Vec<usize>,
}

impl Tokens {
    pub fn new(origins: Origins, tokens: Vec<Token>) -> Result<Self, Diagnostic> {
        let mut partners: Vec<usize> = (0..tokens.len()).collect();
        let mut open: Vec<usize> = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            let wanted = match &*token.text {
                "(" | "[" | "{" if open.len() == MAX_NESTING => {
                    return Err(origins.report(over_limit(
                        token.place,
                        format!("brackets nest more than {MAX_NESTING} deep"),
                    )));
                }
                "(" | "[" | "{" => {
                    open.push(index);
                    continue;
                }
                ")" => "(",
                "]" => "[",
                "}" => "{",
                _ => continue,
            };
            match open.pop() {
                Some(start) if tokens[start].is(wanted) => partners.swap(start, index),
                // Within braces, the bracket left open is the likelier mistake.
                Some(start) if !tokens[start].is("{") => {
                    let message = format!("this `{}` is not closed", tokens[start].text);
                    let remark = format!("found `{}` first", token.text);
                    return Err(origins.label(
                        origins.error(tokens[start].place, message),
                        token.place,
                        &remark,
                    ));
                }
                _ => {
                    return Err(
                        origins.error(token.place, format!("this `{}` closes nothing", token.text))
                    );
                }
            }
        }
        match open.pop().map(|start| &tokens[start]) {
            Some(token) => {
                Err(origins.error(token.place, format!("this `{}` is not closed", token.text)))
            }
            None => Ok(Self { origins, tokens, partners }),
        }
    }
}
