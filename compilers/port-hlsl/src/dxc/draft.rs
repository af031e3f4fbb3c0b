//! The text that a compiler is given: the source's tokens with Port's edits, each on its own
//! line of a numbered file. No path is in it, so it is the same wherever it is built.

use super::levels::Source;
use crate::text::token::{Kind, Place};
use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

const FILE_PREFIX: &str = "port-file-";
/// The file that Port's own code seems to be in.
pub(super) const OWN_CODE: &str = "\n#line 1 \"port-code\"\n";

#[derive(Clone, Default)]
struct Edit {
    before: String,
    replacement: Option<String>,
    after: String,
}

#[derive(Clone)]
pub(super) struct Draft<'a> {
    pub source: &'a Source,
    /// The tokens that it holds, in order.
    ranges: Vec<Range<usize>>,
    edits: HashMap<usize, Edit>,
}

impl<'a> Draft<'a> {
    pub fn new(source: &'a Source) -> Self {
        let ranges = Vec::from([Range { start: 0, end: source.tokens.len() }]);
        Self { source, ranges, edits: HashMap::new() }
    }

    /// A copy with only the tokens of `ranges`.
    pub fn excerpt(&self, ranges: Vec<Range<usize>>) -> Self {
        let indices = ranges.iter().cloned().flatten();
        let edits = indices.filter_map(|index| Some((index, self.edits.get(&index)?.clone())));
        Self { source: self.source, edits: edits.collect(), ranges }
    }

    /// The indices of the tokens that it holds.
    pub fn indices(&self) -> impl Iterator<Item = usize> {
        self.ranges.iter().cloned().flatten()
    }

    /// The indices of those of `declared` that it holds. They are in the source's order, and
    /// `name` gives the token of each.
    pub fn held<T>(&self, declared: &[T], name: impl Fn(&T) -> usize) -> Vec<usize> {
        let first = |token| declared.partition_point(|one| name(one) < token);
        self.ranges.iter().flat_map(|range| first(range.start)..first(range.end)).collect()
    }

    /// Inserts `text` before a token, and before what was put there earlier. An outer expression
    /// that is edited first thus closes last.
    pub fn before(&mut self, index: usize, text: &str) {
        self.edits.entry(index).or_default().before.insert_str(0, &format!("{text} "));
    }

    pub fn after(&mut self, index: usize, text: &str) {
        self.edits.entry(index).or_default().after.extend([" ", text]);
    }

    pub fn replace(&mut self, index: usize, text: &str) {
        self.edits.entry(index).or_default().replacement = Some(text.to_owned());
    }

    /// Removes tokens, and what was inserted around them.
    pub fn remove(&mut self, indices: impl IntoIterator<Item = usize>) {
        let removed = Edit { replacement: Some(String::new()), ..Edit::default() };
        self.edits.extend(indices.into_iter().map(|index| (index, removed.clone())));
    }

    pub fn text(&self) -> String {
        let mut text = OWN_CODE.to_owned();
        let mut current = None;
        for index in self.indices() {
            let token = &self.source.tokens[index];
            let place =
                Place { file: token.place.file, line: token.place.line, ..Place::default() };
            if current != Some(place) || token.kind == Kind::Pragma {
                let is_next = current == Some(Place { line: place.line.wrapping_sub(1), ..place });
                text.push_str(&if is_next { "\n".to_owned() } else { line_directive(place) });
                current = Some(place);
            }
            self.write_token(&mut text, index);
        }
        text + "\n"
    }

    fn write_token(&self, text: &mut String, index: usize) {
        let token = &self.source.tokens[index];
        // Attributes need their two brackets together.
        let gap = if token.is_any(&["[", "]"]) { "" } else { " " };
        let _ = match self.edits.get(&index) {
            None => write!(text, "{gap}{}", token.text),
            Some(Edit { before, replacement, after }) => {
                write!(text, " {before}{}{after}", replacement.as_deref().unwrap_or(&token.text))
            }
        };
    }
}

fn line_directive(place: Place) -> String {
    format!("\n#line {} \"{FILE_PREFIX}{}\"\n", place.line.max(1), place.file)
}

/// The index of the file that a compiler calls `name`.
pub(super) fn file_index(source: &Source, name: &str) -> Option<u32> {
    let index: u32 = name.rsplit_once(FILE_PREFIX)?.1.parse().ok()?;
    ((index as usize) < source.origins.files.len()).then_some(index)
}
