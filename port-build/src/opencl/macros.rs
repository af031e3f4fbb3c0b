//! Which parts of a source hang on a device's own macros, as far as its text tells.

use port_model::Constant;
use std::collections::{HashMap, HashSet};

/// What the names of macros start with that only some makers' compilers define, or that no two
/// places agree on.
const PARTICULAR: [&str; 8] =
    ["__SPIR", "__NV", "__AMD", "__x86_64", "__aarch64", "__clang", "__LINE__", "__COUNTER__"];

pub(super) fn is_extension(name: &str) -> bool {
    // The host's types, such as `cl_float4`, have no maker in their names.
    name.strip_prefix("cl_").is_some_and(|rest| rest.contains('_'))
}

/// Whether portable code may well see another value of this macro on each maker's device.
pub(super) fn is_a_vendors(name: &str) -> bool {
    (is_extension(name) && !name.starts_with("cl_khr_"))
        || PARTICULAR.iter().any(|it| name.starts_with(it))
}

/// Whether any device may lack this macro.
pub(super) fn is_optional(name: &str) -> bool {
    is_extension(name) || name.starts_with("__opencl_c_") || name == "__IMAGE_SUPPORT__"
}

/// A line with those that continue it.
struct Line {
    /// Its first and last number.
    numbers: (u32, u32),
    directive: Option<String>,
    /// The words after any directive, outside comments.
    words: Vec<String>,
}

fn lines(text: &str) -> Vec<Line> {
    let (mut lines, mut joined, mut first, mut in_comment) = (Vec::new(), String::new(), 1, false);
    for (mut rest, number) in text.lines().zip(1..) {
        let is_continued = rest.ends_with('\\');
        while !rest.is_empty() {
            let (before, after) = rest
                .split_once(if in_comment { "*/" } else { "/*" })
                .map_or((rest, None), |(before, after)| (before, Some(after)));
            if !in_comment {
                let code = before.split("//").next().unwrap_or_default();
                joined.extend([code, " "]);
                if code.len() < before.len() {
                    break;
                }
            }
            in_comment ^= after.is_some();
            rest = after.unwrap_or_default();
        }
        if !is_continued {
            let words = joined.split(|c: char| !c.is_alphanumeric() && c != '_');
            let mut words = words.filter(|word| !word.is_empty()).map(str::to_owned);
            let directive = joined.trim_start().starts_with('#').then(|| words.next()).flatten();
            lines.push(Line { numbers: (first, number), directive, words: words.collect() });
            (joined, first) = (String::new(), number + 1);
        }
    }
    lines
}

/// The words that `#if` and its kin ask about.
pub(super) fn in_conditions(text: &str) -> impl Iterator<Item = String> + use<> {
    let is_condition = |it: &String| it.starts_with("if") || it.starts_with("elif");
    let conditions = lines(text)
        .into_iter()
        .filter(move |line| line.directive.as_ref().is_some_and(is_condition));
    conditions.flat_map(|line| line.words)
}

/// What hangs on some macros, directly or through others.
pub(super) struct Dependents {
    macros: HashSet<String>,
    /// The lines of each file that use one, or that one switches on.
    lines: HashMap<String, HashSet<u32>>,
}

impl Dependents {
    /// `texts` are the files' names and contents.
    pub(super) fn of(texts: &[(String, String)], is_root: fn(&str) -> bool) -> Self {
        let files = Vec::from_iter(texts.iter().map(|(name, text)| (name, lines(text))));
        let mut this = Self { macros: HashSet::new(), lines: HashMap::new() };
        let mut known = usize::MAX;
        while std::mem::replace(&mut known, this.macros.len()) != this.macros.len() {
            files.iter().for_each(|(name, lines)| this.follow(name, lines, is_root));
        }
        this
    }

    fn follow(&mut self, file: &str, lines: &[Line], is_root: fn(&str) -> bool) {
        // For each open `#if`, whether the choice of this branch hangs on one.
        let mut open: Vec<bool> = Vec::new();
        for Line { numbers: (first, last), directive, words } in lines {
            let uses = words.iter().any(|word| is_root(word) || self.macros.contains(word));
            let depends = uses || open.contains(&true);
            match (directive.as_deref(), words.first()) {
                (Some("if" | "ifdef" | "ifndef"), _) => open.push(uses),
                (Some("elif" | "elifdef" | "elifndef"), _) => {
                    open.last_mut().into_iter().for_each(|it| *it |= uses)
                }
                (Some("endif"), _) => _ = open.pop(),
                (Some("define" | "undef"), Some(name)) if depends => {
                    _ = self.macros.insert(name.clone())
                }
                (None, _) if depends => {
                    self.lines.entry(file.to_owned()).or_default().extend(*first..=*last)
                }
                _ => {}
            }
        }
    }

    pub(super) fn has_macro(&self, constant: &Constant) -> bool {
        self.macros.contains(&constant.name)
    }

    /// Whether it is a variable, or a value of an enum, that is declared on such a line.
    pub(super) fn has_declaration(&self, constant: &Constant) -> bool {
        let place = constant.location.as_ref();
        place.is_some_and(|place| {
            self.lines.get(&place.file).is_some_and(|it| it.contains(&place.line))
        })
    }
}
