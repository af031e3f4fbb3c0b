//! Owned device memory.

use super::backend::{Api, Command, Place, Region, Result};
use super::device::Device;
use super::slice::{Slice, Span};
use super::transfer;
use bytemuck::Pod;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// Elements of type `T` in a device's memory. Most of its methods are those of [`Slice`].
///
/// Dropping it is always safe: the memory is freed once the work that uses it has ended.
///
/// ```
/// # let device = port_rt::Device::cpu();
/// let mut heights = device.zeroed::<f32>(2)?;
/// heights.write(&[1.5, 2.5])?;
/// assert_eq!(heights.to_vec()?, [1.5, 2.5]);
/// # Ok::<(), port_rt::Error>(())
/// ```
pub struct Buffer<T> {
    span: Span,
    element: PhantomData<T>,
}

impl Device {
    /// A buffer that holds a copy of `data`.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let size = size_of_val(data);
        let region = self.allocate(size, align_of::<T>(), Place::Device)?.part(0, size);
        if self.is_recording() && size > 0 {
            // Each replay starts from the data again, whatever the last one made of it.
            let from = self.temporary(size)?;
            transfer::write(self, &from, bytemuck::cast_slice(data))?;
            self.initialize(Command::Copy { from, to: region.clone() })?;
        } else {
            transfer::write(self, &region, bytemuck::cast_slice(data))?;
        }
        Ok(Buffer::new(self, &region, data.len()))
    }

    /// A buffer of `len` elements with any values, for a kernel to overwrite.
    ///
    /// That spares a driver the zeroing. The CPU device still zeroes it, since Rust may not read
    /// memory that was never written.
    pub fn scratch<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        if self.api() == Api::Cpu {
            return self.zeroed(len);
        }
        let size = len.saturating_mul(size_of::<T>());
        Ok(Buffer::new(self, &self.allocate(size, align_of::<T>(), Place::Device)?, len))
    }

    /// A buffer without elements, which OpenCL C sees as a null pointer. HLSL refuses it.
    pub fn null<T: Pod>(&self) -> Buffer<T> {
        Buffer::new(self, &Region::null(self.0.id), 0)
    }

    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.zeroed_in(len, 1, Place::Device)
    }

    /// Like [`zeroed`](Self::zeroed), starting at a multiple of `align` bytes, a power of two.
    pub fn zeroed_aligned<T: Pod>(&self, len: usize, align: usize) -> Result<Buffer<T>> {
        self.zeroed_in(len, align, Place::Device)
    }

    /// Like [`zeroed_aligned`](Self::zeroed_aligned), in shared virtual memory.
    ///
    /// Such a buffer has an [`address`](Slice::address), so it can hold pointers: a kernel may
    /// follow those that lead into any of its arguments. See
    /// [`has_shared_memory`](Self::has_shared_memory).
    pub fn shared<T: Pod>(&self, len: usize, align: usize) -> Result<Buffer<T>> {
        self.zeroed_in(len, align, Place::Shared)
    }

    fn zeroed_in<T: Pod>(&self, len: usize, align: usize, place: Place) -> Result<Buffer<T>> {
        let align = if align.is_power_of_two() { align.max(align_of::<T>()) } else { align };
        let region = self.allocate(len.saturating_mul(size_of::<T>()), align, place)?;
        self.initialize(Command::Fill { to: region.clone(), word: 0 })?;
        Ok(Buffer::new(self, &region, len))
    }
}

impl<T: Pod> Buffer<T> {
    /// The first `len` elements of `region`.
    pub(crate) fn new(device: &Device, region: &Region, len: usize) -> Self {
        let region = region.part(0, len * size_of::<T>());
        Self { span: Span { device: device.clone(), region, len }, element: PhantomData }
    }
}

impl<T> Deref for Buffer<T> {
    type Target = Slice<T>;

    fn deref(&self) -> &Slice<T> {
        self.span.as_slice()
    }
}

impl<T> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut Slice<T> {
        self.span.as_slice_mut()
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// The argument for an OpenCL `local T*`: memory that each work-group gets for itself.
#[derive(Clone, Copy, Debug)]
pub struct Local<T> {
    len: usize,
    element: PhantomData<T>,
}

impl<T> Local<T> {
    /// Room for `len` elements in each work-group.
    pub const fn new(len: usize) -> Self {
        Self { len, element: PhantomData }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }
}
