//! Moving bytes between the host and a device, and within a device.
//!
//! A driver copies pageable memory on one thread. Here all cores copy it through a ring of pinned
//! chunks, while the device moves the chunks before.

use super::backend::{Command, Fence, Place};
use super::error::Result;
use super::region::Region;
use super::{Device, lock, pool};
use std::collections::BTreeMap;
use std::sync::Mutex;

const CHUNK: usize = 16 << 20;
const CHUNKS: usize = 3;
/// What one core copies at a time.
const PIECE: usize = 256 << 10;
/// The bytes of a fill that come from the host; the device doubles them from there.
const TILE: usize = 32 << 10;

/// A device's pinned memory.
#[derive(Default)]
pub(crate) struct Staging {
    ring: Mutex<[Chunk; CHUNKS]>,
    /// The user's pinned buffers, by address: they need no staging.
    pinned: Mutex<BTreeMap<usize, Region>>,
}

#[derive(Default)]
struct Chunk {
    /// The end of the device's last use of the memory.
    busy: Option<Box<dyn Fence>>,
    memory: Option<Region>,
}

impl Staging {
    pub fn register(&self, pinned: &Region) {
        lock(&self.pinned).insert(pinned.pointer().addr(), pinned.clone());
    }

    pub fn unregister(&self, pinned: &Region) {
        lock(&self.pinned).remove(&pinned.pointer().addr());
    }

    /// The pinned memory that `bytes` are. The device may then use them as their borrower could.
    fn find_pinned(&self, bytes: *const [u8]) -> Option<Region> {
        let address = bytes.expose_provenance();
        let pinned = lock(&self.pinned);
        let (start, region) = pinned.range(..=address).next_back()?;
        let offset = address - start;
        (offset + bytes.len() <= region.size).then(|| region.part(offset, bytes.len()))
    }
}

impl Chunk {
    /// The first `size` bytes, once the device is done with them.
    fn claim(&mut self, device: &Device, size: usize) -> Result<Region> {
        if let Some(fence) = &self.busy {
            fence.wait()?;
            self.busy = None;
        }
        let memory = match self.memory.take() {
            Some(memory) if memory.size >= size => memory,
            _ => device.allocate(size.next_power_of_two(), 1, Place::Pinned)?,
        };
        Ok(self.memory.insert(memory).part(0, size))
    }

    fn start_copy(&mut self, device: &Device, from: Region, to: Region) -> Result<()> {
        let started = device.backend().submit(Command::Copy { from, to });
        let fence = started.and_then(|()| device.backend().fence());
        // With no fence to wait for, the memory can never be claimed again.
        self.busy = Some(fence.inspect_err(|_| self.memory = None)?);
        Ok(())
    }
}

pub(crate) fn write(device: &Device, to: &Region, bytes: &[u8]) -> Result<()> {
    if bytes.is_empty() {
        return Ok(());
    }
    if let Some(from) = device.0.staging.find_pinned(bytes) {
        device.backend().submit(Command::Copy { from, to: to.clone() })?;
        return device.backend().finish();
    }
    if device.backend().write(to, bytes)? {
        return Ok(());
    }
    let mut ring = lock(&device.0.staging.ring);
    for (index, part) in bytes.chunks(CHUNK).enumerate() {
        let chunk = &mut ring[index % CHUNKS];
        let from = chunk.claim(device, part.len())?;
        // SAFETY: the chunk is as long as `part`, the lock makes it ours, and the device is done.
        unsafe { copy_on_all_cores(part.as_ptr(), from.pointer(), part.len()) };
        chunk.start_copy(device, from, to.part(index * CHUNK, part.len()))?;
    }
    Ok(())
}

pub(crate) fn read(device: &Device, from: &Region, bytes: &mut [u8]) -> Result<()> {
    if bytes.is_empty() {
        return Ok(());
    }
    if let Some(to) = device.0.staging.find_pinned(&raw mut *bytes) {
        device.backend().submit(Command::Copy { from: from.clone(), to })?;
        return device.backend().finish();
    }
    if device.backend().read(from, bytes)? {
        return Ok(());
    }
    let mut ring = lock(&device.0.staging.ring);
    let request = |chunk: &mut Chunk, offset: usize| {
        let Some(left @ 1..) = from.size.checked_sub(offset) else { return Ok(()) };
        let to = chunk.claim(device, left.min(CHUNK))?;
        chunk.start_copy(device, from.part(offset, to.size), to)
    };
    for (index, chunk) in ring.iter_mut().enumerate() {
        request(chunk, index * CHUNK)?;
    }
    for (index, part) in bytes.chunks_mut(CHUNK).enumerate() {
        let chunk = &mut ring[index % CHUNKS];
        let arrived = chunk.claim(device, part.len())?;
        // SAFETY: the chunk is as long as `part`, the lock makes it ours, and the device is done.
        unsafe { copy_on_all_cores(arrived.pointer(), part.as_mut_ptr(), part.len()) };
        request(chunk, (index + CHUNKS) * CHUNK)?;
    }
    Ok(())
}

/// Copies between regions of one size, which may overlap.
pub(crate) fn copy(device: &Device, from: &Region, to: &Region) -> Result<()> {
    if from.overlaps(to) {
        let between = device.scratch(from.size)?;
        return copy(device, from, &between).and_then(|()| copy(device, &between, to));
    }
    match from.size {
        0 => Ok(()),
        _ => device.submit(Command::Copy { from: from.clone(), to: to.clone() }),
    }
}

/// Repeats `pattern` over `to`, whose size is a multiple of its length.
pub(crate) fn fill(device: &Device, to: &Region, pattern: &[u8]) -> Result<()> {
    if to.size == 0 {
        return Ok(());
    }
    let word: [u8; 4] = std::array::from_fn(|index| pattern[index % pattern.len()]);
    let repeats_as_words = pattern.repeat(4).as_chunks().0.iter().all(|chunk| *chunk == word);
    if repeats_as_words && to.offset.is_multiple_of(4) && to.size.is_multiple_of(4) {
        return device.submit(Command::Fill { to: to.clone(), word: u32::from_ne_bytes(word) });
    }
    let tile = pattern.repeat((to.size.min(TILE) / pattern.len()).max(1));
    let first = device.scratch(tile.len())?;
    write(device, &first, &tile)?;
    copy(device, &first, &to.part(0, tile.len()))?;
    let mut done = tile.len();
    while done < to.size {
        let more = done.min(to.size - done);
        copy(device, &to.part(0, more), &to.part(done, more))?;
        done += more;
    }
    Ok(())
}

/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
pub(crate) unsafe fn copy_on_all_cores(from: *const u8, to: *mut u8, size: usize) {
    let (from, to) = (from.expose_provenance(), to.expose_provenance());
    pool::for_each(size.div_ceil(PIECE), |pieces| {
        let (start, end) = (pieces.start * PIECE, size.min(pieces.end * PIECE));
        let from = std::ptr::with_exposed_provenance::<u8>(from + start);
        let to = std::ptr::with_exposed_provenance_mut(to + start);
        // SAFETY: the pieces are disjoint parts of what the caller vouches for.
        unsafe { from.copy_to_nonoverlapping(to, end - start) };
    });
}
