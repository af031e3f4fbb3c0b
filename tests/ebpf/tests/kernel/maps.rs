//! Every kind of map.

use crate::PACKET;
use ebpf_tests::maps::{Module, key, prefix, value};
use port_rt::ebpf::{Error, PerCpu, Update};
use std::net::UdpSocket;
use test_support::assert_mentions;
use test_support::linux::Network;

#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable, port_rt::Layout)]
#[repr(C)]
#[port(matches = value)]
struct Usage {
    total: u64,
    port: u16,
    _padding: [u8; 6],
}

privileged! {
    fn a_hash_map_agrees_with_its_program() {
        let (bpf, first) = (Module::load()?, key::new(1, 2));
        let hash = &bpf.maps.hash;
        assert!(!hash.update(first, value::new(0, 0), Update::IfPresent)?);
        assert!(hash.update(first, value::new(10, 5), Update::IfAbsent)?);
        assert!(!hash.update(first, value::new(0, 0), Update::IfAbsent)?);
        bpf.programs.touch.test_run(PACKET)?;
        assert_eq!(hash.get(first)?, Some(value::new(15, 5)));
        assert_eq!((hash.remove(first)?, hash.remove(first)?, hash.get(first)?), (true, false, None));

        (0..4).try_for_each(|id| hash.insert(key::new(0, id), value::default()))?;
        assert_mentions(hash.insert(first, value::default()).unwrap_err(), &["`hash`", "full at 4"]);
    }

    fn a_matching_struct_passes_for_the_kernels() {
        let (bpf, usage) = (Module::load()?, Usage { total: 1, port: 2, _padding: [0; 6] });
        bpf.maps.hash.insert(key::new(1, 2), usage)?;
        assert_eq!(bpf.maps.hash.get(key::new(1, 2))?, Some(value::new(1, 2)));
        assert_eq!(bpf.maps.hash.cast::<key, Usage>().to_vec()?, [(key::new(1, 2), usage)]);
    }

    fn iteration_spans_batches() {
        let bpf = Module::load()?;
        let entries: Vec<(u32, u64)> = (0..50_000).map(|key| (key, u64::from(key) * 3)).collect();
        entries.iter().try_for_each(|(key, value)| bpf.maps.large.insert(key, value))?;
        for mut read in [bpf.maps.large.to_vec()?, bpf.maps.large.drain()?] {
            read.sort_unstable();
            assert!(read == entries);
        }
        assert_eq!(bpf.maps.large.keys().count(), 0);
    }

    fn an_lru_map_evicts() {
        let bpf = Module::load()?;
        (0..1000).try_for_each(|key| bpf.maps.lru.insert(key, key))?;
        assert_eq!((bpf.maps.lru.get(0)?, bpf.maps.lru.get(999)?), (None, Some(999)));
    }

    fn a_key_with_only_a_size_is_bytes() {
        let bpf = Module::load()?;
        bpf.maps.sized.insert(b"abc", 7)?;
        assert_eq!(bpf.maps.sized.to_vec()?, [(*b"abc", 7)]);
    }

    fn arrays_check_their_index_and_map_into_memory() {
        let bpf = Module::load()?;
        bpf.maps.array.set(2, value::new(8, 9))?;
        assert_eq!(bpf.maps.array.to_vec()?, [value::default(), value::default(), value::new(8, 9)]);
        assert!(matches!(bpf.maps.array.get(3), Err(Error::OutOfRange { index: 3, length: 3, .. })));
        assert_mentions(bpf.maps.array.mapped().unwrap_err(), &["BPF_F_MMAPABLE"]);

        let shared = bpf.maps.shared.mapped()?;
        shared.set(1, 21)?;
        bpf.programs.touch.test_run(PACKET)?;
        assert_eq!((shared.get(1)?, bpf.maps.shared.get(1)?), (42, 42));
        assert!(shared.get(3).is_err());
    }

    fn per_cpu_maps_have_a_value_for_each() {
        let bpf = Module::load()?;
        bpf.programs.touch.test_run(PACKET)?;
        assert_eq!(bpf.maps.cpu_array.get(1)?.iter().sum::<u32>(), 5);
        let mut values = PerCpu::splat(1_u16)?;
        values.iter_mut().zip(10..).for_each(|(value, number)| *value = number);
        bpf.maps.cpu_hash.insert(3, &values)?;
        assert_eq!(bpf.maps.cpu_hash.to_vec()?, [(3, values)]);
        bpf.maps.cpu_lru.insert(4, PerCpu::splat(6)?)?;
        assert_eq!(bpf.maps.cpu_lru.get(4)?, Some(PerCpu::splat(6)?));
    }

    fn a_trie_finds_the_longest_prefix() {
        let routes = Module::load()?.maps.routes;
        routes.insert(prefix::new(8, [10, 0, 0, 0]), 1)?;
        routes.insert(prefix::new(24, [10, 1, 2, 0]), 2)?;
        let find = |address| routes.get(prefix::new(32, address)).unwrap();
        assert_eq!([[10, 1, 2, 3], [10, 9, 9, 9], [11, 0, 0, 0]].map(find), [Some(2), Some(1), None]);
        assert_eq!((routes.to_vec()?.len(), routes.drain()?.len(), routes.to_vec()?.len()), (2, 2, 0));
    }

    fn queues_stacks_and_bloom_filters() {
        let maps = Module::load()?.maps;
        for map in [&maps.queue, &maps.stack] {
            map.push(1)?;
            map.push(2)?;
            assert!(map.push(3).is_err());
            map.push_evicting(3)?;
        }
        assert_eq!([maps.queue.peek()?, maps.queue.pop()?, maps.queue.pop()?, maps.queue.pop()?], [Some(2), Some(2), Some(3), None]);
        assert_eq!([maps.stack.pop()?, maps.stack.pop()?], [Some(3), Some(2)]);
        assert!(!maps.bloom.contains(5)?);
        maps.bloom.insert(5)?;
        assert!(maps.bloom.contains(5)?);
    }

    fn a_program_array_starts_with_its_values() {
        let Module { programs, maps, globals } = Module::load()?;
        let jump = |slot| {
            globals.set_selected(slot).unwrap();
            programs.jump.test_run(PACKET).unwrap().return_value
        };
        assert_eq!([0, 1, 2].map(jump), [11, 0, 12]);
        maps.jumps.set(1, &programs.twelve)?;
        assert!(maps.jumps.remove(0)? && maps.jumps.get(0)?.is_none());
        drop(maps);
        assert_eq!([0, 1, 2].map(jump), [0, 12, 12]);
    }

    fn a_map_of_maps_starts_with_its_values() {
        let bpf = Module::load()?;
        let read = |slot| {
            bpf.globals.set_selected(slot).unwrap();
            bpf.programs.read_table.test_run(PACKET).unwrap().return_value
        };
        bpf.maps.table.set(0, 5)?;
        assert_eq!([0, 1].map(read), [u32::MAX, 5]);
        let table = bpf.maps.tables.create()?;
        table.set(0, 6)?;
        bpf.maps.tables.insert(0, &table)?;
        bpf.maps.named_tables.insert(1 << 40, &table)?;
        assert_eq!((read(0), bpf.maps.named_tables.get(1 << 40)?.unwrap().get(0)?), (6, 6));
        assert!(bpf.maps.tables.remove(1)? && bpf.maps.tables.get(1)?.is_none());
    }

    fn an_inner_map_may_have_structs_of_its_own() {
        use ebpf_tests::maps::{client, quota_t};
        let bpf = Module::load()?;
        let (quotas, mut quota) = (bpf.maps.tenants.create()?, quota_t::new());
        quota.set_parts([9; 24]);
        quotas.insert(client::new(80), quota)?;
        bpf.maps.tenants.insert(0, &quotas)?;
        assert_eq!(bpf.programs.read_quota.test_run(PACKET)?.return_value, 9);
    }

    fn device_cpu_and_socket_maps() {
        let _network = Network::enter();
        let maps = Module::load()?.maps;
        for devices in [&maps.devices, &maps.device_hash] {
            devices.set(3, 2, None)?;
            assert_eq!((devices.get(3)?, devices.get(0)?), (Some(2), None));
            devices.remove(3)?;
            assert_eq!(devices.get(3)?, None);
        }
        maps.cpus.set(0, 64, None)?;
        assert_eq!(maps.cpus.get(0)?, Some(64));

        let socket = UdpSocket::bind("127.0.0.1:0")?;
        maps.sockets.insert(1, &socket)?;
        maps.socket_hash.insert(key::new(1, 1), &socket)?;
        maps.sockets.remove(1)?;
        maps.socket_hash.remove(key::new(1, 1))?;
        assert!(maps.sockets.insert(0, std::fs::File::open("/dev/null")?).is_err());
    }

    fn any_other_kind_takes_bytes() {
        let (bpf, group) = (Module::load()?, test_support::linux::Cgroup::create("array"));
        let folder = std::fs::File::open(&group.0)?;
        bpf.maps.cgroups.insert(&[0; 4], &std::os::fd::AsRawFd::as_raw_fd(&folder).to_ne_bytes())?;
        assert_eq!([bpf.maps.cgroups.remove(&[0; 4])?, bpf.maps.cgroups.remove(&[0; 4])?], [true, false]);
    }
}
