//! The preprocessor.
//!
//! Port has its own so that both front ends see the same text and the same headers, so that every
//! token knows its line, and so that numeric macros can become Rust constants.

mod macros;
mod text;

use super::Unit;
use super::evaluate::evaluate_condition;
use super::source::{File, Files, Source};
use super::token::{Fault, Kind, Place, Token, spell, tokenise};
use macros::Macros;
use port_model::Diagnostic;
use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

const MAX_INCLUDE_DEPTH: usize = 100;
/// DXC's macro for the stage. Taken for zero, it would equal the name of every stage.
const STAGE: &str = "__SHADER_TARGET_STAGE";

pub(super) struct Preprocessed {
    pub source: Source,
    /// Each macro of the user's that takes no arguments, and what it expands to.
    pub macros: Vec<(Token, Vec<Token>)>,
    pub warnings: Vec<Diagnostic>,
}

/// `builtins` are the front end's own macros, each as it would follow `#define`.
pub(super) fn preprocess(
    unit: &Unit,
    builtins: &[String],
    files_read: &mut Vec<PathBuf>,
) -> Result<Preprocessed, Diagnostic> {
    let mut state = Preprocessor {
        unit,
        files_read,
        files: Files::default(),
        loaded: HashMap::new(),
        once: HashSet::new(),
        macros: Macros::default(),
        output: Vec::new(),
        warnings: Vec::new(),
    };
    let whole_file = Place::default();
    let run = |state: &mut Preprocessor| {
        let tokens = state.load(unit.path, true, whole_file)?;
        builtins.iter().try_for_each(|builtin| state.predefine(builtin))?;
        unit.defines
            .iter()
            .try_for_each(|(name, value)| state.predefine(&format!("{name} {value}")))?;
        state.file(unit.path, &tokens, 0)
    };
    run(&mut state).map_err(|(place, message)| state.files.error(place, message))?;

    let Preprocessor { files, mut macros, output, warnings, .. } = state;
    let plain = macros.by_name.values().filter(|definition| definition.parameters.is_none());
    let mut names: Vec<Token> = plain.map(|definition| definition.name.clone()).collect();
    names.retain(|name| match name.place.line {
        0 => unit.defines.iter().any(|(defined, _)| *defined == *name.text),
        _ => files.0[name.place.file as usize].is_own,
    });
    names.sort_by_key(|name| (name.place.file, name.place.line, name.text.clone()));
    let expanded = names
        .into_iter()
        .filter_map(|name| macros.try_expand(&name, &files).map(|body| (name, body)));
    Ok(Preprocessed { macros: expanded.collect(), source: Source::new(files, output)?, warnings })
}

