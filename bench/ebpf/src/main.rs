//! Loading beside libbpf-rs; map operations and ring-buffer records a second, beside libbpf-rs and plain aya.
//!
//! All three use the same maps in the kernel. Rounds are interleaved, and medians are reported.

mod loading;

use libbpf_rs::{MapCore, MapFlags, MapHandle, RingBufferBuilder};
use port_rt::bytemuck::pod_read_unaligned;
use port_rt::ebpf::{Map, TestOptions};
use std::cell::Cell;

port_rt::include_kernel!("work");

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const COUNT: u32 = work::ENTRIES as u32;
const ROUNDS: usize = 101;

/// This thread's time in the program and in the kernel, which other work on the machine does not add to.
fn processor_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` outlives the call.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

/// The seconds of each contender, which must return `expected`.
fn medians<const N: usize>(
    expected: u64,
    prepare: impl Fn(usize),
    contenders: [&mut dyn FnMut() -> u64; N],
) -> [f64; N] {
    let mut seconds = [const { Vec::new() }; N];
    for round in 0..ROUNDS {
        for index in (0..N).map(|turn| (turn + round) % N) {
            prepare(index);
            let start = processor_seconds();
            let result = contenders[index]();
            seconds[index].push(processor_seconds() - start);
            assert_eq!(result, expected);
        }
    }
    seconds.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    })
}

/// Each contender must return `COUNT`, the sum of what it read or the number that it wrote.
fn race(name: &str, prepare: impl Fn(usize), contenders: [&mut dyn FnMut() -> u64; 3]) {
    let [port, libbpf, aya] =
        medians(COUNT.into(), prepare, contenders).map(|seconds| f64::from(COUNT) / seconds / 1e6);
    println!("| {name} | {port:.1} | {libbpf:.1} | {aya:.1} | {:.2}x |", port / libbpf.max(aya));
}

fn in_aya(map: impl std::os::fd::AsFd) -> Result<aya::maps::MapData> {
    Ok(aya::maps::MapData::from_fd(map.as_fd().try_clone_to_owned()?)?)
}

fn main() -> Result<()> {
    println!("| | Port | libbpf-rs | Port's gain |\n|---|--:|--:|--:|");
    loading::time();
    loading::size()?;
    println!();

    let work::Module { programs, mut maps, .. } = work::Module::load()?;
    let (table, libbpf) = (&maps.table, MapHandle::from_map_id(maps.table.id()?)?);
    let mut aya =
        aya::maps::HashMap::<_, u32, u64>::try_from(aya::maps::Map::HashMap(in_aya(table)?))?;
    let each = |operation: &mut dyn FnMut(u32) -> u64| (0..COUNT).map(operation).sum();

    println!(
        "| Millions a second | Port | libbpf-rs | aya | Port over the better |\n|---|--:|--:|--:|--:|"
    );
    race(
        "insert",
        drop,
        [
            &mut || each(&mut |key| table.insert(key, 1).is_ok().into()),
            &mut || {
                each(&mut |key| {
                    libbpf
                        .update(&key.to_ne_bytes(), &1_u64.to_ne_bytes(), MapFlags::ANY)
                        .is_ok()
                        .into()
                })
            },
            &mut || each(&mut |key| aya.insert(key, 1, 0).is_ok().into()),
        ],
    );
    race(
        "look up",
        drop,
        [
            &mut || each(&mut |key| table.get(key).unwrap().unwrap()),
            &mut || {
                each(&mut |key| {
                    let mut value = [0; 8];
                    libbpf.lookup_into(&key.to_ne_bytes(), &mut value, MapFlags::ANY).unwrap();
                    u64::from_ne_bytes(value)
                })
            },
            &mut || each(&mut |key| aya.get(&key, 0).unwrap()),
        ],
    );
    race(
        "read all entries",
        drop,
        [
            &mut || table.iter().map(|entry| entry.unwrap().1).sum(),
            &mut || {
                libbpf
                    .lookup_batch(COUNT, MapFlags::ANY, MapFlags::ANY)
                    .unwrap()
                    .map(|(_, value)| pod_read_unaligned::<u64>(&value))
                    .sum()
            },
            &mut || aya.iter().map(|entry| entry.unwrap().1).sum(),
        ],
    );

    // Readers remember their position, so each gets a ring of its own.
    let others = [work::Module::load()?, work::Module::load()?];
    let (ring, sum) = (MapHandle::from_map_id(others[0].maps.events.id()?)?, Cell::new(0));
    let mut libbpf = RingBufferBuilder::new();
    libbpf.add(&ring, |bytes| {
        sum.set(sum.get() + pod_read_unaligned::<work::event>(bytes).sequence);
        0
    })?;
    let (libbpf, mut aya) = (
        libbpf.build()?,
        aya::maps::RingBuf::try_from(aya::maps::Map::RingBuf(in_aya(&others[1].maps.events)?))?,
    );
    let fill = |contender: usize| {
        let program =
            [&programs.emit, &others[0].programs.emit, &others[1].programs.emit][contender];
        program
            .test_run_with(TestOptions { packet: &[0; 64], repeat: COUNT, ..Default::default() })
            .unwrap();
    };
    race(
        "ring-buffer records",
        fill,
        [
            &mut || {
                std::iter::from_fn(|| maps.events.try_next().unwrap())
                    .map(|event| event.sequence)
                    .sum()
            },
            &mut || libbpf.consume().map(|()| sum.take()).unwrap(),
            &mut || {
                std::iter::from_fn(|| {
                    aya.next().map(|bytes| pod_read_unaligned::<work::event>(&bytes).sequence)
                })
                .sum()
            },
        ],
    );
    Ok(())
}
