//! Modules from words, and words from modules.

pub(crate) mod decode;
mod facts;
pub(crate) mod read;
pub(crate) mod write;
