//! The one generator of shared types, for every language.

mod convert;
mod definitions;
mod enumeration;
mod record;
mod share;
mod table;
mod units;

pub use share::Clash;
pub(super) use share::{Written, share};

pub(crate) use table::{Types, number, scalar};
