//! An open OpenCL device.

use super::context::{self, Core};
use super::launch::{self, Samplers};
use super::memory::{Storage, mem};
use super::program::{Compiler, Function};
use super::sys::{self, Owned, Program, Status};
use super::{image, transfer};
use crate::compute::backend::{
    Backend, Code, Command, Constant, Fence, Format, Handle, ImageLayout, Kernel, Launch, Memory,
    Place, Region, Result, Stopwatch, Timer, cache, lock,
};
use opencl3::event::{CL_COMPLETE, Event};
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// The host may be at most twice so many commands ahead, which bounds the driver's memory.
const COMMANDS_AHEAD: usize = 2048;
/// From this size, staging on all cores beats a driver's own copy of pageable memory.
const WORTH_STAGING: usize = 4 << 20;

pub(super) struct Queue {
    state: Mutex<State>,
    /// The program that was last probed, which the load that follows need not build again.
    probed: Mutex<Option<(cache::Entry, Owned<Program>)>>,
    pub core: Arc<Core>,
}

#[derive(Default)]
struct State {
    samplers: Samplers,
    /// Commands since the queue was last known to be idle.
    submitted: usize,
    milestone: Option<Owned<Event>>,
}

impl Queue {
    pub fn new(core: Core) -> Self {
        Self { state: Mutex::default(), probed: Mutex::default(), core: Arc::new(core) }
    }

    fn marker(&self) -> Result<Owned<Event>> {
        self.core.marker().map(Owned::from)
    }

    fn build(&self, kernel: &Kernel) -> Result<(cache::Entry, Owned<Program>, Vec<Function>)> {
        let Code::OpenCl(code) = &kernel.code else {
            return Err(self.core.hardware.lacks("it runs no HLSL"));
        };
        self.core.hardware.check_kernel(kernel)?;
        let compiler = Compiler { core: &self.core, name: &kernel.name, code };
        let stored = compiler.cache_entry();
        let probed = lock(&self.probed).take_if(|(entry, _)| *entry == stored);
        let program = probed.map_or_else(|| compiler.build(&stored), |(_, it)| Ok(it))?;
        let functions = kernel.entry_points.iter().map(|it| compiler.function(&program, it));
        let functions = functions.collect::<Result<_>>()?;
        Ok((stored, program, functions))
    }

    fn submit_all(&self, commands: &[Command]) -> Result<()> {
        let (core, mut state) = (&*self.core, lock(&self.state));
        for command in commands {
            match command {
                Command::Launch(it) => {
                    launch::enqueue(core, &mut state.samplers, it, false).map(drop)
                }
                Command::Copy { from, to } => transfer::copy(core, from, to),
                Command::Fill { to, word } => transfer::fill(core, to, *word),
                Command::CopyToImage { from, to } => transfer::copy_to_image(core, from, to),
                Command::CopyFromImage { from, to } => transfer::copy_from_image(core, from, to),
                Command::CopyImage { from, to } => transfer::copy_image(core, from, to),
            }?;
            self.count_command(&mut state)?;
        }
        Ok(())
    }

