//! What generated code tells the loader, and gets from it. Not for direct use.

pub use super::attach::attach_all;
pub use super::globals::Globals;
pub use super::load::{Loaded, Module, open};
pub use super::snippet::number as tag;
pub use super::spec::*;

use super::error::{Error, Result};

/// The offset of one of the `length` elements of the global array `name`, which starts at `start`.
pub fn element<T>(name: &'static str, start: usize, length: u32, index: u32) -> Result<usize> {
    match index < length {
        true => Ok(start + index as usize * size_of::<T>()),
        false => Err(Error::OutOfRange { map: name, index, length }),
    }
}
