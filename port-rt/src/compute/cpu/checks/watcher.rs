//! Looks at each event of a launch for a mistake.

use super::event::{Event, Observation, Space};
use super::report::{Setting, Thread, verb};
use super::shadow::{ATOMIC, Access, Clock, Shadow, WRITES};
use crate::compute::backend::{Error, Result, volume};

/// A write that races unless it leaves the bytes as they were.
struct Suspect {
    seen: Observation,
    rival: Access,
    before: Vec<u8>,
}

pub(super) struct Watcher<'a> {
    setting: Setting<'a>,
    group: usize,
    threads: usize,
    clock: Clock,
    shadows: Vec<Shadow>,
    /// For each variable, the shadow that it had last.
    recent: Vec<usize>,
    /// For each private variable, whether each byte of each thread's is written.
    private: Vec<Vec<bool>>,
    /// The same for the bytes that a copy has just read; empty if all are.
    copied: Vec<bool>,
    /// The first arrival at the barrier that is being waited at, and how many threads wait.
    barrier: Option<(Observation, usize)>,
    /// For each thread, the last epoch at whose end it has waited.
    arrivals: Vec<u64>,
    suspect: Option<Suspect>,
    /// The first thread to write outside an image, and the coordinates so far.
    off_image: Option<(usize, [i32; 3])>,
}

impl<'a> Watcher<'a> {
    pub fn new(setting: Setting<'a>) -> Self {
        Self {
            setting,
            group: 0,
            threads: volume(setting.group_size),
            clock: Clock::default(),
            shadows: Vec::new(),
            recent: vec![usize::MAX; setting.names.variable_count],
            private: vec![Vec::new(); setting.names.variable_count],
            copied: Vec::new(),
            barrier: None,
            arrivals: vec![0; volume(setting.group_size)],
            suspect: None,
            off_image: None,
        }
    }

    pub fn start_group(&mut self, group: usize) {
        self.group = group;
        self.clock.start_group(self.threads);
    }

    pub fn end_group(&mut self) -> Result<()> {
        self.settle()?;
        self.barrier.map_or(Ok(()), |_| Err(self.lonely_barrier()))
    }

    fn thread(&self, index: usize) -> Thread {
        Thread { group: self.group, index }
    }

    fn mistake(&self, seen: &Observation, deed: &str) -> Error {
        self.setting.mistake(seen.site, self.thread(seen.thread), deed)
    }

    /// Gives the mistake, if it is one. That is rare, and an unoptimised build copies a large `Result`.
    #[inline(always)]
    pub fn observe(&mut self, seen: &Observation) -> Option<Box<Error>> {
        if self.suspect.is_some()
            && let Err(mistake) = self.settle()
        {
            return Some(Box::new(mistake));
        }
        if self.barrier.is_some() && self.arrivals.as_slice()[seen.thread] == self.clock.epoch {
            return Some(Box::new(self.lonely_barrier()));
        }
        if seen.event as u32 > Event::Paste as u32 {
            return self.other_event(seen).err().map(Box::new);
        }
        let offset = seen.offset as usize;
        let space = match self.setting.names.variable(seen.variable) {
            _ if seen.bytes == 0 => return None,
            Some(variable) if offset <= seen.size && seen.bytes <= seen.size - offset => {
                variable.space
            }
            _ => return Some(Box::new(self.mistake(seen, &self.setting.outside(seen)))),
        };
        match space {
            Space::Local => self.shared(seen, true),
            Space::Global => self.shared(seen, false),
            Space::Private => self.private(seen),
            Space::Constant => {
                if let Event::Copy = seen.event {
                    self.copied.clear();
                }
                None
            }
        }
    }

    fn other_event(&mut self, seen: &Observation) -> Result<()> {
        let deed = match seen.event {
            Event::Barrier => return self.arrive(seen),
            Event::Fence => {
                self.clock.pass_fence(seen.thread);
                return Ok(());
            }
            Event::Declare => {
                if self
                    .setting
                    .names
                    .variable(seen.variable)
                    .is_some_and(|it| it.space == Space::Private)
                {
                    let written = &mut self.private[seen.variable];
                    written.resize(written.len().max((seen.thread + 1) * seen.size), false);
                    written[seen.thread * seen.size..][..seen.size].fill(false);
                }
                return Ok(());
            }
            Event::Unwritten => self.setting.unwritten(seen),
            Event::Misaligned => self.setting.misaligned(seen),
            _ if self.setting.is_added(self.thread(seen.thread)) => return Ok(()),
            Event::WriteOffImage => {
                let (thread, place) = self.off_image.get_or_insert((seen.thread, [0; 3]));
                if *thread != seen.thread {
                    return Ok(());
                }
                place[seen.size] = seen.offset as i32;
                if seen.size < 2 {
                    return Ok(());
                }
                self.setting.off_image(seen, *place)
            }
            _ => self.setting.outside(seen),
        };
        Err(self.mistake(seen, &deed))
    }

    fn arrive(&mut self, seen: &Observation) -> Result<()> {
        let (first, waiting) = self.barrier.get_or_insert((*seen, 0));
        if first.site != seen.site {
            let (first, other) = (*first, self.setting.who(self.thread(seen.thread)));
            let deed = format!(
                "waits at a barrier that {other} does not reach: that waits at {}",
                self.setting.place(seen.site)
            );
            return Err(self.mistake(&first, &deed));
        }
        (*waiting, self.arrivals[seen.thread]) = (*waiting + 1, self.clock.epoch);
        if *waiting == self.threads {
            self.clock.pass_barrier(seen.offset as usize);
            self.barrier = None;
        }
        Ok(())
    }

