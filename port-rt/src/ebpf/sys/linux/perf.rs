//! A perf buffer's ring for each CPU, behind one descriptor.

use super::descriptor::check;
use super::{Fd, flatten, maps};
use aya::maps::perf::{PerfEvent, PerfEventArrayBuffer};
use aya::maps::{Map, MapData, PerfEventArray};
use std::io;
use std::ops::ControlFlow;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

pub(crate) struct PerfRings {
    rings: Vec<PerfEventArrayBuffer<MapData>>,
    epoll: Fd,
    /// The ring that was read last. Taking turns lets no busy CPU starve the others.
    turn: usize,
}

impl PerfRings {
    pub(crate) fn open(map: &Fd, entries: u32, pages: usize) -> io::Result<Self> {
        let mut array =
            PerfEventArray::try_from(Map::PerfEventArray(maps::data(map)?)).map_err(flatten)?;
        // SAFETY: it takes no pointer, and nothing else owns the new descriptor.
        let epoll =
            Fd(unsafe { OwnedFd::from_raw_fd(check(libc::epoll_create1(libc::EPOLL_CLOEXEC))?) });
        let cpus = aya::util::online_cpus().map_err(|(_, error)| error)?;
        let mut rings = Vec::new();
        for cpu in cpus.into_iter().filter(|cpu| *cpu < entries) {
            let ring = array.open(cpu, Some(pages)).map_err(flatten)?;
            let mut interest = libc::epoll_event { events: libc::EPOLLIN.cast_unsigned(), u64: 0 };
            // SAFETY: the event outlives the call.
            check(unsafe {
                libc::epoll_ctl(
                    epoll.number(),
                    libc::EPOLL_CTL_ADD,
                    ring.as_raw_fd(),
                    &raw mut interest,
                )
            })?;
            rings.push(ring);
        }
        Ok(Self { rings, epoll, turn: 0 })
    }

    pub(crate) fn descriptor(&self) -> &Fd {
        &self.epoll
    }

    /// Passes the next record, or the number of lost ones, to `parse`.
    pub(crate) fn next<R>(&mut self, parse: impl Fn(Result<&[u8], u64>) -> R) -> Option<R> {
        (0..self.rings.len()).find_map(|_| {
            self.turn = (self.turn + 1) % self.rings.len();
            let first = self.rings[self.turn].try_fold((), |(), event| {
                ControlFlow::Break(match event {
                    PerfEvent::Sample { head, tail: [] } => parse(Ok(head)),
                    PerfEvent::Sample { head, tail } => parse(Ok(&[head, tail].concat())),
                    PerfEvent::Lost { count } => parse(Err(count)),
                })
            });
            first.break_value()
        })
    }
}
