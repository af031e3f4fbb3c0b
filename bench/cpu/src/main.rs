//! Times the CPU device beside each OpenCL driver for the same processor, such as PoCL and Intel's.
//! With a first argument of `hlsl` the peer is lavapipe, with `guards` it is the same HLSL without
//! guards, and with `checked` it is Oclgrind.
//!
//! `cargo xtask bench cpu`. The devices take turns, and each figure is the best of its runs. Every
//! result is held against every driver's. Arguments choose kernels by parts of their names.

use port_rt::{Api, Buffer, Device, DeviceKind, Grid};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

port_rt::include_kernel!("bench");
port_rt::include_kernel!("shaders");
port_rt::include_kernel!("unguarded");

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROUNDS: usize = 15;
const TINY_LAUNCHES: u32 = 1000;
const FIRST_RESULT: &str = "--first-result";
/// The elements of each buffer.
const LEN: usize = 4 << 20;

/// What is timed.
#[derive(Clone, Copy, PartialEq)]
enum Suite {
    OpenCl,
    Hlsl,
    Unguarded,
    Checked,
}

enum Module {
    OpenCl(bench::Module),
    Hlsl(shaders::Module),
    Unguarded(unguarded::Module),
}

/// A device with the kernels and their buffers.
struct Runner {
    device: Device,
    module: Module,
    numbers: Buffer<f32>,
    words: Buffer<u32>,
    out: Buffer<f32>,
}