    fn lonely_barrier(&self) -> Error {
        let absent = self.arrivals.iter().position(|&it| it != self.clock.epoch).unwrap_or(0);
        let (first, _) = self.barrier.expect("some thread waits");
        self.mistake(
            &first,
            &format!(
                "waits at a barrier that {} does not reach",
                self.setting.who(self.thread(absent))
            ),
        )
    }

    #[inline(always)]
    fn private(&mut self, seen: &Observation) -> Option<Box<Error>> {
        let all = self.private.as_mut_slice()[seen.variable].as_mut_slice();
        let first = seen.thread * seen.size + seen.offset as usize;
        let (mut at, end, mut written) = (first, first + seen.bytes, 0);
        match seen.event {
            // Another work-item's variable, through a pointer that was passed on, may have no room yet.
            _ if end > all.len() => {}
            Event::Copy => all[first..end].clone_into(&mut self.copied),
            Event::Paste if self.copied.len() == seen.bytes => {
                all[first..end].copy_from_slice(&self.copied)
            }
            Event::Update => {}
            event if event.writes() => {
                while at < end {
                    (all[at], at) = (true, at + 1);
                }
            }
            event => {
                while at < end {
                    (written, at) = (written + all[at] as usize, at + 1);
                }
                if written == 0 || written < seen.bytes && event != Event::ReadLanes {
                    return Some(Box::new(self.mistake(seen, &self.setting.unwritten(seen))));
                }
            }
        }
        None
    }

    fn find_shadow(&mut self, seen: &Observation) -> usize {
        let found =
            self.shadows.iter().position(|it| (it.start, it.size) == (seen.start, seen.size));
        self.recent[seen.variable] = found.unwrap_or_else(|| {
            self.shadows.push(Shadow::new(seen.start, seen.size));
            self.shadows.len() - 1
        });
        self.recent[seen.variable]
    }

    #[inline(always)]
    fn shared(&mut self, seen: &Observation, is_local: bool) -> Option<Box<Error>> {
        let (mut index, shadows) = (self.recent.as_slice()[seen.variable], self.shadows.as_slice());
        if index >= shadows.len()
            || shadows[index].start != seen.start
            || shadows[index].size != seen.size
        {
            index = self.find_shadow(seen);
        }
        let (shadow, offset) = (&mut self.shadows.as_mut_slice()[index], seen.offset as usize);
        if let Event::Copy = seen.event {
            self.copied.clear();
            self.copied.extend(
                (offset..offset + seen.bytes)
                    .filter(|_| is_local)
                    .map(|at| shadow.is_written(at, &self.clock)),
            );
        }
        let site = if seen.site > 0xffff { 0 } else { seen.site as u64 };
        let flags = if seen.event.writes() { WRITES } else { 0 }
            | if seen.event.is_atomic() { ATOMIC } else { 0 };
        let finding = shadow.touch(
            offset,
            seen.bytes,
            site << 16 | flags | seen.thread as u64,
            is_local,
            &mut self.clock,
        );
        if let Some(rival) = finding.rival {
            if !(rival.writes() && matches!(seen.event, Event::Write | Event::Paste)) {
                return Some(Box::new(self.race(seen, rival)));
            }
            self.suspect = Some(Suspect { seen: *seen, rival, before: contents(seen) });
        }
        let needs_writing = match seen.event {
            _ if !is_local => false,
            Event::Read | Event::AtomicRead | Event::AtomicWrite => finding.unwritten > 0,
            Event::ReadLanes | Event::Copy => finding.unwritten == finding.cells,
            _ => false,
        };
        if needs_writing {
            Some(Box::new(self.mistake(seen, &self.setting.unwritten(seen))))
        } else {
            None
        }
    }

    /// By the next event, the suspect has stored.
    fn settle(&mut self) -> Result<()> {
        let changed = self.suspect.take().filter(|it| contents(&it.seen) != it.before);
        changed.map_or(Ok(()), |it| Err(self.race(&it.seen, it.rival)))
    }

    fn race(&self, seen: &Observation, rival: Access) -> Error {
        let other = Thread { group: self.clock.group_of(rival), index: rival.thread() };
        let (ours, theirs) = (verb(seen.event.writes()), verb(rival.writes()));
        let (target, who, place) =
            (self.setting.target(seen), self.setting.who(other), self.setting.place(rival.site()));
        let why = if other.group == self.group {
            "with no barrier for that memory between them"
        } else {
            "from another group"
        };
        self.mistake(
            seen,
            &format!("{ours} {target}, which {who} {theirs} at {place} {why}: a data race"),
        )
    }
}

/// The bytes that an access covers, which have been written.
fn contents(seen: &Observation) -> Vec<u8> {
    let first = std::ptr::with_exposed_provenance::<u8>(seen.start + seen.offset as usize);
    // SAFETY: the access is within its variable, whose only user is the code that waits for this.
    unsafe { std::slice::from_raw_parts(first, seen.bytes) }.to_vec()
}
