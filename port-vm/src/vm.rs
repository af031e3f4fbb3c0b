//! The loaded interpreter.

use crate::kernel::{self, port_vm_guest, port_vm_machine, port_vm_status as Status};
use crate::{Error, Fault, Guest, MAX_MEMORY, Result};
use port_rt::bytemuck::Pod;
use port_rt::ebpf::{self, MappedArray, Program, kind};

/// Where the machine keeps the run's memory.
const MEMORY: usize = kernel::PORT_VM_MEMORY as usize * MAX_MEMORY;

/// A test run needs an Ethernet frame, which the program ignores.
const FRAME: [u8; 14] = [0; 14];

/// An interpreter in the kernel, which runs one guest at a time. Any number may run side by side.
#[derive(Debug)]
pub struct Vm {
    run_slice: Program<kind::SocketFilter>,
    machine: Private<port_vm_machine>,
    guest: Private<port_vm_guest>,
}

impl Vm {
    /// Loads the interpreter. This needs root, or `CAP_BPF` and `CAP_PERFMON`.
    pub fn load() -> Result<Self> {
        let module = kernel::Module::load().map_err(|error| match error {
            ebpf::Error::Rejected(rejection) if is_too_old() => Error::OldKernel(rejection),
            error => error.into(),
        })?;
        Ok(Self {
            run_slice: module.programs.run_slice,
            machine: Private(module.maps.machines.mapped()?),
            guest: Private(module.maps.guests.mapped()?),
        })
    }

    /// Runs `guest` for at most `fuel` instructions, and returns its r0.
    ///
    /// It starts with r1 at `memory` and its length in r2. What it writes there stays, even after
    /// a fault. A long run leaves the kernel about once a millisecond.
    pub fn run(&mut self, guest: &Guest, memory: &mut [u8], fuel: u64) -> Result<u64> {
        Error::at_most(MAX_MEMORY, "bytes of memory", memory.len() as u64)?;
        guest.write(self.guest.get()?);
        let machine = self.machine.get()?;
        machine.regions[MEMORY..][..memory.len()].copy_from_slice(memory);
        machine.memory_length = memory.len() as u64;
        machine.fuel = fuel;
        machine.result.status = Status::PORT_VM_NEW;

        while self.run_slice.test_run(&FRAME)?.return_value == Status::PORT_VM_RUNNING.value {}

        let machine = self.machine.get()?;
        memory.copy_from_slice(&machine.regions[MEMORY..][..memory.len()]);
        let result = machine.result;
        let fault = match result.status {
            Status::PORT_VM_EXITED => return Ok(result.value),
            Status::PORT_VM_BAD_READ => Fault::BadRead { address: result.value },
            Status::PORT_VM_BAD_WRITE => Fault::BadWrite { address: result.value },
            Status::PORT_VM_TOO_DEEP => Fault::TooDeep,
            Status::PORT_VM_OUT_OF_FUEL => Fault::OutOfFuel,
            status => unreachable!("only a packet's run ends with {status:?}"),
        };
        let place = guest.place(result.instruction).expect("control stays within a checked guest");
        Err(Error::Fault { place, fault })
    }
}

/// Whether the running kernel is from before `bpf_loop`. Some such kernels have it nonetheless, so
/// this only explains a refusal.
fn is_too_old() -> bool {
    let release = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    let mut numbers = release.split(['.', '-']).map_while(|part| part.parse::<u32>().ok());
    numbers.next().zip(numbers.next()).is_some_and(|version| version < (5, 17))
}

/// The one value of a map that only its `Vm` and that `Vm`'s program use.
#[derive(Debug)]
struct Private<T>(MappedArray<T>);

impl<T: Pod> Private<T> {
    fn get(&mut self) -> Result<&mut T> {
        // SAFETY: the mapping is page-aligned and lives as long as `self`, and any bytes are a `T`.
        // The program is attached to nothing, so it runs only within `Vm::run`, which holds no such
        // reference across a slice.
        Ok(unsafe { &mut *self.0.as_ptr(0)? })
    }
}
