//! The text that a compiler is given: the source's tokens with Port's edits, each on its own
//! line of a numbered file. No path is in it, so it is the same wherever it is built.

use super::source::Source;
use super::token::{Kind, Place};
use std::collections::HashMap;
use std::fmt::Write;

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
    /// Code that comes before the source's.
    pub prelude: String,
    edits: HashMap<usize, Edit>,
}

impl<'a> Draft<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, prelude: String::new(), edits: HashMap::new() }
    }

    /// Inserts `text` before a token, and before what was put there earlier. An outer expression
    /// that is edited first thus closes last.
    pub fn before(&mut self, index: usize, text: &str) {
        self.edits.entry(index).or_default().before.insert_str(0, &format!("{text} "));
    }

    #[cfg(feature = "hlsl")]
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
        let mut text = format!("{OWN_CODE}{}", self.prelude);
        let mut current = None;
        for (index, token) in self.source.tokens.iter().enumerate() {
            let place = token.place;
            if current != Some(place) || token.kind == Kind::Pragma {
                let is_next = current == Some(Place { line: place.line.wrapping_sub(1), ..place });
                text.push_str(&if is_next { "\n".to_owned() } else { line_directive(place) });
                current = Some(place);
            }
            // Attributes need their two brackets together.
            let gap = if token.is_any(&["[", "]"]) { "" } else { " " };
            let _ = match self.edits.get(&index) {
                None => write!(text, "{gap}{}", token.text),
                Some(Edit { before, replacement, after }) => {
                    write!(
                        text,
                        " {before}{}{after}",
                        replacement.as_deref().unwrap_or(&token.text)
                    )
                }
            };
        }
        text + "\n"
    }
}

fn line_directive(place: Place) -> String {
    format!("\n#line {} \"{FILE_PREFIX}{}\"\n", place.line.max(1), place.file)
}

/// The index of the file that a compiler calls `name`.
pub(super) fn file_index(source: &Source, name: &str) -> Option<u32> {
    let index: u32 = name.rsplit_once(FILE_PREFIX)?.1.parse().ok()?;
    ((index as usize) < source.files.0.len()).then_some(index)
}
