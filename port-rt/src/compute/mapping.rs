//! A buffer's elements as a host slice.

use super::backend::{Result, lock};
use super::buffer::Buffer;
use super::pinned::Pinned;
use super::transfer;
use bytemuck::Pod;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::{fmt, mem, slice};

/// A buffer as a host slice. Dropping it hands the elements back to the device.
///
/// ```
/// # let device = port_rt::Device::cpu();
/// let mut keys = device.upload(&[3_u32, 1, 2])?;
/// keys.map()?.sort_unstable();
/// assert_eq!(keys.to_vec()?, [1, 2, 3]);
/// # Ok::<(), port_rt::Error>(())
/// ```
pub struct Mapping<'a, T: Pod> {
    buffer: &'a mut Buffer<T>,
    window: Window<T>,
}

enum Window<T> {
    /// The buffer's own memory.
    Direct(NonNull<u8>),
    /// A copy, where the host cannot reach the buffer.
    Copy(Pinned<T>),
    Closed,
}

// SAFETY: the pointer stands for a `&mut [T]`, and every back end unmaps from any thread.
unsafe impl<T: Pod + Send> Send for Mapping<'_, T> {}
// SAFETY: a shared `Mapping` gives only `&[T]`.
unsafe impl<T: Pod + Sync> Sync for Mapping<'_, T> {}

impl<T: Pod> Buffer<T> {
    /// Waits for earlier work and shows the elements to the host, to read and write.
    ///
    /// That needs no copy on the CPU device, nor on an OpenCL device that shares the host's
    /// memory. If the mapping is leaked, every later use of the buffer is an error.
    pub fn map(&mut self) -> Result<Mapping<'_, T>> {
        {
            let _gate = lock(&self.device().0.mapping_gate);
            self.check_host_access("mapping a buffer")?;
            self.region().set_mapped(true);
        }
        let window = self.open_window().inspect_err(|_| self.region().set_mapped(false))?;
        Ok(Mapping { buffer: self, window })
    }

    fn open_window(&self) -> Result<Window<T>> {
        let (device, region) = (self.device(), self.region());
        if region.size > 0
            && let Some(pointer) = device.backend().map(region)?
        {
            if pointer.cast::<T>().is_aligned() {
                return Ok(Window::Direct(pointer));
            }
            device.backend().unmap(region, pointer)?;
        }
        let mut copy = device.pinned(self.len())?;
        transfer::read(device, region, bytemuck::cast_slice_mut(&mut copy))?;
        Ok(Window::Copy(copy))
    }
}

impl<T: Pod> Mapping<'_, T> {
    /// Hands the elements back to the device, and reports what dropping would ignore.
    pub fn unmap(mut self) -> Result<()> {
        self.close()
    }

    fn close(&mut self) -> Result<()> {
        let (device, region) = (self.buffer.device(), self.buffer.region());
        match mem::replace(&mut self.window, Window::Closed) {
            Window::Direct(pointer) => device.backend().unmap(region, pointer)?,
            Window::Copy(copy) => transfer::write(device, region, bytemuck::cast_slice(&copy))?,
            Window::Closed => return Ok(()),
        }
        // Not reached on failure, so that no kernel silently sees the old elements.
        region.set_mapped(false);
        Ok(())
    }
}

impl<T: Pod> Deref for Mapping<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.window {
            // SAFETY: the pointer is aligned and leads to the buffer's elements, which the queue
            // has finished with and refuses to touch while they count as mapped.
            Window::Direct(pointer) => unsafe {
                slice::from_raw_parts(pointer.as_ptr().cast(), self.buffer.len())
            },
            Window::Copy(copy) => copy,
            Window::Closed => &[],
        }
    }
}

impl<T: Pod> DerefMut for Mapping<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.window {
            // SAFETY: as in `deref`, and the buffer is borrowed exclusively.
            Window::Direct(pointer) => unsafe {
                slice::from_raw_parts_mut(pointer.as_ptr().cast(), self.buffer.len())
            },
            Window::Copy(copy) => copy,
            Window::Closed => &mut [],
        }
    }
}

impl<T: Pod> Drop for Mapping<'_, T> {
    fn drop(&mut self) {
        _ = self.close();
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for Mapping<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
