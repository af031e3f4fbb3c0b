//! What shaders tell the host: the output of `printf`, and indirect grids that were too large.

use super::backend::{Backend, Command, Error, Region, Result, lock};
use super::cpu::printf;
use port_spirv::launch::{Format, LOG_CAPACITY, LOG_WORDS};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

pub(crate) const LOG_SIZE: usize = 4 * LOG_WORDS as usize;

/// What the records with one number mean.
#[derive(PartialEq)]
pub(crate) enum Message {
    Print(Format),
    /// Of the entry point with this name: a count, and its limit.
    TooManyGroups(String),
}

pub(crate) struct Log {
    /// What shaders write to.
    pub words: Region,
    /// Pinned memory of the same size.
    mirror: Region,
    messages: Mutex<Vec<Message>>,
    /// Whether work that may write it has been submitted since it was last read.
    is_stale: Mutex<bool>,
    /// Whether such work is in the caller's commands, which may run at any time.
    is_lent: AtomicBool,
}

impl Log {
    /// The first word of `words` must be zero.
    pub fn new(words: Region, mirror: Region) -> Self {
        let (messages, is_stale, is_lent) = Default::default();
        Self { words, mirror, messages, is_stale, is_lent }
    }

    pub fn number(&self, message: Message) -> u32 {
        let mut messages = lock(&self.messages);
        let known = messages.iter().position(|it| *it == message);
        known.unwrap_or_else(|| {
            messages.push(message);
            messages.len() - 1
        }) as u32
    }

    /// To be held while work that may write it is submitted.
    pub fn enter(&self) -> MutexGuard<'_, bool> {
        let mut is_stale = lock(&self.is_stale);
        *is_stale = true;
        is_stale
    }

    pub fn lend(&self) {
        self.is_lent.store(true, Relaxed);
    }

    /// If anything may have been logged: waits for the queue, prints, and gives the first failure.
    pub fn report(&self, backend: &dyn Backend) -> Result<()> {
        let mut is_stale = lock(&self.is_stale);
        if !std::mem::take(&mut *is_stale) && !self.is_lent.load(Relaxed) {
            return Ok(());
        }
        let fetch = |count: u32| {
            let [from, to] = [&self.words, &self.mirror].map(|it| it.part(0, 4 * count as usize));
            backend.submit(Command::Copy { from, to })?;
            backend.finish()?;
            // SAFETY: the copy has ended, and the lock keeps any other from starting.
            let words =
                unsafe { std::slice::from_raw_parts(self.mirror.pointer().cast(), count as usize) };
            Ok::<Vec<u32>, Error>(words.to_vec())
        };
        let claimed = fetch(1)?[0];
        if claimed == 0 {
            return Ok(());
        }
        let words = fetch(1 + claimed.min(LOG_WORDS - 1))?;
        backend.submit(Command::Fill { to: self.words.part(0, 4), word: 0 })?;
        self.tell(&words[1..], claimed as usize)
    }

    fn tell(&self, words: &[u32], claimed: usize) -> Result<()> {
        let (messages, mut at) = (lock(&self.messages), 0);
        let (mut text, mut outcome) = (Vec::new(), Ok(()));
        while at < LOG_CAPACITY as usize
            && let Some((&number, mut rest)) = words.get(at..).and_then(<[_]>::split_first)
        {
            let mut take = |count: u32| rest.split_off(..count as usize).unwrap_or_default();
            match messages.get(number as usize) {
                Some(Message::Print(format)) => {
                    let values =
                        format.arguments.iter().map(|&(lanes, width)| (take(lanes * width), lanes));
                    text.extend(printf::render_words(&format.text, &values.collect::<Vec<_>>()));
                }
                Some(Message::TooManyGroups(name)) if let &[count, limit] = take(2) => {
                    let what = format_args!("the groups of an earlier indirect launch of `{name}`");
                    outcome = outcome.and(Error::check_limit(what, count.into(), limit.into()));
                }
                _ => break,
            }
            at = words.len() - rest.len();
        }
        if at < claimed {
            text.extend(b"[the rest was dropped: `printf` keeps 4 MiB between two waits]\n");
        }
        printf::write(&text);
        outcome
    }
}
