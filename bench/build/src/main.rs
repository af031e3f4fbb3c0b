//! Times Port's part of a cargo build, in downstream crates with cargo's default settings.
//!
//! Name the parts to run: `types`, `edits`, `growth`, `cold`. The default is all.

mod cold;
mod edits;
mod growth;
mod script;
mod types;

use std::process::{Command, Stdio};
use std::time::Instant;

/// What a process took, with all that it started.
#[derive(Clone, Copy)]
struct Cost {
    /// Seconds.
    wall: f64,
    processor: f64,
    /// The most memory that any one of them held.
    mebibytes: f64,
}

#[expect(clippy::zombie_processes, reason = "`wait4` reaps it")]
fn cost(command: &mut Command) -> Cost {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let log = std::io::read_to_string(child.stderr.take().unwrap()).unwrap();
    let mut status = -1;
    // SAFETY: the struct is plain numbers, and both outputs outlive the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id().cast_signed(), &raw mut status, 0, &raw mut usage);
        usage
    };
    assert_eq!(status, 0, "{command:?} failed:\n{log}");
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Cost {
        wall: start.elapsed().as_secs_f64(),
        processor: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        mebibytes: usage.ru_maxrss as f64 / 1024.0,
    }
}

/// The cheapest of each of `N` interleaved runs over some rounds.
fn best<const N: usize>(rounds: usize, mut run: impl FnMut(usize) -> Cost) -> [Cost; N] {
    let rounds: Vec<[Cost; N]> = (0..rounds).map(|_| std::array::from_fn(&mut run)).collect();
    std::array::from_fn(|index| {
        let costs = rounds.iter().map(|round| round[index]);
        costs.min_by(|a, b| a.processor.total_cmp(&b.processor)).unwrap()
    })
}

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    for (name, run) in [
        ("types", types::run as fn()),
        ("edits", edits::run),
        ("growth", growth::run),
        ("cold", cold::run),
    ] {
        if chosen.is_empty() || chosen.iter().any(|it| it == name) {
            run();
            println!();
        }
    }
}
