//! The threads that share a loop between all cores.
//!
//! The caller always works too, and waits only for helpers that have joined, so a short loop is
//! over before a sleeping thread would have woken.

use super::lock::lock;
use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};
use std::{hint, ptr};

/// How long a thread polls before it sleeps: longer than the gap between dependent launches.
const PATIENCE: Duration = Duration::from_micros(100);

/// The loop that helpers may join.
static CURRENT: AtomicPtr<Job<'static>> = AtomicPtr::new(ptr::null_mut());
/// Counts the loops, so that a helper joins each only once.
static STARTED: AtomicUsize = AtomicUsize::new(0);
/// The helpers that may be looking at [`CURRENT`].
static JOINED: AtomicUsize = AtomicUsize::new(0);
/// Held by the thread whose loop is current.
static TURN: Mutex<()> = Mutex::new(());

struct Job<'a> {
    body: &'a (dyn Fn(Range<usize>) + Sync),
    next: AtomicUsize,
    count: usize,
    owner: Thread,
}

impl Job<'_> {
    /// Takes ever smaller shares, so that few are needed and yet all threads end together.
    fn work(&self) {
        let share = |start: usize| ((self.count - start) / (4 * threads())).max(1);
        let take = |start| (start < self.count).then(|| start + share(start));
        while let Ok(start) = self.next.fetch_update(Relaxed, Relaxed, take) {
            (self.body)(start..start + share(start));
        }
    }
}

/// How many threads share a loop: `PORT_CPU_THREADS`, or one for each core.
pub(crate) fn threads() -> usize {
    static THREADS: OnceLock<usize> = OnceLock::new();
    *THREADS.get_or_init(|| {
        let asked = std::env::var("PORT_CPU_THREADS").ok().and_then(|count| count.parse().ok());
        asked.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from)
    })
}

/// Calls `body` with disjoint ranges that cover `0..count`. It must not panic or call this again.
pub(crate) fn for_each(count: usize, body: impl Fn(Range<usize>) + Sync) {
    if count <= 1 || threads() == 1 {
        return body(0..count);
    }
    let job = Job { body: &body, next: AtomicUsize::new(0), count, owner: thread::current() };
    let _turn = lock(&TURN);
    CURRENT.store(ptr::from_ref(&job).cast_mut().cast(), SeqCst);
    let _retract = Retract;
    STARTED.fetch_add(1, SeqCst);
    helpers().iter().take(count - 1).for_each(Thread::unpark);
    job.work();
}

/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
pub(crate) unsafe fn copy_on_all_cores(from: *const u8, to: *mut u8, size: usize) {
    /// What one core copies at a time.
    const PIECE: usize = 256 << 10;
    let (from, to) = (from.expose_provenance(), to.expose_provenance());
    for_each(size.div_ceil(PIECE), |pieces| {
        let (start, end) = (pieces.start * PIECE, size.min(pieces.end * PIECE));
        let from = ptr::with_exposed_provenance::<u8>(from + start);
        let to = ptr::with_exposed_provenance_mut(to + start);
        // SAFETY: the pieces are disjoint parts of what the caller vouches for.
        unsafe { from.copy_to_nonoverlapping(to, end - start) };
    });
}

/// Ends the helpers' access to the current job before it leaves the stack.
struct Retract;

impl Drop for Retract {
    fn drop(&mut self) {
        CURRENT.store(ptr::null_mut(), SeqCst);
        // The timeout covers a helper that came too late to learn whom to wake.
        wait_until(|| JOINED.load(SeqCst) == 0, || thread::park_timeout(PATIENCE * 10));
    }
}

fn helpers() -> &'static [Thread] {
    static HELPERS: OnceLock<Vec<Thread>> = OnceLock::new();
    HELPERS.get_or_init(|| {
        let spawn = |index| thread::Builder::new().name(format!("port-{index}")).spawn(help).ok();
        (1..threads()).filter_map(spawn).map(|helper| helper.thread().clone()).collect()
    })
}

fn help() {
    let mut seen = 0;
    loop {
        wait_until(|| STARTED.load(SeqCst) != seen, thread::park);
        seen = STARTED.load(SeqCst);
        JOINED.fetch_add(1, SeqCst);
        // SAFETY: the owner clears `CURRENT` and then waits for `JOINED` to be zero, so a job that
        // is seen after joining lives until this thread leaves.
        let owner = unsafe { CURRENT.load(SeqCst).as_ref() }.map(|job| {
            job.work();
            job.owner.clone()
        });
        if JOINED.fetch_sub(1, SeqCst) == 1 {
            owner.inspect(Thread::unpark);
        }
    }
}

fn wait_until(done: impl Fn() -> bool, sleep: impl Fn()) {
    let mut since = None;
    while !done() {
        if since.get_or_insert_with(Instant::now).elapsed() < PATIENCE {
            hint::spin_loop();
        } else {
            sleep();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loops_from_several_threads_each_cover_their_range_once() {
        let run = || {
            for count in [0, 1, 2, 7, 40] {
                let visits = Vec::from_iter((0..count).map(|_| AtomicUsize::new(0)));
                for_each(count, |share| share.for_each(|at| _ = visits[at].fetch_add(1, Relaxed)));
                assert!(visits.into_iter().all(|visits| visits.into_inner() == 1));
            }
        };
        thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(run)));
    }
}
