//! What can go wrong with eBPF.

use super::rejection::Rejection;
use std::path::PathBuf;
use std::{fmt, io};

/// The result of an eBPF operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an eBPF operation failed.
///
/// ```
/// use port_rt::ebpf::Error;
///
/// fn explain(error: &Error) {
///     eprintln!("{error}");
///     if let Error::Rejected(rejection) = error {
///         eprintln!("The verifier's whole log:\n{}", rejection.log);
///     }
/// }
/// ```
#[non_exhaustive]
pub enum Error {
    /// This is not Linux.
    NeedsLinux,
    /// The process may not use eBPF in this way.
    Privilege {
        /// What it tried, such as "load the kernel `flows`".
        action: String,
    },
    /// The kernel's verifier refused a program.
    Rejected(Box<Rejection>),
    /// The program was skipped, or is optional and was not enabled.
    NotLoaded {
        /// Its name.
        program: &'static str,
    },
    /// A pinned or shared map has another kind, size or layout than the source's. It has been left as it was.
    PinnedShape {
        /// The map's name.
        map: &'static str,
        /// Where it is pinned; empty for one that another module shares.
        path: PathBuf,
        /// What differs, with both values.
        difference: String,
    },
    /// An index is past the end of a map, or of a global array.
    OutOfRange {
        /// The map's name.
        map: &'static str,
        /// The index.
        index: u32,
        /// The map's length.
        length: u32,
    },
    /// A perf buffer was full. Reading goes on after the gap.
    Lost {
        /// The buffer's name.
        map: &'static str,
        /// The number of records that were dropped.
        records: u64,
    },
    /// A record ends before the last array of its type. Reading goes on after it.
    ShortRecord {
        /// The buffer's name.
        map: &'static str,
        /// The record's length.
        length: usize,
        /// The size of the type.
        expected: usize,
        /// The record.
        bytes: Vec<u8>,
    },
    /// A record has none of the tags that its buffer declares. Reading goes on after it.
    UnknownRecord {
        /// The buffer's name.
        map: &'static str,
        /// The record.
        bytes: Vec<u8>,
    },
    /// The system refused something else.
    System {
        /// What was tried, such as "insert into the map `flows`".
        action: String,
        /// Why it failed.
        cause: io::Error,
    },
}

impl Error {
    /// The failure of `action`, which is a lack of privilege if the system says so.
    pub(super) fn during(action: String, cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::PermissionDenied => Self::Privilege { action },
            _ => Self::System { action, cause },
        }
    }

    pub(crate) fn invalid(action: String, reason: impl Into<String>) -> Self {
        Self::System { action, cause: io::Error::new(io::ErrorKind::InvalidInput, reason.into()) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NeedsLinux => write!(f, "eBPF needs Linux, and this is {}", std::env::consts::OS),
            Self::Privilege { action } => write!(
                f,
                "no privilege to {action}: run as root, or grant CAP_BPF, CAP_PERFMON and \
                 CAP_NET_ADMIN (`setcap cap_bpf,cap_perfmon,cap_net_admin+ep PROGRAM`); if this is \
                 root already, the container or the kernel's security policy withholds it"
            ),
            Self::Rejected(rejection) => rejection.fmt(f),
            Self::NotLoaded { program } => write!(
                f,
                "the program `{program}` is not loaded: it was skipped, or needs the builder's `enable`"
            ),
            Self::PinnedShape { map, path, difference } if path.as_os_str().is_empty() => {
                write!(f, "the shared map has another shape than `{map}`: {difference}")
            }
            Self::PinnedShape { map, path, difference } => write!(
                f,
                "the map pinned at `{}` has another shape than `{map}`: {difference}",
                path.display()
            ),
            Self::OutOfRange { map, index, length } => {
                write!(f, "index {index} is outside `{map}`, which has {length} entries")
            }
            Self::Lost { map, records } => write!(f, "`{map}` was full and lost {records} records"),
            Self::ShortRecord { map, length, expected, .. } => {
                write!(f, "a record of `{map}` has {length} bytes, and its type has {expected}")
            }
            Self::UnknownRecord { map, bytes } => {
                write!(f, "a record of `{map}` has an unknown tag: {bytes:02x?}")
            }
            Self::System { action, cause } => write!(f, "cannot {action}: {cause}"),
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
