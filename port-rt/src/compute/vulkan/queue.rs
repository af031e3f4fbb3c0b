//! Batches of commands on their way through a queue.

use super::context::{Context, Owned};
use super::encoder::Encoder;
use super::status::Status;
use crate::compute::backend::{Error, Fence, Result, lock};
use ash::vk;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The commands of a batch. It starts small, so that an idle device soon has work, and doubles.
const FIRST_BATCH: usize = 32;
const LARGEST_BATCH: usize = 1024;
/// The batches that the host may be ahead, which bounds its memory.
const IN_FLIGHT: usize = 6;
/// How long a wait for a GPU polls: being put to sleep and woken costs more than a short kernel.
const POLLING: Duration = Duration::from_micros(200);

/// Shared with those who wait for it outside the lock.
type SharedFence = Arc<Owned<vk::Fence>>;

pub(super) struct Queue {
    context: Arc<Context>,
    family: u32,
    state: Mutex<State>,
}

struct State {
    raw: vk::Queue,
    open: Option<Batch>,
    in_flight: VecDeque<(Batch, SharedFence)>,
    spare: Vec<Batch>,
    /// All that were made, which is slow. One that nobody else holds is free.
    fences: Vec<SharedFence>,
    batch_size: usize,
    /// Set when a batch was dropped, after which no result can be trusted.
    failure: Option<Error>,
}

struct Batch {
    encoder: Encoder,
    /// Whether it measures time, and so must not be sent early.
    is_timed: bool,
    sent: Instant,
}

/// When a batch is submitted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Urgency {
    WhenFull,
    /// Also at once, if the device is known to have nothing else to do.
    WhenIdle,
    /// Together with what follows.
    Timed,
}

/// A semaphore to wait for or to signal.
pub(super) enum Link {
    Wait(Arc<Owned<vk::Semaphore>>),
    Signal(Arc<Owned<vk::Semaphore>>),
}

impl Queue {
    pub fn new(context: &Arc<Context>, family: u32, raw: vk::Queue) -> Arc<Self> {
        let (open, in_flight, spare, fences, failure) = Default::default();
        let state = State { raw, open, in_flight, spare, fences, batch_size: FIRST_BATCH, failure };
        Arc::new(Self { context: context.clone(), family, state: Mutex::new(state) })
    }

    /// Adds commands to the open batch.
    pub fn encode<R>(
        &self,
        urgency: Urgency,
        add: impl FnOnce(&mut Encoder) -> Result<R>,
    ) -> Result<R> {
        let mut state = lock(&self.state);
        let (is_idle, batch_size) = (state.in_flight.is_empty(), state.batch_size);
        let batch = self.open(&mut state)?;
        let added = add(&mut batch.encoder)?;
        batch.is_timed |= urgency == Urgency::Timed;
        if batch.encoder.weight >= batch_size {
            state.batch_size = LARGEST_BATCH.min(2 * batch_size);
            self.submit(&mut state, None)?;
        } else if batch.encoder.load.is_full()
            || urgency == Urgency::WhenIdle && is_idle && !batch.is_timed
        {
            self.submit(&mut state, None)?;
        }
        Ok(added)
    }

    /// Submits the open batch, and marks the end of all work so far.
    pub fn flush(self: &Arc<Self>) -> Result<Ticket> {
        let mut state = lock(&self.state);
        self.submit(&mut state, None)?;
        Ok(self.ticket(&state))
    }

    /// Adds commands, and submits them at once with a tie to another queue.
    pub fn flush_linked(
        self: &Arc<Self>,
        link: Link,
        add: impl FnOnce(&mut Encoder) -> Result<()>,
    ) -> Result<Ticket> {
        let mut state = lock(&self.state);
        add(&mut self.open(&mut state)?.encoder)?;
        self.submit(&mut state, Some(link))?;
        Ok(self.ticket(&state))
    }

    pub fn lend<R>(&self, borrower: impl FnOnce(vk::Queue) -> R) -> Result<R> {
        let mut state = lock(&self.state);
        self.submit(&mut state, None)?;
        let result = borrower(state.raw);
        // An empty batch behind the borrower's lets waiting cover its work too.
        self.open(&mut state).map(|_| result)
    }

    fn ticket(self: &Arc<Self>, state: &State) -> Ticket {
        Ticket {
            queue: self.clone(),
            fence: state.in_flight.back().map(|(_, fence)| fence.clone()),
        }
    }

