//! Host memory that a device copies directly, and reads that do not wait.

use super::backend::{Command, Fence, Place};
use super::error::{Error, Result};
use super::region::Region;
use super::{Device, Slice, transfer};
use bytemuck::Pod;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{fmt, slice};

/// Below this size, a read-back is over before a second queue would have started it.
const WORTH_OVERLAPPING: usize = 1 << 20;

/// A host slice that its device can reach directly.
///
/// [`Slice::read`] and [`Slice::write`] move any part of it at the full speed of the bus.
pub struct Pinned<T> {
    region: Region,
    len: usize,
    /// Device memory that a read-back into this buffer leaves from, kept for the next one.
    snapshot: Option<Region>,
    device: Device,
    element: PhantomData<T>,
}

impl Device {
    /// Pinned host memory for `len` elements whose bytes are all zero.
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<Pinned<T>> {
        let size = len.saturating_mul(size_of::<T>());
        let region = self.allocate(size, align_of::<T>(), Place::Pinned)?.part(0, size);
        // SAFETY: pinned memory is visible to the host, and nothing else has this region yet.
        unsafe { region.pointer().write_bytes(0, size) };
        self.0.staging.register(&region);
        Ok(Pinned { device: self.clone(), region, len, snapshot: None, element: PhantomData })
    }
}

impl<T: Pod> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the region holds `len` aligned elements. The device writes it only during a
        // `read` that borrows it, or for a `ReadBack` that owns it.
        unsafe { slice::from_raw_parts(self.region.pointer().cast(), self.len) }
    }
}

impl<T: Pod> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`; the device reads it only during a `write` that borrows it.
        unsafe { slice::from_raw_parts_mut(self.region.pointer().cast(), self.len) }
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        self.device.0.staging.unregister(&self.region);
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// Elements on their way to the host.
#[must_use = "the elements are only reachable through `wait`"]
pub struct ReadBack<T> {
    // Declared first: a back end's fence may have to outwait the copy before the memory goes.
    arrival: Box<dyn Fence>,
    destination: Pinned<T>,
}

impl<T: Pod> Slice<T> {
    /// Starts to copy the elements, as earlier work leaves them, to the host.
    ///
    /// Later launches may change the buffer at once, and run while the copy is under way.
    pub fn read_back(&self) -> Result<ReadBack<T>> {
        self.read_back_into(self.device().pinned(self.len())?)
    }

    /// Like [`read_back`](Self::read_back), reusing pinned memory of the same length.
    pub fn read_back_into(&self, mut destination: Pinned<T>) -> Result<ReadBack<T>> {
        let (device, from, to) = (self.device(), self.region(), destination.region.clone());
        Error::check_length(destination.len, self.len())?;
        device.check_owns(to.owner(), "the pinned buffer")?;
        self.check_host_access("reading a buffer")?;

        let overlap = from.size >= WORTH_OVERLAPPING && device.backend().has_copy_engine();
        if overlap && destination.snapshot.is_none() {
            // Without room for a snapshot the copy still works, only in the queue's order.
            destination.snapshot = device.scratch(from.size).ok();
        }
        let arrival = if let Some(snapshot) = &destination.snapshot {
            transfer::copy(device, from, snapshot)?;
            device.backend().copy_aside(snapshot.clone(), to)?
        } else {
            if from.size > 0 {
                device.submit(Command::Copy { from: from.clone(), to })?;
            }
            device.backend().fence()?
        };
        Ok(ReadBack { arrival, destination })
    }
}

impl<T> ReadBack<T> {
    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_ready(&self) -> Result<bool> {
        self.arrival.is_reached()
    }

    /// Waits for the elements, and for no work that was submitted after them.
    pub fn wait(self) -> Result<Pinned<T>> {
        self.arrival.wait()?;
        Ok(self.destination)
    }
}

impl<T> fmt::Debug for ReadBack<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReadBack").field("len", &self.destination.len).finish_non_exhaustive()
    }
}
