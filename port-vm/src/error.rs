//! Why a guest is refused, or stops short.

use std::fmt;

/// The result of making or running a guest.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a guest could not be made, or did not run to its end.
#[non_exhaustive]
pub enum Error {
    /// An instruction is not valid, so the guest was refused.
    Invalid {
        /// The instruction.
        place: Place,
        /// What is wrong with it.
        flaw: Flaw,
    },
    /// The object is damaged, or is not eBPF that a guest can be made of. The text says how.
    Object(String),
    /// The object has no function of that name.
    NoFunction {
        /// The name.
        name: String,
        /// Some of the functions that it has.
        others: Vec<String>,
    },
    /// Something is past its limit.
    TooLarge {
        /// What was counted, such as "bytes of memory".
        what: &'static str,
        /// How many there are, at least.
        count: u64,
        /// How many there may be.
        limit: usize,
    },
    /// The sandbox ended the run.
    Fault {
        /// The instruction that did not complete.
        place: Place,
        /// Why.
        fault: Fault,
    },
    /// The map is not the `port_vm_guests` of this version of the interpreter.
    WrongMap,
    /// The kernel's verifier lacks something that the interpreter needs.
    OldKernel(Box<port_rt::ebpf::Rejection>),
    /// The kernel refused something else.
    Kernel(port_rt::ebpf::Error),
}

/// An instruction of a guest.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// Its index, in 8-byte slots from the start of the function or of the raw bytecode.
    pub instruction: usize,
    /// Its function, in a guest from an object.
    pub function: Option<String>,
}

/// What makes an instruction invalid.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flaw {
    /// The bytecode ends within the instruction.
    Truncated,
    /// RFC 9669 has no such opcode.
    UnknownOpcode(u8),
    /// There is no register of this number.
    UnknownRegister(u8),
    /// No helper has this number.
    UnknownHelper(i32),
    /// A field has a value that means nothing with this opcode.
    BadField {
        /// The field's name.
        field: &'static str,
        /// Its value.
        value: i32,
    },
    /// It writes to r10.
    WritesFramePointer,
    /// It jumps or calls to this index, which is outside the code or the function.
    JumpOutOfRange(i64),
    /// It jumps or calls to this index, which is the second half of a 64-bit immediate.
    JumpIntoImmediate(usize),
    /// It is the last, and execution would go on after it.
    RunsOffTheEnd,
    /// It needs what guests do not have, such as a map or a kind of relocation. The text names it.
    Unsupported(String),
}

/// What the sandbox ends a run for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// A read outside the guest's memory.
    BadRead {
        /// Its first byte, as the guest sees it.
        address: u64,
    },
    /// A write outside the guest's writable memory.
    BadWrite {
        /// Its first byte, as the guest sees it.
        address: u64,
    },
    /// A call beyond [`MAX_FRAMES`](crate::MAX_FRAMES).
    TooDeep,
    /// As many instructions have run as there was fuel.
    OutOfFuel,
}

impl Error {
    /// Checks `count` against `limit`.
    pub(crate) fn at_most(limit: usize, what: &'static str, count: u64) -> Result<()> {
        if count > limit as u64 { Err(Self::TooLarge { what, count, limit }) } else { Ok(()) }
    }
}

impl From<port_rt::ebpf::Error> for Error {
    fn from(error: port_rt::ebpf::Error) -> Self {
        Self::Kernel(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid { place, flaw } => write!(f, "{place} is invalid: {flaw}"),
            Self::Object(reason) => write!(f, "cannot make a guest of the object: {reason}"),
            Self::NoFunction { name, others } => {
                write!(f, "the object has no function `{name}`")?;
                match others.is_empty() {
                    true => Ok(()),
                    false => write!(f, "; it has `{}`", others.join("`, `")),
                }
            }
            Self::TooLarge { what, count, limit } => {
                write!(f, "{count} {what} are more than the limit of {limit}")
            }
            Self::Fault { place, fault } => write!(f, "the guest stopped at {place}: {fault}"),
            Self::WrongMap => {
                f.write_str("the map is not the `port_vm_guests` of this version of port-vm")
            }
            Self::OldKernel(rejection) => {
                write!(f, "the interpreter needs Linux 5.17 or later, for `bpf_loop`: {rejection}")
            }
            Self::Kernel(error) => error.fmt(f),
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

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "instruction {}", self.instruction)?;
        self.function.iter().try_for_each(|function| write!(f, " of `{function}`"))
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Truncated => f.write_str("the bytecode ends before it is complete"),
            Self::UnknownOpcode(opcode) => write!(f, "unknown opcode {opcode:#04x}"),
            Self::UnknownRegister(number) => write!(f, "unknown register r{number}"),
            Self::UnknownHelper(number) => write!(f, "unknown helper {number}"),
            Self::BadField { field, value } => write!(f, "its {field} cannot be {value}"),
            Self::WritesFramePointer => f.write_str("it writes to r10, which is read-only"),
            Self::JumpOutOfRange(target) => write!(f, "it jumps out of range, to {target}"),
            Self::JumpIntoImmediate(target) => {
                write!(f, "it jumps to {target}, into the middle of a wide immediate")
            }
            Self::RunsOffTheEnd => f.write_str("it is the last, but neither an exit nor a jump"),
            Self::Unsupported(what) => write!(f, "it needs {what}, which is unsupported in guests"),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadRead { address } => write!(f, "a read at {address:#x} is outside its memory"),
            Self::BadWrite { address } => {
                write!(f, "a write at {address:#x} is outside its writable memory")
            }
            Self::TooDeep => write!(f, "the call is too deep, past {} frames", crate::MAX_FRAMES),
            Self::OutOfFuel => f.write_str("it is out of fuel"),
        }
    }
}
