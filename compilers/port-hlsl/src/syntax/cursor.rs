//! The parser's place among the tokens, and what it remembers.

use super::ast::{Argument, Name, Span};
use crate::problem::Problem;
use crate::text::token::{Kind as TokenKind, Token};
use port_model::Kind;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// How deep the tree may be. Each operator of a chain such as `a + b + c` is one level.
pub(crate) const MAX_DEPTH: usize = 4096;

pub(super) type Parsed<T> = Result<T, Problem>;

/// What the parser must know of a name, to tell a cast or a template from arithmetic.
#[derive(Clone, Copy, Default)]
pub(crate) struct Meaning {
    pub is_type: bool,
    pub is_template: bool,
}

/// A template's arguments, and where the parser stands after them.
#[derive(Clone)]
pub(super) struct Bracketed {
    pub arguments: Vec<Argument>,
    pub at: usize,
    pub is_split: bool,
}

pub(crate) struct Parser<'a> {
    tokens: &'a [Token],
    pub(super) at: usize,
    /// Whether the first `>` of the token at `at` has been taken.
    pub(super) is_split: bool,
    /// Whether a `>` ends the present expression.
    pub(super) in_arguments: bool,
    depth: usize,
    /// Whether the code is the compiler's own, and so has no place.
    is_built_in: bool,
    built_in_meaning: fn(&str) -> Meaning,
    pub(super) names: FxHashMap<Rc<str>, Meaning>,
    /// What became of each `<` that might start arguments.
    pub(super) tried: FxHashMap<usize, Option<Bracketed>>,
    pub problems: Vec<Problem>,
}

impl<'a> Parser<'a> {
    pub fn new(
        tokens: &'a [Token],
        is_built_in: bool,
        built_in_meaning: fn(&str) -> Meaning,
    ) -> Self {
        Self {
            tokens,
            at: 0,
            is_split: false,
            in_arguments: false,
            depth: 0,
            is_built_in,
            built_in_meaning,
            names: FxHashMap::default(),
            tried: FxHashMap::default(),
            problems: Vec::new(),
        }
    }

    pub(super) fn meaning(&self, name: &str) -> Meaning {
        self.names.get(name).copied().unwrap_or_else(|| (self.built_in_meaning)(name))
    }

