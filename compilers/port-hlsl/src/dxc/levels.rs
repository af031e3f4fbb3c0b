//! Finds its way about tokens by their brackets, without parsing them.

use crate::text::source::{MAX_NESTING, Origins, Tokens};
use crate::text::token::Token;
use port_model::Location;
use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

pub(super) struct Source {
    pub origins: Origins,
    pub tokens: Vec<Token>,
    partners: Vec<usize>,
    templates: HashSet<Rc<str>>,
}

impl Source {
    pub fn new(Tokens { origins, tokens, partners }: Tokens) -> Self {
        Self { templates: template_names(&tokens), origins, tokens, partners }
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
        self.origins.location(self.tokens[index].place)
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
