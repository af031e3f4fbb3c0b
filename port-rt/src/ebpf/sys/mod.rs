//! The operating system, behind one interface: Linux through aya, or nothing.

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod platform;

pub(super) use platform::*;

/// `BPF_MAP_TYPE_ARRAY`.
pub(super) const ARRAY: u32 = 2;

/// `BPF_MAP_TYPE_LPM_TRIE`.
pub(super) const TRIE: u32 = 11;

/// `BPF_MAP_TYPE_RINGBUF`.
#[cfg(target_os = "linux")]
pub(super) const RING: u32 = 27;

/// `BPF_F_LOCK`.
pub(super) const LOCK: u64 = 4;

/// `BPF_F_MMAPABLE`.
pub(super) const MAPPABLE: u32 = 1 << 10;

/// What to do with one entry of a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Command {
    Lookup,
    Update,
    Delete,
    /// Writes the key after the given one, or the first after none, in place of a value.
    NextKey,
    /// Looks up and deletes.
    Take,
}
