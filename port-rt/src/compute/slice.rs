//! Borrowed device memory.

use super::backend::{Error, Region, Result};
use super::device::Device;
use super::transfer;
use crate::layout::Matches;
use bytemuck::Pod;
use std::any::type_name;
use std::marker::PhantomData;
use std::ops::{Bound, Deref, DerefMut, RangeBounds};
use std::{fmt, ptr};

/// Elements in a device's memory, as `[T]` is in the host's.
///
/// A [`Buffer`](crate::Buffer) and its sub-ranges dereference to it. Kernels take `&Slice<T>` to
/// read and `&mut Slice<T>` to write.
///
/// ```
/// # let device = port_rt::Device::cpu();
/// let mut buffer = device.upload(&[1_u32, 2, 3, 4])?;
/// let (front, mut back) = buffer.split_at_mut(2)?;
/// back.copy_from(&front)?;
/// assert_eq!(buffer.slice(1..)?.to_vec()?, [2, 1, 2]);
/// # Ok::<(), port_rt::Error>(())
/// ```
#[repr(C)]
pub struct Slice<T> {
    span: Span,
    element: PhantomData<T>,
    /// Being unsized keeps `mem::swap` from moving a buffer's memory out through a borrow.
    unsized_tail: [()],
}

/// A [`Slice`] without its type.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub device: Device,
    pub region: Region,
    pub len: usize,
}

impl Span {
    pub fn as_slice<T>(&self) -> &Slice<T> {
        let wide = ptr::slice_from_raw_parts(ptr::from_ref(self).cast::<()>(), 0);
        // SAFETY: `Slice` is `repr(C)`, and adds only fields of no size and alignment to a `Span`.
        unsafe { &*(wide as *const Slice<T>) }
    }

    pub fn as_slice_mut<T>(&mut self) -> &mut Slice<T> {
        let wide = ptr::slice_from_raw_parts_mut(ptr::from_mut(self).cast::<()>(), 0);
        // SAFETY: as in `as_slice`, and the borrow is exclusive.
        unsafe { &mut *(wide as *mut Slice<T>) }
    }
}

