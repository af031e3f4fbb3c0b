//! Batches of commands on their way through wgpu's queue.

use super::clock::{self, Clock, Span};
use super::context::Context;
use super::copies::{self, Rows};
use super::downloads::{Delivery, Download, PIECE, Ticket};
use super::image::{self, Texture};
use super::launch::launch;
use super::memory::{self, Storage};
use super::pipeline::Function;
use super::plan::{Plan, Step};
use crate::compute::backend::{
    Backend, Code, Command, Constant, Error, Fence, Format, Handle, ImageLayout, Kernel, Launch,
    Memory, Place, Region, Result, Stopwatch, Timer, downcast, lock,
};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};
use wgpu::BufferUsages as As;

/// The steps of a batch. It starts small, so that an idle device soon has work, and doubles.
const FIRST_BATCH: usize = 1;
const LARGEST_BATCH: usize = 256;
/// The batches that the host may be ahead, which bounds its memory.
const IN_FLIGHT: usize = 16;

pub(super) struct Queue(pub Arc<Shared>);

pub(super) struct Shared {
    pub context: Arc<Context>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    plan: Plan,
    batch_size: usize,
    in_flight: VecDeque<wgpu::SubmissionIndex>,
    deliveries: Vec<Delivery>,
    clock: Clock,
    /// Set when a batch was dropped, after which no result can be trusted.
    failure: Option<Error>,
}

impl Queue {
    pub fn new(context: Arc<Context>) -> Self {
        Self(Arc::new(Shared { context, state: Mutex::default() }))
    }
}

fn add(context: &Arc<Context>, plan: &mut Plan, command: Command) -> Result<()> {
    match command {
        Command::Launch(it) => launch(context, plan, &it),
        Command::Copy { from, to } => {
            let (source, destination) =
                (Rows::of(&from, As::COPY_SRC, 0)?, Rows::of(&to, As::COPY_DST, 0)?);
            copies::copy(context, plan, source, destination, from.size as u64)
        }
        Command::Fill { to, word } => copies::fill(context, plan, &to, word),
        Command::CopyToImage { from, to } => copies::copy_to_image(context, plan, &from, to),
        Command::CopyFromImage { from, to } => copies::copy_from_image(context, plan, from, &to),
        Command::CopyImage { from, to } => {
            copies::copy_image(plan, from, to);
            Ok(())
        }
    }
}

impl Shared {
    /// Adds to the open batch, which is as it was if that fails.
    fn plan<R>(&self, add: impl FnOnce(&mut State) -> Result<R>) -> Result<R> {
        let mut state = lock(&self.state);
        state.failure.clone().map_or(Ok(()), Err)?;
        let before = state.plan.steps.len();
        let added = add(&mut state).inspect_err(|_| state.plan.steps.truncate(before))?;
        if state.plan.steps.len() >= state.batch_size.max(FIRST_BATCH) {
            state.batch_size = LARGEST_BATCH.min(4 * state.batch_size.max(FIRST_BATCH));
            self.flush(&mut state)?;
        }
        Ok(added)
    }

    fn flush(&self, state: &mut State) -> Result<()> {
        if state.plan.steps.is_empty() {
            return Ok(());
        }
        let mut plan = std::mem::take(&mut state.plan);
        let sent = self.send(state, |encoder| {
            plan.send_constants(&self.context.queue);
            plan.encode(encoder);
        });
        plan.clear();
        state.plan = plan;
        sent.inspect_err(|error| state.failure = Some(error.clone()))
    }