struct Preprocessor<'a> {
    unit: &'a Unit<'a>,
    files_read: &'a mut Vec<PathBuf>,
    files: Files,
    /// The tokens of each file, by its canonical path.
    loaded: HashMap<PathBuf, Rc<[Token]>>,
    /// The files with `#pragma once`.
    once: HashSet<u32>,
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
        defined.map_err(|(_, cause)| (place, format!("in the define {definition:?}: {cause}")))
    }

    /// The tokens of a file that `place` asks for.
    fn load(&mut self, path: &Path, is_own: bool, place: Place) -> Result<Rc<[Token]>, Fault> {
        if !self.files_read.iter().any(|known| known == path) {
            self.files_read.push(path.to_owned());
        }
        let canonical = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if let Some(tokens) = self.loaded.get(&canonical) {
            return Ok(tokens.clone());
        }
        let (file, name) = (self.files.0.len() as u32, (self.unit.name_of)(path));
        self.files.0.push(File { name: name.clone(), is_own });
        let bytes = crate::files::read(path).map_err(|error| (place, error.message))?;
        let text = text::decode(&bytes).ok_or_else(|| {
            let cause = "is binary, or UTF-16 without a byte order mark; save it as UTF-8";
            (place, format!("`{name}` {cause}"))
        })?;
        let tokens = tokenise(&text, file)?;
        Ok(self.loaded.entry(canonical).or_insert(tokens.into()).clone())
    }

    fn file(&mut self, path: &Path, tokens: &[Token], depth: usize) -> Result<(), Fault> {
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
            let unmatched = || (place, format!("this `#{}` has no `#if`", directive.text));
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
                        return Err((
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
                    self.directive(path, directive, rest, depth)?;
                }
                _ => {}
            }
        }
        match open.pop() {
            Some(conditional) => Err((conditional.place, "this `#if` has no `#endif`".into())),
            None => self.flush(&mut text),
        }
    }

    fn flush(&mut self, text: &mut Vec<Token>) -> Result<(), Fault> {
        self.output.extend(self.macros.expand(&std::mem::take(text), &self.files)?);
        Ok(())
    }

    fn directive(
        &mut self,
        path: &Path,
        directive: &Token,
        rest: &[Token],
        depth: usize,
    ) -> Result<(), Fault> {
        let place = directive.place;
        match (&*directive.text, rest) {
            ("define", _) => self.macros.define(place, rest)?,
            ("undef", [name, ..]) => drop(self.macros.by_name.remove(&name.text)),
            ("include", _) => self.include(path, place, rest, depth)?,
            ("pragma", [once]) if once.is("once") => drop(self.once.insert(place.file)),
            ("pragma", _) => {
                self.output.push(directive.with(Kind::Pragma, &format!("#pragma {}", spell(rest))))
            }
            ("error", _) => return Err((place, format!("#error {}", spell(rest)))),
            ("warning", _) => self.warnings.push(self.files.error(place, spell(rest))),
            // Errors point into the files that were read, where their text can be shown.
            ("line", _) => {}
            (name, _) => {
                return Err((place, format!("`#{name}` is no directive, or lacks its argument")));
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
        let line = self.macros.expand_condition(rest, &self.files)?;
        evaluate_condition(&line, STAGE).ok_or_else(|| {
            let cause = match line.iter().any(|token| token.is(STAGE)) {
                true => format!(
                    "`{STAGE}` has no value, since a file is preprocessed once for all stages; \
                     test a macro of your own, from `.define(..)`"
                ),
                false => "this condition is no constant expression, or divides by zero".to_owned(),
            };
            (directive.place, cause)
        })
    }

    fn include(
        &mut self,
        includer: &Path,
        place: Place,
        rest: &[Token],
        depth: usize,
    ) -> Result<(), Fault> {
        let is_computed = rest.first().is_some_and(Token::is_word);
        let spelt =
            if is_computed { spell(&self.macros.expand(rest, &self.files)?) } else { spell(rest) };
        let between =
            |open, close| Some(spelt.strip_prefix(open)?.split_once(close)?.0.replace('\\', "/"));
        let (name, beside) = match (between('"', '"'), between('<', '>')) {
            (Some(name), _) => (name, includer.parent()),
            (_, Some(name)) => (name, None),
            _ => return Err((place, "`#include` needs \"a file\" or <a file>".into())),
        };
        if depth == MAX_INCLUDE_DEPTH {
            let message = format!(
                "headers nest more than {MAX_INCLUDE_DEPTH} deep: does `{name}` include itself, with no guard?"
            );
            return Err((place, message));
        }
        let folders = beside.into_iter().chain(self.unit.include_dirs.iter().map(PathBuf::as_path));
        let path = folders.map(|folder| tidy(&folder.join(&name))).find(|path| path.is_file());
        let path = path.ok_or_else(|| {
            (place, format!("cannot find the header `{name}`; add its folder with `.include(..)`"))
        })?;
        let tokens = self.load(&path, !name.starts_with("port/"), place)?;
        if tokens.first().is_some_and(|first| self.once.contains(&first.place.file)) {
            return Ok(());
        }
        self.file(&path, &tokens, depth + 1)
    }
}

/// `path` without `.` and `..`, where that names the same file, so that a header has one name.
fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir && !tidied.is_symlink() && tidied.file_name().is_some()
        {
            tidied.pop();
        } else {
            tidied.push(component);
        }
    }
    tidied
}
