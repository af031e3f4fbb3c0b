//! Programs and maps that outlive their process.

use ebpf_tests::{first, grown, narrowed, swapped};
use port_rt::ebpf::{Builder, Direction, Error, Map, remove_persisted};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use test_support::linux::{Mounts, Network, eventually, sh};
use test_support::{Random, assert_mentions};

fn version(folder: &Path, generation: u32) -> Builder<first::Module> {
    first::Module::builder().config(first::Config { generation }).persist(folder)
}

fn deploy(folder: &Path, generation: u32) -> Result<first::Module, Error> {
    let bpf = version(folder, generation).load()?;
    let _links = [bpf.programs.count.attach("veth0")?, bpf.programs.arrive.attach("veth1")?];
    Ok(bpf)
}

/// The packets that have left, and the generation that saw the last.
fn status(folder: &Path) -> (u32, u32) {
    let globals = first::Pinned::open(folder).unwrap().globals;
    assert_eq!(globals.mixed().unwrap(), 1, "one version jumped into another");
    (globals.seen().unwrap() - 1, globals.last_generation().unwrap())
}

fn sample() -> first::stats {
    let mut stats = first::stats::default();
    (stats.packets, stats.bytes, stats.delta, stats.last) = (23, 2300, -5, [200, 7]);
    stats.set_flags(5);
    stats
}

/// The process that `upgrades_under_traffic..` starts and kills.
#[test]
#[ignore = "another test runs it"]
fn loader() {
    let [folder, generation] =
        ["PORT_TEST_FOLDER", "PORT_TEST_GENERATION"].map(|it| std::env::var(it).unwrap());
    let bpf = deploy(folder.as_ref(), generation.parse().unwrap()).unwrap();
    assert!(bpf.programs.count.is_loaded());
}

