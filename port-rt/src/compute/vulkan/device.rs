//! An open Vulkan device.

use super::context::{Context, Owned, Status};
use super::encoder::Encoder;
use super::heap::{Storage, Use};
use super::image::{TexelBuffer, Texture};
use super::pipeline::Function;
use super::queue::{Link, Queue, Urgency};
use crate::compute::backend::{Backend, Command, Fence, Handle, Memory, Place, Timer, downcast};
use crate::compute::error::Result;
use crate::compute::image::ImageLayout;
use crate::compute::raw::{Code, Constant, Kernel};
use crate::compute::region::Region;
use ash::vk;
use std::sync::Arc;
use std::time::Duration;

/// Up to this size, bytes from the host travel with the commands.
const SMALL_WRITE: usize = 64 << 10;

pub(super) struct Open {
    /// A queue of the copy engine, if the device has one.
    copy_queue: Option<Arc<Queue>>,
    pub queue: Arc<Queue>,
    pub context: Arc<Context>,
}

impl Open {
    pub fn new(context: Arc<Context>, copy_queue: Option<(u32, vk::Queue)>) -> Self {
        let copy_queue = copy_queue.map(|(family, raw)| Queue::new(&context, family, raw));
        let queue = Queue::new(&context, context.handles.queue_family, context.handles.queue);
        Self { copy_queue, queue, context }
    }

    /// Notes, as query `index`, the time at which all earlier work has ended.
    fn timestamp(&self, queries: &Arc<Owned<vk::QueryPool>>, index: u32) -> Result<()> {
        self.queue.encode(Urgency::Timed, |encoder| {
            // SAFETY: the buffer is recording, and holds the pool, which has such a query.
            unsafe {
                self.context.cmd_reset_query_pool(encoder.raw, ***queries, index, 1);
                self.context.cmd_write_timestamp(
                    encoder.raw,
                    vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                    ***queries,
                    index,
                );
            }
            encoder.hold(queries.clone());
            // Later work must not start before the clock does.
            encoder.hazards.forget();
            Ok(())
        })
    }
}

impl Backend for Open {
    fn allocate(&self, size: usize, align: usize, place: Place) -> Result<Memory> {
        let purpose = match place {
            Place::Device => Use::Buffer,
            Place::Pinned => Use::Pinned,
            Place::Shared => {
                return Err(self.context.hardware.lacks("Vulkan has no shared virtual memory"));
            }
        };
        let storage = Storage::new(&self.context, size, align, purpose)?;
        Ok(Memory { address: storage.address(), handle: Box::new(storage) })
    }

    fn create_image(&self, layout: &ImageLayout, texels: Option<&Region>) -> Result<Handle> {
        Ok(match texels {
            Some(texels) => Box::new(TexelBuffer::new(&self.context, layout, texels)?),
            None => Box::new(Texture::new(&self.context, layout)?),
        })
    }

    fn load(&self, kernel: &Kernel, constants: &[Constant]) -> Result<Vec<Handle>> {
        let Code::Spirv(modules) = &kernel.code else {
            return Err(self.context.hardware.lacks("it runs no OpenCL C"));
        };
        let entries = kernel.entry_points.iter().zip(modules);
        entries
            .map(|(entry, module)| {
                Ok(Box::new(Function::new(&self.context, entry, module.clone(), constants)?) as _)
            })
            .collect()
    }

    fn submit(&self, command: Command) -> Result<()> {
        let urgency = if matches!(command, Command::Launch(_)) {
            Urgency::WhenIdle
        } else {
            Urgency::WhenFull
        };
        self.queue.encode(urgency, |encoder| encoder.encode(command))
    }

    fn write(&self, to: &Region, bytes: &[u8]) -> Result<bool> {
        if bytes.len() > SMALL_WRITE {
            return Ok(false);
        }
        self.queue.encode(Urgency::WhenFull, |encoder| encoder.write(to, bytes)).map(|()| true)
    }

    fn read(&self, _: &Region, _: &mut [u8]) -> Result<bool> {
        Ok(false)
    }

    fn flush(&self) -> Result<()> {
        self.queue.flush().map(drop)
    }

    fn fence(&self) -> Result<Box<dyn Fence>> {
        Ok(Box::new(self.queue.flush()?))
    }

    fn finish(&self) -> Result<()> {
        self.queue.finish()
    }

    fn start_timer(&self) -> Result<Timer<'_>> {
        let context = &self.context;
        let bits =
            context.hardware.families[context.handles.queue_family as usize].timestamp_valid_bits;
        if bits == 0 {
            return Err(context.hardware.lacks("its queue has no clock"));
        }
        let info =
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
        // SAFETY: the description is complete.
        let queries = Arc::new(Owned::new(context, "vkCreateQueryPool", unsafe {
            context.create_query_pool(&info, None)
        })?);
        self.timestamp(&queries, 0)?;
        Ok(Box::new(move || {
            self.timestamp(&queries, 1)?;
            self.finish()?;
            let mut ticks = [0u64; 2];
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            // SAFETY: both queries have been written.
            unsafe { context.get_query_pool_results(**queries, 0, &mut ticks, flags) }
                .of("vkGetQueryPoolResults")?;
            let ticks = ticks[1].wrapping_sub(ticks[0]) & u64::MAX >> (64 - bits);
            Ok(Duration::from_nanos(
                (ticks as f64 * f64::from(context.limits().timestamp_period)) as u64,
            ))
        }))
    }

    fn has_copy_engine(&self) -> bool {
        self.copy_queue.is_some()
    }

    fn copy_aside(&self, from: Region, to: Region) -> Result<Box<dyn Fence>> {
        // SAFETY: a semaphore needs no description.
        let ready = unsafe { self.context.create_semaphore(&Default::default(), None) };
        let ready = Arc::new(Owned::new(&self.context, "vkCreateSemaphore", ready)?);
        self.queue.flush_linked(Link::Signal(ready.clone()), |_| Ok(()))?;
        let queue = self.copy_queue.as_ref().unwrap_or(&self.queue);
        Ok(Box::new(queue.flush_linked(Link::Wait(ready), |encoder| {
            encoder.encode(Command::Copy { from, to })
        })?))
    }

    fn prepare(&self, commands: &[Command]) -> Result<Handle> {
        let family = self.context.handles.queue_family;
        let mut encoder = Encoder::new(&self.context, family, vk::CommandBufferLevel::SECONDARY)?;
        encoder.begin()?;
        commands.iter().try_for_each(|command| encoder.encode(command.clone()))?;
        encoder.end()?;
        Ok(Box::new(Arc::new(encoder)))
    }

    fn replay(&self, _: &[Command], prepared: &Handle) -> Result<()> {
        self.queue.encode(Urgency::WhenIdle, |encoder| {
            encoder.execute(downcast(prepared));
            Ok(())
        })
    }
}
