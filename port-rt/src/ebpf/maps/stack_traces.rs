//! The map that `bpf_get_stackid` fills.

use super::handle::{Handle, plain_map};
use super::value::Value;
use crate::ebpf::error::Result;
use crate::ebpf::sys::commands::Command;

/// Call stacks, by the ids that `bpf_get_stackid` returns.
#[derive(Debug)]
pub struct StackTraces(Handle);

plain_map!(StackTraces);

impl StackTraces {
    /// The return addresses of a stack, innermost first.
    pub fn get(&self, id: u32) -> Result<Option<Vec<u64>>> {
        let mut bytes = vec![0; self.0.value_bytes];
        let found = self.0.fetch(Command::Lookup, &id.to_ne_bytes(), &mut bytes)?;
        let addresses = bytes.chunks_exact(8).map(u64::decode);
        Ok(found.then(|| addresses.take_while(|&address| address != 0).collect()))
    }

    /// Frees a stack's entry, and says whether there was one.
    pub fn remove(&self, id: u32) -> Result<bool> {
        self.0.delete(&id.to_ne_bytes())
    }
}
