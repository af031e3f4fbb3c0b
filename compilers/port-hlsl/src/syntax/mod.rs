//! From tokens to a tree of what was written, in which no name is resolved yet.

pub(crate) mod ast;
mod cursor;
mod declarations;
mod expressions;
mod statements;
mod types;

pub(crate) use cursor::{MAX_DEPTH, Meaning, Parser};
