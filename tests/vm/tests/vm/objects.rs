//! Guests compiled from C.

use crate::{FUEL, fault, vm};
use port_vm::{Fault, Guest};
use std::process::Command;
use std::sync::LazyLock;
use test_support::assert_mentions;

port_rt::include_kernel!("fib");

fn compile(flags: &[&str]) -> Vec<u8> {
    let output = Command::new(std::env::var_os("PORT_CLANG").unwrap_or("clang".into()))
        .args(["--target=bpfel", "-O2", "-g", "-c", "kernels/linked.c", "-o", "-"])
        .args(flags)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

pub static LINKED: LazyLock<Vec<u8>> = LazyLock::new(|| compile(&[]));

pub fn linked(name: &str) -> Guest {
    Guest::from_object(&LINKED, name).unwrap()
}

#[test]
fn fibonacci_runs_as_a_loop_and_recursively() {
    let Some(mut vm) = vm() else { return };
    for name in ["looping", "recursive"] {
        let guest = Guest::from_object(fib::OBJECT, name).unwrap();
        assert_eq!(vm.run(&guest, &mut [10], FUEL).unwrap(), 55);
        assert_eq!(vm.run(&guest, &mut [25], FUEL).unwrap(), 75025);
    }
}

#[test]
fn calls_and_data_link_across_sections() {
    let Some(mut vm) = vm() else { return };
    for flags in
        [&["-mcpu=v1"][..], &["-O0"], &["-mcpu=v3", "-ffunction-sections", "-fdata-sections"]]
    {
        let guest = Guest::from_object(&compile(flags), "tables").unwrap();
        let results = [0, 1, 2].map(|n| vm.run(&guest, &mut [n], FUEL).unwrap());
        assert_eq!(results, [u64::from(b'z'), 1000 + u64::from(b'o'), 4000 + u64::from(b't')]);
    }
}

#[test]
fn every_run_starts_with_fresh_data() {
    let Some(mut vm) = vm() else { return };
    let guest = linked("count");
    assert_eq!([(); 3].map(|()| vm.run(&guest, &mut [], FUEL).unwrap()), [42; 3]);
}

#[test]
fn constants_are_bounded_and_read_only() {
    let Some(mut vm) = vm() else { return };
    let write = vm.run(&linked("write_constant"), &mut [], FUEL);
    assert!(matches!(fault(write).1, Fault::BadWrite { .. }));
    assert_eq!(vm.run(&linked("past_table"), &mut [7], FUEL).unwrap(), 49);
    let read = vm.run(&linked("past_table"), &mut [8], FUEL).unwrap_err();
    assert_mentions(read, &["of `square`", "a read at 0x400000010"]);
}

#[test]
fn what_guests_cannot_have_is_refused_by_name() {
    for (name, parts) in [
        ("uses_map", &["instruction 0 of `uses_map`", "the map `table`"][..]),
        ("uses_function", &["instruction 0 of `uses_function`", "undefined `elsewhere`"]),
        ("uses_variable", &["instruction 0 of `uses_variable`", "undefined `missing`"]),
        ("uses_address", &["instruction 0 of `uses_address`", "the address of"]),
        ("uses_co_re", &["of `uses_co_re`", "CO-RE"]),
        ("uses_large", &["1048576 bytes of writable data"]),
        ("absent", &["no function `absent`", "`count`"]),
    ] {
        assert_mentions(Guest::from_object(&LINKED, name).unwrap_err(), parts);
    }
    let refusal = |object: &[u8]| Guest::from_object(object, "count").unwrap_err();
    assert_mentions(refusal(b"int main;"), &["not an ELF file"]);
    assert_mentions(refusal(&compile(&["--target=bpfeb"])), &["little-endian"]);
    assert_mentions(refusal(&LINKED[..LINKED.len() / 2]), &["damaged"]);
}
