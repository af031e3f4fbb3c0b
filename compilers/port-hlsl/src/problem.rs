//! Errors and warnings, while their places are still spans of tokens.

use crate::syntax::ast::Span;
use crate::text::source::Tokens;
use port_model::{Diagnostic, Kind, Location};

/// None stands for one that follows from another, which has been reported.
#[derive(Clone, Debug)]
pub(crate) struct Problem(Option<Box<Details>>);

#[derive(Clone, Debug)]
struct Details {
    kind: Kind,
    message: String,
    labels: Vec<(Span, String)>,
    help: Vec<String>,
}

impl Problem {
    pub const REPORTED: Self = Self(None);

    pub fn new(kind: Kind, message: impl Into<String>, span: Span) -> Self {
        let labels = vec![(span, String::new())];
        Self(Some(Box::new(Details { kind, message: message.into(), labels, help: Vec::new() })))
    }

    /// For what only DXC compiles.
    pub fn unsupported(what: &str, span: Span) -> Self {
        Self::new(Kind::Unsupported, format!("the built-in compiler does not take {what}"), span)
            .help("use `Frontend::Dxc` for this kernel")
    }

    pub fn message(&self) -> &str {
        self.0.as_ref().map_or("it has an error", |details| &details.message)
    }

    pub fn at(mut self, span: Span, remark: impl Into<String>) -> Self {
        if let Some(details) = &mut self.0 {
            details.labels.push((span, remark.into()));
        }
        self
    }

    pub fn help(mut self, remedy: impl Into<String>) -> Self {
        if let Some(details) = &mut self.0 {
            details.help.push(remedy.into());
        }
        self
    }

    pub fn diagnostic(self, source: &Tokens) -> Option<Diagnostic> {
        let Details { kind, message, labels, help } = *self.0?;
        let mut diagnostic = Diagnostic::of(kind, with_articles(&message));
        diagnostic.help = help;
        for (span, remark) in labels {
            let [Some(first), Some(last)] =
                [span.first, span.last].map(|at| source.tokens.get(at as usize))
            else {
                continue;
            };
            let (mut place, end) = (first.place, last.place);
            if (place.file, place.line) == (end.file, end.line) && end.column >= place.column {
                place.length = end.column + end.length - place.column;
            }
            diagnostic = source.origins.label(diagnostic, place, &with_articles(&remark));
        }
        let whole_file =
            diagnostic.labels.is_empty().then(|| Location::new(&source.origins.files[0].name, 0));
        Some(diagnostic.at(whole_file, ""))
    }
}

/// Messages put "a" before any type. Some types need "an".
fn with_articles(message: &str) -> String {
    let mend =
        |text: String, start| text.replace(&format!(" a `{start}"), &format!(" an `{start}"));
    "aeioAEIO".chars().fold(format!(" {message}"), mend)[1..].to_owned()
}

/// The line that `span` starts on.
pub(crate) fn line_of(source: &Tokens, span: Span) -> Option<Location> {
    Some(source.origins.location(source.tokens.get(span.first as usize)?.place))
}
