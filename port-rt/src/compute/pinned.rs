//! Host memory that a device copies directly.

use super::backend::{Place, Region, Result};
use super::device::Device;
use bytemuck::Pod;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{fmt, slice};

/// A host slice that its device can reach directly.
///
/// A buffer's [`read`](crate::Slice::read) and [`write`](crate::Slice::write) move any part of it at
/// the full speed of the bus.
pub struct Pinned<T> {
    pub(crate) region: Region,
    len: usize,
    /// Device memory that a read-back into this buffer leaves from, kept for the next one.
    pub(crate) snapshot: Option<Region>,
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
