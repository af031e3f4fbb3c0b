//! The checks that every back end makes.

use super::command::Argument;
use super::error::{Error, Result};
use std::ffi::CString;

/// The product of `sizes`, or `usize::MAX` if it is larger.
pub(crate) fn volume(sizes: [usize; 3]) -> usize {
    sizes.into_iter().fold(1, usize::saturating_mul)
}

/// Checks a group against a device's limits for each dimension and in total.
pub(crate) fn check_group(
    name: &str,
    group: [usize; 3],
    each: [usize; 3],
    all: usize,
) -> Result<()> {
    let what = format_args!("the threads in a group of `{name}`");
    Error::check_limit(what, volume(group) as u64, all as u64)?;
    (0..3).try_for_each(|axis| {
        let what = format_args!("the size of a group of `{name}` in dimension {axis}");
        Error::check_limit(what, group[axis] as u64, each[axis] as u64)
    })
}

/// Checks the local memory of a group: what the kernel declares, and what its arguments add.
pub(crate) fn check_local(name: &str, own: u64, arguments: &[Argument], limit: u64) -> Result<()> {
    let needed = arguments.iter().fold(own, |sum, argument| match argument {
        Argument::Local(size) => sum.saturating_add(*size as u64),
        _ => sum,
    });
    Error::check_limit(format_args!("the bytes of local memory of `{name}`"), needed, limit)
}

/// A name or options, as a driver takes them.
pub(crate) fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::Invalid(format!("{text:?} contains a zero byte")))
}
