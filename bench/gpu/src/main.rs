//! Times Port's runtime beside hand-written ash, wgpu and opencl3 on the best device of each API.
//!
//! `cargo xtask bench gpu`. The sides take turns, and each figure is the best of its runs.

mod by_hand_opencl;
mod by_hand_vulkan;
mod by_hand_wgpu;
mod first_load;
mod staging;
mod with_port;

use port_rt::Device;
use std::time::{Duration, Instant};
use with_port::WithPort;

port_rt::include_kernel!("cl");
port_rt::include_kernel!("hlsl");

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
type Element = [f32; 4];

const ROUNDS: usize = 12;
const GROUP: usize = 256;
const LAUNCHES: usize = 5000;

#[derive(Clone, Copy)]
enum Work {
    Triad,
    Nbody,
    Reduce,
}

/// One way to drive a device, with three buffers of one length. Each call waits for its work.
trait Side {
    /// Launches `work` so many times on `threads`, each launch after the one before.
    fn launch(&mut self, work: Work, threads: usize, times: usize) -> Result;

    /// From now on, so many tiny launches are recorded once and replayed, if the API can do that.
    fn record(&mut self, _times: usize) -> Result {
        Ok(())
    }

    /// Writes both input buffers.
    fn upload(&mut self, data: &[Element]) -> Result;

    /// Copies the output buffer to pinned memory, or back.
    fn copy_pinned(&mut self, to_host: bool) -> Result;

    fn pinned(&self) -> &[Element];
}

fn main() -> Result {
    let device = Device::best_for::<hlsl::Module>()?;
    let mut by_hand = by_hand_vulkan::ByHand::new(&device, elements(&device))?;
    let mut port = compare(&device, &mut by_hand)?;
    if by_hand.use_dxc()? {
        race_kernels(&device, "; by hand from DXC", &mut port, &mut by_hand)?;
    } else {
        println!("| DXC was not found: set PORT_DXC | | | |");
    }
    drop((port, by_hand));

    let wgpu = Device::all().into_iter().find(|it| it.api() == port_rt::Api::Wgpu);
    let device = wgpu.ok_or("there is no wgpu device")?;
    compare(&device, &mut by_hand_wgpu::ByHand::new(&device, elements(&device))?)?;

    let device = Device::best_for::<cl::Module>()?;
    compare(&device, &mut by_hand_opencl::ByHand::new(&device, elements(&device))?)?;
    first_load::race(&device)
}

/// A buffer has 1 GiB on a GPU.
fn elements(device: &Device) -> usize {
    if device.kind().is_gpu() { 64 << 20 } else { 16 << 10 }
}

fn bodies(device: &Device) -> usize {
    if device.kind().is_gpu() { 256 << 10 } else { 1 << 10 }
}

fn compare(device: &Device, by_hand: &mut dyn Side) -> Result<WithPort> {
    println!("\n| {device} | Port | By hand | Speed |\n|---|---|---|---|");
    let (len, bodies) = (elements(device), bodies(device));
    let data = Vec::from_iter((0..len).map(|i| [1, 3, 5, 7].map(|k| (i * k % 1009) as f32)));
    let mut port = WithPort::new(device, len)?;
    race("upload of a plain slice", [&mut port, by_hand], 2, |it| it.upload(&data))?;
    race_kernels(device, "", &mut port, by_hand)?;
    race("pinned download", [&mut port, by_hand], 1, |it| it.copy_pinned(true))?;
    if port.pinned() != by_hand.pinned() {
        return Err("the two sides computed different results".into());
    }
    race("pinned upload", [&mut port, by_hand], 1, |it| it.copy_pinned(false))?;
    let launches = if device.kind().is_gpu() { LAUNCHES } else { LAUNCHES / 10 };
    race("a launch, awaited", [&mut port, by_hand], 500, |it| {
        (0..500).try_for_each(|_| it.launch(Work::Triad, GROUP, 1))
    })?;
    race("a launch, batched", [&mut port, by_hand], launches, |it| {
        it.launch(Work::Triad, GROUP, launches)
    })?;
    port.record(launches).and(by_hand.record(launches))?;
    race("a launch, replayed", [&mut port, by_hand], launches, |it| {
        it.launch(Work::Triad, GROUP, launches)
    })?;
    port.report_alone(bodies)?;
    Ok(port)
}

fn race_kernels(
    device: &Device,
    remark: &str,
    port: &mut dyn Side,
    by_hand: &mut dyn Side,
) -> Result {
    for (name, work, threads, times) in [
        ("triad", Work::Triad, elements(device), 10),
        ("n-body", Work::Nbody, bodies(device), 1),
        ("reduction", Work::Reduce, elements(device), 10),
    ] {
        race(&format!("{name}{remark}"), [port, by_hand], times, |it| {
            it.launch(work, threads, times)
        })?;
    }
    Ok(())
}

fn time(work: impl FnOnce() -> Result) -> Result<Duration> {
    let start = Instant::now();
    work().map(|()| start.elapsed())
}

/// Prints the best time of each side for one of the `count` things that `work` does.
fn race(
    name: &str,
    mut sides: [&mut dyn Side; 2],
    count: usize,
    work: impl Fn(&mut dyn Side) -> Result,
) -> Result {
    let mut best = [Duration::MAX; 2];
    for _ in 0..ROUNDS {
        for (side, best) in sides.iter_mut().zip(&mut best) {
            *best = (time(|| work(*side))? / count as u32).min(*best);
        }
    }
    let [port, by_hand] = best;
    println!("| {name} | {port:.2?} | {by_hand:.2?} | {:.3}x |", by_hand.div_duration_f64(port));
    Ok(())
}
