//! Moving bytes between the host and a device, and within a device.
//!
//! A driver copies pageable memory on one thread. Here all cores copy it through a ring of pinned
//! chunks, while the device moves the chunks before.

use super::backend::pool::copy_on_all_cores;
use super::backend::{Api, Command, Place, Region, Result, lock};
use super::device::Device;
use super::staging::{CHUNKS, Chunk};

const CHUNK: usize = 16 << 20;
/// The bytes of a fill that come from the host; the device doubles them from there.
const TILE: usize = 32 << 10;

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
    device.0.report()?;
    if bytes.is_empty() {
        return Ok(());
    }
    // wgpu stages all memory, and its `read` does that in pieces.
    if device.api() != Api::Wgpu
        && let Some(to) = device.0.staging.find_pinned(&raw mut *bytes)
    {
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
        let between = device.temporary(from.size)?;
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
    let first = device.temporary(tile.len())?;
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
