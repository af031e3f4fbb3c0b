//! Bounds on input, far above real use, so that a mistake ends in an error and not in a hang.

/// The size of one source file or header.
pub(crate) const FILE_BYTES: u64 = 64 << 20;

/// The number of source files in one kernel.
pub(crate) const FILES: usize = 4096;

/// How deep structs, arrays and typedefs may nest.
pub(crate) const TYPE_DEPTH: usize = 100;

/// The size of one shared type, and so the length of an array.
pub(crate) const TYPE_BYTES: u64 = 1 << 30;

/// The words that a C macro may expand to and still become a Rust constant, and through how many
/// other macros.
pub(crate) const CONSTANT_WORDS: usize = 10_000;
pub(crate) const MACRO_DEPTH: usize = 1000;

/// The memory of one run of a compiler.
pub(crate) const COMPILER_BYTES: u64 = 1 << 30;

/// The processor time of one run of a compiler.
pub(crate) const COMPILER_SECONDS: u64 = 120;
