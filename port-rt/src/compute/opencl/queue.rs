//! An open OpenCL device.

use super::adapter::Hardware;
use super::image;
use super::launch::{self, Samplers};
use super::memory::Storage;
use super::program::Compiler;
use super::sys::{self, CommandQueue, Context, Event, Mem, call, create, query, single};
use crate::compute::backend::{Adapter, Backend, Command, Fence, Handle, Memory, Place, Timer};
use crate::compute::error::{Error, Result};
use crate::compute::image::ImageLayout;
use crate::compute::lock;
use crate::compute::raw::{Code, Constant, Kernel};
use crate::compute::region::Region;
use opencl_sys::*;
use std::ptr::{self, NonNull, null, null_mut};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// The host may be at most twice so many commands ahead, which bounds the driver's memory.
const COMMANDS_AHEAD: usize = 2048;
/// From this size, staging on all cores beats a driver's own copy of pageable memory.
const WORTH_STAGING: usize = 4 << 20;

/// What the device's memory needs for as long as it lives.
pub(super) struct Core {
    pub hardware: Hardware,
    pub queue: CommandQueue,
    /// For what need not wait for the main queue, nor hold it up.
    pub side_queue: CommandQueue,
    pub context: Context,
}

pub(super) struct Queue {
    state: Mutex<State>,
    pub core: Arc<Core>,
}

#[derive(Default)]
struct State {
    samplers: Samplers,
    /// Commands since the queue was last known to be idle.
    submitted: usize,
    milestone: Option<Event>,
}

impl Queue {
    pub fn new(hardware: Hardware, context: Context) -> Result<Self> {
        hardware.check_usable()?;
        let queue = |flags| {
            create!(clCreateCommandQueue(context.0, hardware.id.0, flags)).map(CommandQueue)
        };
        let (queue, side_queue) = (queue(CL_QUEUE_PROFILING_ENABLE)?, queue(0)?);
        let core = Arc::new(Core { hardware, queue, side_queue, context });
        Ok(Self { state: Mutex::default(), core })
    }

    fn marker(&self) -> Result<Event> {
        let mut event = null_mut();
        call!(clEnqueueMarkerWithWaitList(self.core.queue.0, 0, null(), &raw mut event))?;
        Ok(Event(event))
    }

    fn enqueue(&self, samplers: &mut Samplers, command: &Command) -> Result<()> {
        let queue = self.core.queue.0;
        let is_pinned = |region: &Region| region.memory::<Storage>().is_pinned();
        let origin = [0usize; 3];
        match command {
            Command::Launch(launch) => launch::enqueue(&self.core, samplers, launch),
            Command::Copy { from, to } if is_pinned(from) => {
                let source = from.pointer().cast();
                call!(clEnqueueWriteBuffer(
                    queue,
                    mem(to),
                    CL_FALSE,
                    to.offset,
                    to.size,
                    source,
                    0,
                    null(),
                    null_mut()
                ))
            }
            Command::Copy { from, to } if is_pinned(to) => {
                let into = to.pointer().cast();
                call!(clEnqueueReadBuffer(
                    queue,
                    mem(from),
                    CL_FALSE,
                    from.offset,
                    to.size,
                    into,
                    0,
                    null(),
                    null_mut()
                ))
            }
            Command::Copy { from, to } => {
                call!(clEnqueueCopyBuffer(
                    queue,
                    mem(from),
                    mem(to),
                    from.offset,
                    to.offset,
                    to.size,
                    0,
                    null(),
                    null_mut()
                ))
            }
            Command::Fill { to, word } => {
                let pattern = ptr::from_ref(word).cast();
                call!(clEnqueueFillBuffer(
                    queue,
                    mem(to),
                    pattern,
                    4,
                    to.offset,
                    to.size,
                    0,
                    null(),
                    null_mut()
                ))
            }
            Command::CopyToImage { from, to } => {
                let (image, extent) = (to.handle::<Mem>().0, image::extent(to.layout()));
                call!(clEnqueueCopyBufferToImage(
                    queue,
                    mem(from),
                    image,
                    from.offset,
                    origin.as_ptr(),
                    extent.as_ptr(),
                    0,
                    null(),
                    null_mut()
                ))
            }
            Command::CopyFromImage { from, to } => {
                let (image, extent) = (from.handle::<Mem>().0, image::extent(from.layout()));
                call!(clEnqueueCopyImageToBuffer(
                    queue,
                    image,
                    mem(to),
                    origin.as_ptr(),
                    extent.as_ptr(),
                    to.offset,
                    0,
                    null(),
                    null_mut()
                ))
            }
        }
    }

    fn submit_all(&self, commands: &[Command]) -> Result<()> {
        let mut state = lock(&self.state);
        for command in commands {
            self.enqueue(&mut state.samplers, command)?;
            state.submitted += 1;
            if state.submitted == 1 {
                self.flush()?;
            } else if state.submitted.is_multiple_of(COMMANDS_AHEAD) {
                state.milestone.replace(self.marker()?).map_or(Ok(()), |earlier| earlier.wait())?;
            }
        }
        Ok(())
    }

    fn prefers_staging(&self, size: usize) -> bool {
        size >= WORTH_STAGING && !self.core.hardware.has_host_memory
    }

    /// Notes that the caller is about to wait for all submitted work.
    fn going_idle(&self) {
        lock(&self.state).submitted = 0;
    }
}

fn mem(region: &Region) -> cl_mem {
    region.memory::<Storage>().mem.0
}

