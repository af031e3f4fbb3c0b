//! Storage, user rings, sizes that the loader sets, and records as tools send them.

use crate::PACKET;
use ebpf_tests::more_maps::{self, MapId, Module, locked, records};
use port_rt::ebpf::{Builder, Error, Kernel, Map, MapType, PerCpu, text, wait_for_any};
use std::net::{Ipv4Addr, Ipv6Addr, UdpSocket};
use std::time::Duration;
use test_support::assert_mentions;
use test_support::linux::{Cgroup, Mounts};

fn builder() -> Builder<Module> {
    let kernel = Kernel::current().unwrap();
    let optional =
        [(MapId::per_inode, MapType::InodeStorage), (MapId::per_cgroup, MapType::CgrpStorage)];
    let lacking = optional.into_iter().filter(|(_, kind)| !kernel.has_map_type(*kind));
    let builder = Module::builder()
        .value_size(MapId::stacks, 64)
        .skip_map(MapId::far_away)
        .skip_map(MapId::with_locks);
    lacking.fold(builder, |builder, (map, _)| builder.skip_map(map))
}

privileged! {
    fn storage_goes_by_its_owner() {
        let (maps, process) = (builder().load()?.maps, std::process::id());
        maps.per_task.insert(process, 1)?;
        assert_eq!((maps.per_task.get(process)?, maps.per_task.remove(process)?, maps.per_task.get(process)?), (Some(1), true, None));
        let [one, other] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
        maps.per_socket.insert(&one, 2)?;
        assert_eq!((maps.per_socket.get(&one)?, maps.per_socket.get(&other)?), (Some(2), None));
        let group = Cgroup::create("storage");
        let folder = std::fs::File::open(&group.0)?;
        // Only a kernel whose security modules include BPF's has room in an inode.
        for (map, works) in [(&maps.per_cgroup, maps.per_cgroup.is_created()), (&maps.per_inode, crate::is_guest())] {
            if works {
                map.insert(&folder, 3)?;
                assert_eq!(map.get(&folder)?, Some(3));
            }
        }
    }

    fn a_user_ring_fills_and_wraps() {
        let mut bpf = builder().load()?;
        for round in 1..=3 {
            let sent = (1..).take_while(|number| bpf.maps.orders.try_send(number).unwrap()).count() as u64;
            assert_eq!(u64::from(bpf.programs.drain.test_run(PACKET)?.return_value), sent);
            assert_eq!((sent, bpf.globals.total()?), (u64::from(bpf.maps.orders.capacity() / 16), round * sent * (sent + 1) / 2));
        }
        assert_mentions(bpf.maps.orders.try_send_bytes(&[0; 1 << 17]).unwrap_err(), &["never fit"]);
    }

    fn a_value_size_is_set_at_loading() {
        assert_mentions(Module::builder().skip_map(MapId::per_inode).skip_map(MapId::per_cgroup).load().unwrap_err(), &["`stacks`", "value_size"]);
        let counts = builder().value_size(MapId::counts, 12).load()?.maps.counts;
        counts.untyped().insert(&1_u32.to_ne_bytes(), &[&7_u64.to_ne_bytes()[..], &[9; 4]].concat())?;
        assert_eq!((counts.to_vec()?, counts.untyped().to_vec()?[0].1.len()), (vec![(1, 7)], 12));
        assert_mentions(builder().value_size(MapId::counts, 4).load().unwrap_err(), &["their type has 8"]);
    }

    fn a_numa_node_reaches_the_kernel() {
        assert_mentions(builder().enable_map(MapId::far_away).load().unwrap_err(), &["`far_away`", "flags 0x4"]);
        assert_mentions(builder().load()?.maps.far_away.get(0).unwrap_err(), &["`far_away`", "skipped"]);
    }

    fn many_entries_go_in_at_once() {
        let maps = builder().load()?.maps;
        maps.counts.insert_all((0..4096).map(|key| (key, u64::from(key))))?;
        assert_eq!(maps.counts.iter().map(|entry| entry.unwrap().1).sum::<u64>(), 4095 * 2048);
        assert_mentions(maps.counts.insert_all([(5000, 0)]).unwrap_err(), &["full at 4096"]);
        let threes = PerCpu::splat(3)?;
        maps.by_cpu.set_all(0, [&threes, &threes])?;
        assert_eq!(maps.by_cpu.get(1)?.sum(), 3 * threes.len() as u32);
    }

    fn a_trie_takes_addresses() {
        let routes = builder().load()?.maps.routes;
        routes.insert_prefix(Ipv4Addr::new(10, 0, 0, 0), 8, 1)?;
        routes.insert_prefix([10, 1, 0, 0], 16, 2)?;
        routes.insert_prefix(Ipv6Addr::new(0xfd00, 0, 0, 0, 0, 0, 0, 0), 8, 3)?;
        let class = |text: &str| routes.longest_match(text.parse::<std::net::IpAddr>().unwrap()).unwrap();
        assert_eq!(["10.1.2.3", "10.2.0.1", "11.0.0.1", "fd12::1"].map(class), [Some(2), Some(1), None, Some(3)]);
        assert!(routes.remove_prefix([10, 1, 0, 0], 16)? && class("10.1.2.3") == Some(1));
        assert_mentions(routes.insert_prefix([10, 0, 0, 0], 33, 0).unwrap_err(), &["no prefix of 33"]);
    }

    fn a_new_inner_map_may_hold_a_lock() {
        if Kernel::current()?.version() < [6, 2, 0] {
            assert_mentions(builder().enable_map(MapId::with_locks).load().unwrap_err(), &["with_locks"]);
            return Ok(());
        }
        let outer = builder().enable_map(MapId::with_locks).load()?.maps.with_locks;
        outer.insert(0, &outer.create()?)?;
        assert_eq!(outer.get(0)?.unwrap().get(0)?, locked::default());
    }

    fn globals_that_cannot_be_mapped_are_read_and_written() {
        let bpf = builder().load()?;
        bpf.programs.add_step.test_run(PACKET)?;
        bpf.globals.set_step(300)?;
        bpf.programs.add_step.test_run(PACKET)?;
        assert_eq!((bpf.globals.guarded_total()?, bpf.globals.step()?), (303, 300));
    }

    fn types_know_byte_order_and_text() {
        let (bpf, mut peer) = (builder().load()?, more_maps::peer::default());
        (peer.address, peer.port, peer.name) = (Ipv4Addr::new(10, 0, 0, 1).into(), port_rt::Be16::new(443), port_rt::ebpf::chars("gate")?);
        peer.set_part(3);
        bpf.globals.set_peer(peer)?;
        assert_eq!(bpf.programs.first_bytes.test_run(PACKET)?.return_value, (10 << 8) + 443 / 256);
        assert_eq!(format!("{peer:?}"), r#"peer { address: 167772161, port: 443, part: 3, name: "gate", levels: [0, 0] }"#);
    }

    fn records_are_awaited() {
        let Module { programs, maps, .. } = builder().load()?;
        let (mut starts, mut samples) = (maps.starts, maps.samples);
        assert!(starts.try_next()?.is_none() && samples.try_next()?.is_none());
        let processes = tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
            let (mut starts, mut samples) = (starts.into_async()?, samples.into_async()?);
            // On one thread, this runs only once the reader waits.
            tokio::spawn(async move { programs.emit.test_run(PACKET).and(programs.sample.test_run(PACKET)).map(|_| programs) });
            Ok::<_, Error>([samples.next().await?.process, starts.next().await?.process])
        });
        assert_eq!(processes?, [8, 7]);
    }

    fn two_modules_share_a_map() {
        let owner = builder().load()?;
        owner.maps.counts.insert(1, 2)?;
        assert_eq!(builder().share(MapId::counts, &owner.maps.counts).load()?.maps.counts.get(1)?, Some(2));
        assert_mentions(builder().share(MapId::counts, &owner.maps.by_cpu).load().unwrap_err(), &["shared map", "kind"]);
    }

    fn a_record_may_end_in_its_last_array_and_none_is_lost() {
        let mut bpf = builder().load()?;
        bpf.programs.emit.test_run(PACKET).and(bpf.programs.sample.test_run(PACKET))?;
        let start = bpf.maps.starts.try_next()?.unwrap();
        assert_eq!((start.process, &*text(&start.words)), (7, "ls -l"));
        assert!(matches!(bpf.maps.starts.try_next(), Err(Error::ShortRecord { bytes, .. }) if bytes.len() == 6));
        assert_eq!(text(&bpf.maps.samples.try_next()?.unwrap().words), "perf");
    }

    fn tagged_records_become_an_enum() {
        let mut bpf = builder().load()?;
        bpf.programs.emit.test_run(PACKET)?;
        assert!(matches!(bpf.maps.events.try_next()?, Some(records::events::STARTED(it)) if text(&it.words) == "ls"));
        assert!(matches!(bpf.maps.events.try_next(), Err(Error::UnknownRecord { bytes, .. }) if bytes.len() == 8));
        assert!(matches!(bpf.maps.events.try_next()?, Some(records::events::ENDED(more_maps::end { status: -1, .. }))));
    }

    fn one_wait_covers_several_buffers_and_a_signal_ends_it() {
        let mut bpf = builder().load()?;
        let wait = |seconds| wait_for_any(&[&bpf.maps.starts, &bpf.maps.samples], Duration::from_secs(seconds)).unwrap();
        assert!(!wait(0));
        bpf.programs.sample.test_run(PACKET)?;
        assert!(wait(60));

        extern "C" fn ignore(_: i32) {}
        // SAFETY: the handler does nothing.
        unsafe { libc::signal(libc::SIGUSR1, ignore as *const () as libc::sighandler_t) };
        let waiter = std::thread::spawn(move || bpf.maps.starts.next_timeout(Duration::MAX).unwrap());
        test_support::linux::eventually(|| {
            // SAFETY: the thread has not been joined.
            unsafe { libc::pthread_kill(std::os::unix::thread::JoinHandleExt::as_pthread_t(&waiter), libc::SIGUSR1) };
            waiter.is_finished()
        });
        assert_eq!(waiter.join().unwrap(), None);
    }

    fn a_second_load_leaves_a_perf_buffer_with_its_reader() {
        let mounts = Mounts::enter();
        let load = || builder().pin(MapId::samples, mounts.pin("samples")).load();
        let (mut daemon, _status) = (load()?, load()?);
        daemon.programs.sample.test_run(PACKET)?;
        assert_eq!(daemon.maps.samples.try_next()?.map(|it| it.process), Some(8));
    }
}
