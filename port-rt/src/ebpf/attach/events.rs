//! Programs on perf events.

use crate::ebpf::error::Result;
use crate::ebpf::link::{Attachment, Link};
use crate::ebpf::program::{Program, kind};
use crate::ebpf::sys::events::{self, Scope};
use crate::ebpf::sys::links::{self, Details};
use crate::ebpf::sys::{self, AsFd, Fd};
use port_bpf::abi::AttachType;
use std::{fs, io};

/// Has an event run a program, and starts it.
pub(super) fn attach(program: &Fd, event: Fd, cookie: u64) -> io::Result<Attachment> {
    let link = links::create_link(
        program,
        event.number(),
        AttachType::PerfEvent,
        0,
        Details::Cookie(cookie),
    );
    let link = match link {
        // Kernels before 5.15 have neither such links nor cookies.
        Err(error) if sys::is_unsupported(&error) && cookie == 0 => {
            event.set_event_program(program).map(|()| None)
        }
        link => link.map(Some),
    }?;
    event.enable_event(true)?;
    Ok(link.map_or_else(
        || Attachment::until(move || drop(event.enable_event(false))),
        Attachment::link,
    ))
}

/// When a `perf_event` program runs: by default on the CPU's clock, whatever runs on any CPU.
///
/// ```
/// use port_rt::ebpf::{Link, Program, Result, Sampling, kind};
///
/// fn profile_myself(sample: &Program<kind::PerfEvent>) -> Result<Link> {
///     sample.attach(Sampling::hertz(99).process(std::process::id()))
/// }
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Sampling {
    event: (u32, u64),
    period: u64,
    is_frequency: bool,
    whom: Whom,
}

#[derive(Clone, Copy, Debug)]
enum Whom {
    All,
    Cpu(u32),
    Process(u32),
}

impl Sampling {
    /// So many times a second.
    pub fn hertz(frequency: u64) -> Self {
        Self {
            event: (events::SOFTWARE, 0),
            period: frequency,
            is_frequency: true,
            whom: Whom::All,
        }
    }

    /// Once in so many counts of the event; for the clock, nanoseconds.
    pub fn period(counts: u64) -> Self {
        Self { is_frequency: false, ..Self::hertz(counts) }
    }

    /// Counts one of `PERF_COUNT_HW_*`, such as 0 for cycles.
    pub fn hardware(self, counter: u64) -> Self {
        self.event(events::HARDWARE, counter)
    }

    /// Counts the event of this `type` and `config` of `perf_event_open(2)`.
    pub fn event(self, kind: u32, config: u64) -> Self {
        Self { event: (kind, config), ..self }
    }

    /// Only on one CPU.
    pub fn cpu(self, cpu: u32) -> Self {
        Self { whom: Whom::Cpu(cpu), ..self }
    }

    /// Only in the threads of a process, and in the threads and processes that they start.
    pub fn process(self, process: u32) -> Self {
        Self { whom: Whom::Process(process), ..self }
    }

    fn scopes(self) -> io::Result<Vec<Scope>> {
        Ok(match self.whom {
            Whom::All => sys::online_cpus()?.into_iter().map(Scope::Cpu).collect(),
            Whom::Cpu(cpu) => vec![Scope::Cpu(cpu)],
            Whom::Process(process) => {
                let threads = fs::read_dir(format!("/proc/{process}/task"))?.flatten();
                threads
                    .filter_map(|it| it.file_name().to_str()?.parse().ok())
                    .map(Scope::Thread)
                    .collect()
            }
        })
    }
}

impl Program<kind::PerfEvent> {
    /// Runs it at each sample.
    pub fn attach(&self, sampling: Sampling) -> Result<Link> {
        const NO_SUCH_THREAD: i32 = 3;
        let place = || Ok(format!("samples {:?} {:?}", sampling.event, sampling.whom));
        self.hook("its perf event", place, |fd, _| {
            let mut all = Attachment::default();
            for scope in sampling.scopes()? {
                match events::sampler(sampling.event, sampling.period, sampling.is_frequency, scope)
                {
                    Err(error) if error.raw_os_error() == Some(NO_SUCH_THREAD) => {}
                    event => all.join(attach(fd, event?, self.cookie)?),
                }
            }
            Ok(all)
        })
    }

    /// Runs it at each sample of an event that you have opened, and starts that.
    pub fn attach_to(&self, event: impl AsFd) -> Result<Link> {
        self.hook_briefly("the perf event", |fd| attach(fd, Fd::duplicate(&event)?, self.cookie))
    }
}