impl Backend for Queue {
    fn allocate(&self, size: usize, align: usize, place: Place) -> Result<Memory> {
        Storage::allocate(&self.core, size, align, place)
    }

    fn create_image(&self, layout: &ImageLayout, texels: Option<&Region>) -> Result<Handle> {
        Ok(Box::new(image::create(&self.core, layout, texels)?))
    }

    fn load(&self, kernel: &Kernel, _: &[Constant]) -> Result<Vec<Handle>> {
        let Core { hardware, context, .. } = &*self.core;
        let Code::OpenCl(code) = &kernel.code else {
            return Err(hardware.lacks("it runs no HLSL"));
        };
        hardware.check(kernel)?;
        let functions =
            Compiler { hardware, context, name: &kernel.name }.build(code, &kernel.entry_points)?;
        Ok(functions.into_iter().map(|function| Box::new(function) as _).collect())
    }

    fn submit(&self, command: Command) -> Result<()> {
        self.submit_all(std::slice::from_ref(&command))
    }

    fn write(&self, to: &Region, bytes: &[u8]) -> Result<bool> {
        if self.prefers_staging(bytes.len()) {
            return Ok(false);
        }
        self.going_idle();
        let (queue, source) = (self.core.queue.0, bytes.as_ptr().cast());
        call!(clEnqueueWriteBuffer(
            queue,
            mem(to),
            CL_TRUE,
            to.offset,
            bytes.len(),
            source,
            0,
            null(),
            null_mut()
        ))?;
        Ok(true)
    }

    fn read(&self, from: &Region, bytes: &mut [u8]) -> Result<bool> {
        self.going_idle();
        if self.prefers_staging(bytes.len()) {
            return Ok(false);
        }
        let (queue, into) = (self.core.queue.0, bytes.as_mut_ptr().cast());
        call!(clEnqueueReadBuffer(
            queue,
            mem(from),
            CL_TRUE,
            from.offset,
            bytes.len(),
            into,
            0,
            null(),
            null_mut()
        ))?;
        Ok(true)
    }

    fn map(&self, region: &Region) -> Result<Option<NonNull<u8>>> {
        let (queue, flags) = (self.core.queue.0, CL_MAP_READ | CL_MAP_WRITE);
        let pointer = create!(clEnqueueMapBuffer(
            queue,
            mem(region),
            CL_TRUE,
            flags,
            region.offset,
            region.size,
            0,
            null(),
            null_mut()
        ))?;
        Ok(NonNull::new(pointer.cast()))
    }

    fn unmap(&self, region: &Region, pointer: NonNull<u8>) -> Result<()> {
        let (queue, pointer) = (self.core.queue.0, pointer.as_ptr().cast());
        call!(clEnqueueUnmapMemObject(queue, mem(region), pointer, 0, null(), null_mut()))
    }

    fn flush(&self) -> Result<()> {
        call!(clFlush(self.core.queue.0))
    }

    fn fence(&self) -> Result<Box<dyn Fence>> {
        let marker = self.marker()?;
        self.flush().map(|()| Box::new(marker) as _)
    }

    fn finish(&self) -> Result<()> {
        self.going_idle();
        call!(clFinish(self.core.queue.0))
    }

    fn start_timer(&self) -> Result<Timer<'_>> {
        let start = self.marker()?;
        Ok(Box::new(move || {
            let end = self.marker()?;
            self.finish()?;
            let clock = |event: &Event| {
                query!(clGetEventProfilingInfo(event.0, CL_PROFILING_COMMAND_END) as u64)
                    .map(single)
            };
            Ok(Duration::from_nanos(clock(&end)?.saturating_sub(clock(&start)?)))
        }))
    }

    fn has_copy_engine(&self) -> bool {
        !self.core.hardware.has_host_memory
    }

    fn copy_aside(&self, from: Region, to: Region) -> Result<Box<dyn Fence>> {
        let (ready, side) = (self.marker()?, self.core.side_queue.0);
        self.flush()?;
        let (into, mut event) = (to.pointer().cast(), null_mut());
        call!(clEnqueueReadBuffer(
            side,
            mem(&from),
            CL_FALSE,
            from.offset,
            to.size,
            into,
            1,
            &ready.0,
            &raw mut event
        ))?;
        let copy = SideCopy { done: Event(event), _destination: to };
        call!(clFlush(side)).map(|()| Box::new(copy) as _)
    }

    fn replay(&self, commands: &[Command], _: &Handle) -> Result<()> {
        self.submit_all(commands)
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        _ = call!(clFinish(self.queue.0));
    }
}

impl Fence for Event {
    fn is_reached(&self) -> Result<bool> {
        match single(query!(clGetEventInfo(self.0, CL_EVENT_COMMAND_EXECUTION_STATUS) as i32)?) {
            failure @ ..0 => sys::check("clGetEventInfo", failure).and(Err(Error::DeviceLost)),
            status => Ok(status == CL_COMPLETE),
        }
    }

    fn wait(&self) -> Result<()> {
        call!(clWaitForEvents(1, &self.0))
    }
}

/// A copy on the side queue. The driver does not know that it uses a mapping, so this holds that
/// until the copy has ended.
struct SideCopy {
    done: Event,
    _destination: Region,
}

impl Fence for SideCopy {
    fn is_reached(&self) -> Result<bool> {
        self.done.is_reached()
    }

    fn wait(&self) -> Result<()> {
        self.done.wait()
    }
}

impl Drop for SideCopy {
    fn drop(&mut self) {
        _ = self.done.wait();
    }
}
