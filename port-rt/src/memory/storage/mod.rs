//! The storage: a file of strings, properties, sections and symbols.

mod check;
mod file;
mod format;
mod spans;
mod writer;

pub(super) use format::ALIGNMENT;
pub use writer::Writer;

use super::{Error, RefFormat, Result, Unit};
use format::{CHECKSUM, NONE, REF_FORMAT, ROOT, Region, Regions};
use spans::Spans;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

type Owner = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// A checked storage, which never changes. Clones share its bytes.
///
/// Make one with a [`Builder`](super::Builder) or a [`Writer`]. It keeps the bytes that it was read
/// from, so saving it gives the same file.
///
/// ```no_run
/// # let device = port_rt::Device::cpu();
/// let scene = port_rt::memory::Storage::open("scene.bin")?;
/// let on_device = scene.upload(&device)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Storage {
    owner: Owner,
    /// Its part of the owner's bytes.
    range: Range<usize>,
    regions: Arc<Regions>,
    spans: Arc<Spans>,
}

/// A byte of a section, or the section's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// The index of the section.
    pub section: u32,
    /// The bytes from its start.
    pub offset: u32,
}

/// A value that only the host reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Property<'a> {
    /// Its name, if it has one.
    pub name: Option<&'a [u8]>,
    /// Its value.
    pub value: &'a [u8],
}

/// An entry of the table through which far references lead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol<'a> {
    /// Its name, if it has one.
    pub name: Option<&'a [u8]>,
    /// Where it leads.
    pub place: Place,
}

/// Data that goes to the device.
#[derive(Clone, Copy, Debug)]
pub struct Section<'a> {
    /// Its name, if it has one.
    pub name: Option<&'a [u8]>,
    storage: &'a Storage,
    index: u32,
}

impl<'a> Section<'a> {
    /// Its bytes, always in place.
    pub fn bytes(&self) -> &'a [u8] {
        &self.storage.as_bytes()[self.storage.section_range(self.index)]
    }

    /// Its whole units: in place if they are aligned, and else copied on first use.
    pub fn units(&self) -> &'a [Unit] {
        let (span, range) = self.storage.locate(self.index);
        &self.storage.spans.units(self.storage.as_bytes(), span)[range.start / 4..range.end / 4]
    }
}

