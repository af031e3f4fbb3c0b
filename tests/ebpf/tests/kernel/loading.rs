//! Linking, globals, the builder and the verifier.

use crate::PACKET;
use ebpf_tests::{idioms, linked, maps, rejected};
use port_rt::ebpf::{Error, Map, Rejection, TestOptions};
use test_support::assert_mentions;
use test_support::linux::Mounts;

fn rejection(program: rejected::ProgramId) -> Rejection {
    match rejected::Module::builder().enable(program).load() {
        Err(Error::Rejected(rejection)) => *rejection,
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_default_config_is_the_sources() {
    let limits = linked::limits::new(1, 1000);
    assert_eq!(linked::Config::default(), linked::Config { scale: 3, verbose: true, limits });
}

privileged! {
    fn files_share_maps_globals_and_functions() {
        let bpf = linked::Module::load_with(linked::Config { scale: 10, ..Default::default() })?;
        assert_eq!(bpf.globals.last_length()?, 7);
        assert_eq!(bpf.programs.count.test_run(PACKET)?.return_value, 2);
        bpf.globals.set_enabled(false)?;
        bpf.programs.count.test_run(PACKET)?;
        assert_eq!(bpf.maps.totals.to_vec()?, [601, 0]);
        assert_eq!((bpf.globals.packets()?, bpf.globals.last_length()?), (2, 60));
        assert_eq!((bpf.globals.calls_linked_owner()?, bpf.globals.calls_linked_user()?), (2, 104));
    }

    fn the_idioms_of_libbpf_work() {
        let bpf = idioms::Module::load()?;
        bpf.globals.set_type(6)?;
        bpf.programs.load.test_run(PACKET).and(bpf.programs.mark.test_run(PACKET))?;
        assert_eq!(bpf.maps.state_idioms.get(0)?.count, 6 + u32::from(b'o') + 14);
        assert_eq!((bpf.maps.state_idioms_more.get(0)?, bpf.globals.totals()?), (7, [0, 1, 4, 9]));
        bpf.globals.set_totals_at(0, 8)?;
        assert_eq!([0, 3, 4].map(|index| bpf.globals.totals_at(index).ok()), [Some(8), Some(9), None]);
        assert_eq!(bpf.globals.hits_idioms_more()?, 222);
        assert_eq!(port_rt::ebpf::text(&idioms::Config::default().label), "port");
    }

    fn a_test_run_returns_the_packet() {
        let bpf = linked::Module::load()?;
        let run = bpf.programs.stamp.test_run(PACKET)?;
        assert_eq!((run.return_value, run.packet.len(), run.packet[0]), (3, 60, 0x5a));
        assert_mentions(bpf.programs.stamp.test_run(&[1]).unwrap_err(), &["stamp", "Ethernet header"]);
    }

    fn writing_a_global_loses_no_update_of_its_neighbour() {
        let bpf = linked::Module::load()?;
        std::thread::scope(|scope| {
            let options = TestOptions { packet: PACKET, repeat: 1000, ..Default::default() };
            let count = &bpf.programs.count;
            let kernel = scope.spawn(move || (0..200).for_each(|_| drop(count.test_run_with(options).unwrap())));
            while !kernel.is_finished() {
                bpf.globals.set_neighbour(9).unwrap();
            }
        });
        assert_eq!(bpf.globals.packets()?, 200_000);
    }

    fn programs_can_be_skipped_and_enabled() {
        assert!(!linked::Module::load()?.programs.spare.is_loaded());
        let builder = linked::Module::builder().enable(linked::ProgramId::spare).skip(linked::ProgramId::count);
        let bpf = builder.resize(linked::MapId::totals, 9).load()?;
        assert_eq!(bpf.programs.spare.test_run(PACKET)?.return_value, 1);
        assert!(matches!(bpf.programs.count.test_run(PACKET), Err(Error::NotLoaded { program: "count" })));
        assert_eq!((bpf.maps.totals.len(), bpf.maps.totals.capacity()), (9, 9));
    }

    fn a_program_in_a_slot_cannot_be_skipped() {
        let error = maps::Module::builder().skip(maps::ProgramId::twelve).load().unwrap_err();
        assert!(matches!(error, Error::NotLoaded { program: "twelve" }));
    }

    fn a_pinned_map_is_reused_only_in_its_own_shape() {
        let mounts = Mounts::enter();
        let pinned = || linked::Module::builder().pin(linked::MapId::totals, mounts.pin("totals"));
        pinned().load()?.maps.totals.set(1, 77)?;
        let error = pinned().resize(linked::MapId::totals, 5).load().unwrap_err();
        assert_mentions(error, &["totals", "capacity is 2, not 5"]);
        let error = maps::Module::builder().pin(maps::MapId::hash, mounts.pin("totals")).load().unwrap_err();
        assert!(matches!(error, Error::PinnedShape { map: "hash", .. }));
        assert_eq!(pinned().load()?.maps.totals.get(1)?, 77);
    }

    fn a_pinned_map_of_maps_keeps_its_maps() {
        let mounts = Mounts::enter();
        let load = || maps::Module::builder().pin(maps::MapId::tables, mounts.pin("tables")).load();
        load()?.maps.table.set(0, 5)?;
        assert_eq!(load()?.maps.tables.get(1)?.unwrap().get(0)?, 5);
    }

    fn a_failed_load_leaves_no_pin() {
        let mounts = Mounts::enter();
        let builder = rejected::Module::builder().enable(rejected::ProgramId::null_value);
        assert!(builder.pin(rejected::MapId::counts, mounts.pin("counts")).load().is_err());
        assert!(!mounts.pin("counts").exists());
    }

    fn a_rejection_reads_like_a_compiler_error() {
        let rejection = rejection(rejected::ProgramId::null_value);
        assert_mentions(&rejection, &["`null_value`", "kernels/rejected.c:19", "19 |     *count += 1;", "map_value_or_null", "may give null"]);
        assert_mentions(&rejection.log, &["call bpf_map_lookup_elem", "processed"]);
    }

    fn common_rejections_have_hints() {
        use rejected::ProgramId::*;
        assert_mentions(rejection(unchecked_packet), &["rejected.c:14", "packet[12]", "packet's bounds"]);
        assert_mentions(rejection(unlicensed), &["bpf_printk", "declare a licence"]);
    }

    fn without_privilege_loading_says_what_to_grant() {
        let result = std::thread::spawn(|| {
            // SAFETY: it takes no pointer. The bare system call changes this thread alone.
            assert_eq!(unsafe { libc::syscall(libc::SYS_setresuid, 65534, 65534, 65534) }, 0);
            linked::Module::load()
        });
        assert_mentions(result.join().unwrap().unwrap_err(), &["root", "CAP_BPF"]);
    }
}
