//! Finds the instructions that a loader should fit to the running kernel's types.
//!
//! ELF's own relocations do not mention them, and to run them as they are would be silently wrong.

use std::ffi::CStr;

/// The size of the header of `.BTF.ext`, from the version that has CO-RE.
const HEADER_WITH_CO_RE: usize = 32;

fn word(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?) as usize)
}

/// The part whose offset and length are at `field` of the header. Both sections start alike.
fn part(section: &[u8], field: usize) -> Option<&[u8]> {
    let body = section.get(word(section, 4)?..)?;
    body.get(word(section, field)?..)?.get(..word(section, field + 4)?)
}

/// Names of sections, each with the byte offsets of such instructions. None if they are damaged.
pub(super) fn read<'a>(btf: &'a [u8], extension: &[u8]) -> Option<Vec<(&'a [u8], Vec<u64>)>> {
    let mut groups = Vec::new();
    if word(extension, 4)? < HEADER_WITH_CO_RE || word(extension, 28)? == 0 {
        return Some(groups);
    }
    let (strings, table) = (part(btf, 16)?, part(extension, 24)?);
    let record_size = word(table, 0).filter(|&size| size >= 4)?;
    let mut rest = &table[4..];
    while !rest.is_empty() {
        let name = CStr::from_bytes_until_nul(strings.get(word(rest, 0)?..)?).ok()?.to_bytes();
        let length = word(rest, 4)?.checked_mul(record_size)?;
        let records;
        (records, rest) = rest[8..].split_at_checked(length)?;
        let offsets = records.chunks_exact(record_size).filter_map(|record| word(record, 0));
        groups.push((name, offsets.map(|offset| offset as u64).collect()));
    }
    Some(groups)
}
