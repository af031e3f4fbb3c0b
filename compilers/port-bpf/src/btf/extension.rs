//! `.BTF.ext`: what BTF says of instructions.

use super::read::{Btf, bytes_of, word};
use crate::error::{Error, Result};
use std::collections::HashMap;
use std::iter::StepBy;
use std::ops::Range;

/// The words that follow an instruction's offset. Those that a table lacks are zero.
pub type Record = [u32; 3];

/// Records by the name of a section, each with the byte offset of its instruction, in order.
pub type Table<'a> = HashMap<&'a str, Vec<(u32, Record)>>;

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

/// For each table: the word of the header that has its place, and the least words of a record.
const FUNCTIONS: (usize, usize) = (2, 2);
const LINES: (usize, usize) = (4, 4);
const ACCESSES: (usize, usize) = (6, 4);

fn words(bytes: &[u8], btf: &Btf) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|it| word(*it, btf.big_endian)).collect()
}

fn damaged() -> Error {
    Error::malformed("its `.BTF.ext` is damaged")
}

impl<'a> Extension<'a> {
    /// Reads the section, whose strings are in `btf`.
    pub fn parse(bytes: &[u8], btf: &'a Btf) -> Result<Self> {
        let words = words(bytes, btf);
        let table = |which @ (_, least): (usize, usize)| {
            let mut table = Table::new();
            for (name, starts) in records(&words, which).ok_or_else(damaged)? {
                let list = table.entry(btf.string(name)?).or_default();
                for start in starts {
                    let mut known = Record::default();
                    known[..least - 1].copy_from_slice(&words[start + 1..start + least]);
                    list.push((words[start], known));
                }
            }
            for list in table.values_mut() {
                list.sort_by_cached_key(|(offset, _)| u64::from(*offset));
            }
            Ok::<_, Error>(table)
        };
        Ok(Self { functions: table(FUNCTIONS)?, lines: table(LINES)?, accesses: table(ACCESSES)? })
    }

    /// The section for types that have been given new `ids`.
    pub(crate) fn renumber(bytes: &[u8], btf: &Btf, ids: &[u32]) -> Result<Vec<u8>> {
        let mut words = words(bytes, btf);
        for table in [FUNCTIONS, ACCESSES] {
            for (_, starts) in records(&words, table).ok_or_else(damaged)? {
                for start in starts {
                    words[start + 1] = *ids.get(words[start + 1] as usize).ok_or_else(damaged)?;
                }
            }
        }
        Ok(bytes_of(&words, btf.big_endian))
    }
}

/// The string of each section's name in a table, with the first word of each of its records.
fn records(
    words: &[u32],
    (field, least): (usize, usize),
) -> Option<Vec<(u32, StepBy<Range<usize>>)>> {
    let in_words = |bytes: &u32| bytes.is_multiple_of(4).then_some(*bytes as usize / 4);
    let (header, mut groups) = (words.get(..in_words(words.get(1)?)?)?, Vec::new());
    let Some([start, length @ (1..)]) = header.get(field..field + 2) else { return Some(groups) };
    let start = header.len() + in_words(start)?;
    let words = words.get(..start + in_words(length)?)?;
    let (size, mut at) = (in_words(&words[start]).filter(|size| *size >= least)?, start + 1);
    while let [name, count, ..] = *words.get(at..)? {
        let end = size.checked_mul(count as usize)?.checked_add(at + 2)?;
        groups.push((name, (at + 2..end).step_by(size)));
        at = end;
    }
    (at == words.len()).then_some(groups)
}