    fn send(
        &self,
        state: &mut State,
        encode: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<()> {
        let index = self.context.checked("submit", |device| {
            let mut encoder = device.create_command_encoder(&Default::default());
            encode(&mut encoder);
            self.context.queue.submit([encoder.finish()])
        })?;
        state.in_flight.push_back(index.ok_or(Error::DeviceLost)?);
        if state.in_flight.len() > IN_FLIGHT {
            self.context.wait(state.in_flight.pop_front())?;
        }
        Ok(())
    }

    fn ticket(&self) -> Result<Ticket> {
        self.plan(|state| {
            self.flush(state)?;
            state.batch_size = FIRST_BATCH;
            state.deliveries.retain(|it| it.try_lock().map_or(true, |it| it.is_some()));
            Ok(Ticket {
                context: self.context.clone(),
                submission: state.in_flight.back().cloned(),
                has_ended: Arc::default(),
                deliveries: state.deliveries.clone(),
            })
        })
    }

    fn read(
        &self,
        from: impl FnOnce(&mut Plan) -> Result<wgpu::Buffer>,
        start: usize,
        bytes: &mut [u8],
    ) -> Result<()> {
        let download = self.plan(|State { plan, .. }| {
            let from = from(plan)?;
            Download::new(&self.context, plan, &from, start..start + bytes.len())
        })?;
        self.ticket()?.wait()?;
        download.take(&self.context, bytes)
    }

    fn times(&self, span: Span) -> Result<Range<Duration>> {
        let mut ticks = [0u64; 2];
        self.read(|plan| span.resolve(&self.context, plan), 0, bytemuck::bytes_of_mut(&mut ticks))?;
        Ok(clock::times(&self.context, ticks))
    }

    /// The host's clock once the queue is idle, for a device that has no clock to read.
    fn idle_time(&self) -> Result<Duration> {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        self.ticket()?.wait().map(|()| EPOCH.elapsed())
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // A program that shares the device may be waiting for the results.
        _ = self.flush(&mut lock(&self.state));
    }
}

impl Backend for Queue {
    fn allocate(&self, size: usize, _: usize, place: Place) -> Result<Memory> {
        match place {
            Place::Device => Ok(Memory {
                handle: Box::new(Storage::new(&self.0.context, size as u64)?),
                address: None,
            }),
            Place::Pinned => memory::host(size),
            Place::Shared => Err(self.0.context.lacks("wgpu has no shared virtual memory")),
        }
    }

    fn create_image(&self, layout: &ImageLayout, texels: Option<&Region>) -> Result<Handle> {
        match texels {
            Some(_) if layout.format.is_depth() => {
                Err(self.0.context.lacks("it has no typed buffers of depths"))
            }
            Some(_) => Ok(Box::new(())),
            None => Ok(Box::new(Texture::new(&self.0.context, layout)?)),
        }
    }

    fn can_filter(&self, format: Format) -> bool {
        image::can_filter(&self.0.context, format)
    }

    fn most_groups(&self) -> Option<[u32; 3]> {
        Some([self.0.context.limits.max_compute_workgroups_per_dimension; 3])
    }

    fn probe(&self, kernel: &Kernel) -> Result<()> {
        self.load(kernel, &[]).map(drop)
    }

    fn load(&self, kernel: &Kernel, constants: &[Constant]) -> Result<Vec<Handle>> {
        let Code::Spirv(modules) = &kernel.code else {
            return Err(self.0.context.lacks("it runs no OpenCL C"));
        };
        let entries = kernel.entry_points.iter().zip(modules);
        entries
            .map(|(entry, words)| {
                Ok(Box::new(Function::new(&self.0.context, entry, words, constants)?) as _)
            })
            .collect()
    }

    fn submit(&self, command: Command) -> Result<()> {
        let context = &self.0.context;
        match command {
            Command::Copy { from, to } if from.address().is_some() => {
                // SAFETY: the region is host memory, which its owner leaves to the queue for now.
                self.write(&to, unsafe { std::slice::from_raw_parts(from.pointer(), from.size) })
                    .map(drop)
            }
            Command::Copy { from, to } if to.address().is_some() => self.0.plan(|state| {
                let bytes = from.offset..from.offset + from.size;
                let download = Download::new(
                    context,
                    &mut state.plan,
                    memory::buffer(&from, As::COPY_SRC)?,
                    bytes,
                )?;
                state.deliveries.push(Arc::new(Some((download, to)).into()));
                Ok(())
            }),
            Command::Launch(_) | Command::Copy { .. } | Command::Fill { .. } => {
                self.0.plan(|state| add(context, &mut state.plan, command))
            }
            // wgpu has many rules for images. Sent alone, such a copy takes nothing else down with it.
            _ => self.replay(&[], &self.prepare(&[command])?),
        }
    }

