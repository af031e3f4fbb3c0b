//! Who has last touched each word of memory that threads share, and what orders their accesses.
//!
//! Groups run one after another. An *epoch* lasts from a group's start or a barrier to the next, and
//! two threads' accesses race unless a barrier of their group lies between them, or a fence and an
//! atomic do. The checked device runs in unoptimised builds, so the hot paths use no iterators.

use super::event::{GLOBAL_FENCE, LOCAL_FENCE};

/// One access: its epoch, its site, these flags and its thread, from the high bits to the low.
/// Zero for none.
#[derive(Clone, Copy)]
pub(super) struct Access(pub u64);

const THREAD: u64 = 0xfff;
pub(super) const WRITES: u64 = 1 << 12;
pub(super) const ATOMIC: u64 = 1 << 13;
/// An atomic write that follows a fence, or follows such a write.
const RELEASES: u64 = 1 << 14;

impl Access {
    pub fn epoch(self) -> u64 {
        self.0 >> 32
    }

    pub fn site(self) -> u32 {
        u32::from((self.0 >> 16) as u16)
    }

    pub fn thread(self) -> usize {
        (self.0 & THREAD) as usize
    }

    pub fn writes(self) -> bool {
        self.0 & WRITES != 0
    }
}

/// The last write, a read, and one more access that would not conflict with all that those two do.
type Cell = [u64; 3];

/// The cells of one buffer or variable.
pub(super) struct Shadow {
    pub start: usize,
    pub size: usize,
    /// Each cell stands for two to this many bytes: a word, until something narrower is accessed.
    shift: usize,
    cells: Vec<Cell>,
}

/// What orders accesses at this moment.
#[derive(Default)]
pub(super) struct Clock {
    pub epoch: u64,
    /// The first epoch of each group so far, and whether the group has passed a fence.
    groups: Vec<(u64, bool)>,
    group_start: u64,
    /// The first epoch since a barrier for local memory, and since one for global memory.
    local_start: u64,
    global_start: u64,
    /// Whether an atomic of this group has seen one that releases.
    has_acquired: bool,
    /// For each thread, the last epoch in which it passed a fence, and in which it saw such an atomic.
    threads: Vec<(u64, u64)>,
}

/// What an access has found.
pub(super) struct Finding {
    /// An earlier access that it races with.
    pub rival: Option<Access>,
    /// Of local memory: how many of its cells there are, and how many nothing has written.
    pub cells: usize,
    pub unwritten: usize,
}

impl Clock {
    pub fn start_group(&mut self, threads: usize) {
        self.epoch += 1;
        self.groups.push((self.epoch, false));
        (self.group_start, self.local_start, self.global_start) =
            (self.epoch, self.epoch, self.epoch);
        self.has_acquired = false;
        self.threads.resize(threads, (0, 0));
    }

    pub fn pass_barrier(&mut self, flags: usize) {
        self.epoch += 1;
        if flags & LOCAL_FENCE != 0 {
            self.local_start = self.epoch;
        }
        if flags & GLOBAL_FENCE != 0 {
            self.global_start = self.epoch;
            self.release();
        }
    }

    pub fn pass_fence(&mut self, thread: usize) {
        self.threads[thread].0 = self.epoch;
        self.release();
    }

    fn release(&mut self) {
        self.groups.last_mut().into_iter().for_each(|group| group.1 = true);
    }

    /// The index of the group that `access` was in.
    pub fn group_of(&self, access: Access) -> usize {
        self.groups.partition_point(|group| group.0 <= access.epoch()) - 1
    }

    /// Whether nothing puts `earlier` before `now`, of which at least one writes.
    #[inline(always)]
    fn is_unordered(&self, earlier: u64, now: u64, is_local: bool) -> bool {
        let epoch = earlier >> 32;
        if earlier == 0 || earlier & now & ATOMIC != 0 {
            false
        } else if epoch < self.group_start {
            !(is_local || self.has_acquired && self.groups[self.group_of(Access(earlier))].1)
        } else {
            // Any barrier waits for reads, but it shows only the writes to the memory that it names.
            let since = if earlier & WRITES == 0 {
                self.epoch
            } else if is_local {
                self.local_start
            } else {
                self.global_start
            };
            (earlier ^ now) & THREAD != 0
                && epoch >= since
                && (self.threads[(earlier & THREAD) as usize].0 < epoch
                    || self.threads[(now & THREAD) as usize].1 < epoch)
        }
    }
}

impl Shadow {
    pub fn new(start: usize, size: usize) -> Self {
        Self { start, size, shift: 2, cells: vec![[0; 3]; size.div_ceil(4)] }
    }

    /// Whether this group has written the byte at `offset`.
    pub fn is_written(&self, offset: usize, clock: &Clock) -> bool {
        self.cells[offset >> self.shift][0] >> 32 >= clock.group_start
    }

    /// Records an access of some `bytes` within its memory. `what` is its site, flags and thread.
    #[inline(always)]
    pub fn touch(
        &mut self,
        offset: usize,
        bytes: usize,
        what: u64,
        is_local: bool,
        clock: &mut Clock,
    ) -> Finding {
        if self.shift > 0 && (offset | bytes) & 3 != 0 {
            self.cells = self.cells.iter().flat_map(|&cell| [cell; 4]).collect();
            self.shift = 0;
        }
        let (mut at, end, mut now) =
            (offset >> self.shift, (offset + bytes) >> self.shift, clock.epoch << 32 | what);
        let (mut finding, cells) =
            (Finding { rival: None, cells: end - at, unwritten: 0 }, self.cells.as_mut_slice());
        while at < end {
            let cell = &mut cells[at];
            let [write, read, other] = *cell;
            if now & ATOMIC != 0 {
                if write & RELEASES != 0 {
                    (clock.has_acquired, clock.threads[(now & THREAD) as usize].1) =
                        (true, clock.epoch);
                }
                if write & RELEASES != 0 || clock.groups.last().is_some_and(|group| group.1) {
                    now |= RELEASES;
                }
            }
            if write >> 32 < clock.group_start {
                finding.unwritten += 1;
            }
            if (now | other) & WRITES != 0 && clock.is_unordered(other, now, is_local) {
                finding.rival = Some(Access(other));
            }
            if clock.is_unordered(write, now, is_local) {
                finding.rival = Some(Access(write));
            }
            if now & WRITES != 0 {
                if clock.is_unordered(read, now, is_local) {
                    finding.rival = Some(Access(read));
                }
                // An atomic or a write of the same value may pass, and yet race with what comes next.
                if clock.is_unordered(write, now & !ATOMIC, is_local) {
                    cell[2] = write;
                }
                cell[0] = now;
            } else if !clock.is_unordered(read, now & !ATOMIC, is_local)
                && (read == 0 || now & ATOMIC == 0)
            {
                cell[1] = now;
            } else if !clock.is_unordered(other, now & !ATOMIC, is_local) {
                cell[2] = now;
                if read & ATOMIC != 0 {
                    cell.swap(1, 2);
                }
            }
            at += 1;
        }
        finding
    }
}
