//! The pinned memory through which a device's transfers pass.

use super::backend::{Fence, Region, lock};
use std::collections::BTreeMap;
use std::sync::Mutex;

pub(crate) const CHUNKS: usize = 3;

/// A device's pinned memory.
#[derive(Default)]
pub(crate) struct Staging {
    pub ring: Mutex<[Chunk; CHUNKS]>,
    /// The user's pinned buffers, by address: they need no staging.
    pinned: Mutex<BTreeMap<usize, Region>>,
}

#[derive(Default)]
pub(crate) struct Chunk {
    /// The end of the device's last use of the memory.
    pub busy: Option<Box<dyn Fence>>,
    pub memory: Option<Region>,
}

impl Staging {
    pub fn register(&self, pinned: &Region) {
        lock(&self.pinned).insert(pinned.pointer().addr(), pinned.clone());
    }

    pub fn unregister(&self, pinned: &Region) {
        lock(&self.pinned).remove(&pinned.pointer().addr());
    }

    /// The pinned memory that `bytes` are. The device may then use them as their borrower could.
    pub fn find_pinned(&self, bytes: *const [u8]) -> Option<Region> {
        let address = bytes.expose_provenance();
        let pinned = lock(&self.pinned);
        let (start, region) = pinned.range(..=address).next_back()?;
        let offset = address - start;
        (offset + bytes.len() <= region.size).then(|| region.part(offset, bytes.len()))
    }
}
