//! Memory that Rust and eBPF programs use at the same time.

use super::sys::{Fd, Mapping};
use bytemuck::Pod;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

/// An array map's contents or an arena, mapped into this process.
#[derive(Clone, Debug)]
pub(super) struct Section {
    mapping: Arc<Mapping>,
    length: usize,
}

impl Section {
    pub(super) fn map(fd: &Fd, length: usize) -> io::Result<Self> {
        Mapping::new(fd, 0, length, true).map(Self::new)
    }

    pub(super) fn new(mapping: Mapping) -> Self {
        Self { length: mapping.length(), mapping: Arc::new(mapping) }
    }

    pub(super) fn length(&self) -> usize {
        self.length
    }

    pub(super) fn start(&self) -> *mut u8 {
        self.mapping.start()
    }

    /// The address of `length` bytes, and the widest access that their alignment allows. A number is so read
    /// and written whole, and its neighbours are never touched.
    fn place(&self, offset: usize, length: usize, align: usize) -> (*mut u8, usize) {
        assert!(offset <= self.length && length <= self.length - offset, "outside the map");
        (self.start().wrapping_add(offset), 1 << (offset | length | align | 8).trailing_zeros())
    }

    pub(super) fn read<T: Pod>(&self, offset: usize) -> T {
        let mut value = T::zeroed();
        let (start, width) = self.place(offset, size_of::<T>(), align_of::<T>());
        for (index, chunk) in bytemuck::bytes_of_mut(&mut value).chunks_exact_mut(width).enumerate()
        {
            // SAFETY: `place` has checked that the chunk is inside the mapping and aligned to its
            // width. This process reaches a variable only through atomics of that one width.
            unsafe {
                let at = start.add(index * width);
                match width {
                    8 => chunk.copy_from_slice(
                        &AtomicU64::from_ptr(at.cast()).load(Acquire).to_ne_bytes(),
                    ),
                    4 => chunk.copy_from_slice(
                        &AtomicU32::from_ptr(at.cast()).load(Acquire).to_ne_bytes(),
                    ),
                    2 => chunk.copy_from_slice(
                        &AtomicU16::from_ptr(at.cast()).load(Acquire).to_ne_bytes(),
                    ),
                    _ => chunk[0] = AtomicU8::from_ptr(at).load(Acquire),
                }
            }
        }
        value
    }

    pub(super) fn write(&self, offset: usize, bytes: &[u8], align: usize) {
        let (start, width) = self.place(offset, bytes.len(), align);
        for (index, chunk) in bytes.chunks_exact(width).enumerate() {
            // SAFETY: as in `read`.
            unsafe {
                let at = start.add(index * width);
                match width {
                    8 => AtomicU64::from_ptr(at.cast())
                        .store(bytemuck::pod_read_unaligned(chunk), Release),
                    4 => AtomicU32::from_ptr(at.cast())
                        .store(bytemuck::pod_read_unaligned(chunk), Release),
                    2 => AtomicU16::from_ptr(at.cast())
                        .store(bytemuck::pod_read_unaligned(chunk), Release),
                    _ => AtomicU8::from_ptr(at).store(chunk[0], Release),
                }
            }
        }
    }
}
