//! The preprocessor.
//!
//! Port has its own so that both front ends see the same text and the same headers, so that every
//! token knows its line, and so that numeric macros can become Rust constants.

use super::evaluate::{Value, evaluate, evaluate_condition};
use super::macros::Macros;
use super::source::{File, Origins, Tokens};
use super::token::{Fault, Kind, Place, Token, fault, over_limit, spell, tokenise, unreadable};
use crate::{Files, Options};
use port_model::{Constant, Diagnostic};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

const MAX_INCLUDE_DEPTH: usize = 100;
/// DXC's macro for the stage. Taken for zero, it would equal the name of every stage.
const STAGE: &str = "__SHADER_TARGET_STAGE";

pub(crate) struct Preprocessed {
    pub tokens: Tokens,
    pub macros: PlainMacros,
    pub warnings: Vec<Diagnostic>,
}

/// Each macro of the user's that takes no arguments, and what it expands to.
pub(crate) struct PlainMacros(Vec<(Token, Vec<Token>)>);

impl PlainMacros {
    /// Those that are numbers. `lookup` knows the file's other constants.
    pub fn constants(
        &self,
        origins: &Origins,
        lookup: &dyn Fn(&str) -> Option<Value>,
    ) -> Vec<Constant> {
        let constant = |(name, body): &(Token, Vec<Token>)| {
            let (value, location) =
                (evaluate(body, None, lookup)?.number(), Some(origins.location(name.place)));
            Some(Constant { name: name.text.to_string(), value, location })
        };
        self.0.iter().filter_map(constant).collect()
    }
}

/// `builtins` are the front end's own macros, each as it would follow `#define`.
pub(crate) fn preprocess(
    name: &str,
    files: &mut dyn Files,
    options: &Options,
    builtins: &[String],
) -> Result<Preprocessed, Diagnostic> {
    let mut state = Preprocessor {
        files,
        origins: Origins::default(),
        loaded: FxHashMap::default(),
        once: FxHashSet::default(),
        macros: Macros::default(),
        output: Vec::new(),
        warnings: Vec::new(),
    };
    let run = |state: &mut Preprocessor| {
        let tokens = state.load(name, true, Place::default())?;
        builtins.iter().try_for_each(|builtin| state.predefine(builtin))?;
        options
            .defines
            .iter()
            .try_for_each(|(name, value)| state.predefine(&format!("{name} {value}")))?;
        state.file(&tokens, 0)
    };
    run(&mut state).map_err(|fault| state.origins.report(fault))?;

    let Preprocessor { mut origins, mut macros, output, warnings, .. } = state;
    let plain = macros.by_name.values().filter(|definition| definition.parameters.is_none());
    let mut names: Vec<Token> = plain.map(|definition| definition.name.clone()).collect();
    names.retain(|name| match name.place.line {
        0 => options.defines.iter().any(|(defined, _)| *defined == *name.text),
        _ => origins.files[name.place.file as usize].is_own,
    });
    names.sort_by_key(|name| (name.place.file, name.place.line, name.text.clone()));
    let expanded = names
        .into_iter()
        .filter_map(|name| macros.try_expand(&name, &mut origins).map(|body| (name, body)));
    Ok(Preprocessed {
        macros: PlainMacros(expanded.collect()),
        tokens: Tokens::new(origins, output)?,
        warnings,
    })
}

struct Preprocessor<'a> {
    files: &'a mut dyn Files,
    origins: Origins,
    /// The tokens of each file, by its name.
    loaded: FxHashMap<String, Rc<[Token]>>,
    /// The files with `#pragma once`.
    once: FxHashSet<u32>,
    macros: Macros,
    output: Vec<Token>,
    warnings: Vec<Diagnostic>,
}

/// An open `#if`.
struct Conditional {
    place: Place,
    is_active: bool,
    /// Whether no later branch may be taken.
    is_decided: bool,
    has_else: bool,
}

