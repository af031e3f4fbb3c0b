//! `.BTF.ext`: what BTF says of instructions.

use super::read::{Btf, word};
use crate::error::{Error, Result};
use std::collections::BTreeMap;

/// The words that follow an instruction's offset. Those that a table lacks are zero.
pub type Record = [u32; 3];

/// Records by the name of a section, each with the byte offset of its instruction, in order.
pub type Table<'a> = BTreeMap<&'a str, Vec<(u32, Record)>>;

/// The three tables.
#[derive(Debug, Default)]
pub struct Extension<'a> {
    /// The type of each function.
    pub functions: Table<'a>,
    /// The strings of a file and of a line, and the line's number above ten bits of column.
    pub lines: Table<'a>,
    /// CO-RE: a type, the string of a path through it, and what is asked.
    pub accesses: Table<'a>,
}

impl<'a> Extension<'a> {
    /// Reads the section, whose strings are in `btf`.
    pub fn parse(bytes: &[u8], btf: &'a Btf) -> Result<Self> {
        let words: Vec<u32> =
            bytes.as_chunks().0.iter().map(|it| word(*it, btf.big_endian)).collect();
        let table = |field: usize, least: usize| {
            read(&words, field, least, btf)
                .ok_or_else(|| Error::malformed("its `.BTF.ext` is damaged"))
        };
        Ok(Self { functions: table(2, 2)?, lines: table(4, 4)?, accesses: table(6, 4)? })
    }
}

/// The table whose place is at `field` of the header, and whose records have `least` words or more.
fn read<'a>(words: &[u32], field: usize, least: usize, btf: &'a Btf) -> Option<Table<'a>> {
    let in_words = |bytes: &u32| bytes.is_multiple_of(4).then_some(*bytes as usize / 4);
    let (header, body) = words.split_at_checked(in_words(words.get(1)?)?)?;
    let mut table = Table::new();
    let Some([start, length @ (1..)]) = header.get(field..field + 2) else { return Some(table) };
    let (size, mut rest) = body.get(in_words(start)?..)?.get(..in_words(length)?)?.split_first()?;
    let size = in_words(size).filter(|size| *size >= least)?;
    while let [name, count, tail @ ..] = rest {
        let records;
        (records, rest) = tail.split_at_checked(size.checked_mul(*count as usize)?)?;
        let list = table.entry(btf.string(*name).ok()?).or_default();
        for record in records.chunks_exact(size) {
            let mut known = Record::default();
            known[..least - 1].copy_from_slice(&record[1..least]);
            list.push((record[0], known));
        }
    }
    table.values_mut().for_each(|list| list.sort_by_key(|(offset, _)| *offset));
    rest.is_empty().then_some(table)
}
