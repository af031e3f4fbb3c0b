//! Memory that programs and this process reach through the same pointers.

use super::handle::{Extra, Handle, plain_map};
use crate::ebpf::error::Result;
use crate::ebpf::shared::Section;
use crate::ebpf::sys;
use bytemuck::Pod;

/// An arena, mapped into this process. Its first bytes hold its globals.
#[derive(Debug)]
pub struct Arena(Handle);

plain_map!(Arena);

impl Arena {
    /// Its addresses, valid while this lives. Programs may write there at any time.
    pub fn as_ptr(&self) -> Result<*mut [u8]> {
        self.section()
            .map(|section| std::ptr::slice_from_raw_parts_mut(section.start(), section.length()))
    }

    /// The value at an address that a program has stored.
    pub fn read<T: Pod>(&self, address: u64) -> Result<T> {
        Ok(self.section()?.read(self.offset(address, size_of::<T>())?))
    }

    /// Replaces the value at such an address.
    pub fn write<T: Pod>(&self, address: u64, value: &T) -> Result<()> {
        let offset = self.offset(address, size_of::<T>())?;
        self.section()
            .map(|section| section.write(offset, bytemuck::bytes_of(value), align_of::<T>()))
    }

    fn section(&self) -> Result<&Section> {
        match &self.0.extra {
            Extra::Arena(section) => Ok(section),
            _ => Err(self.0.failure("reach")(sys::invalid("it is not mapped"))),
        }
    }

    /// As in a program, only the low half of an address counts.
    fn offset(&self, address: u64, size: usize) -> Result<usize> {
        let section = self.section()?;
        let offset = (address as u32).wrapping_sub(section.start().addr() as u32) as usize;
        let outside =
            || self.0.failure("reach")(sys::invalid(format!("{address:#x} is outside it")));
        section
            .length()
            .checked_sub(size)
            .filter(|last| offset <= *last)
            .map(|_| offset)
            .ok_or_else(outside)
    }
}
