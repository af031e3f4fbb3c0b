//! Untyped ranges of a device's memory.

use super::handle::{DeviceId, Handle, downcast};
use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Where memory lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Device,
    /// On the host, where the device can copy from and to it directly.
    Pinned,
    /// At one address for both host and kernels.
    Shared,
}

/// Memory as a back end hands it out.
pub(crate) struct Memory {
    pub handle: Handle,
    /// The host's address of it, if it is pinned or shared.
    pub address: Option<usize>,
}

/// A range of bytes that keeps its memory alive.
///
/// It names its device without holding it, so a queue can hold regions without forming a cycle.
#[derive(Clone)]
pub struct Region {
    allocation: Arc<Allocation>,
    pub(crate) offset: usize,
    pub(crate) size: usize,
}

struct Allocation {
    owner: DeviceId,
    memory: Memory,
    mapped: AtomicBool,
}

impl Region {
    pub(crate) fn new(owner: DeviceId, memory: Memory, size: usize) -> Self {
        let allocation = Arc::new(Allocation { owner, memory, mapped: AtomicBool::new(false) });
        Self { allocation, offset: 0, size }
    }

    /// No bytes, at the address zero. No back end has an object for it.
    pub(crate) fn null(owner: DeviceId) -> Self {
        Self::new(owner, Memory { handle: Box::new(()), address: Some(0) }, 0)
    }

    pub(crate) fn is_null(&self) -> bool {
        self.allocation.memory.address == Some(0)
    }

    /// The `size` bytes from `offset`.
    pub(crate) fn part(&self, offset: usize, size: usize) -> Self {
        assert!(offset <= self.size && size <= self.size - offset, "callers check their ranges");
        Self { allocation: self.allocation.clone(), offset: self.offset + offset, size }
    }

    pub(crate) fn owner(&self) -> DeviceId {
        self.allocation.owner
    }

    /// The back end's object for the whole allocation.
    pub(crate) fn memory<T: Any>(&self) -> &T {
        downcast(&self.allocation.memory.handle)
    }

    /// The host's address of the first byte, if the memory is pinned or shared.
    pub(crate) fn address(&self) -> Option<usize> {
        Some(self.allocation.memory.address? + self.offset)
    }

    /// [`address`](Self::address) as a pointer; null if there is none.
    pub(crate) fn pointer(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address().unwrap_or(0))
    }

    /// A number that no other live allocation has.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.allocation).addr()
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.identity() == other.identity()
            && self.offset.max(other.offset)
                < (self.offset + self.size).min(other.offset + other.size)
    }

    pub(crate) fn is_mapped(&self) -> bool {
        self.allocation.mapped.load(Ordering::Acquire)
    }

    pub(crate) fn set_mapped(&self, mapped: bool) {
        self.allocation.mapped.store(mapped, Ordering::Release);
    }
}

impl fmt::Debug for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Region({}..{})", self.offset, self.offset + self.size)
    }
}
