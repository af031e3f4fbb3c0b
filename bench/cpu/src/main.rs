//! Times the CPU device beside an OpenCL driver for the same processor, such as PoCL.
//!
//! `cargo xtask bench cpu`. The two take turns, and each figure is the best of its runs.

use bench::{Module, args};
use port_rt::{Api, Buffer, Device, DeviceKind, Grid, Local};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

port_rt::include_kernel!("bench");

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
/// Submits one run of a workload.
type Run = Box<dyn FnMut() -> std::result::Result<(), port_rt::Error>>;

const ROUNDS: usize = 25;
const TINY_LAUNCHES: u32 = 1000;
const FIRST_RESULT: &str = "--first-result";

fn main() -> Result<()> {
    if env::args().any(|argument| argument == FIRST_RESULT) {
        let device = Device::best_for::<Module>()?;
        return Ok(workload("tiny", &device)?()?);
    }
    let is_driver = |it: &Device| it.api() == Api::OpenCl && it.kind() == DeviceKind::Cpu;
    let driver = Device::all().into_iter().find(is_driver).ok_or("install PoCL to compare with")?;
    println!("| Work | CPU device | {} | Speed |\n|---|---|---|---|", driver.name());
    let devices = [Device::cpu(), driver];

    for (kind, names) in [
        ("without", &["saxpy", "mandelbrot", "n-body", "stencil"][..]),
        ("with", &["matrix product", "reduction"]),
    ] {
        let speeds = names.iter().map(|name| Ok(report(name, race(name, &devices, 1)?)));
        let mean = speeds.product::<Result<f64>>()?.powf(1.0 / names.len() as f64);
        println!("| geometric mean {kind} barriers | | | {mean:.2}x |");
    }
    report("a tiny launch and wait", race("tiny", &devices, TINY_LAUNCHES)?);
    report(
        "process start to first result",
        [first_result("cpu")?, first_result(devices[1].name())?],
    );
    Ok(())
}

fn report(name: &str, [ours, theirs]: [Duration; 2]) -> f64 {
    let speed = theirs.div_duration_f64(ours);
    println!("| {name} | {ours:.2?} | {theirs:.2?} | {speed:.2}x |");
    speed
}

/// The best time of one run and the wait for it, on each device.
fn race(name: &str, devices: &[Device; 2], repeats: u32) -> Result<[Duration; 2]> {
    let mut runs = [workload(name, &devices[0])?, workload(name, &devices[1])?];
    let mut best = [Duration::MAX; 2];
    for _ in 0..ROUNDS {
        for ((run, device), best) in runs.iter_mut().zip(devices).zip(&mut best) {
            let start = Instant::now();
            (0..repeats).try_for_each(|_| run().and_then(|()| device.wait()))?;
            *best = (start.elapsed() / repeats).min(*best);
        }
    }
    Ok(best)
}

/// The best time of a whole process, with nothing in the driver's cache, and Port's switched off.
fn first_result(device: &str) -> Result<Duration> {
    let (program, cache) =
        (env::current_exe()?, env::temp_dir().join(format!("bench-cpu-{}", std::process::id())));
    let mut command = Command::new(&program);
    command.arg(FIRST_RESULT).env("PORT_DEVICE", device).env("POCL_CACHE_DIR", &cache);
    // A file cannot be a folder, so no time goes into fetching a binary to store.
    command.env("PORT_CACHE_DIR", &program);
    let mut best = Duration::MAX;
    for _ in 0..3 {
        let start = Instant::now();
        command.status()?.success().then_some(()).ok_or("the child process failed")?;
        best = start.elapsed().min(best);
        _ = fs::remove_dir_all(&cache);
    }
    Ok(best)
}

fn workload(name: &str, device: &Device) -> Result<Run> {
    let module = Module::load(device)?;
    let number = |index: usize| (index * 7919 % 1009) as f32 / 1009.0;
    let numbers = |len: usize| device.upload(&Vec::from_iter((0..len).map(number)));
    macro_rules! run {
        ($entry:ident($grid:expr) $fields:tt) => {
            // SAFETY: each workload sizes its buffers for its grid.
            Box::new(move || unsafe { module.$entry($grid, args::$entry $fields) })
        };
    }
    Ok(match name {
        "saxpy" | "tiny" => {
            let len = if name == "tiny" { 64 } else { 4 << 20 };
            let (x, mut y) = (numbers(len)?, numbers(len)?);
            run!(saxpy(len) { y: &mut y, x: &x, a: 0.5 })
        }
        "mandelbrot" => {
            let mut steps = device.zeroed(512 * 512)?;
            run!(mandelbrot([512, 512]) { steps: &mut steps, size: 512, limit: 256 })
        }
        "n-body" => {
            let bodies = Vec::from_iter(
                (0..4096).map(|body| [0, 1, 2, 3].map(|axis| number(4 * body + axis))),
            );
            let (bodies, mut pull): (_, Buffer<[f32; 4]>) =
                (device.upload(&bodies)?, device.zeroed(4096)?);
            run!(nbody(4096) { bodies: &bodies, pull: &mut pull, count: 4096 })
        }
        "stencil" => {
            let (field, mut out) = (numbers(2048 * 2048)?, numbers(2048 * 2048)?);
            run!(stencil([2048, 2048]) { r#in: &field, out: &mut out, size: 2048 })
        }
        "matrix product" => {
            let (a, b, mut c) = (numbers(512 * 512)?, numbers(512 * 512)?, numbers(512 * 512)?);
            run!(product(Grid::new([512, 512]).group([16, 16])) { a: &a, b: &b, c: &mut c, size: 512 })
        }
        "reduction" => {
            let (terms, mut sums) = (numbers(1 << 20)?, numbers(4096)?);
            run!(reduce(Grid::new(1 << 20).group(256)) { r#in: &terms, sums: &mut sums, scratch: Local::new(256) })
        }
        _ => return Err(format!("there is no workload {name}").into()),
    })
}
