//! Bytes on their way to the host.

use super::context::Context;
use super::memory;
use super::plan::Plan;
use crate::compute::backend::pool::copy_on_all_cores;
use crate::compute::backend::{Error, Fence, Region, Result, lock};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use wgpu::BufferUsages as As;

/// The bytes that pass through one staging buffer.
pub(super) const PIECE: usize = 32 << 20;

pub(super) struct Download {
    staging: wgpu::Buffer,
    /// Its bytes in there.
    range: Range<usize>,
    /// Set once the buffer is mapped, or cannot be.
    is_mapped: Arc<OnceLock<bool>>,
}

impl Download {
    /// Adds the copy to `plan`, which must be submitted before this is waited for.
    pub fn new(
        context: &Context,
        plan: &mut Plan,
        from: &wgpu::Buffer,
        bytes: Range<usize>,
    ) -> Result<Self> {
        let (start, skip) = ((bytes.start & !3) as u64, bytes.start % 4);
        let size = bytes.end.next_multiple_of(4) as u64 - start;
        let spare = lock(&context.staging).take().filter(|it| it.size() >= size);
        let staging =
            spare.map_or_else(|| memory::create(context, size, As::MAP_READ | As::COPY_DST), Ok)?;
        let download = Self {
            staging: staging.clone(),
            range: skip..skip + bytes.len(),
            is_mapped: Arc::default(),
        };
        let (from, is_mapped) = (from.clone(), download.is_mapped.clone());
        plan.add(move |encoder| {
            let is_mapped = is_mapped.clone();
            encoder.copy_buffer_to_buffer(&from, start, &staging, 0, size);
            encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, ..size, move |it| {
                _ = is_mapped.set(it.is_ok())
            });
        });
        Ok(download)
    }

    /// Copies the bytes out, once their submission has been waited for. They are as many as `bytes`.
    pub fn take(self, context: &Context, bytes: &mut [u8]) -> Result<()> {
        // Another thread's poll may be the one that is about to tell.
        while self.is_mapped.get().is_none() {
            context.device.poll(wgpu::PollType::Poll).map_err(|_| Error::DeviceLost)?;
            std::thread::yield_now();
        }
        let size = self.range.end.next_multiple_of(4) as u64;
        let mapped = self.staging.get_mapped_range(..size).map_err(|_| Error::DeviceLost)?;
        let from = &mapped[self.range][..bytes.len()];
        // SAFETY: both are slices of this length, and only one is mutable.
        unsafe { copy_on_all_cores(from.as_ptr(), bytes.as_mut_ptr(), bytes.len()) };
        drop(mapped);
        self.staging.unmap();
        if self.staging.size() <= PIECE as u64 {
            *lock(&context.staging) = Some(self.staging);
        }
        Ok(())
    }
}

/// A download to pinned memory; none once it is there.
pub(super) type Delivery = Arc<Mutex<Option<(Download, Region)>>>;

/// The end of the work that was submitted before it.
pub(super) struct Ticket {
    pub context: Arc<Context>,
    pub submission: Option<wgpu::SubmissionIndex>,
    pub has_ended: Arc<AtomicBool>,
    pub deliveries: Vec<Delivery>,
}

impl Fence for Ticket {
    fn is_reached(&self) -> Result<bool> {
        self.context.device.poll(wgpu::PollType::Poll).map_err(|_| Error::DeviceLost)?;
        Ok(self.has_ended.load(Ordering::Acquire))
    }

    fn wait(&self) -> Result<()> {
        self.context.wait(self.submission.clone())?;
        for mut delivery in self.deliveries.iter().map(|it| lock(it)) {
            if let Some((download, to)) = delivery.take() {
                // SAFETY: the region is host memory, which its owner leaves to the queue until a
                // wait like this has returned. The lock makes this the only one that writes it.
                download.take(&self.context, unsafe {
                    std::slice::from_raw_parts_mut(to.pointer(), to.size)
                })?;
            }
        }
        Ok(())
    }
}
