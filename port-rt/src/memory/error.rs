//! What can go wrong with references and storages.

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// The result of an operation of the memory model.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why data could not be encoded, read or saved.
#[non_exhaustive]
pub enum Error {
    /// The bytes are no valid storage.
    Damaged {
        /// The field of the file, such as "the offset of section 2".
        field: String,
        /// What is wrong with it.
        cause: String,
    },
    /// A reference cannot express its target.
    DoesNotFit {
        /// Which reference.
        reference: String,
        /// What is too large.
        cause: String,
    },
    /// A read or a reference would leave its section.
    OutOfBounds(String),
    /// The request cannot be met, for this reason.
    Invalid(String),
    /// A stream could not be read.
    Io(io::Error),
    /// A file could not be read or written.
    File {
        /// The file.
        path: PathBuf,
        /// Why.
        cause: Box<Error>,
    },
}

impl Error {
    pub(super) fn damaged(field: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::Damaged { field: field.to_string(), cause: cause.to_string() }
    }

    pub(super) fn in_file(self, path: &Path) -> Self {
        Self::File { path: path.to_owned(), cause: Box::new(self) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged { field, cause } => write!(f, "damaged storage: {field} {cause}"),
            Self::DoesNotFit { reference, cause } => write!(f, "{reference} does not fit: {cause}"),
            Self::OutOfBounds(reason) | Self::Invalid(reason) => f.write_str(reason),
            Self::Io(cause) => cause.fmt(f),
            Self::File { path, cause } => write!(f, "{}: {cause}", path.display()),
        }
    }
}

// `fn main() -> Result<..>` and `unwrap` print this form, so it is the readable one too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        Self::Io(cause)
    }
}
