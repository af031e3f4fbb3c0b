//! Ring and perf buffers.

use crate::PACKET;
use ebpf_tests::records::{Module, event, level};
use port_rt::ebpf::{Bytes, Error, TestOptions};
use std::os::fd::AsRawFd;
use std::time::Duration;

const LONG: Duration = Duration::from_secs(30);

fn is_readable(buffer: &impl AsRawFd, milliseconds: i32) -> bool {
    let mut request = libc::pollfd { fd: buffer.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: the one request outlives the call.
    unsafe { libc::poll(&raw mut request, 1, milliseconds) == 1 }
}

privileged! {
    fn a_ring_keeps_order_across_its_end() {
        let mut bpf = Module::load()?;
        for round in 0..10 {
            bpf.programs.emit.test_run_with(TestOptions { packet: PACKET, repeat: 100, ..Default::default() })?;
            for index in 0..100 {
                assert_eq!(bpf.maps.events.try_next()?, Some(event::new(round * 100 + index, level::LOUD, 60)));
            }
            assert_eq!(bpf.maps.events.try_next()?, None);
        }
    }

    fn a_short_record_is_reported_and_passed() {
        let mut bpf = Module::load()?;
        bpf.programs.emit_odd.test_run(PACKET)?;
        bpf.programs.emit.test_run(PACKET)?;
        assert!(matches!(bpf.maps.events.try_next(), Err(Error::ShortRecord { length: 3, expected: 16, .. })));
        assert_eq!(bpf.maps.events.try_next()?.map(|event| event.sequence), Some(0));
        assert_eq!(bpf.maps.untyped.try_next()?, Some(Bytes(0x0403_0201_u32.to_ne_bytes().into())));
        assert_eq!(bpf.maps.numbers.try_next()?, Some(0x0403_0201));
    }

    fn a_map_of_maps_makes_typed_rings() {
        let bpf = Module::load()?;
        let mut ring = bpf.maps.rings.create()?;
        bpf.maps.rings.insert(0, &ring)?;
        bpf.programs.emit_inside.test_run(PACKET)?;
        assert_eq!(ring.try_next()?, Some(7));
    }

    fn a_ring_has_one_reader_at_a_time() {
        let mounts = test_support::linux::Mounts::enter();
        let load = || Module::builder().pin(ebpf_tests::records::MapId::events, mounts.pin("events")).load();
        let (mut first, mut second) = (load()?, load()?);
        second.programs.emit.test_run(PACKET)?;
        assert!(first.maps.events.try_next()?.is_some());
        test_support::assert_mentions(second.maps.events.try_next().unwrap_err(), &["reader already"]);
        drop(first);
        assert_eq!(second.maps.events.try_next()?, None);
    }

    fn a_ring_that_overwrites_is_not_read() {
        let mut bpf = match ebpf_tests::overwriting::Module::load() {
            // Before Linux 6.19, no ring overwrites.
            Err(Error::System { cause, .. }) if cause.kind() == std::io::ErrorKind::InvalidInput => return Ok(()),
            loaded => loaded?,
        };
        test_support::assert_mentions(bpf.maps.newest.try_next().unwrap_err(), &["BPF_F_RB_OVERWRITE"]);
    }

    fn readers_wait_and_have_a_descriptor() {
        let Module { programs, mut maps, .. } = Module::load()?;
        assert_eq!(maps.events.next_timeout(Duration::from_millis(5))?, None);
        assert_eq!(maps.samples.next_timeout(Duration::from_millis(5))?, None);
        assert!(!is_readable(&maps.events, 0) && !is_readable(&maps.samples, 0));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(Duration::from_millis(20));
                programs.emit.test_run(PACKET).and(programs.sample.test_run(PACKET)).unwrap();
            });
            assert_eq!(maps.events.next_timeout(LONG).unwrap().unwrap().sequence, 0);
            assert_eq!(maps.samples.next_timeout(LONG).unwrap().unwrap().sequence, 1);
        });
        programs.emit.test_run(PACKET).and(programs.sample.test_run(PACKET))?;
        assert!(is_readable(&maps.events, 30_000) && is_readable(&maps.samples, 30_000));
    }

    fn a_full_perf_buffer_reports_what_it_lost() {
        // Losses are reported with the next record of the same CPU.
        // SAFETY: the set is plain bits, and outlives the call.
        unsafe {
            let mut cpus: libc::cpu_set_t = std::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu() as usize, &mut cpus);
            assert_eq!(libc::sched_setaffinity(0, size_of_val(&cpus), &raw const cpus), 0);
        }
        let mut bpf = Module::builder().perf_pages(1).load()?;
        let (mut seen, mut lost) = (0, 0);
        for repeat in [5000, 1] {
            bpf.programs.sample.test_run_with(TestOptions { packet: PACKET, repeat, ..Default::default() })?;
            loop {
                match bpf.maps.samples.try_next() {
                    Ok(Some(_)) => seen += 1,
                    Ok(None) => break,
                    Err(Error::Lost { records, .. }) => lost += records,
                    Err(other) => return Err(other.into()),
                }
            }
        }
        assert!(lost > 0 && seen + lost == 5001, "{seen} seen, {lost} lost");
    }
}
