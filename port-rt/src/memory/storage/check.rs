//! Checks every field of a storage, so that nothing after it needs to.

use super::format::{HEADER, NONE, Region, Regions, words};
use crate::memory::{Error, Result};

/// The bytes of the body, as the header that starts `bytes` gives them.
pub(super) fn body_size(bytes: &[u8]) -> Result<u32> {
    if bytes.len() < HEADER {
        return Err(Error::damaged(
            "the header",
            format_args!("has {} of its 64 bytes", bytes.len()),
        ));
    }
    Ok(words::<2>(bytes)[1])
}

/// The length and the regions of the storage that starts `bytes`.
pub(super) fn storage(bytes: &[u8]) -> Result<(usize, Regions)> {
    let (size, present) = (body_size(bytes)? as usize, bytes.len() - HEADER);
    if size > present {
        let cause = format_args!("is {size}, but only {present} bytes follow the header");
        return Err(Error::damaged("the body size", cause));
    }
    let bytes = &bytes[..HEADER + size];
    let checker = Checker { bytes, regions: regions(bytes)? };
    checker.entries::<2>(Region::Strings, Region::StringBlob)?;
    checker.entries::<3>(Region::Properties, Region::PropertyBlob)?;
    checker.entries::<3>(Region::Sections, Region::SectionBlob)?;
    checker.symbols()?;
    [Region::Properties, Region::Sections, Region::Symbols]
        .into_iter()
        .try_for_each(|table| checker.names(table))?;
    Ok((bytes.len(), checker.regions))
}

fn regions(bytes: &[u8]) -> Result<Regions> {
    let (mut regions, body) = (Regions::default(), bytes.len() - HEADER);
    for (index, region) in Region::ALL.into_iter().enumerate() {
        let [count, offset] = words(&bytes[8 + 8 * index..]);
        let size = u64::from(count) * region.stride() as u64;
        if u64::from(offset) + size > body as u64 {
            let cause =
                format_args!("has {size} bytes at offset {offset}, outside the body of {body}");
            return Err(Error::damaged(region, cause));
        }
        let start = HEADER + offset as usize;
        let range = start..start + size as usize;
        let overlaps = |&earlier: &Region| {
            let other = regions.range(earlier);
            other.start.max(range.start) < other.end.min(range.end)
        };
        if let Some(earlier) = Region::ALL.into_iter().take(index).find(overlaps) {
            return Err(Error::damaged(region, format_args!("overlaps {earlier}")));
        }
        regions.0[index] = range;
    }
    Ok(regions)
}

struct Checker<'a> {
    bytes: &'a [u8],
    regions: Regions,
}

impl Checker<'_> {
    fn each<const N: usize>(&self, table: Region) -> impl Iterator<Item = (usize, [u32; N])> {
        let indices = 0..self.regions.count(table);
        indices.map(move |index| (index, self.regions.entry(self.bytes, table, index)))
    }

    /// Checks a table whose entries end in a size and an offset.
    fn entries<const N: usize>(&self, table: Region, blob: Region) -> Result<()> {
        let room = self.regions.range(blob).len() as u64;
        if room == 0 && self.regions.count(table) > 0 {
            return Err(Error::damaged(blob, format_args!("is empty, but {table} is not")));
        }
        for (index, entry) in self.each::<N>(table) {
            let (size, offset) = (entry[N - 2], entry[N - 1]);
            if u64::from(offset) + u64::from(size) > room {
                return Err(Error::damaged(
                    format_args!("{} {index}", table.item()),
                    format_args!(
                        "has size {size} at offset {offset}, outside {blob} of {room} bytes"
                    ),
                ));
            }
        }
        Ok(())
    }

    fn names(&self, table: Region) -> Result<()> {
        let strings = self.regions.count(Region::Strings);
        match self.each(table).find(|&(_, [name])| name != NONE && name as usize >= strings) {
            Some((index, [name])) => Err(bad_index(
                &format!("the name of {} {index}", table.item()),
                name,
                strings,
                "strings",
            )),
            None => Ok(()),
        }
    }

    fn symbols(&self) -> Result<()> {
        let sections = self.regions.count(Region::Sections);
        for (index, [_, section, offset]) in self.each(Region::Symbols) {
            if section as usize >= sections {
                let field = format!("the section of symbol {index}");
                return Err(bad_index(&field, section, sections, "sections"));
            }
            let [_, size] = self.regions.entry(self.bytes, Region::Sections, section as usize);
            if offset != NONE && offset >= size {
                return Err(Error::damaged(
                    format_args!("the offset of symbol {index}"),
                    format_args!("is {offset}, outside the {size} bytes of section {section}"),
                ));
            }
        }
        Ok(())
    }
}

pub(super) fn bad_index(field: &str, index: u32, count: usize, things: &str) -> Error {
    Error::damaged(field, format_args!("is {index}, but the number of {things} is {count}"))
}
