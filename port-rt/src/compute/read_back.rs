//! Reads that do not wait.

use super::backend::{Command, Error, Fence, Result, lock};
use super::pinned::Pinned;
use super::slice::Slice;
use super::transfer;
use bytemuck::Pod;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::task::{Context, Poll, Waker};
use std::{fmt, thread};

/// Below this size, a read-back is over before a second queue would have started it.
const WORTH_OVERLAPPING: usize = 1 << 20;

/// Elements on their way to the host. [`wait`](Self::wait) for them, or `await` them on any executor.
///
/// ```
/// # let device = port_rt::Device::cpu();
/// let mut frame = device.upload(&[1_u32, 2])?;
/// let arriving = frame.read_back()?;
/// frame.fill(0)?; // Later work does not change what arrives.
/// assert_eq!(arriving.wait()?[..], [1, 2]);
/// # Ok::<(), port_rt::Error>(())
/// ```
#[must_use = "the elements are only reachable through `wait` or `await`"]
pub struct ReadBack<T> {
    arrival: Arc<Arrival>,
    /// None once the future has given it away.
    destination: Option<Pinned<T>>,
}

/// What a read-back shares with the thread that wakes its task.
struct Arrival {
    /// None once the read-back is dropped.
    fence: RwLock<Option<Box<dyn Fence>>>,
    task: Mutex<Task>,
}

enum Task {
    NotPolled,
    Waiting(Waker),
    Woken,
}

impl<T: Pod> Slice<T> {
    /// Starts to copy the elements, as earlier work leaves them, to the host.
    ///
    /// Later launches may change the buffer at once, and run while the copy is under way.
    pub fn read_back(&self) -> Result<ReadBack<T>> {
        self.read_back_into(self.device().pinned(self.len())?)
    }

    /// Like [`read_back`](Self::read_back), reusing pinned memory of the same length.
    pub fn read_back_into(&self, mut destination: Pinned<T>) -> Result<ReadBack<T>> {
        let (device, from, to) = (self.device(), self.region(), destination.region.clone());
        Error::check_length(destination.len(), self.len())?;
        device.check_owns(to.owner(), "the pinned buffer")?;
        self.check_host_access("reading a buffer")?;

        let overlap = from.size >= WORTH_OVERLAPPING && device.backend().has_copy_engine();
        if overlap && destination.snapshot.is_none() {
            // Without room for a snapshot the copy still works, only in the queue's order.
            destination.snapshot = device.temporary(from.size).ok();
        }
        let fence = if let Some(snapshot) = &destination.snapshot {
            transfer::copy(device, from, snapshot)?;
            device.backend().copy_aside(snapshot.clone(), to)?
        } else {
            if from.size > 0 {
                device.submit(Command::Copy { from: from.clone(), to })?;
            }
            device.backend().fence()?
        };
        let arrival = Arrival { fence: Some(fence).into(), task: Task::NotPolled.into() };
        Ok(ReadBack { arrival: Arc::new(arrival), destination: Some(destination) })
    }
}

impl<T> ReadBack<T> {
    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_ready(&self) -> Result<bool> {
        self.arrival.ask(|fence| fence.is_reached())
    }

    /// Waits for the elements, and for no work that was submitted after them.
    pub fn wait(mut self) -> Result<Pinned<T>> {
        self.take()
    }

    fn take(&mut self) -> Result<Pinned<T>> {
        self.arrival.ask(|fence| fence.wait())?;
        self.destination.take().ok_or_else(|| Error::Invalid("the read-back is over".into()))
    }
}

impl Arrival {
    fn ask<R: Default>(&self, question: impl FnOnce(&dyn Fence) -> Result<R>) -> Result<R> {
        let fence = self.fence.read().unwrap_or_else(PoisonError::into_inner);
        fence.as_deref().map_or(Ok(R::default()), question)
    }

    fn wake_when_reached(&self) {
        // The task meets any failure again when it asks.
        _ = self.ask(|fence| fence.wait());
        let task = std::mem::replace(&mut *lock(&self.task), Task::Woken);
        if let Task::Waiting(waker) = task {
            waker.wake();
        }
    }
}

impl<T> Unpin for ReadBack<T> {}

impl<T> Future for ReadBack<T> {
    type Output = Result<Pinned<T>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mut task = lock(&self.arrival.task);
        if matches!(*task, Task::Woken) || self.is_ready()? {
            drop(task);
            return Poll::Ready(self.take());
        }
        if matches!(*task, Task::NotPolled) {
            let (arrival, waiter) = (self.arrival.clone(), thread::Builder::new());
            let waiter = waiter.name("port-read-back".into());
            waiter.spawn(move || arrival.wake_when_reached()).map_err(|_| Error::OutOfMemory)?;
        }
        *task = Task::Waiting(context.waker().clone());
        Poll::Pending
    }
}

impl<T> Drop for ReadBack<T> {
    fn drop(&mut self) {
        // The fence goes first: it may have to outwait the copy before the memory goes. And no
        // other thread is left holding it, which would outlive a device that Port has joined.
        self.arrival.fence.write().unwrap_or_else(PoisonError::into_inner).take();
    }
}

impl<T> fmt::Debug for ReadBack<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = self.destination.as_ref().map_or(0, |it| it.region.size);
        f.debug_struct("ReadBack").field("bytes", &bytes).finish_non_exhaustive()
    }
}
