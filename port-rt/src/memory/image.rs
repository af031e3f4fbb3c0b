//! A storage as kernels see it: one array of units, which `<port/storage.h>` reads.
//!
//! It starts with a header and the table, both of positions in that array. The sections follow.

use super::storage::ALIGNMENT;
use super::{Place, Storage, Unit};
use crate::{Buffer, Device, Error, Layout, Shape};
use bytemuck::{Pod, Zeroable};

/// The units before the table: the root, the length, the table's length, and where the pointers are.
const HEADER: usize = 4;
/// The position of a root or a symbol that is missing or starts no unit. No image is this long.
const NOWHERE: u32 = 1 << 31;
const PAGE_UNITS: usize = 1024;

/// A unit of a storage on a device: the Rust type of a kernel's `port_storage`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Stored(Unit);

/// 4 KiB of a storage in an eBPF map: the Rust type of a program's `port_page`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Page([Unit; PAGE_UNITS]);

macro_rules! wrappers {
    ($($wrapper:ty: $inner:ty),*) => {$(
        // SAFETY: it is a transparent wrapper of plain data.
        unsafe impl Zeroable for $wrapper {}
        // SAFETY: as above.
        unsafe impl Pod for $wrapper {}
        impl Layout for $wrapper {
            const SHAPE: &'static Shape = <$inner>::SHAPE;
        }
    )*};
}
wrappers!(Stored: Unit, Page: [Unit; PAGE_UNITS]);

impl Storage {
    /// Copies it to `device`, as the argument for a kernel's `PORT_STORAGE`.
    pub fn upload(&self, device: &Device) -> Result<Buffer<Stored>, Error> {
        let image = Image::plan(self, false);
        image.fill_buffer(device.zeroed_aligned(image.checked_len()?, ALIGNMENT)?)
    }

    /// Like [`upload`](Self::upload), into [shared](Device::shared) memory, where kernels can also
    /// walk it through real pointers.
    pub fn share(&self, device: &Device) -> Result<Buffer<Stored>, Error> {
        let image = Image::plan(self, true);
        image.fill_buffer(device.shared(image.checked_len()?, ALIGNMENT)?)
    }

    /// What [`upload`](Self::upload) copies, for C on the host or for another graphics library.
    pub fn to_image(&self) -> Result<Vec<Unit>, Error> {
        let image = Image::plan(self, false);
        let mut units = vec![Unit(0); image.checked_len()?];
        image.fill(&mut units, None);
        Ok(units)
    }

    /// How many entries a `PORT_STORAGE_MAP` needs to hold it.
    pub fn pages(&self) -> u32 {
        Image::plan(self, false).len.div_ceil(PAGE_UNITS as u64) as u32
    }

    /// Copies it into a `PORT_STORAGE_MAP`. A program that runs meanwhile may see a part of it.
    #[cfg(feature = "ebpf")]
    pub fn upload_to_map(&self, map: &crate::ebpf::Array<Page>) -> crate::ebpf::Result<()> {
        let refusal =
            |reason| crate::ebpf::Error::invalid("put a storage in a map".to_owned(), reason);
        let (needed, room) = (self.pages(), map.len());
        if needed > room {
            return Err(refusal(format!("it needs {needed} pages, and the map has {room}")));
        }
        let mut units = self.to_image().map_err(|error| refusal(error.to_string()))?;
        units.resize(needed as usize * PAGE_UNITS, Unit(0));
        (0..).zip(units.as_chunks().0).try_for_each(|(index, page)| map.set(index, Page(*page)))
    }
}

/// Where each part of a storage goes, in units.
struct Image<'a> {
    storage: &'a Storage,
    /// The start of the root's and the table's addresses, or zero.
    pointers: u64,
    /// The start of each of the storage's spans.
    spans: [u64; 4],
    len: u64,
}

impl<'a> Image<'a> {
    fn plan(storage: &'a Storage, with_pointers: bool) -> Self {
        let symbols = storage.symbols().len() as u64;
        let (mut len, mut pointers) = (HEADER as u64 + symbols, 0);
        if with_pointers {
            pointers = len.next_multiple_of(2);
            len = pointers + 2 * (1 + symbols);
        }
        let spans = storage.spans().map(|span| {
            let start =
                len.next_multiple_of(if span.is_empty() { 1 } else { ALIGNMENT as u64 / 4 });
            len = start + span.len().div_ceil(4) as u64;
            start
        });
        Self { storage, pointers, spans, len }
    }

    fn checked_len(&self) -> Result<usize, Error> {
        // So that a position in bytes fits 32 bits too.
        Error::check_limit("the units of a storage", self.len, (1 << 30) - 1)?;
        Ok(self.len as usize)
    }

    fn fill_buffer(&self, mut buffer: Buffer<Stored>) -> Result<Buffer<Stored>, Error> {
        let address = buffer.address().filter(|_| self.pointers != 0);
        let mut mapping = buffer.map()?;
        self.fill(bytemuck::cast_slice_mut(&mut mapping), address);
        mapping.unmap()?;
        Ok(buffer)
    }

    /// Writes it over zeros, which a kernel sees at `address`.
    fn fill(&self, units: &mut [Unit], address: Option<u64>) {
        let symbols = self.storage.symbols().map(|symbol| self.byte_of(symbol.place));
        let symbols: Vec<u64> = symbols.collect();
        let root = self.storage.root().map(|root| self.byte_of(root));
        let position = |byte: u64| if byte.is_multiple_of(4) { (byte / 4) as u32 } else { NOWHERE };

        let header: [u32; HEADER] = [
            root.map_or(NOWHERE, position),
            self.len as u32,
            symbols.len() as u32,
            self.pointers as u32,
        ];
        let words = header.into_iter().chain(symbols.iter().copied().map(position));
        units.iter_mut().zip(words).for_each(|(unit, word)| *unit = Unit(word));

        let mut put = |start: u64, bytes: &[u8]| {
            let rest: &mut [u8] = bytemuck::cast_slice_mut(&mut units[start as usize..]);
            rest[..bytes.len()].copy_from_slice(bytes);
        };
        if let Some(address) = address {
            let root = root.map_or(0, |byte| address + byte);
            let pointers = [root].into_iter().chain(symbols.iter().map(|byte| address + byte));
            put(self.pointers, bytemuck::cast_slice(&pointers.collect::<Vec<u64>>()));
        }
        self.spans.iter().zip(self.storage.spans()).for_each(|(&start, span)| put(start, span));
    }

    fn byte_of(&self, place: Place) -> u64 {
        let (span, range) = self.storage.locate(place.section);
        4 * self.spans[span] + range.start as u64 + u64::from(place.offset)
    }
}
