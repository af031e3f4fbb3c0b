//! The interpreter, linked into XDP and tc programs.

use crate::code::{EXIT, add, guest, op, set};
use crate::objects::linked;
use host::port_vm_status as Status;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use test_support::linux::privileged;

port_rt::include_kernel!("host");

/// The CPUs that this thread may use.
pub fn cpus() -> Vec<usize> {
    // SAFETY: zeros are an empty set, which comes with its size, and every index is within it.
    unsafe {
        let mut set = std::mem::zeroed();
        assert_eq!(libc::sched_getaffinity(0, size_of_val(&set), &mut set), 0);
        (0..libc::CPU_SETSIZE as usize).filter(|&cpu| libc::CPU_ISSET(cpu, &set)).collect()
    }
}

pub fn stay_on(cpu: usize) {
    // SAFETY: zeros are an empty set, which comes with its size; `CPU_SET` checks its index.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::CPU_SET(cpu, &mut set);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&set), &set), 0);
    }
}

fn load() -> Option<host::Module> {
    privileged().then(|| host::Module::load().unwrap())
}

#[test]
fn there_is_a_machine_for_each_cpu() {
    let Some(host) = load() else { return };
    let cpus = port_rt::ebpf::PerCpu::splat(0_u8).unwrap().len();
    assert_eq!(host.maps.port_vm_machines.len() as usize, cpus);
}

/// What both programs return for `packet`.
#[track_caller]
fn verdict(host: &host::Module, packet: &[u8]) -> u32 {
    let verdict = host.programs.on_xdp.test_run(packet).unwrap().return_value;
    assert_eq!(host.programs.on_tc.test_run(packet).unwrap().return_value, verdict);
    verdict
}

#[test]
fn guests_read_the_whole_packet_and_their_own_data() {
    let Some(host) = load() else { return };
    let last_byte = guest(&[op(0x0f, 1, 2, 0, 0), op(0x71, 0, 1, -1, 0), EXIT]);
    let mut packet = [2; 1500];
    packet[1499] = 99;
    let guests = [
        (last_byte, 99),
        (linked("tables"), 4116),
        (linked("past_table"), 4),
        (linked("count"), 42),
    ];
    for (slot, (guest, _)) in (0..).zip(&guests) {
        guest.install(&host.maps.port_vm_guests, slot).unwrap();
    }
    for (slot, (_, expected)) in (0..).zip(&guests).chain((0..).zip(&guests)) {
        host.globals.set_slot(slot).unwrap();
        assert_eq!(verdict(&host, &packet), *expected);
    }
}

#[test]
fn faults_reach_the_program() {
    let Some(host) = load() else { return };
    assert_eq!(verdict(&host, &[0; 64]), !Status::PORT_VM_NO_GUEST.value);
    host.globals.set_fuel(u32::MAX).unwrap();
    for (slot, status) in [
        (op(0x71, 0, 1, 64, 0), Status::PORT_VM_BAD_READ),
        (op(0x72, 1, 0, 0, 0), Status::PORT_VM_BAD_WRITE),
        (crate::code::call(-1), Status::PORT_VM_TOO_DEEP),
        (op(0x05, 0, 0, -1, 0), Status::PORT_VM_OUT_OF_FUEL),
    ] {
        guest(&[set(0, 0), slot, EXIT]).install(&host.maps.port_vm_guests, 0).unwrap();
        assert_eq!(verdict(&host, &[0; 64]), !status.value);
        assert_eq!(host.globals.last().unwrap().instruction, 1);
    }
}

#[test]
fn every_cpu_runs_at_once_while_guests_are_swapped() {
    let Some(host) = load() else { return };
    // Adds the packet's first byte and `step` to a word of stack, a thousand times.
    let adder = |step| {
        let turn = [op(0x71, 3, 1, 0, 0), add(3, step), op(0xdb, 10, 3, -8, 0), add(4, 1)];
        guest(&[&turn[..], &[op(0x55, 4, 0, -5, 1000), op(0x79, 0, 10, -8, 0), EXIT]].concat())
    };
    let (guests, done) = ([adder(1000), adder(2000)], AtomicBool::new(false));
    let install = |turn: usize| guests[turn % 2].install(&host.maps.port_vm_guests, 0);
    install(0).unwrap();
    std::thread::scope(|scope| {
        for cpu in cpus() {
            let (program, done) = (&host.programs.on_xdp, &done);
            scope.spawn(move || {
                stay_on(cpu);
                let (packet, own) = ([cpu as u8; 64], u32::from(cpu as u8) * 1000);
                while !done.load(Relaxed) {
                    let sum = program.test_run(&packet).unwrap().return_value;
                    assert!(
                        [own + 1_000_000, own + 2_000_000].contains(&sum),
                        "{sum} on CPU {cpu}"
                    );
                }
            });
        }
        let swaps = (1..20).try_for_each(install);
        done.store(true, Relaxed);
        swaps.unwrap();
    });
}
