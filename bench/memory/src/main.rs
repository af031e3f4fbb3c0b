//! Times references beside plain indices, and how storages open and grow.

mod tree;

use port_rt::memory::{CounterRng, Storage, Writer};
use port_rt::{Api, Device};
use std::fs::File;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};
use tree::Links;

port_rt::include_kernel!("search");

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROUNDS: usize = 61;
const SEARCHES: usize = 1 << 14;

fn seconds(work: impl FnOnce() -> Result) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

fn median(rounds: usize, mut measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    let mut values = (0..rounds).map(|_| measure()).collect::<Result<Vec<_>>>()?;
    values.sort_by(f64::total_cmp);
    Ok(values[rounds / 2])
}

fn traversal(device: &Device, nodes: u32) -> Result {
    let (module, mut rng) = (search::Module::load(device)?, CounterRng::new(1, 0));
    let keys: Vec<u32> = (0..SEARCHES).map(|_| rng.next_u32() % nodes).collect();
    let (keys, indexed) = (&device.upload(&keys)?, device.upload(&tree::with_indices(nodes))?);
    let (mut expected, mut found) = (device.zeroed(SEARCHES)?, device.zeroed(SEARCHES)?);

    for links in [Links::Near, Links::Far] {
        let linked = tree::with_references(nodes, links)?.upload(device)?;
        // A launch is so short that other work can only add to it, so the best of each counts.
        let (mut plain, mut ours) = (Duration::MAX, Duration::MAX);
        for _ in 0..ROUNDS {
            let by_index = search::args::by_index { tree: &indexed, keys, depths: &mut expected };
            let by_reference =
                search::args::by_reference { tree: &linked, keys, depths: &mut found };
            // SAFETY: each thread has a key and a depth, and every child lies in its tree.
            plain = plain.min(device.time(|| unsafe { module.by_index(SEARCHES, by_index) })?);
            // SAFETY: as above.
            ours =
                ours.min(device.time(|| unsafe { module.by_reference(SEARCHES, by_reference) })?);
        }
        let ratio = ours.div_duration_f64(plain);
        assert!(found.to_vec()? == expected.to_vec()?, "the two searches disagree");
        println!(
            "{links:?} references, {nodes} nodes: {ratio:.2}x the time of indices on {device}"
        );
    }
    Ok(())
}

fn opening() -> Result {
    let folder = tempfile::tempdir()?;
    let (path, section) = (folder.path().join("large.storage"), vec![7; 1 << 20]);
    let mut writer = Writer::new(0);
    (0..1024).for_each(|_| _ = writer.section(None, &section));
    writer.finish()?.save(&path)?;

    let open = || {
        // SAFETY: nothing else writes to this temporary file.
        let storage = Storage::in_place(unsafe { memmap2::Mmap::map(&File::open(&path)?)? })?;
        let last = storage.sections().last().and_then(|section| section.units().last());
        assert_eq!(last.map(|unit| unit.0), Some(0x0707_0707));
        Ok(())
    };
    println!("Opening 1 GiB in place: {:.3} ms", 1e3 * median(ROUNDS, || seconds(open))?);
    Ok(())
}

/// Prints the seconds that one tree takes, and this process's peak memory over the tree's size.
fn build_one(nodes: u32) -> Result {
    let start = Instant::now();
    let storage = tree::with_references(nodes, Links::Near)?;
    let (seconds, status) =
        (start.elapsed().as_secs_f64(), fs::read_to_string("/proc/self/status")?);
    let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
    let peak = 1024.0 * peak.ok_or("the system gives no peak of memory")?.parse::<f64>()?;
    println!("{seconds} {}", peak / storage.as_bytes().len() as f64);
    Ok(())
}

/// In one process, only the small builds would reuse pages that the allocator has kept.
fn build_in_fresh_process(nodes: u32) -> Result<(f64, f64)> {
    let output = Command::new(env::current_exe()?).arg(nodes.to_string()).output()?;
    let text = String::from_utf8(output.stdout)?;
    let (seconds, memory) = text.trim().split_once(' ').ok_or("the build failed")?;
    Ok((seconds.parse()?, memory.parse()?))
}

fn building() -> Result {
    let time = |nodes| Ok(build_in_fresh_process(nodes)?.0);
    // Ten small builds span as much of the machine's noise as one large build.
    let small = || (0..10).map(|_| time(1_000_000)).sum::<Result<f64>>();
    let ratio = median(3, || Ok(10.0 * time(10_000_000)? / small()?))?;
    let (seconds, memory) = build_in_fresh_process(10_000_000)?;
    println!("Building 10 million nodes: {seconds:.2} s, {ratio:.1}x the time of 1 million");
    println!("Its peak memory: {memory:.2}x the size of the output");
    Ok(())
}

fn main() -> Result {
    if let Some(nodes) = env::args().nth(1) {
        return build_one(nodes.parse()?);
    }
    for device in
        Device::all().iter().filter(|device| matches!(device.api(), Api::OpenCl | Api::Cpu))
    {
        [1 << 12, 1 << 22].into_iter().try_for_each(|nodes| traversal(device, nodes))?;
    }
    opening()?;
    building()
}
