//! An open Vulkan device.

use super::clock::Clock;
use super::context::{Context, Owned};
use super::encoder::Encoder;
use super::heap::Use;
use super::image::{self, TexelBuffer, Texture};
use super::memory::Storage;
use super::pipeline::Function;
use super::queue::{Link, Queue, Urgency};
use crate::compute::backend::{
    Backend, Code, Command, Constant, Fence, Format, Handle, ImageLayout, Kernel, Launch, Memory,
    Place, Region, Result, Stopwatch, Timer, downcast,
};
use ash::vk;
use std::sync::Arc;

/// Up to this size, bytes from the host travel with the commands.
const SMALL_WRITE: usize = 64 << 10;
/// The commands of a part of a sequence.
const PART: usize = 512;

/// A prepared sequence, as secondary command buffers. A batch can end between any two.
pub(super) type Parts = Vec<Arc<Encoder>>;

pub(super) struct Open {
    /// A queue of the copy engine, if the device has one.
    copy_queue: Option<Arc<Queue>>,
    pub queue: Arc<Queue>,
    clock: Clock,
    pub context: Arc<Context>,
}

impl Open {
    pub fn new(context: Arc<Context>, copy_queue: Option<(u32, vk::Queue)>) -> Self {
        let copy_queue = copy_queue.map(|(family, raw)| Queue::new(&context, family, raw));
        let queue = Queue::new(&context, context.handles.queue_family, context.handles.queue);
        Self { copy_queue, queue, clock: Clock::default(), context }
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

    fn can_filter(&self, format: Format) -> bool {
        image::can_filter(&self.context, format)
    }

    fn most_groups(&self) -> Option<[u32; 3]> {
        Some(self.context.limits().max_compute_work_group_count)
    }

    fn load(&self, kernel: &Kernel, constants: &[Constant]) -> Result<Vec<Handle>> {
        let Code::Spirv(modules) = &kernel.code else {
            return Err(self.context.hardware.lacks("it runs no OpenCL C"));
        };
        let entries = kernel.entry_points.iter().zip(modules);
        entries
            .map(|(entry, module)| {
                Ok(Box::new(Function::new(&self.context, entry, module, constants)?) as _)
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

    fn submit_timed(&self, launch: Launch) -> Result<Stopwatch> {
        self.queue.encode(Urgency::WhenIdle, |encoder| {
            let start = self.clock.stamp(encoder)?;
            encoder.encode(Command::Launch(launch))?;
            let end = self.clock.stamp(encoder)?;
            Ok(Box::new(move || start.until(&end)) as _)
        })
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
        let start = self.queue.encode(Urgency::Timed, |encoder| {
            // Later work must not start before the clock does.
            encoder.hazards.forget();
            self.clock.stamp(encoder)
        })?;
        Ok(Box::new(move || {
            let end = self.queue.encode(Urgency::Timed, |encoder| self.clock.stamp(encoder))?;
            self.finish()?;
            start.until(&end).map(|span| span.end - span.start)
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
        let (family, level) =
            (self.context.handles.queue_family, vk::CommandBufferLevel::SECONDARY);
        let part = |commands: &[Command]| {
            let mut encoder = Encoder::new(&self.context, family, level)?;
            encoder.begin()?;
            commands.iter().try_for_each(|command| encoder.encode(command.clone()))?;
            encoder.end().map(|()| Arc::new(encoder))
        };
        Ok(Box::new(commands.chunks(PART).map(part).collect::<Result<Parts>>()?))
    }

    fn replay(&self, _: &[Command], prepared: &Handle) -> Result<()> {
        for part in downcast::<Parts>(prepared) {
            if part.load.is_full() {
                part.commands.iter().try_for_each(|command| self.submit(command.clone()))?;
                continue;
            }
            self.queue.encode(Urgency::WhenIdle, |encoder| {
                encoder.execute(part);
                Ok(())
            })?;
        }
        Ok(())
    }
}
