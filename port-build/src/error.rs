//! Diagnostics, rendered against the source text.

use crate::files;
use crate::tree::Tree;
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use port_model::{Diagnostic, Location};
use std::fmt;
use std::ops::Range;

/// The result of a step that reports all of its faults at once.
pub(crate) type Outcome<T> = Result<T, Vec<Diagnostic>>;

/// `value`, unless there are `errors`.
pub(crate) fn unless<T>(errors: Vec<Diagnostic>, value: T) -> Outcome<T> {
    if errors.is_empty() { Ok(value) } else { Err(errors) }
}

/// Why a kernel did not build. It displays as the whole diagnostic, with the source lines.
#[derive(Clone)]
pub struct Error {
    diagnostics: Vec<Diagnostic>,
    rendered: String,
}

impl Error {
    pub(crate) fn new(diagnostics: impl Into<Vec<Diagnostic>>, tree: Option<&Tree>) -> Self {
        let diagnostics = diagnostics.into();
        let rendered: Vec<String> =
            diagnostics.iter().map(|diagnostic| render(Level::ERROR, diagnostic, tree)).collect();
        Self { diagnostics, rendered: rendered.join("\n\n") }
    }

    /// Each fault, as data.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rendered)
    }
}

// `fn main() -> Result<..>` and `unwrap` print this form, so it is the readable one too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Renders a warning.
pub(crate) fn warning(diagnostic: &Diagnostic, tree: &Tree) -> String {
    render(Level::WARNING, diagnostic, Some(tree))
}

fn render(level: Level<'_>, diagnostic: &Diagnostic, tree: Option<&Tree>) -> String {
    let mut group = Group::with_title(level.primary_title(&diagnostic.message));
    for (location, remark) in &diagnostic.labels {
        let shown = tree.map_or_else(|| location.file.clone(), |tree| tree.display(&location.file));
        let line = location.line as usize;
        let Some((text, span)) = tree.and_then(|tree| excerpt(tree, location)) else {
            let origin = Origin::path(shown);
            group = group.element(if line > 0 { origin.line(line) } else { origin });
            if !remark.is_empty() {
                group = group.element(Level::NOTE.message(remark));
            }
            continue;
        };
        let label = (!remark.is_empty()).then_some(remark.as_str());
        // Only a primary span gives a snippet's heading its line number.
        let annotation = AnnotationKind::Primary.span(span).label(label);
        group = group
            .element(Snippet::source(text).path(shown).line_start(line).annotation(annotation));
    }
    let help = diagnostic.help.iter().map(|help| Level::HELP.message(help));
    Renderer::plain().term_width(200).render(&[group.elements(help)])
}

/// The line at `location`, and the part of it to underline.
fn excerpt(tree: &Tree, location: &Location) -> Option<(String, Range<usize>)> {
    let bytes = files::read(&tree.path(&location.file)).ok()?;
    let line = bytes.split(|&byte| byte == b'\n').nth(location.line.checked_sub(1)? as usize)?;
    let text = files::text(line).trim_end().to_owned();
    let Some(column) = location.column.checked_sub(1) else {
        let indent = text.len() - text.trim_start().len();
        return Some((text.clone(), indent..text.len()));
    };
    let before = files::text(line.get(..column as usize).unwrap_or(line));
    let start = text.floor_char_boundary(before.len());
    if location.length > 0 {
        let end = text.ceil_char_boundary(start + location.length as usize);
        return Some((text, start..end));
    }
    let word = text[start..].find(|c: char| !c.is_alphanumeric() && c != '_');
    let end = word.map_or(text.len(), |length| text.ceil_char_boundary(start + length.max(1)));
    Some((text, start..end))
}
