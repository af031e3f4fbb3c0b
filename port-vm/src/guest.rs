//! Checked guests.

use crate::bytecode::{Function, Program};
use crate::kernel::port_vm_guest;
use crate::{Error, Place, Result, decode, object};
use port_rt::bytemuck::{self, Pod};
use port_rt::ebpf::{Array, MapOfMaps};
use std::fmt;
use std::hash::{BuildHasher, RandomState};

/// Bytecode that has been checked, with its data. Any [`Vm`](crate::Vm) can run it, any number of
/// times; every run starts with the data as it is here.
#[derive(Clone)]
pub struct Guest {
    /// Random, since several processes may install guests for one program.
    identity: u64,
    code: decode::Code,
    functions: Vec<Function>,
    data: Vec<u8>,
    constants: Vec<u8>,
}

impl Guest {
    /// A guest of raw little-endian bytecode, which starts at its first instruction.
    pub fn from_bytecode(code: &[u8]) -> Result<Self> {
        let mut program = Program::default();
        program.push(None, code)?;
        Self::new(program)
    }

    /// A guest of the function `name` in an ELF object from clang, with all the functions and data
    /// that it reaches. The rest of the object may hold anything.
    pub fn from_object(object: &[u8], name: &str) -> Result<Self> {
        Self::new(object::link(object, name)?)
    }

    fn new(program: Program) -> Result<Self> {
        let code = decode::decode(&program)?;
        let Program { functions, data, constants, .. } = program;
        let identity = RandomState::new().hash_one(std::process::id()) | 1;
        Ok(Self { identity, code, functions, data, constants })
    }

    /// Puts the guest in a `slot` of `guests`, which is the map `port_vm_guests` of a program that
    /// links the interpreter.
    ///
    /// Each packet sees the slot's old guest or this one, never a mixture. When this returns, no
    /// packet is with the old one any more.
    pub fn install<G: Pod>(&self, guests: &MapOfMaps<u32, Array<G>>, slot: u32) -> Result<()> {
        // `G` is the same C struct, as generated for the caller's own kernel.
        let mut image = bytemuck::zeroed_box::<G>();
        let bytes = bytemuck::bytes_of_mut(&mut *image);
        self.write(bytemuck::try_from_bytes_mut(bytes).map_err(|_| Error::WrongMap)?);
        let holder = guests.create()?;
        holder.set(0, image.as_ref())?;
        Ok(guests.insert(slot, &holder)?)
    }

    /// The place that the `instruction` of a `port_vm_result` stands for, if the guest has it.
    pub fn place(&self, instruction: u32) -> Option<Place> {
        let slot = instruction as usize;
        let function = self.functions.iter().find(|function| function.slots.contains(&slot))?;
        Some(function.place(slot))
    }

    /// Makes `image` this guest, unless it is already. What remains of another cannot be reached.
    pub(crate) fn write(&self, image: &mut port_vm_guest) {
        if image.identity == self.identity {
            return;
        }
        image.identity = self.identity;
        let decode::Code { instructions, origins, numbers } = &self.code;
        image.code[..instructions.len()].copy_from_slice(instructions);
        image.origins[..origins.len()].copy_from_slice(origins);
        image.numbers[..numbers.len()].copy_from_slice(numbers);
        image.data[..self.data.len()].copy_from_slice(&self.data);
        image.data_length = self.data.len() as u32;
        image.constants[..self.constants.len()].copy_from_slice(&self.constants);
        image.constants_length = self.constants.len() as u32;
    }
}

impl fmt::Debug for Guest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = self.code.instructions.iter().map(|it| 1 + usize::from(it.folded));
        f.debug_struct("Guest")
            .field("instructions", &each.sum::<usize>())
            .field("data_bytes", &self.data.len())
            .field("constant_bytes", &self.constants.len())
            .finish_non_exhaustive()
    }
}
