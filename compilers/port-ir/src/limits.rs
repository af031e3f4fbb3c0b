//! Bounds on input, far above real use, so that a mistake ends in an error and not in a hang.

/// How deep structs, arrays and typedefs may nest.
pub const TYPE_DEPTH: usize = 100;

/// The size of one shared type, and so the length of an array.
pub const TYPE_BYTES: u64 = 1 << 30;

/// The words that a C macro may expand to and still become a Rust constant.
pub const CONSTANT_WORDS: usize = 10_000;

/// The other macros through which it may do so.
pub const MACRO_DEPTH: usize = 1000;
