//! Memory that Rust and eBPF programs use at the same time.

use super::raw::{Data, Shape};
use super::sys::{self, Fd, Mapping};
use super::{Error, Result};
use bytemuck::Pod;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};
use std::{fmt, io};

/// An array map's contents, mapped into this process.
pub(super) struct Section {
    mapping: Mapping,
    length: usize,
}

impl Section {
    /// A map of one entry for a section of globals, with the section's first contents.
    pub(super) fn create(data: &Data, elf: &[u8]) -> io::Result<(Fd, Self)> {
        let shape = Shape {
            kind: sys::ARRAY,
            key_size: 4,
            value_size: data.size,
            max_entries: 1,
            flags: sys::MAPPABLE,
        };
        let fd = sys::create_map(data.name, &shape)?;
        let section = Self::map(&fd, data.size as usize)?;
        if let Some(start) = data.contents {
            section.write(0, &elf[start..][..section.length], 1);
        }
        Ok((fd, section))
    }

    pub(super) fn map(fd: &Fd, length: usize) -> io::Result<Self> {
        Ok(Self { mapping: Mapping::new(fd, 0, length, true)?, length })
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

/// An object's writable sections.
#[derive(Clone)]
pub struct Globals(Arc<[Section]>);

impl Globals {
    pub(super) fn new(sections: Vec<Section>) -> Self {
        Self(sections.into())
    }

    /// The variable at `offset` in a section.
    pub fn read<T: Pod>(&self, section: usize, offset: usize) -> Result<T> {
        Ok(self.section(section)?.read(offset))
    }

    /// Replaces the variable at `offset` in a section.
    pub fn write<T: Pod>(&self, section: usize, offset: usize, value: &T) -> Result<()> {
        self.section(section)
            .map(|section| section.write(offset, bytemuck::bytes_of(value), align_of::<T>()))
    }

    fn section(&self, index: usize) -> Result<&Section> {
        self.0
            .get(index)
            .ok_or_else(|| Error::invalid("reach a global".into(), "its section is not mapped"))
    }
}

impl fmt::Debug for Globals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} sections", self.0.len())
    }
}
