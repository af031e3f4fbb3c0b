//! Writes a storage from its parts.

use super::format::{self, ALIGNMENT, CHECKSUM, HEADER, NONE, REF_FORMAT, ROOT, Region};
use super::{Place, Storage};
use crate::memory::{Error, RefFormat, Result};
use std::borrow::Cow;

/// Makes a [`Storage`] from raw strings, properties, sections and symbols, in the order given.
///
/// A name is the index of a [`string`](Self::string). For linked nodes, use a
/// [`Builder`](crate::memory::Builder).
///
/// ```
/// use port_rt::memory::Writer;
///
/// let mut writer = Writer::new(1);
/// let name = writer.string("data");
/// writer.section(Some(name), &[1, 0, 0, 0]);
/// assert_eq!(writer.finish()?.section("data").unwrap().units()[0].0, 1);
/// # Ok::<(), port_rt::memory::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Writer<'a> {
    tag: u32,
    strings: Vec<Item<'a>>,
    properties: Vec<Item<'a>>,
    sections: Vec<Item<'a>>,
    symbols: Vec<(Option<u32>, Place)>,
}

#[derive(Clone, Debug)]
struct Item<'a> {
    name: Option<u32>,
    bytes: Cow<'a, [u8]>,
}

impl<'a> Writer<'a> {
    /// An empty storage with this [`tag`](Storage::tag).
    pub fn new(tag: u32) -> Self {
        Self { tag, ..Self::default() }
    }

    /// Adds a string, and gives its index.
    pub fn string(&mut self, text: &'a (impl AsRef<[u8]> + ?Sized)) -> u32 {
        self.strings.push(Item { name: None, bytes: text.as_ref().into() });
        self.strings.len() as u32 - 1
    }

    /// Adds a property.
    pub fn property(&mut self, name: Option<u32>, value: &'a [u8]) {
        self.properties.push(Item { name, bytes: value.into() });
    }

    /// Adds a section, and gives its index.
    pub fn section(&mut self, name: Option<u32>, bytes: &'a [u8]) -> u32 {
        self.sections.push(Item { name, bytes: bytes.into() });
        self.sections.len() as u32 - 1
    }

    /// Adds a symbol, and gives its index in the table of far references.
    pub fn symbol(&mut self, name: Option<u32>, place: Place) -> u32 {
        self.symbols.push((name, place));
        self.symbols.len() as u32 - 1
    }

    /// Adds the string and the property that give the root. Only the first root counts.
    pub fn root(&mut self, root: Place) {
        self.words(ROOT, &[root.section, root.offset]);
    }

    /// Adds the string and the property that give the format of its references.
    pub fn ref_format(&mut self, format: RefFormat) {
        self.words(REF_FORMAT, &[format.to_bits()]);
    }

    /// Adds the string and the property of a checksum, which is computed when it is finished.
    pub fn checksum(&mut self) {
        self.words(CHECKSUM, &[0]);
    }

    fn words(&mut self, name: &'static str, words: &[u32]) {
        let bytes = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let name = Some(self.string(name));
        self.properties.push(Item { name, bytes });
    }

    /// The storage, with gaps that align each section and its own length to 64 bytes.
    pub fn finish(&self) -> Result<Storage> {
        self.write(ALIGNMENT as u64)
    }

    /// The storage with no gaps. Its sections may have to be copied to be read as units.
    pub fn finish_packed(&self) -> Result<Storage> {
        self.write(1)
    }

    fn write(&self, align: u64) -> Result<Storage> {
        let blobs = [
            Blob::new(&self.strings, 1),
            Blob::new(&self.properties, 1),
            Blob::new(&self.sections, align),
        ];
        let tables = [&self.strings, &self.properties, &self.sections].map(Vec::len);
        let counts = tables.into_iter().chain([self.symbols.len()]).map(|count| count as u64);
        let counts = counts.chain(blobs.iter().map(|blob| blob.size));

        let (mut regions, mut end) = (Vec::new(), 0_u64);
        for (region, count) in Region::ALL.into_iter().zip(counts) {
            let start = end.next_multiple_of(if region == Region::SectionBlob { align } else { 1 });
            regions.push([count, start]);
            end = start + count * region.stride() as u64;
        }
        let size = end.next_multiple_of(align);
        let Ok(size) = u32::try_from(size) else {
            return Err(Error::Invalid(format!(
                "a storage of {size} bytes is over the limit of 4 GiB"
            )));
        };

        // Every count and offset is at most the size, and so fits too.
        let mut bytes = Vec::with_capacity(HEADER + size as usize);
        let mut put =
            |words: &[u32]| bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        put(&[self.tag, size]);
        regions.iter().for_each(|region| put(&region.map(|field| field as u32)));
        blobs[0].entries().for_each(|entry| put(&entry[1..]));
        blobs[1].entries().chain(blobs[2].entries()).for_each(|entry| put(&entry));
        for &(name, Place { section, offset }) in &self.symbols {
            let size = self.sections.get(section as usize).map(|it| it.bytes.len());
            put(&[
                name.unwrap_or(NONE),
                section,
                if size == Some(offset as usize) { NONE } else { offset },
            ]);
        }
        for (blob, [_, start]) in blobs.iter().zip(&regions[Region::StringBlob as usize..]) {
            for (item, offset) in blob.items.iter().zip(&blob.offsets) {
                bytes.resize(HEADER + (start + offset) as usize, 0);
                bytes.extend_from_slice(&item.bytes);
            }
        }
        bytes.resize(HEADER + size as usize, 0);

        let text = |name: u32| self.strings.get(name as usize).map(|it| &*it.bytes);
        let mut properties = self.properties.iter().zip(&blobs[1].offsets);
        let checksum =
            properties.find(|(it, _)| it.name.and_then(text) == Some(CHECKSUM.as_bytes()));
        if let Some((_, offset)) = checksum.filter(|(it, _)| it.bytes.len() == 4) {
            let start = HEADER + (regions[Region::PropertyBlob as usize][1] + offset) as usize;
            let sum = format::checksum(&bytes, start..start + 4);
            bytes[start..start + 4].copy_from_slice(&sum.to_le_bytes());
        }

        // The reader's checks are also those of the names and places that were given.
        Storage::in_place(bytes).map_err(|error| match error {
            Error::Damaged { field, cause } => Error::Invalid(format!("{field} {cause}")),
            other => other,
        })
    }
}

/// Items, one after another.
struct Blob<'a> {
    items: &'a [Item<'a>],
    offsets: Vec<u64>,
    size: u64,
}

impl<'a> Blob<'a> {
    fn new(items: &'a [Item<'a>], align: u64) -> Self {
        let mut end = 0_u64;
        let place = |item: &Item<'_>| {
            let start = end.next_multiple_of(align);
            end = start + item.bytes.len() as u64;
            start
        };
        let offsets = items.iter().map(place).collect();
        // Readers refuse an empty blob under a table that is not.
        Self { items, offsets, size: end.max((!items.is_empty()).into()) }
    }

    /// The name, size and offset of each.
    fn entries(&self) -> impl Iterator<Item = [u32; 3]> {
        let items = self.items.iter().zip(&self.offsets);
        items.map(|(item, &offset)| {
            [item.name.unwrap_or(NONE), item.bytes.len() as u32, offset as u32]
        })
    }
}
