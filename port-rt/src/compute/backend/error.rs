//! What can go wrong on a compute device.

use std::fmt;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a device could not do what was asked.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// No device of this machine can run the kernel.
    NoDevice {
        /// The kernel's name.
        kernel: String,
        /// Why each device or driver was passed over.
        reasons: Vec<String>,
    },
    /// The device lacks something.
    Unsupported {
        /// The device's name.
        device: String,
        /// What it lacks.
        reason: String,
    },
    /// The driver's compiler refused the kernel.
    Build {
        /// The kernel's name.
        kernel: String,
        /// The device's name.
        device: String,
        /// What the compiler said.
        log: String,
    },
    /// A limit of the device was passed.
    Limit {
        /// The quantity, with its unit.
        what: String,
        /// How much was asked for.
        needed: u64,
        /// How much the device allows.
        limit: u64,
    },
    /// The device or the host has no memory left.
    OutOfMemory,
    /// The device stopped working, and everything on it is gone.
    DeviceLost,
    /// A resource was used on a device other than the one that made it.
    WrongDevice {
        /// The resource.
        what: String,
    },
    /// Both sides of a transfer must have the same length.
    Length {
        /// The elements of the destination.
        destination: usize,
        /// The elements of the source.
        source: usize,
    },
    /// A range does not lie within its buffer.
    OutOfRange {
        /// The range's first element.
        start: usize,
        /// The element after its last.
        end: usize,
        /// The elements of the buffer.
        len: usize,
    },
    /// The request cannot be met, for this reason.
    Invalid(String),
    /// A kernel did what its language forbids. [`Device::checked`](crate::Device::checked) finds
    /// such mistakes, and in a debug build the CPU device finds those of OpenCL C's bounds.
    Mistake {
        /// The file and the line.
        place: String,
        /// The thread, and what it did.
        what: String,
    },
    /// A buffer is still mapped.
    Mapped,
    /// Something that involves the host was tried inside [`Device::record`](crate::Device::record).
    NotRecordable(&'static str),
    /// A call into the driver failed.
    Driver {
        /// The function.
        call: &'static str,
        /// The driver's name for the failure.
        status: String,
    },
}

impl Error {
    /// Fails if `needed` is over `limit`.
    pub(crate) fn check_limit(what: impl fmt::Display, needed: u64, limit: u64) -> Result<()> {
        if needed <= limit {
            return Ok(());
        }
        Err(Self::Limit { what: what.to_string(), needed, limit })
    }

    pub(crate) fn check_length(destination: usize, source: usize) -> Result<()> {
        if destination == source { Ok(()) } else { Err(Self::Length { destination, source }) }
    }

    pub(crate) fn unfilterable(sampler: &str, image: &str, texel: impl fmt::Display) -> Self {
        Self::Invalid(format!(
            "`{sampler}` is linear, but this device cannot filter the {texel} of `{image}`: \
             use `Filter::Nearest`, or texels for which `can_filter` holds"
        ))
    }

    pub(crate) fn unsupported(device: &str, reason: impl Into<String>) -> Self {
        Self::Unsupported { device: device.to_owned(), reason: reason.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoDevice { kernel, reasons } => {
                write!(f, "no device can run the kernel `{kernel}`")?;
                reasons.iter().try_for_each(|reason| write!(f, "\n  {reason}"))
            }
            Self::Unsupported { device, reason } => write!(f, "{device}: {reason}"),
            Self::Build { kernel, device, log } => {
                write!(f, "the driver of {device} could not build `{kernel}`:\n{}", log.trim_end())
            }
            Self::Limit { what, needed, limit } => {
                write!(f, "{what}: {needed} is over the device's limit of {limit}")
            }
            Self::OutOfMemory => f.write_str("out of memory: drop buffers, or use smaller ones"),
            Self::DeviceLost => f.write_str(
                "the device was lost, usually because a kernel left its buffers or ran too long: \
                 open it again",
            ),
            Self::WrongDevice { what } => {
                write!(f, "{what} belongs to another device: make it with the one that uses it")
            }
            Self::Length { destination, source } => write!(
                f,
                "the destination has {destination} elements and the source {source}: \
                 take a `slice` of the longer one"
            ),
            Self::OutOfRange { start, end, len } => {
                write!(f, "the range {start}..{end} does not lie within {len} elements")
            }
            Self::Invalid(reason) => f.write_str(reason),
            Self::Mistake { place, what } => write!(f, "{place}: {what}"),
            Self::Mapped => f.write_str("a buffer is still mapped: drop its `Mapping` first"),
            Self::NotRecordable(what) => {
                write!(f, "{what} cannot be part of a recorded sequence: do it before or after")
            }
            Self::Driver { call, status } => write!(f, "the driver's {call} failed with {status}"),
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
