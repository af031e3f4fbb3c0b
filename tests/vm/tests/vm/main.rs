//! port-vm, in the real kernel.
#![cfg(target_os = "linux")]

mod code;
mod conformance;
mod embedded;
mod fuzz;
mod model;
mod objects;
mod random;
mod refusals;
mod sandbox;

use port_vm::{Error, Fault, Vm};

const FUEL: u64 = 1 << 24;

/// An interpreter; none, with a notice, without the privilege.
fn vm() -> Option<Vm> {
    test_support::linux::privileged().then(|| Vm::load().unwrap())
}

/// The instruction and the fault that a run must have ended with.
#[track_caller]
fn fault(result: port_vm::Result<u64>) -> (usize, Fault) {
    match result {
        Err(Error::Fault { place, fault }) => (place.instruction, fault),
        other => panic!("expected a fault, not {other:?}"),
    }
}
