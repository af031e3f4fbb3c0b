//! What the programs of one load share.

use super::folder::{self, Named};
use super::sys::{Fd, commands};
use port_bpf::plan::Plan;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io};

#[derive(Debug)]
pub(super) struct Context {
    pub(super) plan: Plan,
    /// The maps that outlive the process under `persist`.
    pub(super) maps: Named,
    /// The program arrays, which the kernel empties when their last descriptor or pin goes.
    pub(super) arrays: Named,
    /// The other maps, which an address in a global may point into.
    pub(super) private: Named,
    /// The builder's `persist`.
    pub(super) folder: Option<PathBuf>,
    /// The entries of the array of USDT descriptions that links use.
    pub(super) usdt_entries: Mutex<HashSet<u32>>,
}

/// Pins `fd` at `path`, and each of `arrays` at that path followed by `_` and its name.
pub(super) fn pin_with_arrays(
    fd: &Fd,
    path: &Path,
    arrays: &[(String, std::sync::Arc<Fd>)],
) -> io::Result<()> {
    commands::pin(fd, path)?;
    let pin_beside = |(name, array): &(String, std::sync::Arc<Fd>)| {
        let mut beside = path.as_os_str().to_owned();
        beside.push(format!("_{name}"));
        folder::replace_pin(array, beside.as_ref())
    };
    arrays.iter().try_for_each(pin_beside).inspect_err(|_| drop(fs::remove_file(path)))
}
