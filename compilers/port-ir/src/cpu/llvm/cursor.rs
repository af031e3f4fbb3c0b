//! Reading words, names, types and attributes from a line.

use crate::ir::{Passing, Type};
use crate::syntax;
use std::ops::RangeInclusive;

/// The lanes that a vector may have, and the bits of an integer.
const WIDTHS: RangeInclusive<u64> = 1..=4096;

pub(super) struct Cursor<'a> {
    /// With no space at its start.
    pub rest: &'a str,
    /// Put before numbered names, which would have to stay in sequence.
    numbered: &'a str,
    /// Whether a pointer has said what it points to.
    pub saw_typed_pointer: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(numbered: &'a str) -> Self {
        Self { rest: "", numbered, saw_typed_pointer: false }
    }

    pub fn start(&mut self, text: &'a str) -> &mut Self {
        self.rest = text.trim_ascii_start();
        self
    }

    /// A cursor on another text of the same module.
    pub fn nested<'b>(&'b self, text: &'b str) -> Cursor<'b> {
        Cursor { rest: text.trim_ascii_start(), ..*self }
    }

    pub fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.start(rest);
        taken
    }

    /// Passes `punctuation` if it comes next.
    pub fn eat(&mut self, punctuation: &str) -> bool {
        self.rest.strip_prefix(punctuation).map(|rest| self.start(rest)).is_some()
    }

    pub fn expect(&mut self, punctuation: &str) -> Option<()> {
        self.eat(punctuation).then_some(())
    }

    /// The keyword or number that comes next; empty if there is none.
    pub fn peek(&self) -> &'a str {
        let (bytes, mut length) = (self.rest.as_bytes(), 0);
        while let Some(b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' | b'-' | b'+') =
            bytes.get(length)
        {
            length += 1;
        }
        &self.rest[..length]
    }

    pub fn word(&mut self) -> &'a str {
        self.take(self.peek().len())
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek() == word && self.eat(word)
    }

    pub fn number(&mut self) -> Option<u64> {
        self.word().parse().ok()
    }

    /// An alignment, small enough to add up.
    pub fn alignment(&mut self) -> Option<u64> {
        self.number().filter(|align| align.is_power_of_two() && *align <= 1 << 32)
    }

    /// The name of a value or a block. Its prefix keeps it from any that a pass makes, and makes a
    /// number a name.
    pub fn local(&mut self) -> String {
        let name = self.take(syntax::name(self.rest).len());
        if name.starts_with('"') {
            ["v", &syntax::unquote(name)].concat()
        } else {
            ["v", name].concat()
        }
    }

    /// The name of a symbol or a type.
    pub fn name(&mut self) -> String {
        let name = self.take(syntax::name(self.rest).len());
        match name.as_bytes().first() {
            Some(b'"') => syntax::unquote(name),
            Some(b'0'..=b'9') => [self.numbered, name].concat(),
            _ => name.to_owned(),
        }
    }

    /// What is inside the brackets that come next.
    pub fn bracketed(&mut self) -> Option<&'a str> {
        let (inside, rest) = syntax::bracketed(self.rest)?;
        self.start(rest);
        Some(inside)
    }

    /// All up to the next comma, or to the bracket that closes a list.
    pub fn item(&mut self) -> Option<&'a str> {
        let item = syntax::split(self.rest).next().filter(|item| self.rest.starts_with(item))?;
        Some(self.take(item.len()))
    }

    /// Items between commas, up to and past `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    /// The words that stand before a type, without their arguments.
    pub fn words_before_type(&mut self) -> Option<Vec<&'a str>> {
        let mut words = Vec::new();
        while !self.peek().is_empty() && scalar(self.peek()).is_none() {
            let word = self.word();
            if word == "align" {
                self.number()?;
            } else if self.rest.starts_with('(') {
                self.bracketed()?;
            }
            words.push(word);
        }
        Some(words)
    }

    pub fn address_space(&mut self) -> Option<u64> {
        if self.eat_word("addrspace") { self.bracketed()?.parse().ok() } else { Some(0) }
    }

    pub fn ty(&mut self) -> Option<Type> {
        let mut ty = self.unpointed_type()?;
        loop {
            let before = self.rest;
            if self.rest.starts_with('(') {
                self.bracketed()?;
            }
            let space = if self.rest.starts_with('a') { self.address_space()? } else { 0 };
            if !self.eat("*") {
                self.rest = before;
                return Some(ty);
            }
            (ty, self.saw_typed_pointer) = (Type::Pointer(space), true);
        }
    }

    fn unpointed_type(&mut self) -> Option<Type> {
        if self.eat("%") {
            return Some(Type::Named(self.name()));
        }
        for (open, close, packed) in [("<{", "}>", true), ("{", "}", false)] {
            if self.eat(open) {
                return Some(Type::Struct { fields: self.list(close, Self::ty)?, packed });
            }
        }
        if self.eat("<") {
            let (count, lane) = self.sequence(">")?;
            return WIDTHS.contains(&count).then_some(Type::Vector(count, lane));
        }
        if self.eat("[") {
            return self.sequence("]").map(|(count, element)| Type::Array(count, element));
        }
        match self.word() {
            "ptr" => self.address_space().map(Type::Pointer),
            // An event, an image or a sampler, which older clang has a pointer for.
            "target" => self.bracketed().map(|_| Type::POINTER),
            word => scalar(word),
        }
    }

    fn sequence(&mut self, close: &str) -> Option<(u64, Box<Type>)> {
        let count = self.number()?;
        self.eat_word("x").then_some(())?;
        let element = Box::new(self.ty()?);
        self.expect(close).map(|()| (count, element))
    }

    /// The attributes of a parameter or an argument, up to a word that `starts_value`. Those that
    /// no pass asks for only ever allow optimisations, and are dropped.
    pub fn passing(&mut self, starts_value: impl Fn(&str) -> bool) -> Option<Passing> {
        let mut passing = Passing::default();
        while self.rest.starts_with(char::is_alphabetic) && !starts_value(self.peek()) {
            match self.word() {
                "" => return None,
                "align" => passing.align = Some(self.alignment()?),
                "readonly" => passing.is_read_only = true,
                "noalias" => passing.is_unaliased = true,
                "dereferenceable" => passing.readable = self.bracketed()?.parse().ok(),
                "byval" => {
                    self.expect("(")?;
                    passing.by_value = self.list(")", Self::ty)?.pop();
                }
                _ if self.rest.starts_with('(') => _ = self.bracketed()?,
                _ => {}
            }
        }
        Some(passing)
    }
}

/// The type that a word starts.
fn scalar(word: &str) -> Option<Type> {
    Some(match word {
        "void" => Type::Void,
        "metadata" => Type::Metadata,
        "half" => Type::Float(16),
        "float" => Type::Float(32),
        "double" => Type::Float(64),
        "ptr" | "target" => Type::POINTER,
        _ => Type::Integer(word.strip_prefix('i')?.parse().ok().filter(|it| WIDTHS.contains(it))?),
    })
}
