//! An open OpenCL device.

use super::adapter::Hardware;
use super::image;
use super::launch::{self, Samplers};
use super::memory::{Storage, mem};
use super::program::Compiler;
use super::sys::{self, CommandQueue, Context, Event, call, create, query, single};
use crate::compute::backend::{Adapter, Backend, Command, Fence, Handle, Memory, Place, Timer};
use crate::compute::error::{Error, Result};
use crate::compute::image::ImageLayout;
use crate::compute::lock;
use crate::compute::raw::{Code, Constant, Kernel};
use crate::compute::region::Region;
use opencl_sys::*;
use std::ptr::{NonNull, null, null_mut};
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
        let queue = &self.core.queue;
        match command {
            Command::Launch(launch) => launch::enqueue(&self.core, samplers, launch),
            Command::Copy { from, to } => queue.copy(from, to),
            Command::Fill { to, word } => queue.fill(to, *word),
            Command::CopyToImage { from, to } => queue.copy_to_image(from, to),
            Command::CopyFromImage { from, to } => queue.copy_from_image(from, to),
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
        self.core.queue.write(to, bytes).map(|()| true)
    }

    fn read(&self, from: &Region, bytes: &mut [u8]) -> Result<bool> {
        self.going_idle();
        if self.prefers_staging(bytes.len()) {
            return Ok(false);
        }
        self.core.queue.read(from, bytes).map(|()| true)
    }

    fn map(&self, region: &Region) -> Result<Option<NonNull<u8>>> {
        self.core.queue.map(mem(region), region.offset, region.size).map(NonNull::new)
    }

    fn unmap(&self, region: &Region, pointer: NonNull<u8>) -> Result<()> {
        self.core.queue.unmap(mem(region), pointer.as_ptr())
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