impl Storage {
    /// Checks and copies one storage, which must fill `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::in_place(bytes.to_vec())?.verify()
    }

    /// Checks one storage where it lies: in a `Vec`, a `&'static [u8]` or a mapped file.
    ///
    /// That reads the header and the tables, and no section: see [`verify`](Self::verify).
    pub fn in_place(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        let len = bytes.as_ref().len();
        let storage = Self::at(Arc::new(bytes), 0)?;
        match len - storage.range.end {
            0 => Ok(storage),
            left => Err(Error::damaged(
                "the body size",
                format_args!(
                    "leaves {left} bytes over; `Storage::all_in_place` reads several storages"
                ),
            )),
        }
    }

    /// Like [`in_place`](Self::in_place), for any number of storages that follow one another.
    pub fn all_in_place(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Vec<Self>> {
        let (len, owner): (usize, Owner) = (bytes.as_ref().len(), Arc::new(bytes));
        let (mut storages, mut start) = (Vec::new(), 0);
        while start < len {
            let storage = Self::at(owner.clone(), start).map_err(|error| match error {
                Error::Damaged { field, cause } => {
                    Error::damaged(format_args!("in the storage at byte {start}, {field}"), cause)
                }
                other => other,
            })?;
            start = storage.range.end;
            storages.push(storage);
        }
        Ok(storages)
    }

    fn at(owner: Owner, start: usize) -> Result<Self> {
        let (len, regions) = check::storage(&(*owner).as_ref()[start..])?;
        let mut storage = Self {
            owner,
            range: start..start + len,
            regions: regions.into(),
            spans: Arc::default(),
        };
        let sections = storage.sections().map(|section| storage.section_range(section.index));
        storage.spans = Spans::new(sections).into();
        storage.check_root()?;
        Ok(storage)
    }

    /// Checks that the root, which is only a property, lies in a section.
    fn check_root(&self) -> Result<()> {
        let Some(Place { section, offset }) = self.root() else { return Ok(()) };
        let count = self.sections().len();
        if section as usize >= count {
            return Err(check::bad_index("the section of the root", section, count, "sections"));
        }
        let size = self.locate(section).1.len();
        if offset as usize > size {
            let cause = format_args!("is {offset}, outside the {size} bytes of section {section}");
            return Err(Error::damaged("the offset of the root", cause));
        }
        Ok(())
    }

    /// Reads all of it, and fails if it has a checksum that is wrong.
    ///
    /// Each way of opening does this but [`in_place`](Self::in_place) and
    /// [`all_in_place`](Self::all_in_place), which read no section.
    pub fn verify(self) -> Result<Self> {
        let Some(place) = self.checksum_place() else { return Ok(self) };
        let [stored] = format::words(&self.as_bytes()[place.clone()]);
        match format::checksum(self.as_bytes(), place) {
            found if found == stored => Ok(self),
            found => Err(Error::damaged(
                "the checksum",
                format_args!("is {stored:#010x}, but the bytes give {found:#010x}"),
            )),
        }
    }

    fn checksum_place(&self) -> Option<Range<usize>> {
        let value = self.property(CHECKSUM).filter(|value| value.len() == 4)?;
        let start = value.as_ptr().addr() - self.as_bytes().as_ptr().addr();
        Some(start..start + 4)
    }

    /// The format of its references, if its writer stored that, as a [`Builder`](super::Builder) does.
    pub fn ref_format(&self) -> Option<RefFormat> {
        RefFormat::from_bits(u32::from_le_bytes(self.property(REF_FORMAT)?.try_into().ok()?)).ok()
    }

    /// The bytes of its file.
    pub fn as_bytes(&self) -> &[u8] {
        &(*self.owner).as_ref()[self.range.clone()]
    }

    /// A copy of the bytes of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.as_bytes().to_vec()
    }

    /// The number by which its writer says what it holds.
    pub fn tag(&self) -> u32 {
        format::words::<1>(self.as_bytes())[0]
    }

    /// Refuses it unless the bits of its tag that `mask` picks equal `magic`.
    pub fn require_tag(self, magic: u32, mask: u32) -> Result<Self> {
        match self.tag() {
            tag if tag & mask == magic => Ok(self),
            tag => Err(Error::Invalid(format!(
                "the format tag is {tag:#010x}, not {magic:#010x} under the mask {mask:#010x}"
            ))),
        }
    }

    /// Its strings, which need not be UTF-8.
    pub fn strings(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.indices(Region::Strings).map(|index| self.string(index))
    }

    /// Its properties.
    pub fn properties(&self) -> impl ExactSizeIterator<Item = Property<'_>> {
        self.indices(Region::Properties).map(|index| {
            let [name, size, offset] = self.entry(Region::Properties, index);
            let value = &self.as_bytes()[self.regions.item(Region::PropertyBlob, size, offset)];
            Property { name: self.name(name), value }
        })
    }

    /// Its sections.
    pub fn sections(&self) -> impl ExactSizeIterator<Item = Section<'_>> {
        self.indices(Region::Sections).map(|index| {
            let [name] = self.entry(Region::Sections, index);
            Section { name: self.name(name), storage: self, index }
        })
    }

    /// Its symbols, which are the table of far references.
    pub fn symbols(&self) -> impl ExactSizeIterator<Item = Symbol<'_>> {
        self.indices(Region::Symbols).map(|index| {
            let [name, section, offset] = self.entry(Region::Symbols, index);
            let offset =
                if offset == NONE { self.section_range(section).len() as u32 } else { offset };
            Symbol { name: self.name(name), place: Place { section, offset } }
        })
    }

    /// The value of the first property of this name.
    pub fn property(&self, name: &str) -> Option<&[u8]> {
        Some(self.properties().find(|it| it.name == Some(name.as_bytes()))?.value)
    }

    /// The first section of this name.
    pub fn section(&self, name: &str) -> Option<Section<'_>> {
        self.sections().find(|it| it.name == Some(name.as_bytes()))
    }

    /// The first symbol of this name.
    pub fn symbol(&self, name: &str) -> Option<Symbol<'_>> {
        self.symbols().find(|it| it.name == Some(name.as_bytes()))
    }

    /// Where its data starts: at the property `root`, or else at the first section if it has one.
    pub fn root(&self) -> Option<Place> {
        match self.property(ROOT).filter(|value| value.len() == 8).map(format::words) {
            Some([section, offset]) => Some(Place { section, offset }),
            None => self.sections().next().map(|_| Place { section: 0, offset: 0 }),
        }
    }

    /// The four stretches of its bytes that hold all sections, each starting a unit.
    pub(super) fn spans(&self) -> [&[u8]; 4] {
        std::array::from_fn(|span| &self.as_bytes()[self.spans.range(span)])
    }

    /// The span that holds a section, and the section's bytes within that.
    pub(super) fn locate(&self, section: u32) -> (usize, Range<usize>) {
        self.spans.locate(self.section_range(section))
    }

    fn indices(&self, table: Region) -> Range<u32> {
        0..self.regions.count(table) as u32
    }

    fn entry<const N: usize>(&self, table: Region, index: u32) -> [u32; N] {
        self.regions.entry(self.as_bytes(), table, index as usize)
    }

    fn string(&self, index: u32) -> &[u8] {
        let [size, offset] = self.entry(Region::Strings, index);
        &self.as_bytes()[self.regions.item(Region::StringBlob, size, offset)]
    }

    fn name(&self, index: u32) -> Option<&[u8]> {
        (index != NONE).then(|| self.string(index))
    }

    fn section_range(&self, index: u32) -> Range<usize> {
        let [_, size, offset] = self.entry(Region::Sections, index);
        self.regions.item(Region::SectionBlob, size, offset)
    }
}

impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Storage")
            .field("tag", &self.tag())
            .field("bytes", &self.range.len())
            .field("sections", &self.sections().len())
            .finish_non_exhaustive()
    }
}
