//! Maps that hold the kernel's objects: programs, devices, CPUs and sockets.

use super::handle::{Handle, plain_map};
use super::value::Value;
use crate::PassesFor;
use crate::ebpf::error::Result;
use crate::ebpf::program::{Program, kind};
use crate::ebpf::sys::commands::Command;
use crate::ebpf::sys::{self, AsFd};
use bytemuck::Pod;
use std::marker::PhantomData;

/// The targets of `bpf_tail_call`.
#[derive(Debug)]
pub struct ProgramArray(Handle);

plain_map!(ProgramArray);

impl ProgramArray {
    /// Puts a program at `index`. All must be of the caller's kind.
    pub fn set<K>(&self, index: u32, program: &Program<K>) -> Result<()> {
        self.0.update("write", &self.0.key_of(index)?, &program.fd()?.number().to_ne_bytes(), 0)
    }

    /// The kernel's id of the program at `index`.
    pub fn get(&self, index: u32) -> Result<Option<u32>> {
        self.0.value(Command::Lookup, &self.0.key_of(index)?)
    }

    /// Empties a slot, and says whether it held a program.
    pub fn remove(&self, index: u32) -> Result<bool> {
        self.0.delete(&self.0.key_of(index)?)
    }
}

/// The interfaces that XDP programs redirect to.
#[derive(Debug)]
pub struct DeviceMap(Handle);

/// The CPUs that XDP programs redirect to.
#[derive(Debug)]
pub struct CpuMap(Handle);

macro_rules! redirect_map {
    ($name:ident, $key:ident, $number:ident, $what:literal) => {
        plain_map!($name);

        impl $name {
            #[doc = concat!("Sets ", $what, ", and the program that then sees each packet.")]
            pub fn set(
                &self,
                $key: u32,
                $number: u32,
                then: Option<&Program<kind::Xdp>>,
            ) -> Result<()> {
                let program = then.map_or(Ok(0), |program| program.fd().map(|fd| fd.number()))?;
                let value = [$number.to_ne_bytes(), program.to_ne_bytes()];
                // An old kernel's values have no room for a program.
                let length = if then.is_some() { 8 } else { self.0.value_bytes.min(8) };
                self.0.update("write", &$key.to_ne_bytes(), &value.as_flattened()[..length], 0)
            }

            #[doc = concat!("Reads ", $what, ".")]
            pub fn get(&self, $key: u32) -> Result<Option<u32>> {
                let mut value = vec![0; self.0.value_bytes];
                let found = self.0.fetch(Command::Lookup, &$key.to_ne_bytes(), &mut value)?;
                Ok(found.then(|| u32::decode(&value[..4])))
            }

            /// Empties a slot.
            pub fn remove(&self, $key: u32) -> Result<()> {
                self.0.delete(&$key.to_ne_bytes()).map(drop)
            }
        }
    };
}

redirect_map!(DeviceMap, slot, interface_index, "the index of a slot's interface");
redirect_map!(CpuMap, cpu, queue_length, "the length of a CPU's queue");

/// Sockets by key: a socket map or hash, an array of AF_XDP sockets, or of `SO_REUSEPORT` ones.
#[derive(Debug)]
pub struct SocketMap<K>(Handle, PhantomData<fn() -> K>);

plain_map!(SocketMap<K>, PhantomData);

impl<K: Pod> SocketMap<K> {
    /// Adds a socket, which leaves the map when it closes.
    pub fn insert(&self, key: impl PassesFor<K>, socket: impl AsFd) -> Result<()> {
        let number = sys::number_of(&socket);
        match self.0.value_bytes {
            8 => self.0.update("insert into", &key.bytes(), &i64::from(number).to_ne_bytes(), 0),
            _ => self.0.update("insert into", &key.bytes(), &number.to_ne_bytes(), 0),
        }
    }

    /// Removes a socket.
    pub fn remove(&self, key: impl PassesFor<K>) -> Result<()> {
        self.0.delete(&key.bytes()).map(drop)
    }
}
