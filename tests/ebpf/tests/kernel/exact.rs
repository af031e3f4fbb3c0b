//! What goes wrong in silence unless the build and the maps take care.

use crate::PACKET;
use ebpf_tests::exact::{MapId, Module, flow, prefix};
use port_rt::ebpf::{PerCpu, Program, TestOptions, kind};
use test_support::assert_mentions;
use test_support::linux::Network;

const RUNS: u32 = 1_000_000;

/// Calls `watch` again and again while another thread runs `program` `RUNS` times.
fn during(program: &Program<kind::Tc>, mut watch: impl FnMut()) {
    let options = TestOptions { packet: PACKET, repeat: 1000, ..Default::default() };
    std::thread::scope(|scope| {
        let run = || (0..RUNS / 1000).for_each(|_| drop(program.test_run_with(options).unwrap()));
        let runs = scope.spawn(run);
        while !runs.is_finished() {
            watch();
        }
    });
}

privileged! {
    fn the_padding_of_a_key_is_zero() {
        let Module { programs, maps, .. } = Module::load()?;
        maps.blocked.insert(flow::new(6, 60), 1)?;
        let all = [programs.by_initialiser, programs.by_members, programs.by_assignment, programs.by_literal];
        assert_eq!(all.map(|program| program.test_run(PACKET).unwrap().return_value), [1; 4]);
    }

    fn a_value_is_read_under_its_lock() {
        let bpf = Module::load()?;
        during(&bpf.programs.step, || {
            for pair in [bpf.maps.pairs.get(0).unwrap(), bpf.maps.pairs.to_vec().unwrap()[0]] {
                assert_eq!(pair.first, pair.last);
            }
        });
        let mut pair = bpf.maps.pairs.get(0)?;
        pair.last += 1;
        bpf.maps.pairs.set(0, pair)?;
        assert_eq!(bpf.maps.pairs.get(0)?.last, u64::from(RUNS) + 1);
    }

    fn taking_a_map_loses_no_count() {
        let bpf = Module::load()?;
        let take = || bpf.maps.current.take(0).unwrap().unwrap().get(0).unwrap().unwrap_or(0);
        let mut total = 0;
        during(&bpf.programs.count, || total += take());
        assert_eq!(total + take(), u64::from(RUNS));
    }

    fn a_trie_that_changes_repeats_nothing() {
        let routes = Module::load()?.maps.routes;
        (1..=4).try_for_each(|net| routes.insert(prefix::new(8, [net, 0, 0, 0]), u32::from(net)))?;
        let mut seen = Vec::new();
        for entry in &routes {
            let (key, value) = entry?;
            seen.push(value);
            if value == 4 {
                routes.remove(key)?;
            }
        }
        assert_eq!(seen, [1, 2, 3, 4]);
    }

    fn a_map_can_have_an_entry_for_each_cpu() {
        assert_eq!(Module::load()?.maps.scratch.len() as usize, PerCpu::splat(0_u8)?.len());
        assert_eq!(Module::builder().resize(MapId::scratch, 3).load()?.maps.scratch.len(), 3);
    }

    fn an_old_name_for_tc_keeps_its_direction() {
        let (net, bpf) = (Network::enter(), Module::load()?);
        for (program, total) in [(&bpf.programs.old_egress, 1), (&bpf.programs.older_egress, 2)] {
            let _link = program.attach("veth0")?;
            net.send(9, b"x");
            assert_eq!(bpf.globals.leaving()?, total);
        }
        assert_mentions(bpf.programs.undirected.attach("veth0").unwrap_err(), &["`tc_out`", "attach_to"]);
    }
}