    pub(super) fn token(&self) -> Option<&'a Token> {
        self.tokens.get(self.at)
    }

    /// The text of the next token; empty at the end.
    #[inline(always)]
    pub(super) fn peek(&self) -> &'a str {
        match self.at < self.tokens.len() {
            true if self.is_split => &self.tokens[self.at].text[1..],
            true => &self.tokens[self.at].text,
            false => "",
        }
    }

    pub(super) fn ahead(&self, distance: usize) -> &'a str {
        self.tokens.get(self.at + distance).map_or("", |token| &token.text)
    }

    pub(super) fn is_word(&self, distance: usize) -> bool {
        self.tokens.get(self.at + distance).is_some_and(|token| token.kind == TokenKind::Word)
    }

    #[inline(always)]
    pub(super) fn advance(&mut self) {
        (self.at, self.is_split) = (self.at + 1, false);
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let is_there = self.peek() == text;
        if is_there {
            self.advance();
        }
        is_there
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed<()> {
        match self.eat(text) {
            true => Ok(()),
            // What is missing belongs after the last token, which may be on an earlier line.
            false if text == ";" => {
                Err(Problem::new(Kind::Syntax, "expected `;` after this", self.since(self.at - 1)))
            }
            false => Err(self.expected(&format!("`{text}`"))),
        }
    }

    pub(super) fn expected(&self, what: &str) -> Problem {
        let found = if self.token().is_some() {
            format!("`{}`", self.peek())
        } else {
            "the end of the file".into()
        };
        Problem::new(Kind::Syntax, format!("expected {what}, found {found}"), self.here())
    }

    pub(super) fn here(&self) -> Span {
        let at = self.at.min(self.tokens.len().saturating_sub(1)) as u32;
        if self.is_built_in { Span::NONE } else { Span { first: at, last: at } }
    }

    /// The span from the token `start` to the last one taken.
    pub(super) fn since(&self, start: usize) -> Span {
        let last = (self.at + usize::from(self.is_split)).saturating_sub(1).max(start);
        if self.is_built_in { Span::NONE } else { Span { first: start as u32, last: last as u32 } }
    }

    pub(super) fn name(&mut self) -> Parsed<Name> {
        match self.token() {
            Some(token) if token.kind == TokenKind::Word && !is_keyword(&token.text) => {
                let name = Name { text: token.text.clone(), span: self.here() };
                self.advance();
                Ok(name)
            }
            _ => Err(self.expected("a name")),
        }
    }

    /// Counts one more level of the tree, until [`nested`](Self::nested) returns.
    pub(super) fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        match self.depth > MAX_DEPTH {
            true => Err(Problem::new(
                Kind::Limit,
                format!("this is nested more than {MAX_DEPTH} deep"),
                self.here(),
            )),
            false => Ok(()),
        }
    }

    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        let parsed = self.deepen().and_then(|()| parse(self));
        self.depth = depth;
        parsed
    }

    /// Parses what stands in brackets, where `>` is an operator again.
    pub(super) fn enclosed<T>(
        &mut self,
        close: &str,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        let outer = std::mem::take(&mut self.in_arguments);
        let parsed = parse(self);
        self.in_arguments = outer;
        let parsed = parsed?;
        self.expect(close).map(|()| parsed)
    }

    /// Items between commas, up to and with `close`.
    pub(super) fn list<T>(
        &mut self,
        close: &str,
        item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.enclosed(close, |this| {
            let mut items = Vec::new();
            while this.peek() != close || close == ")" && !items.is_empty() {
                items.push(item(this)?);
                if !this.eat(",") {
                    break;
                }
            }
            Ok(items)
        })
    }

    /// Goes back to where it was unless `parse` gives something.
    pub(super) fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = (self.at, self.is_split, self.problems.len());
        parse(self).or_else(|| {
            (self.at, self.is_split) = (start.0, start.1);
            self.problems.truncate(start.2);
            None
        })
    }

    /// Parses up to a `}` or the end. After a mistake, goes on with the next statement or item.
    pub(super) fn sequence<T>(&mut self, parse: impl Fn(&mut Self) -> Parsed<Option<T>>) -> Vec<T> {
        let mut all = Vec::new();
        while !matches!(self.peek(), "}" | "") {
            let start = self.at;
            match self.nested(&parse) {
                Ok(parsed) => all.extend(parsed),
                Err(problem) => {
                    self.problems.push(problem);
                    self.skip_from(start);
                }
            }
        }
        all
    }

    /// Goes past the first `;` or `}` that is on the level of `start` and not before the mistake.
    fn skip_from(&mut self, start: usize) {
        let (mistake, mut level) = (self.at, 0);
        (self.at, self.is_split, self.in_arguments) = (start, false, false);
        loop {
            let text = self.peek();
            match text {
                "" => return,
                "}" if level == 0 => return,
                "(" | "[" | "{" => level += 1,
                ")" | "]" | "}" => level -= 1,
                _ => {}
            }
            self.advance();
            if level <= 0 && self.at > mistake && matches!(text, ";" | "}") && self.peek() != "else"
            {
                return;
            }
        }
    }
}

fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "if" | "else"
            | "for"
            | "while"
            | "do"
            | "switch"
            | "case"
            | "default"
            | "return"
            | "break"
            | "continue"
            | "discard"
            | "struct"
            | "enum"
            | "typedef"
            | "namespace"
            | "template"
            | "operator"
            | "const"
            | "static"
            | "sizeof"
            | "cbuffer"
            | "using"
            | "inout"
            | "groupshared"
    )
}