privileged! {
    fn a_deployment_is_taken_over_inspected_and_removed() {
        let (net, mounts) = (Network::enter(), Mounts::enter());
        let folder = &mounts.pin("service");
        deploy(folder, 10)?.maps.counts.insert(1, sample())?;
        net.send(9, b"x");
        assert_eq!(status(folder), (1, 10));

        let waiting = version(folder, 20).load()?;
        net.send(9, b"x");
        assert_eq!((status(folder), waiting.maps.counts.get(1)?), ((2, 10), Some(sample())));
        drop(waiting.programs.count.attach("veth0")?);
        drop(waiting);
        net.send(9, b"x");
        assert_eq!(status(folder), (3, 20));

        let live = first::Pinned::open(folder)?;
        let globals = first::Pinned::open(folder)?.globals;
        live.remove()?;
        net.send(9, b"x");
        assert!(globals.seen()? == 4 && !folder.exists() && !sh("ip link show veth1").contains("xdp"));
        assert_mentions(first::Pinned::open(folder).unwrap_err(), &["service", "No such file"]);
    }

    fn a_classic_filter_is_replaced_and_removed() {
        let (net, mounts) = (Network::enter(), Mounts::enter());
        let folder = &mounts.pin("service");
        for generation in 1..=2 {
            drop(version(folder, generation).load()?.programs.count.attach_classic("veth0", Direction::Egress)?);
            net.send(9, b"x");
            assert_eq!(status(folder), (generation, generation));
        }
        remove_persisted(folder)?;
        assert_eq!(sh("tc filter show dev veth0 egress"), "");
    }

    fn upgrades_under_traffic_count_each_packet_once_wherever_the_loader_is_killed() {
        let (net, mounts) = (Network::enter(), Mounts::enter());
        let (folder, done, mut random) = (&mounts.pin("service"), AtomicBool::new(false), Random(21));
        let start = |generation: u32| {
            let mut command = Command::new(std::env::current_exe().unwrap());
            command.args(["--ignored", "--exact", "deployments::loader"]).stdout(Stdio::null());
            command.env("PORT_TEST_FOLDER", folder).env("PORT_TEST_GENERATION", generation.to_string()).spawn().unwrap()
        };
        let timed = |generation: u32| {
            let begun = Instant::now();
            assert!(start(generation).wait().unwrap().success());
            begun.elapsed()
        };
        timed(2);
        let (sent, killed) = std::thread::scope(|scope| {
            let traffic = scope.spawn(|| {
                let send = |_: &u32| {
                    net.send(9, b"x");
                    std::thread::sleep(Duration::from_micros(100));
                    !done.load(Ordering::Relaxed)
                };
                (1..).take_while(send).count() as u32 + 1
            });
            let upgrades = std::panic::AssertUnwindSafe(|| {
                let mut killed = 0;
                // Each upgrade that is let finish follows one that is not.
                for round in 0..if crate::is_guest() { 3 } else { 100 } {
                    let whole = timed(2 * round + 3);
                    let mut loader = start(2 * round + 4);
                    std::thread::sleep(whole.mul_f64(random.below(1000) as f64 / 1000.0));
                    loader.kill().unwrap();
                    killed += u32::from(!loader.wait().unwrap().success());
                    eventually(|| status(folder).1 >= 2 * round + 3);
                }
                killed
            });
            let killed = std::panic::catch_unwind(upgrades);
            done.store(true, Ordering::Relaxed);
            (traffic.join().unwrap(), killed.unwrap())
        });
        println!("{sent} packets, {killed} loaders killed");
        assert_eq!((status(folder).0, killed > 0), (sent, true));
        eventually(|| first::Pinned::open(folder).unwrap().globals.arrived().unwrap() == sent + 1);
        remove_persisted(folder)?;
    }

    fn a_changed_member_is_named_and_the_map_stays() {
        let mounts = Mounts::enter();
        let (folder, path) = (&mounts.pin("service"), &mounts.pin("counts"));
        version(folder, 1).pin(first::MapId::counts, path).load()?.maps.counts.insert(1, sample())?;
        let moved = ["`counts`", "`value.packets` was at byte 0, and is at byte 8"];
        assert_mentions(swapped::Module::builder().pin(swapped::MapId::counts, path).load().unwrap_err(), &moved);
        assert_mentions(swapped::Module::builder().persist(folder).load().unwrap_err(), &moved);
        assert_mentions(swapped::Pinned::open(folder).unwrap_err(), &moved);
        let builder = narrowed::Module::builder().persist(folder).migrate(narrowed::MapId::counts);
        assert_mentions(builder.load().unwrap_err(), &["lose data", "`value.bytes` was an unsigned integer of 8 bytes"]);
        // The kernel keeps no types for a queue.
        let builder = swapped::Module::builder().persist(folder).migrate(swapped::MapId::counts);
        assert_mentions(builder.load().unwrap_err(), &["`queued`", "a member of its types has changed"]);
        assert_eq!(first::Pinned::open(folder)?.maps.counts.get(1)?, Some(sample()));
    }

    fn migration_goes_by_name_and_counts_from_the_first_attach() {
        let (net, mounts) = (Network::enter(), Mounts::enter());
        let folder = &mounts.pin("service");
        let old = deploy(folder, 1)?;
        old.maps.counts.insert(1, sample())?;
        net.send(9, b"x");
        let builder = || grown::Module::builder().persist(folder).skip_map(grown::MapId::queued).migrate(grown::MapId::counts);
        assert_mentions(builder().load().unwrap_err(), &["`.data`", "another shape"]);
        let new = builder().migrate_globals().resize(grown::MapId::counts, 64).load()?;
        let stats = new.maps.counts.get(1)?.unwrap();
        assert_eq!((stats.added, stats.delta, stats.packets, stats.bytes), (0, -5, 23, 2300));
        assert_eq!((stats.lead(), stats.flags(), stats.last), (0, 5, [200, 7, 0]));
        assert_eq!((new.globals.seen()?, new.globals.fresh()?), (2, 42));
        assert_eq!(first::Pinned::open(folder)?.maps.counts.id()?, old.maps.counts.id()?);

        let link = new.programs.count.attach("veth0")?;
        std::fs::remove_file(folder.join("maps/queued"))?;
        net.send(9, b"x");
        let live = grown::Pinned::open(folder)?;
        assert_eq!((live.maps.counts.id()?, live.maps.counts.capacity(), live.globals.seen()?), (new.maps.counts.id()?, 64, 3));
        link.detach()?;
        net.send(9, b"x");
        assert_eq!(live.globals.seen()?, 3);
    }

    fn a_plain_pin_keeps_tail_calls() {
        let (net, mounts) = (Network::enter(), Mounts::enter());
        let first::Module { programs, maps, globals } = first::Module::load()?;
        programs.count.pin(mounts.pin("count"))?;
        let slot = maps.steps.get(0)?;
        let link = programs.count.attach("veth0")?.pin(mounts.pin("link"));
        drop((programs, maps));
        // The kernel empties an array a moment after its last descriptor has closed.
        std::thread::sleep(Duration::from_millis(100));
        net.send(9, b"x");
        assert_eq!(globals.seen()?, 1 + u32::from(link.is_ok()));
        assert!(slot.is_some() && mounts.pin("count_steps").exists());
    }
}
