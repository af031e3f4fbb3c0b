//! The paths that a Rust file names, and the names that it defines.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};

/// A path from the crate's root.
pub type Path = Vec<String>;

#[derive(Default)]
pub struct Source {
    /// What its code needs. A re-export needs nothing.
    pub needs: Vec<Path>,
    pub imports: BTreeMap<String, Path>,
    pub globs: Vec<Path>,
    pub defines: BTreeSet<String>,
}

const ITEMS: [&str; 7] = ["struct", "enum", "trait", "fn", "type", "const", "static"];

impl Source {
    pub fn new(module: &[String], tokens: TokenStream) -> Self {
        let mut source = Self::default();
        source.scan(module, tokens, true);
        source
    }

    fn scan(&mut self, module: &[String], tokens: TokenStream, is_top: bool) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let word = |at: usize| match tokens.get(at) {
            Some(TokenTree::Group(_)) | None => String::new(),
            Some(token) => token.to_string(),
        };
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let before = |steps| word(at.wrapping_sub(steps));
            let mut next = at + 1;
            match token {
                // A module's tests may use anything, and `quote!` holds another crate's code.
                TokenTree::Group(_) if before(2) == "mod" && before(1) == "tests" => {}
                TokenTree::Group(_) if before(1) == "!" && before(2).starts_with("quote") => {}
                TokenTree::Group(body) if before(2) == "mod" => {
                    self.scan(&[module, &[before(1)]].concat(), body.stream(), false);
                }
                TokenTree::Group(body) => self.scan(module, body.stream(), false),
                TokenTree::Ident(it) if it == "use" && word(next) != "<" => {
                    next = (at..tokens.len()).find(|&it| word(it) == ";").unwrap_or(tokens.len());
                    let is_export = before(1) == "pub" || before(2) == "pub";
                    self.import(module, Vec::new(), &tokens[at + 1..next], is_export);
                }
                TokenTree::Ident(_) if is_top && ITEMS.contains(&&*before(1)) => {
                    self.defines.insert(word(at));
                }
                TokenTree::Ident(_) => {
                    let mut path = vec![word(at)];
                    while word(next) == ":"
                        && word(next + 1) == ":"
                        && matches!(tokens.get(next + 2), Some(TokenTree::Ident(_)))
                    {
                        path.push(word(next + 2));
                        next += 3;
                    }
                    self.needs.extend((path.len() > 1).then(|| absolute(module, &path)));
                }
                _ => {}
            }
            at = next;
        }
    }

    fn import(&mut self, module: &[String], mut path: Path, tree: &[TokenTree], is_export: bool) {
        let is =
            |token: &TokenTree, sign| matches!(token, TokenTree::Punct(it) if it.as_char() == sign);
        let mut name = None;
        for (at, token) in tree.iter().enumerate() {
            match token {
                TokenTree::Group(list) if list.delimiter() == Delimiter::Brace => {
                    let list: Vec<_> = list.stream().into_iter().collect();
                    let branches = list.split(|it| is(it, ',')).filter(|it| !it.is_empty());
                    return branches
                        .for_each(|it| self.import(module, path.clone(), it, is_export));
                }
                TokenTree::Ident(it) if it == "as" => {
                    name = tree.get(at + 1).map(ToString::to_string);
                    break;
                }
                TokenTree::Ident(it) => path.push(it.to_string()),
                _ => {}
            }
        }
        let path = absolute(module, &path);
        self.needs.extend((!is_export).then(|| path.clone()));
        if tree.last().is_some_and(|it| is(it, '*')) {
            self.globs.push(path);
        } else if let Some(name) = name.or(path.last().cloned()) {
            self.imports.insert(name, path);
        }
    }
}

/// Another crate's path comes out as a name that `module` does not have.
fn absolute(module: &[String], path: &[String]) -> Path {
    let mut whole = module.to_vec();
    for segment in path {
        match segment.as_str() {
            "crate" => whole.clear(),
            "super" => _ = whole.pop(),
            "self" => {}
            _ => whole.push(segment.clone()),
        }
    }
    whole
}
