//! As much of LLVM's textual IR as it takes to rearrange a function. Instructions stay text.

mod flow;
mod instruction;
mod types;

pub(super) use flow::{Divergence, Graph, reach};
pub(super) use instruction::{Instruction, Operand};
pub(super) use types::{Type, Types};

use std::fmt;

/// A module as clang prints it.
pub(super) struct Module {
    /// Everything but function definitions.
    pub lines: Vec<String>,
    pub functions: Vec<Function>,
    pub types: Types,
}

pub(super) struct Function {
    /// Without its `@`.
    pub name: String,
    /// What stands between `define` and the name.
    pub head: String,
    /// Each as its type, attributes and name.
    pub parameters: Vec<String>,
    /// Attributes and metadata.
    pub tail: String,
    /// The first is the entry.
    pub blocks: Vec<Block>,
}

pub(super) struct Block {
    /// With its `%`.
    pub label: String,
    /// The last is the terminator.
    pub instructions: Vec<Instruction>,
}

impl Module {
    pub fn parse(text: &str) -> Self {
        let (mut others, mut functions, mut lines) = (Vec::new(), Vec::new(), text.lines());
        // Each reading of a module names its numbered values afresh.
        let prefix = (0..)
            .map(|round| format!("%.v{round}_"))
            .find(|it| !text.contains(it))
            .unwrap_or_default();
        while let Some(line) = lines.next() {
            match line.strip_prefix("define ") {
                Some(header) => functions.extend(Function::parse(
                    header,
                    &prefix,
                    lines.by_ref().take_while(|it| *it != "}"),
                )),
                None => others.push(line.to_owned()),
            }
        }
        Self { types: Types::new(&others), lines: others, functions }
    }
}

impl Function {
    fn parse<'a>(header: &str, prefix: &str, body: impl Iterator<Item = &'a str>) -> Option<Self> {
        let name_numbers = |text: &str| name_numbers(text, prefix);
        let (head, rest) = header.split_once('@')?;
        let (name, rest) = rest.split_at(name_length(rest));
        let (parameters, tail) = bracketed(rest)?;
        let parameters: Vec<_> = split_commas(parameters).map(name_numbers).collect();
        // An entry block without a label takes the number after the unnamed parameters.
        let unnamed = parameters.iter().filter(|it| it.contains(prefix)).count();
        let mut blocks = vec![Block::new(format!("{prefix}{unnamed}"))];
        let mut pending = String::new();
        for line in body.filter(|line| !line.is_empty()) {
            if !line.starts_with(' ') {
                let label = name_numbers(&format!("%{}", &line[..name_length(line)]));
                blocks.pop_if(|block| block.instructions.is_empty());
                blocks.push(Block::new(label));
                continue;
            }
            pending += line;
            // The cases of a `switch` take a line each.
            if !pending.starts_with("  switch ") || line.contains(']') {
                blocks.last_mut()?.push(name_numbers(std::mem::take(&mut pending).trim()));
            }
        }
        let tail = tail.trim_end_matches('{').trim().to_owned();
        Some(Self { name: name.to_owned(), head: head.trim().to_owned(), parameters, tail, blocks })
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    pub fn parameter_names(&self) -> impl Iterator<Item = &str> {
        self.parameters.iter().filter_map(|parameter| parameter.rsplit(' ').next())
    }
}

impl Block {
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), instructions: Vec::new() }
    }

    pub fn push(&mut self, line: impl AsRef<str>) {
        self.instructions.push(Instruction::parse(line.as_ref()));
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        self.functions.iter().try_for_each(|function| function.fmt(f))
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "define {} @{}({}) {} {{",
            self.head,
            self.name,
            self.parameters.join(", "),
            self.tail
        )?;
        for block in &self.blocks {
            writeln!(f, "{}:", &block.label[1..])?;
            block.instructions.iter().try_for_each(|instruction| writeln!(f, "  {instruction}"))?;
        }
        writeln!(f, "}}")
    }
}

/// The bytes of the name, quoted or not, that `text` starts with.
pub(super) fn name_length(text: &str) -> usize {
    match text.strip_prefix('"') {
        Some(rest) => rest.find('"').map_or(text.len(), |end| end + 2),
        None => text
            .find(|c: char| !c.is_ascii_alphanumeric() && !"-$._".contains(c))
            .unwrap_or(text.len()),
    }
}

/// Where each name with the prefix `sigil` stands in `text`, prefix included. Strings are skipped.
pub(super) fn names(text: &str, sigil: char) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        loop {
            let start = next + text[next..].find([sigil, '"'])?;
            if text[start..].starts_with('"') {
                next = start + name_length(&text[start..]);
            } else {
                next = start + 1 + name_length(&text[start + 1..]);
                return Some((start, &text[start..next]));
            }
        }
    })
}

/// `text` with those of its names replaced for which `new` has another.
pub(super) fn rename(
    text: &str,
    sigil: char,
    mut new: impl FnMut(&str) -> Option<String>,
) -> String {
    let (mut renamed, mut done) = (String::with_capacity(text.len()), 0);
    for (start, name) in names(text, sigil) {
        if let Some(new) = new(name) {
            renamed.extend([&text[done..start], &new]);
            done = start + name.len();
        }
    }
    renamed + &text[done..]
}

/// Numbered values must stay in sequence, so they are given names.
fn name_numbers(text: &str, prefix: &str) -> String {
    rename(text, '%', |name| {
        name[1..].parse::<u32>().ok().map(|number| format!("{prefix}{number}"))
    })
}

/// Each character outside brackets and strings, and each outermost closing bracket.
fn outermost(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut quoted) = (0, false);
    text.char_indices().filter(move |&(_, c)| {
        match c {
            '"' => quoted = !quoted,
            '(' | '[' | '{' | '<' if !quoted => depth += 1,
            ')' | ']' | '}' | '>' if !quoted => depth -= 1,
            _ => {}
        }
        depth == 0 && !quoted
    })
}

/// What is inside the bracket that `text` starts with, and what follows it.
pub(super) fn bracketed(text: &str) -> Option<(&str, &str)> {
    let (end, _) = outermost(text).next()?;
    Some((text.get(1..end)?, &text[end + 1..]))
}

/// The trimmed parts of `text` between the `separator`s that are outside brackets.
pub(super) fn split(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let ends = outermost(text).filter(move |(_, c)| *c == separator).map(|(at, _)| at);
    let parts = ends
        .chain([text.len()])
        .scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end]));
    parts.map(str::trim).filter(|part| !part.is_empty())
}

pub(super) fn split_commas(text: &str) -> impl Iterator<Item = &str> {
    split(text, ',')
}
