//! What every map can do, and maps as bytes.

use super::entries::Entries;
use super::handle::{Extra, FromHandle, Handle, plain_map};
use crate::ebpf::error::Result;
use crate::ebpf::sys::commands::{self, Command};
use std::path::Path;

/// What every map can do. Each is also `AsFd`, for other libraries.
pub trait Map: FromHandle {
    /// Its name in the source.
    fn name(&self) -> &'static str {
        self.handle().name
    }

    /// Its number of entries when full; for a ring buffer, its bytes.
    fn capacity(&self) -> u32 {
        self.handle().shape.max_entries
    }

    /// False if it was skipped, or is optional and was not enabled.
    fn is_created(&self) -> bool {
        !matches!(self.handle().extra, Extra::Skipped)
    }

    /// The number by which the kernel and `bpftool` know it.
    fn id(&self) -> Result<u32> {
        commands::map_info(&self.handle().fd)
            .map(|info| info.id)
            .map_err(self.handle().failure("ask about"))
    }

    /// Keeps it under `path`, in a BPF file system.
    fn pin(&self, path: impl AsRef<Path>) -> Result<()> {
        commands::pin(&self.handle().fd, path.as_ref()).map_err(self.handle().failure("pin"))
    }

    /// The same map as bytes.
    fn untyped(&self) -> OtherMap {
        OtherMap(self.handle().clone())
    }
}

impl<M: FromHandle> Map for M {}

/// A map whose keys and values are bytes: one without types, or of a kind that Port has no type for.
#[derive(Debug)]
pub struct OtherMap(Handle);

plain_map!(OtherMap);

impl OtherMap {
    /// The value for `key`.
    pub fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        let mut value = vec![0; self.0.value_bytes];
        Ok(self.0.fetch(Command::Lookup, key, &mut value)?.then_some(value))
    }

    /// Adds or replaces an entry.
    pub fn insert(&self, key: &[u8], value: &[u8]) -> Result<()> {
        self.0.update("insert into", key, value, 0)
    }

    /// Removes an entry, and says whether there was one.
    pub fn remove(&self, key: &[u8]) -> Result<bool> {
        self.0.delete(key)
    }

    /// All keys and values.
    pub fn to_vec(&self) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        let mut entries = Entries::<(), ()>::new(&self.0, false);
        let mut all = Vec::new();
        while let Some((key, value)) = entries.next_bytes().transpose()? {
            all.push((key.to_vec(), value.to_vec()));
        }
        Ok(all)
    }
}
