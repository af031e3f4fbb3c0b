//! The runtime's side of checked code: the checked device, and the bounds of a debug build.

mod event;
mod report;
mod shadow;
mod watcher;

pub(super) use event::Names;
pub(super) use report::Setting;

use super::memory::Block;
use crate::compute::backend::{Argument, Error, Result, volume};
use event::{Event, Observation};
use report::Thread;
use watcher::Watcher;

/// More than any one load or store takes.
const SPARE: usize = 4096;

/// What the code is given. `port-ir` has its start in `library/checks.cl` and `runtime/abi.rs`.
#[repr(C)]
pub(super) struct Checks<'a> {
    observe:
        unsafe extern "C" fn(*mut Checks<'a>, Event, u32, usize, u32, usize, usize, isize, usize),
    /// Whether to be told of every event, or only of an access that is out of bounds.
    is_watching: usize,
    has_failed: usize,
    /// The rest of what the code sees is its own to use.
    site: usize,
    variable_count: usize,
    extents: *mut u8,
    argument_sizes: *const usize,
    spare: *mut u8,

    setting: Setting<'a>,
    group: usize,
    watcher: Option<Watcher<'a>>,
    mistake: Option<Box<Error>>,
    _memory: (Block, Vec<usize>),
}

impl<'a> Checks<'a> {
    /// For the groups that one thread runs. With `watches`, that must be all of them, in order.
    pub fn new(setting: Setting<'a>, arguments: &[Argument], watches: bool) -> Result<Self> {
        let bytes = |argument: &Argument| match argument {
            Argument::Buffer(region) => region.size,
            Argument::Local(size) => *size,
            _ => 0,
        };
        let (sizes, variable_count) =
            (Vec::from_iter(arguments.iter().map(bytes)), setting.names.variable_count);
        let extents = if setting.is_shader {
            0
        } else {
            2 * size_of::<usize>() * variable_count * volume(setting.group_size)
        };
        let block = Block::new(SPARE + extents, SPARE)?;
        // SAFETY: the block is new, and at least so large.
        unsafe { block.start().write_bytes(0, SPARE) };
        Ok(Self {
            observe,
            is_watching: watches.into(),
            has_failed: 0,
            site: 0,
            variable_count,
            extents: block.start().wrapping_add(SPARE),
            argument_sizes: sizes.as_ptr(),
            spare: block.start(),
            setting,
            group: 0,
            watcher: watches.then(|| Watcher::new(setting)),
            mistake: None,
            _memory: (block, sizes),
        })
    }

    /// Has `run` run the group of this index in the grid, with the address of these checks.
    pub fn around(&mut self, group: usize, run: impl FnOnce(usize)) -> Result<()> {
        self.group = group;
        self.watcher.iter_mut().for_each(|watcher| watcher.start_group(group));
        run(std::ptr::from_mut(self).expose_provenance());
        self.mistake.take().map_or(Ok(()), |it| Err(*it))?;
        self.watcher.as_mut().map_or(Ok(()), Watcher::end_group)
    }
}

/// # Safety
/// `checks` must be those that the running code was given, and the rest what that code has seen.
unsafe extern "C" fn observe(
    checks: *mut Checks<'_>,
    event: Event,
    site: u32,
    thread: usize,
    variable: u32,
    start: usize,
    size: usize,
    offset: isize,
    bytes: usize,
) {
    // SAFETY: the code waits for this call, and nothing else has the checks meanwhile.
    let checks = unsafe { &mut *checks };
    if checks.has_failed != 0 {
        return;
    }
    let seen = Observation {
        event,
        site,
        thread,
        variable: variable as usize,
        start,
        size,
        offset,
        bytes,
    };
    let mistake = match &mut checks.watcher {
        Some(watcher) => watcher.observe(&seen),
        None => {
            let (setting, thread) = (checks.setting, Thread { group: checks.group, index: thread });
            Some(Box::new(setting.mistake(site, thread, &setting.outside(&seen))))
        }
    };
    if let Some(mistake) = mistake {
        // From here on, each access comes this way and is sent to the spare memory.
        (checks.mistake, checks.has_failed, checks.is_watching) = (Some(mistake), 1, 1);
    }
}