    /// Starts an idle device at once, and keeps the host from running too far ahead of a busy one.
    fn count_command(&self, state: &mut State) -> Result<()> {
        state.submitted += 1;
        if state.submitted == 1 {
            self.flush()?;
        } else if state.submitted.is_multiple_of(COMMANDS_AHEAD) {
            state.milestone.replace(self.marker()?).map_or(Ok(()), |it| Fence::wait(&it))?;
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

    fn can_filter(&self, format: Format) -> bool {
        image::can_filter(&self.core, format)
    }

    fn probe(&self, kernel: &Kernel) -> Result<()> {
        let (stored, program, _) = self.build(kernel)?;
        *lock(&self.probed) = Some((stored, program));
        Ok(())
    }

    fn load(&self, kernel: &Kernel, _: &[Constant]) -> Result<Vec<Handle>> {
        let (_, _, functions) = self.build(kernel)?;
        Ok(functions.into_iter().map(|function| Box::new(function) as _).collect())
    }

    fn submit(&self, command: Command) -> Result<()> {
        self.submit_all(std::slice::from_ref(&command))
    }

    fn submit_timed(&self, launch: Launch) -> Result<Stopwatch> {
        self.core.check_clock()?;
        let mut state = lock(&self.state);
        let event = launch::enqueue(&self.core, &mut state.samplers, &launch, true)?;
        let (has_run, event) = (event.is_some(), event.map_or_else(|| self.marker(), Ok)?);
        self.count_command(&mut state)?;
        Ok(Box::new(move || {
            let end = clock(event.profiling_command_end())?;
            Ok(if has_run { clock(event.profiling_command_start())? } else { end }..end)
        }))
    }

    fn write(&self, to: &Region, bytes: &[u8]) -> Result<bool> {
        if self.prefers_staging(bytes.len()) {
            return Ok(false);
        }
        self.going_idle();
        transfer::write(&self.core, to, bytes).map(|()| true)
    }

    fn read(&self, from: &Region, bytes: &mut [u8]) -> Result<bool> {
        self.going_idle();
        if self.prefers_staging(bytes.len()) {
            return Ok(false);
        }
        transfer::read(&self.core, from, bytes).map(|()| true)
    }

    fn map(&self, region: &Region) -> Result<Option<NonNull<u8>>> {
        // SAFETY: the region keeps its buffer alive, which is this device's.
        unsafe { context::map(&self.core.queue, mem(region), region.offset, region.size) }
            .map(NonNull::new)
    }

    fn unmap(&self, region: &Region, pointer: NonNull<u8>) -> Result<()> {
        // SAFETY: `map` gave the pointer for this region.
        unsafe { self.core.unmap(mem(region), pointer.as_ptr()) }
    }

    fn flush(&self) -> Result<()> {
        self.core.queue.flush().of("clFlush")
    }

    fn fence(&self) -> Result<Box<dyn Fence>> {
        let marker = self.marker()?;
        self.flush().map(|()| Box::new(marker) as _)
    }

    fn finish(&self) -> Result<()> {
        self.going_idle();
        self.core.queue.finish().of("clFinish")
    }

    fn start_timer(&self) -> Result<Timer<'_>> {
        self.core.check_clock()?;
        let start = self.marker()?;
        Ok(Box::new(move || {
            let end = self.marker()?;
            self.finish()?;
            let [start, end] = [start, end].map(|it| clock(it.profiling_command_end()));
            Ok(end?.saturating_sub(start?))
        }))
    }

    fn has_copy_engine(&self) -> bool {
        !self.core.hardware.has_host_memory
    }

    fn copy_aside(&self, from: Region, to: Region) -> Result<Box<dyn Fence>> {
        let (ready, side) = (self.marker()?, &self.core.side_queue);
        self.flush()?;
        // SAFETY: a `SideCopy` holds the destination until the copy has ended.
        let done = unsafe { transfer::download(side, &from, &to, Some(&ready))? };
        let copy = SideCopy { done, _destination: to };
        side.flush().of("clFlush").map(|()| Box::new(copy) as _)
    }

    fn replay(&self, commands: &[Command], _: &Handle) -> Result<()> {
        self.submit_all(commands)
    }
}

fn clock(answer: opencl3::Result<u64>) -> Result<Duration> {
    answer.map(Duration::from_nanos).of("clGetEventProfilingInfo")
}

impl Fence for Owned<Event> {
    fn is_reached(&self) -> Result<bool> {
        match self.command_execution_status().of("clGetEventInfo")?.0 {
            failure @ ..0 => Err(sys::error("clGetEventInfo", failure)),
            status => Ok(status == CL_COMPLETE),
        }
    }

    fn wait(&self) -> Result<()> {
        Event::wait(self).of("clWaitForEvents")
    }
}

/// A copy on the side queue. The driver does not know that it uses a mapping, so this holds that
/// until the copy has ended.
struct SideCopy {
    done: Owned<Event>,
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
