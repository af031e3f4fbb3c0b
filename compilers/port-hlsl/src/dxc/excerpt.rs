//! The part of a file that one run of a compiler needs. Were every run given the whole file, the
//! time would grow with the square of the number of entry points.
//!
//! Names are matched as words, with no regard to scope or overloads, so an excerpt may hold too
//! much but never too little.

use super::levels::{Source, is_resource};
use super::scan::Declarations;
use crate::text::token::Kind;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

pub(super) struct Excerpts<'a> {
    source: &'a Source,
    items: &'a [Range<usize>],
    /// The items that matter only where one of their names is used.
    by_name: HashMap<&'a str, Vec<usize>>,
    /// All other items.
    fixed: Vec<usize>,
}

impl<'a> Excerpts<'a> {
    pub fn new(source: &'a Source, declarations: &'a Declarations) -> Self {
        let items = &declarations.items[..];
        let item_of = |token: usize| items.partition_point(|item| item.end <= token);
        let mut names: Vec<usize> =
            declarations.functions.iter().map(|function| function.head.name).collect();
        let mut fixed = BTreeSet::new();
        for ty in &declarations.types {
            // An enum or a `using` may bring in names besides its own.
            if ty.enumerators.is_some() || source.text(ty.head.attributes.end) == "using" {
                fixed.insert(item_of(ty.head.name));
            } else {
                names.push(ty.head.name);
            }
        }
        for variable in &declarations.variables {
            let item = item_of(variable.head.name);
            let is_apart = |index| {
                let word = source.text(index);
                is_resource(word)
                    || word.starts_with("Sampler")
                    || ["static", "groupshared"].contains(&word)
            };
            if matches!(source.text(variable.ty.start), "cbuffer" | "tbuffer") {
                let ends_name = |&next: &usize| ";,:=[{".contains(source.text(next));
                names.extend(items[item].clone().skip(1).filter(ends_name).map(|next| next - 1));
            } else if variable.initialiser.is_empty() && variable.ty.clone().any(is_apart) {
                names.push(variable.head.name);
            } else {
                // An initialiser may have effects, and loose uniforms share one layout.
                fixed.insert(item);
            }
        }
        names.retain(|&name| source.tokens[name].is_word());

        let named: HashSet<usize> = names.iter().map(|&name| item_of(name)).collect();
        fixed.extend((0..items.len()).filter(|item| !named.contains(item)));
        let is_pragma = |&index: &usize| source.tokens[index].kind == Kind::Pragma;
        fixed.extend((0..source.tokens.len()).filter(is_pragma).map(item_of));
        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
        for name in names {
            by_name.entry(source.text(name)).or_default().push(item_of(name));
        }
        Self { source, items, by_name, fixed: fixed.into_iter().collect() }
    }

    /// The tokens of all that the declarations called `roots` may need, in order.
    pub fn around<'n>(&self, roots: impl Iterator<Item = &'n str>) -> Vec<Range<usize>> {
        let mut seen = HashSet::new();
        let mut called = |name: &str| {
            self.by_name.get_key_value(name).filter(|(name, _)| seen.insert(*name)).map(|it| it.1)
        };
        let mut pending = self.fixed.clone();
        pending.extend(roots.filter_map(&mut called).flatten());
        let mut kept = BTreeSet::new();
        while let Some(item) = pending.pop() {
            if kept.insert(item) {
                let words = self.items[item].clone().map(|index| self.source.text(index));
                pending.extend(words.filter_map(&mut called).flatten());
            }
        }
        kept.into_iter().map(|item| self.items[item].clone()).collect()
    }
}
