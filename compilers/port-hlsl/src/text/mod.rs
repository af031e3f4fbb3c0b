//! From the bytes of files to preprocessed tokens, for both front ends.

pub(crate) mod evaluate;
mod macros;
pub(crate) mod preprocess;
pub(crate) mod source;
pub(crate) mod token;
