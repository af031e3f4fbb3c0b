//! The public suite of `bpf_conformance`, and what it leaves out.

use crate::code::{EXIT, guest, op, set};
use crate::{FUEL, vm};
use port_vm::Guest;

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

#[test]
fn every_case_of_the_suite_passes() {
    let Some(path) = test_support::shared("vectors/bpf-conformance.csv") else { return };
    let Some(mut vm) = vm() else { return };
    let table = std::fs::read_to_string(path).unwrap();
    let mut failures = Vec::new();
    for line in table.lines().skip(1) {
        let [name, code, memory, r0] = line.split(',').collect::<Vec<_>>().try_into().unwrap();
        let guest = Guest::from_bytecode(&bytes(code));
        match guest.and_then(|guest| vm.run(&guest, &mut bytes(memory), FUEL)) {
            Ok(value) if value == u64::from_str_radix(&r0[2..], 16).unwrap() => {}
            other => failures.push(format!("{name}: {other:x?} instead of {r0}")),
        }
    }
    assert_eq!((table.lines().count() - 1, failures), (311, vec![]));
}

#[test]
fn packet_loads_are_big_endian() {
    let Some(mut vm) = vm() else { return };
    let mut run = |load| vm.run(&guest(&[set(3, 2), load, EXIT]), &mut [1, 2, 3, 4, 5], FUEL);
    assert_eq!(run(op(0x20, 0, 0, 0, 1)).unwrap(), 0x0203_0405);
    assert_eq!(run(op(0x48, 0, 3, 0, 1)).unwrap(), 0x0405);
    assert_eq!(run(op(0x50, 0, 3, 0, -2)).unwrap(), 1);
    assert_eq!(crate::fault(run(op(0x40, 0, 3, 0, 0))).0, 1);
}

#[test]
fn helpers_tell_the_time_the_cpu_and_random_numbers() {
    let Some(mut vm) = vm() else { return };
    let mut call = |id| vm.run(&guest(&[op(0x85, 0, 0, 0, id), EXIT]), &mut [], 2).unwrap();
    let start = call(5);
    std::thread::sleep(std::time::Duration::from_millis(2));
    assert!(call(5) - start >= 2_000_000);

    let numbers = [(); 8].map(|()| call(7));
    assert!(numbers.iter().all(|number| number >> 32 == 0) && numbers != [numbers[0]; 8]);

    for cpu in crate::embedded::cpus() {
        crate::embedded::stay_on(cpu);
        assert_eq!(call(8), cpu as u64);
    }
}
