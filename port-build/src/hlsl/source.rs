//! A preprocessed file: its tokens, their brackets, and the files that they came from.

use super::token::{Place, Token};
use port_model::{Diagnostic, Location};
use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

const MAX_NESTING: usize = 256;

#[derive(Default)]
pub(super) struct Files(pub Vec<File>);

pub(super) struct File {
    pub name: String,
    /// Whether it is the user's, rather than one of Port's headers.
    pub is_own: bool,
}

impl Files {
    pub fn location(&self, place: Place) -> Location {
        Location::new(&self.0[place.file as usize].name, place.line)
    }

    pub fn error(&self, place: Place, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self.location(place), "")
    }
}

pub(super) struct Source {
    /// The file itself comes first.
    pub files: Files,
    pub tokens: Vec<Token>,
    /// For each bracket, the index of the one that matches it; for other tokens, their own.
    partners: Vec<usize>,
    templates: HashSet<Rc<str>>,
}

impl Source {
    pub fn new(files: Files, tokens: Vec<Token>) -> Result<Self, Diagnostic> {
        let mut partners: Vec<usize> = (0..tokens.len()).collect();
        let mut open: Vec<usize> = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            let wanted = match &*token.text {
                "(" | "[" | "{" if open.len() == MAX_NESTING => {
                    return Err(files.error(
                        token.place,
                        format!("brackets nest more than {MAX_NESTING} deep"),
                    ));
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
                    return Err(files
                        .error(tokens[start].place, message)
                        .at(files.location(token.place), remark));
                }
                _ => {
                    return Err(
                        files.error(token.place, format!("this `{}` closes nothing", token.text))
                    );
                }
            }
        }
        match open.pop().map(|start| &tokens[start]) {
            Some(token) => {
                Err(files.error(token.place, format!("this `{}` is not closed", token.text)))
            }
            None => Ok(Self { templates: template_names(&tokens), files, tokens, partners }),
        }
    }

    /// The text of a token; empty past either end, where `wrapping_sub` may lead.
    pub fn text(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| &token.text)
    }

    pub fn before(&self, index: usize) -> &str {
        self.text(index.wrapping_sub(1))
    }

    pub fn partner(&self, index: usize) -> usize {
        self.partners.get(index).copied().unwrap_or(index)
    }

    pub fn location(&self, index: usize) -> Location {
        self.files.location(self.tokens[index].place)
    }

    /// Whether `word` is among the tokens in `range`.
    pub fn has(&self, range: Range<usize>, word: &str) -> bool {
        range.into_iter().any(|index| self.text(index) == word)
    }

    /// The tokens of `range`, each after a space.
    pub fn join(&self, range: impl Iterator<Item = usize>) -> String {
        range.flat_map(|index| [" ", self.text(index)]).collect()
    }

    /// The indices from `start` to the end of the brackets around it, without what is inside
    /// further brackets or template arguments.
    pub fn level(&self, start: usize) -> impl Iterator<Item = usize> {
        let next =
            |&index: &usize| Some(self.template_end(index).unwrap_or(self.partner(index)) + 1);
        std::iter::successors(Some(start), next)
            .take_while(|&index| index < self.tokens.len() && self.partner(index) >= index)
    }

    /// The first of `texts` on the [`level`](Self::level) of `start`, or else the level's end.
    pub fn find(&self, start: usize, texts: &[&str]) -> usize {
        let mut end = start;
        for index in self.level(start) {
            if self.tokens[index].is_any(texts) {
                return index;
            }
            end = self.template_end(index).unwrap_or(self.partner(index)) + 1;
        }
        end
    }

    /// The items between commas in the brackets that open at `open`.
    pub fn list(&self, open: usize) -> Vec<Range<usize>> {
        let (mut items, mut start) = (Vec::new(), open + 1);
        while start < self.partner(open) {
            let end = self.find(start, &[","]);
            items.push(start..end);
            start = end + 1;
        }
        items
    }

    /// The `>` that matches a `<` after a template's name.
    pub fn template_end(&self, open: usize) -> Option<usize> {
        if self.text(open) != "<" || !self.is_template(self.before(open)) {
            return None;
        }
        let mut depth = 0;
        for (index, token) in self.tokens.iter().enumerate().skip(open).take(MAX_NESTING) {
            depth += match &*token.text {
                "<" => 1,
                ">" => -1,
                ">>" => -2,
                ";" | "{" | "}" => return None,
                _ if self.partner(index) < open => return None,
                _ => 0,
            };
            if depth <= 0 {
                return Some(index);
            }
        }
        None
    }

    /// Whether the token at `index` is the `>` after a template's arguments.
    #[cfg(feature = "hlsl")]
    pub fn ends_template(&self, index: usize) -> bool {
        self.text(index).starts_with('>')
            && (index.saturating_sub(MAX_NESTING)..index)
                .any(|open| self.template_end(open) == Some(index))
    }

    fn is_template(&self, name: &str) -> bool {
        const BUILT_IN: [&str; 5] = ["template", "vector", "matrix", "SubpassInput", "RayQuery"];
        is_resource(name) || BUILT_IN.contains(&name) || self.templates.contains(name)
    }
}

/// Whether `name` looks like that of a built-in buffer or texture type.
pub(super) fn is_resource(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && (name.ends_with("Buffer") || name.contains("Texture"))
}

/// The names of the templates that `tokens` declare.
fn template_names(tokens: &[Token]) -> HashSet<Rc<str>> {
    let name = |rest: &[Token]| {
        let is_after_name =
            |pair: &&[Token]| pair[0].is_word() && pair[1].is_any(&["(", "{", ":", ";"]);
        Some(rest.windows(2).find(is_after_name)?[0].text.clone())
    };
    tokens.split(|token| token.is("template")).skip(1).filter_map(name).collect()
}
