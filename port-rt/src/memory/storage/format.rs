//! The layout of a storage file. Every field is a little-endian `u32`.

use std::fmt;
use std::ops::Range;

/// The bytes of the header, after which all offsets count.
pub(super) const HEADER: usize = 64;
/// The bytes to which the writer aligns sections, and storages that follow one another.
pub(in crate::memory) const ALIGNMENT: usize = 64;
/// In place of a name: none. In place of a symbol's offset: the end of its section.
pub(super) const NONE: u32 = u32::MAX;
/// The name of the property that holds the root.
pub(super) const ROOT: &str = "root";
/// The name of the property that holds the format of references.
pub(super) const REF_FORMAT: &str = "port.references";
/// The name of the property that holds the checksum.
pub(super) const CHECKSUM: &str = "port.crc32";

/// The parts of the body, in the header's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Region {
    Strings,
    Properties,
    Sections,
    Symbols,
    StringBlob,
    PropertyBlob,
    SectionBlob,
}

impl Region {
    pub const ALL: [Self; 7] = [
        Self::Strings,
        Self::Properties,
        Self::Sections,
        Self::Symbols,
        Self::StringBlob,
        Self::PropertyBlob,
        Self::SectionBlob,
    ];

    /// The bytes of each thing that the header counts.
    pub fn stride(self) -> usize {
        match self {
            Self::Strings => 8,
            Self::Properties | Self::Sections | Self::Symbols => 12,
            Self::StringBlob | Self::PropertyBlob | Self::SectionBlob => 1,
        }
    }

    /// What it holds.
    pub fn item(self) -> &'static str {
        match self {
            Self::Strings | Self::StringBlob => "string",
            Self::Properties | Self::PropertyBlob => "property",
            Self::Sections | Self::SectionBlob => "section",
            Self::Symbols => "symbol",
        }
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} {}", self.item(), if self.stride() == 1 { "blob" } else { "table" })
    }
}

/// Where the regions lie in a storage's bytes.
#[derive(Debug, Default)]
pub(super) struct Regions(pub [Range<usize>; 7]);

impl Regions {
    pub fn range(&self, region: Region) -> Range<usize> {
        self.0[region as usize].clone()
    }

    pub fn count(&self, table: Region) -> usize {
        self.range(table).len() / table.stride()
    }

    /// The fields of an entry of `table`.
    pub fn entry<const N: usize>(&self, bytes: &[u8], table: Region, index: usize) -> [u32; N] {
        words(&bytes[self.range(table)][index * table.stride()..])
    }

    /// The bytes that an entry's size and offset give in `blob`.
    pub fn item(&self, blob: Region, size: u32, offset: u32) -> Range<usize> {
        let start = self.range(blob).start + offset as usize;
        start..start + size as usize
    }
}

/// The first `N` fields of `bytes`.
pub(super) fn words<const N: usize>(bytes: &[u8]) -> [u32; N] {
    let fields = bytes.as_chunks().0;
    std::array::from_fn(|index| u32::from_le_bytes(fields[index]))
}

/// The CRC-32 of all of a storage but the `place` where that is kept.
pub(super) fn checksum(bytes: &[u8], place: Range<usize>) -> u32 {
    let mut sum = crc32fast::Hasher::new();
    sum.update(&bytes[..place.start]);
    sum.update(&bytes[place.end..]);
    sum.finalize()
}
