//! Arrays.

use super::entries::Entries;
use super::handle::{Handle, plain_map};
use super::value::{PerCpu, Value};
use crate::ebpf::error::{Error, Result};
use crate::ebpf::shared::Section;
use crate::ebpf::sys::commands::Command;
use crate::{Matches, PassesFor};
use bytemuck::Pod;
use port_bpf::abi::map_flag;
use std::fmt;
use std::marker::PhantomData;

/// An array of fixed length, which starts as zeros.
///
/// ```
/// use port_rt::ebpf::{Array, Result};
///
/// fn double(limits: &Array<u64>) -> Result<()> {
///     (0..limits.len()).try_for_each(|index| limits.set(index, 2 * limits.get(index)?))
/// }
/// ```
#[derive(Debug)]
pub struct Array<V>(Handle, PhantomData<fn() -> V>);

/// An array with a value for each CPU.
pub type PerCpuArray<V> = Array<PerCpu<V>>;

plain_map!(Array<V>, PhantomData);

impl<V: Value> Array<V> {
    /// Its length.
    #[expect(clippy::len_without_is_empty, reason = "the kernel has no empty arrays")]
    pub fn len(&self) -> u32 {
        self.0.shape.max_entries
    }

    /// The value at `index`.
    pub fn get(&self, index: u32) -> Result<V> {
        let value = self.0.value(Command::Lookup, &self.0.key_of(index)?)?;
        value.ok_or(Error::OutOfRange { map: self.0.name, index, length: self.len() })
    }

    /// Replaces the value at `index`.
    pub fn set(&self, index: u32, value: impl PassesFor<V>) -> Result<()> {
        self.0.update("write", &self.0.key_of(index)?, &value.bytes(), 0)
    }

    /// Replaces the values from `start` on, in one system call.
    pub fn set_all(
        &self,
        start: u32,
        values: impl IntoIterator<Item = impl PassesFor<V>>,
    ) -> Result<()> {
        let (mut keys, mut bytes) = (Vec::new(), Vec::new());
        for (index, value) in (start..=u32::MAX).zip(values) {
            keys.push(self.0.key_of(index)?);
            bytes.extend_from_slice(&value.bytes());
        }
        self.0.update_all(keys.as_flattened(), &bytes, keys.len())
    }

    fn stride(&self) -> usize {
        self.0.value_bytes.next_multiple_of(8)
    }

    /// The values in order, read in batches.
    pub fn iter(&self) -> impl Iterator<Item = Result<V>> {
        Entries::<u32, V>::new(&self.0, false).map(|entry| entry.map(|(_, value)| value))
    }

    /// All values.
    pub fn to_vec(&self) -> Result<Vec<V>> {
        self.iter().collect()
    }
}

impl<V: Pod> Array<V> {
    /// The same map, under the user's own type.
    pub fn cast<W: Matches<V>>(&self) -> Array<W> {
        Array(self.0.clone(), PhantomData)
    }

    /// Maps it into this process, to be read and written with no system call.
    ///
    /// It needs `__uint(map_flags, BPF_F_MMAPABLE)`.
    pub fn mapped(&self) -> Result<MappedArray<V>> {
        if self.0.shape.flags & map_flag::MAPPABLE == 0 {
            return Err(Error::invalid(
                format!("map `{}` into memory", self.0.name),
                "it lacks `BPF_F_MMAPABLE`",
            ));
        }
        let section = Section::map(&self.0.fd, self.len() as usize * self.stride());
        Ok(MappedArray { section: section.map_err(self.0.failure("map"))?, array: self.cast() })
    }
}

impl<V: Pod> PerCpuArray<V> {
    /// The same map, under the user's own type.
    pub fn cast<W: Matches<V>>(&self) -> PerCpuArray<W> {
        Array(self.0.clone(), PhantomData)
    }
}

/// An [`Array`] in this process's memory.
pub struct MappedArray<V> {
    section: Section,
    array: Array<V>,
}

impl<V: Pod> MappedArray<V> {
    /// The value at `index`.
    pub fn get(&self, index: u32) -> Result<V> {
        Ok(self.section.read(self.offset(index)?))
    }

    /// Replaces the value at `index`.
    pub fn set(&self, index: u32, value: impl PassesFor<V>) -> Result<()> {
        self.offset(index).map(|offset| self.section.write(offset, &value.bytes(), align_of::<V>()))
    }

    /// The address of the value at `index`, valid while this lives. Programs may write there at any time.
    pub fn as_ptr(&self, index: u32) -> Result<*mut V> {
        Ok(self.section.start().wrapping_add(self.offset(index)?).cast())
    }

    fn offset(&self, index: u32) -> Result<usize> {
        self.array.0.key_of(index).map(|_| index as usize * self.array.stride())
    }
}

impl<V> fmt::Debug for MappedArray<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MappedArray").field(&self.array.0).finish()
    }
}
