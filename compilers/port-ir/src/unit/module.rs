//! A translation unit, and its functions and variables.

use super::node::{Files, Metadata, Node};
use crate::syntax;
use port_model::Location;
use std::collections::HashMap;

/// One translation unit.
pub struct Module<'a> {
    metadata: Metadata<'a>,
    /// The first line of each function and variable.
    symbols: Vec<&'a str>,
    attributes: HashMap<&'a str, &'a str>,
    /// The `!dbg` node of the first instruction that names each symbol.
    first_uses: HashMap<&'a str, &'a str>,
}

impl<'a> Module<'a> {
    /// Finds the lines of `text`, whose source files `files` names.
    pub fn parse(text: &'a str, files: &'a dyn Files) -> Self {
        let (mut nodes, mut symbols) = (Vec::new(), Vec::new());
        let (mut attributes, mut first_uses) = (HashMap::new(), HashMap::new());
        for line in text.lines() {
            if let Some(rest) = line.strip_prefix('!') {
                if let Some((id, node)) = rest.split_once(' ')
                    && let Some(node) = node.strip_prefix("= ")
                    && let Ok(id) = id.parse()
                {
                    nodes.push((id, node.strip_prefix("distinct ").unwrap_or(node)));
                }
            } else if ["@", "define ", "declare "].iter().any(|start| line.starts_with(start)) {
                symbols.push(line);
            } else if let Some(rest) = line.strip_prefix("attributes ") {
                attributes.extend(rest.split_once(" = "));
            } else if let Some((instruction, node)) = line.split_once("!dbg ") {
                for mention in instruction.split('@').skip(1) {
                    let node = node.split(',').next().unwrap_or(node);
                    first_uses.entry(syntax::name(mention)).or_insert(node);
                }
            }
        }
        Self { metadata: Metadata::new(nodes, files), symbols, attributes, first_uses }
    }

    /// The node that a reference such as `!12` leads to.
    pub fn node<'b>(&'b self, reference: &'b str) -> Option<Node<'b>> {
        self.metadata.node(reference)
    }

    /// Every node of a kind, such as `DIMacroFile`.
    pub fn nodes(&'a self, kind: &'a str) -> impl Iterator<Item = Node<'a>> {
        self.metadata.all().filter(move |node| node.is(kind))
    }

    /// The functions and variables, without LLVM's own.
    pub fn symbols(&'a self) -> impl Iterator<Item = Symbol<'a>> {
        let symbols = self.symbols.iter().filter_map(|&line| {
            let (before, rest) = line.split_once('@')?;
            let spelling = syntax::name(rest);
            Some(Symbol {
                module: self,
                line,
                before,
                spelling,
                after: rest.get(spelling.len()..)?,
            })
        });
        symbols.filter(|symbol| !symbol.spelling.trim_start_matches('"').starts_with("llvm."))
    }
}

/// Who may see a symbol, and who defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Another file must define it.
    Undefined,
    /// `static`.
    Private,
    /// Another file's definition may replace this one.
    Weak,
    /// It is the one definition.
    Strong,
}

/// A function or a global variable.
#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    module: &'a Module<'a>,
    /// Its whole first line.
    pub line: &'a str,
    /// Its name as the IR spells it, with any quotes.
    pub spelling: &'a str,
    before: &'a str,
    after: &'a str,
}

impl<'a> Symbol<'a> {
    /// Its name, without quotes or escapes.
    pub fn name(&self) -> String {
        syntax::unquote(self.spelling)
    }

    /// Whether it is a function, and no variable.
    pub fn is_function(&self) -> bool {
        !self.before.is_empty()
    }

    /// Whether `keyword` stands before a function's name or a variable's type.
    pub fn has(&self, keyword: &str) -> bool {
        let words = if self.is_function() { self.before } else { self.after };
        let mut words = words.split(' ');
        words.find(|word| [keyword, "global", "constant"].contains(word)) == Some(keyword)
    }

    /// Who may see it.
    pub fn linkage(&self) -> Linkage {
        let any = |keywords: &[&str]| keywords.iter().any(|keyword| self.has(keyword));
        if any(&["declare", "external", "extern_weak"]) {
            Linkage::Undefined
        } else if any(&["internal", "private"]) {
            Linkage::Private
        } else if any(&["weak", "common", "linkonce_odr", "available_externally"]) {
            Linkage::Weak
        } else {
            Linkage::Strong
        }
    }

    /// Whether a function has this attribute, such as `inlinehint`.
    pub fn has_attribute(&self, attribute: &str) -> bool {
        let mut groups = self.after.split(' ').filter_map(|word| self.module.attributes.get(word));
        groups.any(|group| group.split(' ').any(|word| word == attribute))
    }

    /// The section that the source puts it in.
    pub fn section(&self) -> Option<String> {
        let (_, rest) = self.after.rsplit_once(" section \"")?;
        Some(syntax::unquote(rest.split('"').next()?))
    }

    /// The text of each of a function's parameters.
    pub fn parameters(&self) -> Vec<&'a str> {
        syntax::list(self.after)
    }

    /// A variable's type and initial value.
    pub fn initializer(&self) -> Option<&'a str> {
        let splits = [" constant ", " global "].map(|keyword| self.after.split_once(keyword));
        let (_, rest) = splits.into_iter().flatten().min_by_key(|(before, _)| before.len())?;
        syntax::split(rest).next()
    }

    /// The metadata that is attached under `name`, such as `kernel_arg_name`.
    pub fn attachment(&self, name: &str) -> Option<Node<'a>> {
        let (_, rest) = self.line.rsplit_once(&format!("!{name} "))?;
        self.module.metadata.node(rest.split([' ', ',']).next()?)
    }

    /// Its `DISubprogram` or `DIGlobalVariable`.
    pub fn debug(&self) -> Option<Node<'a>> {
        let node = self.attachment("dbg")?;
        Some(node.child("var").unwrap_or(node))
    }

    /// Where the source declares it.
    pub fn location(&self) -> Option<Location> {
        self.debug()?.location()
    }

    /// Where an instruction first names it.
    pub fn first_use(&self) -> Option<Location> {
        let place = self.module.metadata.node(self.module.first_uses.get(self.spelling)?)?;
        let file = place.child("scope")?.file()?;
        let number = |field| u32::try_from(place.number(field)).ok();
        Some(Location::new(file, number("line")?).spanning(number("column")?, 0))
    }
}
