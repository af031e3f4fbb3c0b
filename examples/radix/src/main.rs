//! `radix`: sorts scrambled keys, checks them, and times that beside a plain copy.

use std::time::Duration;

const ROUNDS: usize = 10;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = radix::best_device()?;
    let sorter = radix::Sorter::new(&device)?;
    let len = if device.kind().is_gpu() { 1 << 26 } else { 1 << 14 };
    let mut random = port_rt::memory::CounterRng::new(1, 0);
    let mut expected = Vec::from_iter((0..len).map(|_| random.next_u32()));
    let (scrambled, mut keys) = (device.upload(&expected)?, device.scratch(len)?);

    let (mut copy, mut sort) = (Duration::MAX, Duration::MAX);
    let sorting = device.record(|| sorter.sort(&mut keys))?;
    for _ in 0..ROUNDS {
        copy = device.time(|| keys.copy_from(&scrambled))?.min(copy);
        sort = device.time(|| sorting.run())?.min(sort);
    }
    expected.sort_unstable();
    if keys.to_vec()? != expected {
        return Err("the keys are not in the host's order".into());
    }
    let speed = len as f64 / sort.as_secs_f64() / 1e6;
    println!("{len} keys on {device}: {sort:.2?}, {speed:.1} million a second");
    println!(
        "A copy takes {copy:.2?}, so the sort takes as long as {:.1}",
        sort.div_duration_f64(copy)
    );
    for (name, time) in &device
        .profile(|| keys.copy_from(&scrambled).and_then(|()| sorter.sort(&mut keys)))?
        .launches[..3]
    {
        println!("  each pass's {name}: {time:.2?}");
    }
    Ok(())
}
