//! Times references beside plain indices, and how storages open and grow.

#[path = "../../link/src/heap.rs"]
mod heap;
mod tree;

use port_rt::memory::{CounterRng, Storage, Writer};
use port_rt::{Api, Device};
use std::fs::File;
use std::hint::black_box;
use std::time::Instant;
use tree::Links;

port_rt::include_kernel!("search");

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROUNDS: usize = 41;
const SEARCHES: usize = 1 << 15;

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

    for links in [Links::Near, Links::Far, Links::FarByTable] {
        let linked = tree::with_references(nodes, links)?.upload(device)?;
        let ratio = median(ROUNDS, || {
            let by_index = search::args::by_index { tree: &indexed, keys, depths: &mut expected };
            let by_reference =
                search::args::by_reference { tree: &linked, keys, depths: &mut found };
            // SAFETY: each thread has a key and a depth, and every child lies in its tree.
            let plain = device.time(|| unsafe { module.by_index(SEARCHES, by_index) })?;
            // SAFETY: as above.
            let ours = device.time(|| unsafe { module.by_reference(SEARCHES, by_reference) })?;
            Ok(ours.div_duration_f64(plain))
        })?;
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

fn building() -> Result {
    let time =
        |nodes| seconds(|| tree::with_references(nodes, Links::Near).map(black_box).map(drop));
    // Ten small builds span as much of the machine's noise as one large build.
    let small = || Ok((0..10).map(|_| time(1_000_000)).sum::<Result<f64>>()? / 10.0);
    let ratio = median(5, || small().and_then(|small| Ok(time(10_000_000)? / small)))?;
    println!(
        "Building 10 million nodes: {:.2} s, {ratio:.1}x the time of 1 million",
        time(10_000_000)?
    );

    let mut built = None;
    let peak = heap::peak_during(|| built = Some(tree::with_references(10_000_000, Links::Near)));
    let size = built.ok_or("nothing was built")??.as_bytes().len();
    println!("Its peak heap: {:.2}x the {size} bytes of output", peak as f64 / size as f64);
    Ok(())
}

fn main() -> Result {
    for device in Device::all().iter().filter(|device| device.api() != Api::Vulkan) {
        [1 << 12, 1 << 22].into_iter().try_for_each(|nodes| traversal(device, nodes))?;
    }
    opening()?;
    building()
}
