//! Why an object cannot be used.

use std::fmt;

/// The result of reading or planning.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// Bytes that break the rules of ELF or BTF.
    Malformed,
    /// Source that no loader takes.
    Source,
    /// Something legal that Port's loader does not take.
    Unsupported,
    /// Something that a kernel or a binary lacks.
    Missing,
}

/// A fault, in words.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// What it is about.
    pub fault: Fault,
    /// What is wrong.
    pub message: String,
    /// The function or variable at fault.
    pub symbol: Option<String>,
}

impl Error {
    pub(crate) fn new(fault: Fault, message: impl fmt::Display) -> Self {
        Self { fault, message: message.to_string(), symbol: None }
    }

    /// An error of [`Fault::Malformed`].
    pub fn malformed(message: impl fmt::Display) -> Self {
        Self::new(Fault::Malformed, message)
    }

    pub(crate) fn missing(message: impl fmt::Display) -> Self {
        Self::new(Fault::Missing, message)
    }

    /// Blames `symbol`, unless something within it is blamed already.
    #[must_use]
    pub fn about(mut self, symbol: &str) -> Self {
        self.symbol.get_or_insert_with(|| symbol.to_owned());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<elf::ParseError> for Error {
    fn from(error: elf::ParseError) -> Self {
        Self::malformed(format!("its ELF is damaged ({error})"))
    }
}

impl From<Error> for std::io::Error {
    fn from(error: Error) -> Self {
        use std::io::ErrorKind::{InvalidData, NotFound, Unsupported};
        let kind = match error.fault {
            Fault::Malformed | Fault::Source => InvalidData,
            Fault::Unsupported => Unsupported,
            Fault::Missing => NotFound,
        };
        Self::new(kind, error)
    }
}