impl<T: Pod> Slice<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.span.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        &self.span.device
    }

    /// The address at which kernels see the first element, if the memory is
    /// [`shared`](Device::shared).
    pub fn address(&self) -> Option<u64> {
        self.region().address().map(|address| address as u64)
    }

    /// A sub-range to read.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        Ok(View { span: self.part(range)?, borrow: PhantomData })
    }

    /// A sub-range to write.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        Ok(ViewMut::new(self.part(range)?))
    }

    /// The elements before `middle`, and the rest.
    pub fn split_at_mut(&mut self, middle: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        Ok((ViewMut::new(self.part(..middle)?), ViewMut::new(self.part(middle..)?)))
    }

    /// The same elements `N` times, to pass one buffer for several arguments.
    ///
    /// This is safe because only the queue ever touches the memory. Whether a kernel tolerates
    /// it is part of what its launch vouches for.
    pub fn aliases<const N: usize>(&mut self) -> [ViewMut<'_, T>; N] {
        std::array::from_fn(|_| ViewMut::new(self.span.clone()))
    }

    /// The same memory as elements of the kernel's type `K`, which `T` matches.
    pub fn cast<K: Pod>(&self) -> &Slice<K>
    where
        T: Matches<K>,
    {
        const { assert!(size_of::<T>() == size_of::<K>()) };
        self.span.as_slice()
    }

    /// Like [`cast`](Self::cast), to write.
    pub fn cast_mut<K: Pod>(&mut self) -> &mut Slice<K>
    where
        T: Matches<K>,
    {
        const { assert!(size_of::<T>() == size_of::<K>()) };
        self.span.as_slice_mut()
    }

    /// The same bytes as elements of any plain type. They must make whole, aligned elements.
    pub fn view<U: Pod>(&self) -> Result<View<'_, U>> {
        Ok(View { span: self.retyped::<U>()?, borrow: PhantomData })
    }

    /// Like [`view`](Self::view), to write.
    pub fn view_mut<U: Pod>(&mut self) -> Result<ViewMut<'_, U>> {
        Ok(ViewMut::new(self.retyped::<U>()?))
    }

    /// Waits for earlier work and gives the elements.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut elements =
            bytemuck::allocation::try_zeroed_vec(self.len()).map_err(|()| Error::OutOfMemory)?;
        self.read(&mut elements)?;
        Ok(elements)
    }

    /// Waits for earlier work and copies the elements into `data`, which must be as long.
    pub fn read(&self, data: &mut [T]) -> Result<()> {
        Error::check_length(data.len(), self.len())?;
        self.check_host_access("reading a buffer")?;
        transfer::read(self.device(), self.region(), bytemuck::cast_slice_mut(data))
    }

    /// Replaces the elements, after earlier work, with `data`, which must be as long.
    pub fn write(&mut self, data: &[T]) -> Result<()> {
        Error::check_length(self.len(), data.len())?;
        self.check_host_access("writing a buffer from the host")?;
        transfer::write(self.device(), self.region(), bytemuck::cast_slice(data))
    }

    /// Copies `source`, which must be as long and on the same device.
    pub fn copy_from(&mut self, source: &Self) -> Result<()> {
        Error::check_length(self.len(), source.len())?;
        self.device().check_owns(source.region().owner(), "the source of the copy")?;
        transfer::copy(self.device(), source.region(), self.region())
    }

    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        transfer::fill(self.device(), self.region(), bytemuck::bytes_of(&value))
    }

    pub(crate) fn region(&self) -> &Region {
        &self.span.region
    }

    pub(crate) fn check_host_access(&self, what: &'static str) -> Result<()> {
        self.device().forbid_recording(what)?;
        if self.region().is_mapped() { Err(Error::Mapped) } else { Ok(()) }
    }

    fn retyped<U>(&self) -> Result<Span> {
        let (region, name, size, align) =
            (self.region(), type_name::<U>(), size_of::<U>(), align_of::<U>());
        if region.size.checked_rem(size) != Some(0) {
            return Err(Error::Invalid(format!(
                "{} bytes are no whole number of `{name}`, which has {size}: take a `slice` first",
                region.size
            )));
        }
        if !region.address().unwrap_or(region.offset).is_multiple_of(align) {
            return Err(Error::Invalid(format!(
                "the range starts at byte {}, but `{name}` needs a multiple of {align}",
                region.offset
            )));
        }
        Ok(Span { len: region.size / size, ..self.span.clone() })
    }

    fn part(&self, range: impl RangeBounds<usize>) -> Result<Span> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len(),
        };
        if start > end || end > self.len() {
            return Err(Error::OutOfRange { start, end, len: self.len() });
        }
        let len = end - start;
        let region = self.region().part(start * size_of::<T>(), len * size_of::<T>());
        Ok(Span { device: self.device().clone(), region, len })
    }
}

impl<T> fmt::Debug for Slice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}; {}] on {}", type_name::<T>(), self.span.len, self.span.device)
    }
}

/// A sub-range of a buffer, to read.
#[derive(Debug)]
pub struct View<'a, T> {
    span: Span,
    borrow: PhantomData<&'a [T]>,
}

/// A sub-range of a buffer, to read and write.
#[derive(Debug)]
pub struct ViewMut<'a, T> {
    span: Span,
    borrow: PhantomData<&'a mut [T]>,
}

impl<T> ViewMut<'_, T> {
    fn new(span: Span) -> Self {
        Self { span, borrow: PhantomData }
    }
}

impl<T> Deref for View<'_, T> {
    type Target = Slice<T>;

    fn deref(&self) -> &Slice<T> {
        self.span.as_slice()
    }
}

impl<T> Deref for ViewMut<'_, T> {
    type Target = Slice<T>;

    fn deref(&self) -> &Slice<T> {
        self.span.as_slice()
    }
}

impl<T> DerefMut for ViewMut<'_, T> {
    fn deref_mut(&mut self) -> &mut Slice<T> {
        self.span.as_slice_mut()
    }
}