    fn submit_timed(&self, it: Launch) -> Result<Stopwatch> {
        let (shared, context) = (self.0.clone(), &self.0.context);
        if !context.has(wgpu::Features::TIMESTAMP_QUERY) {
            let start = shared.idle_time()?;
            let end = self.submit(Command::Launch(it)).and_then(|()| shared.idle_time())?;
            return Ok(Box::new(move || Ok(start..end)));
        }
        let span = shared.plan(|State { plan, clock, .. }| {
            let span = clock.start(context, plan)?;
            launch(context, plan, &it)?;
            plan.steps.push(Step::Pass(None));
            Ok(span)
        })?;
        Ok(Box::new(move || shared.times(span)))
    }

    fn write(&self, to: &Region, bytes: &[u8]) -> Result<bool> {
        let (context, buffer) = (&self.0.context, memory::buffer(to, As::COPY_DST)?);
        for (piece, offset) in bytes.chunks(PIECE).zip((to.offset as u64..).step_by(PIECE)) {
            self.0.plan(|state| {
                if offset.is_multiple_of(4) && piece.len().is_multiple_of(4) {
                    // It goes before all commands of the next submission, so those at hand go first.
                    self.0.flush(state)?;
                    return self
                        .0
                        .send(state, |_| context.queue.write_buffer(buffer, offset, piece));
                }
                let from = memory::temporary_with(context, piece)?;
                copies::copy(
                    context,
                    &mut state.plan,
                    Rows(&from, 0, 0),
                    Rows(buffer, offset, 0),
                    piece.len() as u64,
                )
            })?;
        }
        Ok(true)
    }

    fn read(&self, from: &Region, bytes: &mut [u8]) -> Result<bool> {
        let buffer = memory::buffer(from, As::COPY_SRC)?;
        for (piece, start) in bytes.chunks_mut(PIECE).zip((from.offset..).step_by(PIECE)) {
            self.0.read(|_| Ok(buffer.clone()), start, piece)?;
        }
        Ok(true)
    }

    fn flush(&self) -> Result<()> {
        self.0.plan(|state| self.0.flush(state))
    }

    fn fence(&self) -> Result<Box<dyn Fence>> {
        let ticket = self.0.ticket()?;
        let has_ended: Arc<AtomicBool> = ticket.has_ended.clone();
        self.0
            .context
            .queue
            .on_submitted_work_done(move || has_ended.store(true, Ordering::Release));
        Ok(Box::new(ticket))
    }

    fn finish(&self) -> Result<()> {
        // That covers what the caller has submitted to a shared queue too.
        Ticket { submission: None, ..self.0.ticket()? }.wait()
    }

    fn start_timer(&self) -> Result<Timer<'_>> {
        let shared = &*self.0;
        if !shared.context.has(wgpu::Features::TIMESTAMP_QUERY) {
            let start = shared.idle_time()?;
            return Ok(Box::new(move || Ok(shared.idle_time()? - start)));
        }
        let stamp = || {
            shared.plan(|State { plan, clock, batch_size, .. }| {
                *batch_size = LARGEST_BATCH;
                clock.start(&shared.context, plan).inspect(|_| plan.steps.push(Step::Pass(None)))
            })
        };
        let start = stamp()?;
        Ok(Box::new(move || {
            let end = shared.times(stamp()?)?.end;
            Ok(end.saturating_sub(shared.times(start)?.end))
        }))
    }

    fn prepare(&self, commands: &[Command]) -> Result<Handle> {
        let (context, mut plan) = (&self.0.context, Plan::default());
        commands.iter().try_for_each(|command| add(context, &mut plan, command.clone()))?;
        context.checked("write_buffer", |_| plan.send_constants(&context.queue))?;
        Ok(Box::new(plan))
    }

    fn replay(&self, _: &[Command], prepared: &Handle) -> Result<()> {
        self.0.plan(|state| {
            self.0.flush(state)?;
            self.0.send(state, |encoder| downcast::<Plan>(prepared).encode(encoder))
        })
    }
}