/// A kernel's name, and what submits one run of it.
type Work = (&'static str, fn(&mut Runner) -> std::result::Result<(), port_rt::Error>);

macro_rules! work {
    ($($entry:ident: $threads:expr $(; $group:expr)?, $n:expr;)*) => {
        [$((stringify!($entry), |Runner { module, numbers, words, out, .. }| {
            let grid = Grid::new($threads)$(.group($group))?;
            let Module::OpenCl(module) = module else { unreachable!("the suite is of OpenCL C") };
            // SAFETY: each grid keeps its kernel within the buffers.
            unsafe { module.$entry(grid, bench::args::$entry { r#in: numbers, words, out, n: $n }) }
        })),*]
    };
}

macro_rules! shaders {
    ($($entry:ident: $threads:expr, $n:expr;)*) => {
        [$((stringify!($entry), |Runner { module, numbers, words, out, .. }| {
            let (result, n) = (out, $n);
            match module {
                Module::Hlsl(it) => it.$entry($threads, shaders::args::$entry { numbers, words, result, n }),
                // Each grid keeps its kernel within the buffers.
                Module::Unguarded(it) => it.$entry($threads, unguarded::args::$entry { numbers, words, result, n }),
                Module::OpenCl(_) => unreachable!("the suite is of HLSL"),
            }
        })),*]
    };
}

const TINY: [Work; 1] = work! { saxpy: 64, 0; };
const WORK: [Work; 36] = work! {
    saxpy: LEN, 0;
    mandelbrot: [512, 512], 512;
    nbody: 4096, 4096;
    stencil: [2048, 2048], 2048;
    convolution: [1024, 1024], 1024;
    hash: 1 << 18, 64;
    collatz: 1 << 17, 300;
    grid_stride: 4096; 64, LEN as i32;
    nearest: 1 << 16, 64;
    wide_polynomial: 1 << 16, 64;
    wide_stream: 1 << 17, 0;
    wide_exp: 1 << 17, 0;
    sparse_product: 1 << 17, 0;
    frontier: 1 << 19, 1 << 19;
    binary_search: 1 << 18, 1 << 14;
    black_scholes: 1 << 19, 1 << 19;
    fourier: 4096, 256;
    gamma_curve: 1 << 20, 0;
    double_softplus: 1 << 19, 0;
    double_waves: 1 << 18, 0;
    double_errors: 1 << 18, 0;
    angles: 1 << 19, 0;
    normal_samples: 1 << 15, 32;
    private_sort: 1 << 17, 15;
    private_counts: 1 << 17, 48;
    median: [512, 512], 512;
    heat: [1024, 1024]; [16, 16], 1024;
    tiled_product: [512, 512]; [16, 16], 512;
    blocked_product: [128, 128]; [8, 8], 512;
    transpose: [1024, 1024]; [16, 16], 1024;
    reduction: 1 << 20; 256, 0;
    scan: 1 << 20; 256, 0;
    tree_scan: 1 << 19; 256, 0;
    bitonic_sort: 1 << 18; 256, 0;
    pathfinder: 1 << 16; 256, 20;
    histogram: 1 << 17; 256, 32;
};
const SHADERS: [Work; 12] = shaders! {
    saxpy: LEN, 0;
    mandelbrot: [512, 512], 512;
    nbody: 4096, 4096;
    convolution: [1024, 1024], 1024;
    hash: 1 << 18, 64;
    sparse_product: 1 << 17, 0;
    gamma_curve: 1 << 20, 0;
    private_sort: 1 << 17, 15;
    tiled_product: [512, 512], 512;
    reduction: 1 << 20, 0;
    scan: 1 << 20, 0;
    histogram: 1 << 17, 32;
};
/// Small enough for an interpreter.
const CHECKED: [Work; 7] = work! {
    saxpy: 1 << 15; 64, 0;
    mandelbrot: [48, 48]; [8, 8], 48;
    convolution: [48, 48]; [8, 8], 48;
    private_sort: 512; 64, 15;
    tiled_product: [48, 48]; [16, 16], 48;
    scan: 1 << 12; 256, 0;
    histogram: 1 << 10; 256, 32;
};

impl Runner {
    fn new(device: Device, suite: Suite, len: usize) -> Result<Self> {
        let mix =
            |n| (0..3).fold(n as u64 + 1, |x, _| (x ^ x >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let words = Vec::from_iter((0..len).map(|index| (mix(index) >> 32) as u32));
        let numbers = Vec::from_iter(words.iter().map(|word| (word >> 8) as f32 / 16_777_216.0));
        let (numbers, words, out) =
            (device.upload(&numbers)?, device.upload(&words)?, device.zeroed(len)?);
        let module = match suite {
            Suite::Hlsl => Module::Hlsl(shaders::Module::load(&device)?),
            Suite::Unguarded => Module::Unguarded(unguarded::Module::load(&device)?),
            _ => Module::OpenCl(bench::Module::load(&device)?),
        };
        Ok(Self { module, device, numbers, words, out })
    }

    fn time(&mut self, (_, run): Work, repeats: u32) -> Result<Duration> {
        let start = Instant::now();
        (0..repeats).try_for_each(|_| run(self).and_then(|()| self.device.wait()))?;
        Ok(start.elapsed() / repeats)
    }

    fn result(&mut self, work: Work) -> Result<Vec<f32>> {
        self.out = self.device.zeroed(self.out.len())?;
        self.time(work, 1)?;
        Ok(self.out.to_vec()?)
    }
}

fn main() -> Result<()> {
    let mut wanted = Vec::from_iter(env::args().skip(1));
    if wanted == [FIRST_RESULT] {
        return Runner::new(Device::best_for::<bench::Module>()?, Suite::OpenCl, 64)?
            .time(TINY[0], 1)
            .map(drop);
    }
    let (suite, works, api, len, rounds): (_, &[Work], _, _, _) = match wanted
        .first()
        .map(String::as_str)
    {
        Some("hlsl") => (Suite::Hlsl, &SHADERS, Api::Vulkan, LEN, ROUNDS),
        Some("guards") => (Suite::Hlsl, &SHADERS, Api::Cpu, LEN, 4 * ROUNDS),
        Some("checked") if env::var_os("OCLGRIND_DATA_RACES").is_none() => return under_oclgrind(),
        Some("checked") => (Suite::Checked, &CHECKED, Api::OpenCl, 1 << 15, 2),
        _ => (Suite::OpenCl, &WORK, Api::OpenCl, LEN, ROUNDS),
    };
    wanted.drain(..usize::from(suite != Suite::OpenCl));
    let is_driver =
        |it: &Device| it.api() == api && (it.kind() == DeviceKind::Cpu || suite == Suite::Checked);
    let ours = if suite == Suite::Checked { Device::checked() } else { Device::cpu() };
    let mut runners = vec![Runner::new(ours, suite, len)?];
    for peer in Device::all().into_iter().filter(is_driver) {
        runners.push(Runner::new(
            peer,
            if api == Api::Cpu { Suite::Unguarded } else { suite },
            len,
        )?);
    }
    if runners.len() < 2 {
        return Err(format!("install a driver of {api} for the processor to compare with").into());
    }
    let names = Vec::from_iter(runners.iter().map(|it| it.device.name().to_owned()));
    println!("| Work | {} | Speed |\n|---|{}--:|", names.join(" | "), "--:|".repeat(names.len()));

    let mut speeds = Vec::new();
    for &work in works
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| name.contains(it)))
    {
        check(work, &mut runners)?;
        speeds.push(report(work.0, &race(work, &mut runners, rounds, 1)?));
    }
    let mean = speeds.iter().product::<f64>().powf(1.0 / speeds.len() as f64);
    println!("| *geometric mean* |{} {mean:.2}x |", " |".repeat(names.len()));
    if wanted.is_empty() && suite == Suite::OpenCl {
        report("a tiny launch and wait", &race(TINY[0], &mut runners, rounds, TINY_LAUNCHES)?);
        let choices = ["cpu"].into_iter().chain(names[1..].iter().map(String::as_str));
        report(
            "process start to first result",
            &choices.map(first_result).collect::<Result<Vec<_>>>()?,
        );
    }
    Ok(())
}

/// Runs this program again with Oclgrind as its driver, looking for races.
fn under_oclgrind() -> Result<()> {
    // It preloads itself, but Port opens the OpenCL library by name.
    let redirect = r#"OPENCL_DYLIB_PATH=${LD_PRELOAD%%:*} LD_PRELOAD= exec "$0" "$@""#;
    let mut command = Command::new("oclgrind");
    command
        .args(["--data-races", "sh", "-c", redirect])
        .arg(env::current_exe()?)
        .args(env::args().skip(1));
    Ok(command.status()?.success().then_some(()).ok_or("the run under Oclgrind failed")?)
}

/// Prints a row, and gives the speed beside the fastest driver.
fn report(name: &str, times: &[Duration]) -> f64 {
    let speed = times[1..].iter().min().map_or(0.0, |best| best.div_duration_f64(times[0]));
    println!(
        "| {name} |{} {speed:.2}x |",
        String::from_iter(times.iter().map(|time| format!(" {time:.2?} |")))
    );
    speed
}

fn check(work: Work, runners: &mut [Runner]) -> Result<()> {
    let ours = runners[0].result(work)?;
    // Fusing a product with a sum moves a few points across the edge of the Mandelbrot set.
    let allowed = if work.0 == "mandelbrot" { 500 } else { 0 };
    for runner in &mut runners[1..] {
        let is_close = |(a, b): &(&f32, f32)| {
            (*a - b).abs() <= 1e-3 * b.abs().max(1.0) + if work.0 == "nbody" { 0.1 } else { 0.0 }
        };
        let wrong = ours.iter().zip(runner.result(work)?).filter(|pair| !is_close(pair)).count();
        if wrong > allowed || ours.iter().all(|number| *number == 0.0) {
            return Err(format!(
                "{}: {wrong} results differ from those of {}",
                work.0, runner.device
            )
            .into());
        }
    }
    Ok(())
}

/// The best time of one run and the wait for it, on each device.
fn race(work: Work, runners: &mut [Runner], rounds: usize, repeats: u32) -> Result<Vec<Duration>> {
    let mut best = vec![Duration::MAX; runners.len()];
    for _ in 0..rounds {
        for (runner, best) in runners.iter_mut().zip(&mut best) {
            // A driver's threads may still spin from its turn.
            std::thread::sleep(Duration::from_millis(2));
            *best = runner.time(work, repeats)?.min(*best);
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
