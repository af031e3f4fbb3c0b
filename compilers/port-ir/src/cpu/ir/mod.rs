//! As much of LLVM's textual IR as it takes to rearrange a function. Instructions stay text.

mod flow;
mod instruction;
mod types;

pub(super) use flow::{Divergence, Graph, reach};
pub(super) use instruction::{Instruction, Operand};
pub(super) use types::{Type, Types};

use crate::syntax;
use port_model::Diagnostic;
use std::collections::HashSet;
use std::fmt;

/// A module as clang prints it.
pub(super) struct Module {
    /// Everything but function definitions.
    pub lines: Vec<String>,
    pub functions: Vec<Function>,
    pub types: Types,
    /// The functions that `lines` declare.
    declared: HashSet<String>,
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
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let (mut others, mut functions, mut lines) = (Vec::new(), Vec::new(), text.lines());
        // Each reading of a module names its numbered values afresh.
        let mut prefixes = (0..).map(|round| format!("%.v{round}_"));
        let prefix = prefixes.find(|it| !text.contains(it)).unwrap_or_default();
        while let Some(line) = lines.next() {
            let Some(header) = line.strip_prefix("define ") else {
                others.push(line.to_owned());
                continue;
            };
            let body = lines.by_ref().take_while(|it| *it != "}");
            let function = Function::parse(header, &prefix, body).filter(Function::is_whole);
            functions.push(function.ok_or_else(|| {
                Diagnostic::new(format!("Port cannot read what clang made of `{header}`"))
            })?);
        }
        let declared = declarations(text).map(str::to_owned).collect();
        Ok(Self { types: Types::new(&others), lines: others, functions, declared })
    }

    /// Adds a function's declaration, unless it has one.
    pub fn declare(&mut self, line: &str) {
        if declarations(line).all(|name| self.declared.insert(name.to_owned())) {
            self.lines.push(line.to_owned());
        }
    }
}

impl Function {
    fn parse<'a>(header: &str, prefix: &str, body: impl Iterator<Item = &'a str>) -> Option<Self> {
        let name_numbers = |text: &str| name_numbers(text, prefix);
        let (head, rest) = header.split_once('@')?;
        let (name, rest) = rest.split_at(syntax::name(rest).len());
        let (parameters, tail) = syntax::bracketed(rest)?;
        let parameters: Vec<_> = syntax::split(parameters).map(name_numbers).collect();
        // An entry block without a label takes the number after the unnamed parameters.
        let unnamed = parameters.iter().filter(|it| it.contains(prefix)).count();
        let mut blocks = vec![Block::new(format!("{prefix}{unnamed}"))];
        let mut pending = String::new();
        for line in body.filter(|line| !line.is_empty()) {
            if !line.starts_with(' ') {
                let label = name_numbers(&format!("%{}", syntax::name(line)));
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

    /// Whether each block has a label of its own and a terminator, and no other label is named.
    fn is_whole(&self) -> bool {
        let labels: HashSet<&str> = self.blocks.iter().map(|block| &*block.label).collect();
        let is_ended = |block: &Block| {
            let last = block.instructions.last().map(Instruction::opcode);
            matches!(last, Some("br" | "switch" | "ret" | "unreachable"))
        };
        let phis = self.instructions().filter(|it| it.opcode() == "phi");
        let sources = phis.flat_map(Instruction::incoming).map(|(_, label)| label);
        let mut named = self.instructions().flat_map(Instruction::targets).chain(sources);
        labels.len() == self.blocks.len()
            && self.blocks.iter().all(is_ended)
            && named.all(|label| labels.contains(label))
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

/// The functions that `text` declares, without their `@`.
pub(super) fn declarations(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| line.starts_with("declare "));
    lines.filter_map(symbol).map(|name| &name[1..])
}

/// The first global name of a line.
pub(super) fn symbol(line: &str) -> Option<&str> {
    syntax::names(line, '@').next().map(|(_, name)| name)
}

/// Numbered values must stay in sequence, so they are given names.
fn name_numbers(text: &str, prefix: &str) -> String {
    syntax::rename(text, '%', |name| {
        name[1..].parse::<u32>().ok().map(|number| format!("{prefix}{number}"))
    })
}
