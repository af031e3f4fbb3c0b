//! Times port-vm beside rbpf's interpreter and the kernel's JIT, on the same bytecode.
//!
//! Rounds are interleaved, and medians are reported. The interpreters are timed around the whole
//! call, and the JIT by the kernel.

mod jit;

use port_vm::{Guest, Vm};
use std::time::{Duration, Instant};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROUNDS: usize = 1001;
const FUEL: u64 = 1 << 20;
const GUESTS: [(&str, &str); 4] = [
    ("arithmetic", include_str!("../guests/arithmetic.s")),
    ("memory", include_str!("../guests/memory.s")),
    ("branches", include_str!("../guests/branches.s")),
    ("calls", include_str!("../guests/calls.s")),
];

/// rbpf's assembly language, with comments and labels.
fn assemble(source: &str) -> Result<Vec<u8>> {
    let (mut lines, mut labels, mut slot) = (Vec::new(), Vec::new(), 0_i32);
    for line in source.lines().filter(|line| !line.starts_with(';')) {
        if let Some(label) = line.strip_suffix(':') {
            labels.push((label, slot));
        } else {
            slot += if line.contains("lddw") { 2 } else { 1 };
            lines.push((line, slot));
        }
    }
    let resolve = |(line, next): (&str, i32)| {
        let jump = labels.iter().find_map(|(label, at)| Some((line.strip_suffix(label)?, at)));
        jump.map_or(format!("{line}\n"), |(start, at)| format!("{start}{:+}\n", at - next))
    };
    Ok(rbpf::assembler::assemble(&lines.into_iter().map(resolve).collect::<String>())?)
}

fn timed<T>(action: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (action(), start.elapsed())
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// How many instructions a guest executes, which is the least fuel that suffices.
fn length_of_run(vm: &mut Vm, guest: &Guest) -> f64 {
    let amounts: Vec<u64> = (0..FUEL).collect();
    amounts.partition_point(|&fuel| vm.run(guest, &mut [], fuel).is_err()) as f64
}

fn race(vm: &mut Vm, name: &str, code: &[u8]) -> Result<()> {
    let (guest, jit) = (Guest::from_bytecode(code)?, jit::Jit::load(code)?);
    let rbpf = rbpf::EbpfVmNoData::new(Some(code))?;
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let (ours, our_time) = timed(|| vm.run(&guest, &mut [], FUEL));
        let (theirs, their_time) = timed(|| rbpf.execute_program());
        let (native, native_time) = jit.run()?;
        assert_eq!([ours?, theirs?], [u64::from(native); 2], "the results of `{name}` differ");
        rounds.push([our_time, their_time, native_time].map(|time| time.as_nanos() as f64));
    }
    let count = length_of_run(vm, &guest);
    let [ours, theirs, native] = [0, 1, 2].map(|at| median(rounds.iter().map(|it| it[at] / count)));
    let ratio = median(rounds.iter().map(|[ours, theirs, _]| theirs / ours));
    println!("| {name} | {count} | {ours:.2} | {theirs:.2} | {native:.2} | {ratio:.1}x |");
    Ok(())
}

fn main() -> Result<()> {
    let (vm, loading) = timed(Vm::load);
    let mut vm = vm?;
    println!("| Guest | Instructions run | port-vm, ns each | rbpf | JIT | Speed over rbpf |");
    println!("|---|--:|--:|--:|--:|--:|");
    for (name, source) in GUESTS {
        race(&mut vm, name, &assemble(source)?)?;
    }

    let short = Guest::from_bytecode(&assemble("mov r0, 40\nadd r0, 2\nexit")?)?;
    let micros = median((0..100 * ROUNDS).map(|_| {
        let (result, time) = timed(|| vm.run(&short, &mut [], FUEL));
        assert_eq!(result.ok(), Some(42));
        time.as_secs_f64() * 1e6
    }));
    println!("\nA run of three instructions takes {micros:.2} us, and `Vm::load` {loading:.0?}.");
    Ok(())
}
