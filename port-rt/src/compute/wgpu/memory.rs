//! Buffers, and the host memory that stands in for pinned memory.

use super::context::Context;
use crate::compute::backend::{Error, Memory, Region, Result, lock};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use wgpu::BufferUsages as As;

/// Names something that a bind group can hold, for as long as it lives.
pub(super) struct Serial {
    pub number: u64,
    context: Arc<Context>,
}

impl Serial {
    pub fn new(context: &Arc<Context>) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { number: NEXT.fetch_add(1, Ordering::Relaxed), context: context.clone() }
    }
}

impl Drop for Serial {
    fn drop(&mut self) {
        lock(&self.context.groups).clear();
    }
}

pub(super) struct Storage {
    pub buffer: wgpu::Buffer,
    pub serial: Serial,
}

impl Storage {
    pub fn new(context: &Arc<Context>, size: u64) -> Result<Self> {
        let usage = As::STORAGE | As::UNIFORM | As::COPY_SRC | As::COPY_DST;
        let usage = usage | As::INDIRECT | As::VERTEX | As::INDEX;
        // A constant buffer is bound in whole rows.
        let padded = size.next_multiple_of(16).min(context.info.limits.buffer_size);
        Ok(Self::of(context, create(context, padded.max(size), usage)?))
    }

    pub fn of(context: &Arc<Context>, buffer: wgpu::Buffer) -> Self {
        Self { buffer, serial: Serial::new(context) }
    }
}

pub(super) fn create(context: &Context, size: u64, usage: As) -> Result<wgpu::Buffer> {
    let wish = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
    context.checked("create_buffer", |device| device.create_buffer(&wish))
}

/// A buffer that lives only in the commands that use it.
pub(super) fn temporary(context: &Context, size: u64) -> Result<wgpu::Buffer> {
    create(
        context,
        size.next_multiple_of(4),
        As::STORAGE | As::UNIFORM | As::COPY_SRC | As::COPY_DST,
    )
}

/// The same with `bytes`, and zeros up to a whole word.
pub(super) fn temporary_with(context: &Context, bytes: &[u8]) -> Result<wgpu::Buffer> {
    let buffer = temporary(context, bytes.len() as u64)?;
    let (words, rest) = bytes.as_chunks::<4>();
    context.checked("write_buffer", |_| {
        context.queue.write_buffer(&buffer, 0, words.as_flattened());
        if !rest.is_empty() {
            context.queue.write_buffer(
                &buffer,
                4 * words.len() as u64,
                &[rest, &[0; 3]].concat()[..4],
            );
        }
    })?;
    Ok(buffer)
}

/// wgpu keeps nothing mapped while the device uses it, so pinned memory is plain memory.
pub(super) fn host(size: usize) -> Result<Memory> {
    let mut words: Vec<u32> =
        bytemuck::try_zeroed_vec(size / 4).map_err(|()| Error::OutOfMemory)?;
    Ok(Memory { address: Some(words.as_mut_ptr().expose_provenance()), handle: Box::new(words) })
}

/// The buffer that holds a region of a wgpu device, which must allow `usage`.
pub(super) fn buffer(region: &Region, usage: As) -> Result<&wgpu::Buffer> {
    let buffer = &region.memory::<Storage>().buffer;
    if buffer.usage().contains(usage) {
        return Ok(buffer);
    }
    Err(Error::Invalid(format!("this needs a `wgpu::Buffer` that was made with {usage:?}")))
}
