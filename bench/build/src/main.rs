//! Times Port's part of a cargo build, in downstream crates with cargo's default settings.
//!
//! Name the parts to run: `types`, `edits`, `cold`. The default is all.

mod cold;
mod edits;
mod types;

use std::process::Command;
use std::time::Instant;
use test_support::Run;

/// Seconds.
#[derive(Clone, Copy)]
struct Cost {
    wall: f64,
    /// Of the process and all that it started.
    processor: f64,
}

fn cost(command: &mut Command) -> Cost {
    let children = || {
        // SAFETY: the struct is plain numbers, and outlives the call.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage);
            usage
        };
        [usage.ru_utime, usage.ru_stime]
            .iter()
            .map(|it| it.tv_sec as f64 + it.tv_usec as f64 / 1e6)
            .sum::<f64>()
    };
    let (start, before) = (Instant::now(), children());
    Run::of(command).ok();
    Cost { wall: start.elapsed().as_secs_f64(), processor: children() - before }
}

/// The least that each of `N` interleaved runs costs over some rounds.
fn best<const N: usize>(rounds: usize, mut run: impl FnMut(usize) -> Cost) -> [Cost; N] {
    let mut best = [Cost { wall: f64::INFINITY, processor: f64::INFINITY }; N];
    for index in (0..N).cycle().take(rounds * N) {
        let Cost { wall, processor } = run(index);
        best[index] = Cost {
            wall: wall.min(best[index].wall),
            processor: processor.min(best[index].processor),
        };
    }
    best
}

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    for (name, run) in [("types", types::run as fn()), ("edits", edits::run), ("cold", cold::run)] {
        if chosen.is_empty() || chosen.iter().any(|it| it == name) {
            run();
            println!();
        }
    }
}