impl Preprocessor<'_> {
    fn predefine(&mut self, definition: &str) -> Result<(), Fault> {
        let place = Place::default();
        let defined = tokenise(definition, 0).and_then(|mut line| {
            line.iter_mut().for_each(|token| token.place = place);
            self.macros.define(place, &line)
        });
        defined.map_err(|cause| {
            fault(place, format!("in the define {definition:?}: {}", cause.message))
        })
    }

    /// The tokens of a file that `place` asks for.
    fn load(&mut self, name: &str, is_own: bool, place: Place) -> Result<Rc<[Token]>, Fault> {
        if let Some(tokens) = self.loaded.get(name) {
            return Ok(tokens.clone());
        }
        let file = self.origins.files.len() as u32;
        self.origins.files.push(File { name: name.to_owned(), is_own });
        let bytes = self.files.read(name).map_err(|cause| unreadable(place, cause))?;
        let text = decode(&bytes).ok_or_else(|| {
            unreadable(
                place,
                format!(
                    "`{name}` is binary, or UTF-16 without a byte order mark; save it as UTF-8"
                ),
            )
        })?;
        let tokens = tokenise(&text, file)?;
        Ok(self.loaded.entry(name.to_owned()).or_insert(tokens.into()).clone())
    }

    fn file(&mut self, tokens: &[Token], depth: usize) -> Result<(), Fault> {
        let mut open: Vec<Conditional> = Vec::new();
        let mut text = Vec::new();
        for line in tokens.chunk_by(|_, next| !next.starts_line) {
            let is_active = open.last().is_none_or(|conditional| conditional.is_active);
            let place = line[0].place;
            self.macros.spend(place, line)?;
            if !line[0].is("#") {
                text.extend(line.iter().filter(|_| is_active).cloned());
                continue;
            }
            let [_, directive, rest @ ..] = line else { continue };
            let unmatched = || fault(place, format!("this `#{}` has no `#if`", directive.text));
            match &*directive.text {
                "if" | "ifdef" | "ifndef" => {
                    let holds = is_active && self.condition(directive, rest)?;
                    open.push(Conditional {
                        place,
                        is_active: holds,
                        is_decided: holds || !is_active,
                        has_else: false,
                    });
                }
                "elif" | "else" => {
                    let conditional = open.last_mut().ok_or_else(unmatched)?;
                    if conditional.has_else {
                        return Err(fault(
                            place,
                            format!("this `#{}` follows an `#else`", directive.text),
                        ));
                    }
                    conditional.has_else = directive.is("else");
                    conditional.is_active =
                        !conditional.is_decided && self.condition(directive, rest)?;
                    conditional.is_decided |= conditional.is_active;
                }
                "endif" => _ = open.pop().ok_or_else(unmatched)?,
                _ if is_active => {
                    self.flush(&mut text)?;
                    self.directive(directive, rest, depth)?;
                }
                _ => {}
            }
        }
        match open.pop() {
            Some(conditional) => Err(fault(conditional.place, "this `#if` has no `#endif`")),
            None => self.flush(&mut text),
        }
    }

    fn flush(&mut self, text: &mut Vec<Token>) -> Result<(), Fault> {
        self.output.extend(self.macros.expand(&std::mem::take(text), &mut self.origins)?);
        Ok(())
    }

    fn directive(&mut self, directive: &Token, rest: &[Token], depth: usize) -> Result<(), Fault> {
        let place = directive.place;
        match (&*directive.text, rest) {
            ("define", _) => self.macros.define(place, rest)?,
            ("undef", [name, ..]) => drop(self.macros.by_name.remove(&name.text)),
            ("include", _) => self.include(place, rest, depth)?,
            ("pragma", [once]) if once.is("once") => drop(self.once.insert(place.file)),
            ("pragma", _) => {
                self.output.push(directive.with(Kind::Pragma, &format!("#pragma {}", spell(rest))))
            }
            ("error", _) => return Err(fault(place, format!("#error {}", spell(rest)))),
            ("warning", _) => self.warnings.push(self.origins.error(place, spell(rest))),
            // Errors point into the files that were read, where their text can be shown.
            ("line", _) => {}
            (name, _) => {
                return Err(fault(
                    place,
                    format!("`#{name}` is no directive, or lacks its argument"),
                ));
            }
        }
        Ok(())
    }

    fn condition(&mut self, directive: &Token, rest: &[Token]) -> Result<bool, Fault> {
        match (&*directive.text, rest) {
            ("else", _) => return Ok(true),
            ("ifdef", [name, ..]) => return Ok(self.macros.by_name.contains_key(&name.text)),
            ("ifndef", [name, ..]) => return Ok(!self.macros.by_name.contains_key(&name.text)),
            _ => {}
        }
        let line = self.macros.expand_condition(rest, &mut self.origins)?;
        evaluate_condition(&line, STAGE).ok_or_else(|| {
            let cause = match line.iter().any(|token| token.is(STAGE)) {
                true => format!(
                    "`{STAGE}` has no value, since a file is preprocessed once for all stages; \
                     test a macro of your own, from `.define(..)`"
                ),
                false => "this condition is no constant expression, or divides by zero".to_owned(),
            };
            fault(directive.place, cause)
        })
    }

    fn include(&mut self, place: Place, rest: &[Token], depth: usize) -> Result<(), Fault> {
        let is_computed = rest.first().is_some_and(Token::is_word);
        let spelt = if is_computed {
            spell(&self.macros.expand(rest, &mut self.origins)?)
        } else {
            spell(rest)
        };
        let between =
            |open, close| Some(spelt.strip_prefix(open)?.split_once(close)?.0.replace('\\', "/"));
        let (name, beside) = match (between('"', '"'), between('<', '>')) {
            (Some(name), _) => (name, Some(&*self.origins.files[place.file as usize].name)),
            (_, Some(name)) => (name, None),
            _ => return Err(fault(place, "`#include` needs \"a file\" or <a file>")),
        };
        if depth == MAX_INCLUDE_DEPTH {
            let message = format!(
                "headers nest more than {MAX_INCLUDE_DEPTH} deep: does `{name}` include itself, with no guard?"
            );
            return Err(over_limit(place, message));
        }
        let found = self.files.find(&name, beside).ok_or_else(|| {
            let remedy = match name.starts_with("vk/") {
                true => {
                    "it is DXC's own, and needs `Frontend::Dxc` and its folder in `.include(..)`"
                }
                false => "add its folder with `.include(..)`",
            };
            unreadable(place, format!("cannot find the header `{name}`; {remedy}"))
        })?;
        let tokens = self.load(&found, !name.starts_with("port/"), place)?;
        if tokens.first().is_some_and(|first| self.once.contains(&first.place.file)) {
            return Ok(());
        }
        self.file(&tokens, depth + 1)
    }
}

/// Decodes UTF-8 or marked UTF-16; none if `bytes` are neither. Other encodings can only matter in
/// comments, so what is not UTF-8 is replaced.
fn decode(bytes: &[u8]) -> Option<String> {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let text = match bytes {
        [0xff, 0xfe, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    (!text.contains('\0')).then_some(text)
}
