//! Places in source files, and messages about them.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// The file's portable name: relative to the package, with `/` between folders.
    pub file: String,
    /// The line, from 1; 0 for the file as a whole.
    pub line: u32,
    /// The byte column, from 1; 0 for the line as a whole.
    pub column: u32,
    /// The bytes that it spans from there; 0 for the word that starts there.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub length: u32,
}

fn is_zero(length: &u32) -> bool {
    *length == 0
}

impl Location {
    /// A whole line of `file`.
    pub fn new(file: impl Into<String>, line: u32) -> Self {
        Self { file: file.into(), line, column: 0, length: 0 }
    }

    /// The `length` bytes from `column` of this line.
    #[must_use]
    pub fn spanning(self, column: u32, length: u32) -> Self {
        Self { column, length, ..self }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => f.write_str(&self.file),
            line => write!(f, "{}:{line}", self.file),
        }
    }
}

/// What a [`Diagnostic`] is about. Decide by this, never by a message's wording.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// A setting of the build script or of the environment.
    Setting,
    /// A file that cannot be found, read or written.
    File,
    /// A compiler or a cargo feature that is missing, or a compiler that failed to run.
    Tool,
    /// Source that breaks a rule of its language, if no kind below says which.
    Source,
    /// Text that does not parse.
    Syntax,
    /// A name that is undeclared, or declared twice.
    Name,
    /// A value of the wrong type, or a call that fits no function.
    Type,
    /// Legal source that Port, or the target, does not take.
    Unsupported,
    /// Input past a stated limit.
    Limit,
    /// Files that are each right, and do not fit together.
    Link,
    /// A kernel with nothing to start in.
    NoEntryPoint,
    /// A binary that breaks the rules of its format.
    Invalid,
    /// A type that Rust cannot share.
    Unshareable,
    /// Prebuilt output that does not suit this build.
    Stale,
}

/// An error or a warning, before it is rendered against the source text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What it is about.
    pub kind: Kind,
    /// What is wrong, in one line.
    pub message: String,
    /// The places involved, most important first, each with a remark that may be empty.
    pub labels: Vec<(Location, String)>,
    /// What to do about it.
    pub help: Vec<String>,
}

impl Diagnostic {
    /// A message of [`Kind::Source`] with no place yet.
    pub fn new(message: impl Into<String>) -> Self {
        Self::of(Kind::Source, message)
    }

    /// A message with no place yet.
    pub fn of(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), labels: Vec::new(), help: Vec::new() }
    }

    /// Points at `location`, if it is known.
    #[must_use]
    pub fn at(mut self, location: impl Into<Option<Location>>, remark: impl Into<String>) -> Self {
        self.labels.extend(location.into().map(|location| (location, remark.into())));
        self
    }

    /// The message with its first place, in one line.
    pub fn summary(&self) -> String {
        match self.labels.first() {
            Some((place, _)) => format!("{} ({place})", self.message),
            None => self.message.clone(),
        }
    }

    /// Adds a remedy.
    #[must_use]
    pub fn help(mut self, remedy: impl Into<String>) -> Self {
        self.help.push(remedy.into());
        self
    }
}

impl From<Diagnostic> for Vec<Diagnostic> {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic]
    }
}
