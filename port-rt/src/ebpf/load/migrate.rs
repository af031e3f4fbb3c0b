//! Copies a map's entries into one with other types or another capacity.

use super::reuse::Comparison;
use crate::ebpf::blueprint::Blueprint;
use crate::ebpf::error::Result;
use crate::ebpf::maps::{Entries, Handle};
use crate::ebpf::sys::commands::Command;
use crate::ebpf::sys::{self, Fd};
use port_bpf::abi::MapType::{self, *};
use port_bpf::layout::Conversion;
use std::sync::Arc;

/// The kinds whose entries can be read and written again.
const COPIED: &[MapType] =
    &[Hash, PercpuHash, LruHash, LruPercpuHash, Array, PercpuArray, LpmTrie, Rhash];

/// The kinds that hold only what is passing through, and start anew.
const BUFFERS: &[MapType] = &[Ringbuf, UserRingbuf, PerfEventArray];

/// About how many bytes are written at once.
const BATCH_BYTES: usize = 256 << 10;

pub(super) struct Migration {
    old: Arc<Fd>,
    /// For the key and the value; none where the bytes stay.
    conversions: [Option<Conversion>; 2],
}

impl Migration {
    /// The error says what it would lose.
    pub(super) fn new(
        old: Arc<Fd>,
        comparison: &Comparison,
        wanted: &Blueprint,
    ) -> Result<Self, String> {
        let (was, now) = (comparison.found.shape, wanted.shape);
        if was.is(BUFFERS) && now.is(BUFFERS) {
            return Ok(Self { old, conversions: [None, None] });
        }
        if !was.is(COPIED) || !now.is(COPIED) || was.is_per_cpu() != now.is_per_cpu() {
            return Err("the entries of this kind of map cannot be copied to that kind".to_owned());
        }
        // A plain hash says when it is full. The others would drop entries in silence.
        if now.max_entries < was.max_entries && !now.is(&[Hash, PercpuHash, LpmTrie]) {
            return Err(format!(
                "its capacity would shrink from {} to {}",
                was.max_entries, now.max_entries
            ));
        }
        let sizes = [(was.key_size, now.key_size), (was.value_size, now.value_size)];
        let convert = |side: usize| match &comparison.sides[side] {
            (name, Some([old, new])) => Conversion::new(old, new, name).map(Some),
            _ if sizes[side].0 == sizes[side].1 && !wanted.disowns(&comparison.found.name) => {
                Ok(None)
            }
            _ => Err("it has no types to convert by".to_owned()),
        };
        Ok(Self { conversions: [convert(0)?, convert(1)?], old })
    }

    /// New members are zero, but a new global keeps the first value that `new` has for it.
    pub(super) fn run(&self, new: &Handle, is_globals: bool) -> Result<()> {
        let failure = new.failure("migrate");
        let old = Handle::new(new.name, self.old.clone()).map_err(&failure)?;
        if new.shape.is(BUFFERS) {
            return Ok(());
        }
        let mut blank = vec![0; new.value_bytes];
        if is_globals {
            new.fetch(Command::Lookup, &[0; 4], &mut blank)?;
        }
        let cpus =
            if new.shape.is_per_cpu() { sys::possible_cpus().map_err(&failure)? } else { 1 };
        let convert = |side: usize, old: &[u8], new: &mut [u8]| match &self.conversions[side] {
            Some(conversion) => conversion.apply(old, new),
            None => (old.len() == new.len()).then(|| new.copy_from_slice(old)),
        };
        let (mut entries, mut keys, mut values, mut count) =
            (Entries::<(), ()>::new(&old, false), Vec::new(), Vec::new(), 0);
        while let Some(entry) = entries.next_bytes() {
            let ((key, value), starts) = (entry?, (keys.len(), values.len()));
            keys.resize(starts.0 + new.shape.key_size as usize, 0);
            values.extend(&blank);
            let mut each_cpu = value
                .chunks(value.len() / cpus)
                .zip(values[starts.1..].chunks_mut(blank.len() / cpus));
            let converted = convert(0, key, &mut keys[starts.0..])
                .and(each_cpu.try_for_each(|(old, new)| convert(1, old, new)));
            converted.ok_or_else(|| failure(sys::invalid("its types do not fit its sizes")))?;
            count += 1;
            if keys.len() + values.len() >= BATCH_BYTES {
                new.update_all(
                    &std::mem::take(&mut keys),
                    &std::mem::take(&mut values),
                    std::mem::take(&mut count),
                )?;
            }
        }
        new.update_all(&keys, &values, count)
    }
}
