//! From one entry point of a linked module to [`Code`].

mod arithmetic;
mod atomics;
mod composites;
mod extended;
mod flow;
mod formula;
mod images;
mod inputs;
mod instructions;
mod memory;
mod places;
mod reader;
mod types;
mod waves;

pub(super) use reader::Target;

use super::code::{Code, Value};
use crate::checks::Names;
use port_spirv::ir::Module;
use reader::{Facts, Reader};

/// The most threads of a group, as the runtime has it.
const MOST_THREADS: u64 = 4096;

/// An entry point as code for one wave.
pub(super) struct Lowered {
    pub code: Code,
    /// The index of each lane's thread in its group.
    pub thread: Value,
    pub threads: u32,
    /// The bytes of the group's memory, and those of each thread's that is not on the stack.
    pub shared_size: u32,
    pub own_size: u32,
}

/// Fails with the end of a sentence about the entry point.
pub(super) fn read(
    module: &Module,
    target: &Target<'_>,
    names: &mut Names,
) -> Result<Lowered, String> {
    let entry = module.entry_points.iter().find(|it| it.name == target.entry.name);
    let (entry, size) =
        entry.and_then(|it| Some((it, it.group_size()?))).ok_or("has no size of group")?;
    let threads = size.into_iter().fold(1u64, |all, axis| all.saturating_mul(axis.into()));
    if !(1..=MOST_THREADS).contains(&threads) {
        return Err(format!("has groups of {threads} threads, and the limit is {MOST_THREADS}"));
    }
    if !matches!(target.lanes, 4 | 8 | 16 | 32) {
        return Err(format!(
            "demands waves of {} lanes, and this device's have from 4 to 32",
            target.lanes
        ));
    }
    // Where a variable must live shows only from its uses, which a further round then respects.
    let mut facts = Facts::default();
    loop {
        let mut reader = Reader::new(module, target, names, facts);
        let thread = reader.start(entry, size)?;
        reader.call(entry.function, Vec::new())?;
        if !reader.facts.take_news() {
            let Reader { code, shared_size, own_size, .. } = reader;
            return Ok(Lowered { code, thread, threads: threads as u32, shared_size, own_size });
        }
        facts = reader.facts;
    }
}
