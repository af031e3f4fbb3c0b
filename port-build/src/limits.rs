//! Bounds on input, far above real use, so that a mistake ends in an error and not in a hang.

/// The size of one source file or header.
pub(crate) const FILE_BYTES: u64 = 64 << 20;

/// The number of source files in one kernel.
pub(crate) const FILES: usize = 4096;

/// The memory of one run of a compiler.
pub(crate) const COMPILER_BYTES: u64 = 1 << 30;

/// The processor time of one run of a compiler.
pub(crate) const COMPILER_SECONDS: u64 = 120;