    fn open<'a>(&self, state: &'a mut State) -> Result<&'a mut Batch> {
        state.check()?;
        let batch = match state.open.take() {
            Some(batch) => batch,
            None => {
                let mut batch = state.spare.pop().map_or_else(|| self.new_batch(), Ok)?;
                batch.encoder.begin()?;
                batch
            }
        };
        Ok(state.open.insert(batch))
    }

    fn new_batch(&self) -> Result<Batch> {
        let encoder = Encoder::new(&self.context, self.family, vk::CommandBufferLevel::PRIMARY)?;
        Ok(Batch { encoder, is_timed: false, sent: Instant::now() })
    }

    fn free_fence(&self, state: &mut State) -> Result<SharedFence> {
        if let Some(fence) = state.fences.iter_mut().position(|it| Arc::get_mut(it).is_some()) {
            let fence = state.fences[fence].clone();
            // SAFETY: no batch in flight and no waiter has it.
            unsafe { self.context.reset_fences(&[**fence]) }.of("vkResetFences")?;
            return Ok(fence);
        }
        // SAFETY: a fence needs no description.
        let fence = unsafe { self.context.create_fence(&Default::default(), None) };
        let fence = Owned::new(&self.context, "vkCreateFence", fence)?;
        Ok(state.fences.push_mut(Arc::new(fence)).clone())
    }

    fn submit(&self, state: &mut State, link: Option<Link>) -> Result<()> {
        state.check()?;
        let Some(mut batch) = state.open.take() else { return Ok(()) };
        let sent = self.send(state, &mut batch, link);
        let fence = sent.inspect_err(|error| state.failure = Some(error.clone()))?;
        state.in_flight.push_back((batch, fence));
        if state.in_flight.len() > IN_FLIGHT {
            self.wait_for(&state.in_flight[0].1)?;
        }
        if state.in_flight.len() > 2 { self.retire(state) } else { Ok(()) }
    }

    fn send(
        &self,
        state: &mut State,
        batch: &mut Batch,
        link: Option<Link>,
    ) -> Result<SharedFence> {
        let fence = self.free_fence(state)?;
        batch.encoder.end()?;
        batch.sent = Instant::now();
        let commands = [batch.encoder.raw];
        let mut info = vk::SubmitInfo::default().command_buffers(&commands);
        if let Some(Link::Wait(semaphore) | Link::Signal(semaphore)) = &link {
            batch.encoder.hold(semaphore.clone());
            let one = std::slice::from_ref(&***semaphore);
            info = match link {
                Some(Link::Wait(_)) => info
                    .wait_semaphores(one)
                    .wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS]),
                _ => info.signal_semaphores(one),
            };
        }
        // SAFETY: the lock on the queue is held, the fence is unsignalled, and the batch is kept
        // until that fence is signalled.
        unsafe { self.context.queue_submit(state.raw, &[info], **fence) }.of("vkQueueSubmit")?;
        Ok(fence)
    }

    /// Recycles the batches that have ended.
    fn retire(&self, state: &mut State) -> Result<()> {
        while let Some((_, oldest)) = state.in_flight.front()
            && self.is_signalled(oldest)?
            && let Some((mut batch, _)) = state.in_flight.pop_front()
        {
            batch.encoder.load.learn(batch.sent.elapsed());
            // SAFETY: the batch has ended.
            unsafe { batch.encoder.reset()? };
            state.spare.push(Batch { is_timed: false, ..batch });
        }
        if state.in_flight.is_empty() {
            state.batch_size = FIRST_BATCH;
        }
        Ok(())
    }

    fn is_signalled(&self, fence: &vk::Fence) -> Result<bool> {
        // SAFETY: the fence is this device's, and is not reset while it is shared.
        unsafe { self.context.get_fence_status(*fence) }.of("vkGetFenceStatus")
    }

    fn wait_for(&self, fence: &vk::Fence) -> Result<()> {
        let start = Instant::now();
        while self.context.hardware.info.kind.is_gpu() && start.elapsed() < POLLING {
            if self.is_signalled(fence)? {
                return Ok(());
            }
        }
        // SAFETY: as in `is_signalled`.
        unsafe { self.context.wait_for_fences(&[*fence], true, u64::MAX) }.of("vkWaitForFences")
    }

    /// Waits for all work, without holding up other threads, and frees what it held.
    pub fn finish(self: &Arc<Self>) -> Result<()> {
        self.flush()?.wait()
    }
}

impl State {
    fn check(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let mut state = lock(&self.state);
        // An engine that shares the device may be waiting for the results.
        _ = self.submit(&mut state, None);
        state.in_flight.iter().for_each(|(_, fence)| _ = self.wait_for(fence));
    }
}

/// The end of the work that was submitted before it.
pub(super) struct Ticket {
    queue: Arc<Queue>,
    fence: Option<SharedFence>,
}

impl Fence for Ticket {
    fn is_reached(&self) -> Result<bool> {
        self.fence.as_ref().map_or(Ok(true), |fence| self.queue.is_signalled(fence))
    }

    fn wait(&self) -> Result<()> {
        self.fence.as_ref().map_or(Ok(()), |fence| self.queue.wait_for(fence))?;
        self.queue.retire(&mut lock(&self.queue.state))
    }
}
