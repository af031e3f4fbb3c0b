//! The values of maps.

use crate::PassesFor;
use crate::ebpf::error::{Error, Result};
use crate::ebpf::sys;
use bytemuck::Pod;
use std::borrow::Cow;
use std::ops::{Deref, DerefMut};

/// What a map holds: plain data, or a [`PerCpu`] of it.
pub trait Value: Sized {
    #[doc(hidden)]
    fn decode(bytes: &[u8]) -> Self;
}

impl<T: Pod> Value for T {
    #[inline]
    fn decode(bytes: &[u8]) -> Self {
        // The builder's `value_size` may have made a value longer than its type.
        bytemuck::pod_read_unaligned(&bytes[..size_of::<T>()])
    }
}

/// A value for each possible CPU. It dereferences to a slice.
///
/// ```
/// use port_rt::ebpf::{PerCpu, PerCpuArray, Result};
///
/// fn reset(packets: &PerCpuArray<u64>) -> Result<()> {
///     println!("{} on all CPUs", packets.get(0)?.sum());
///     packets.set(0, PerCpu::splat(0_u64)?)
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PerCpu<T>(Vec<T>);

impl<T: Pod> PerCpu<T> {
    /// The kernel keeps each CPU's value at a multiple of 8 bytes.
    const STRIDE: usize = size_of::<T>().next_multiple_of(8);

    /// The same value for every CPU.
    pub fn splat(value: T) -> Result<Self> {
        let cpus =
            sys::possible_cpus().map_err(|cause| Error::during("count the CPUs".into(), cause))?;
        Ok(Self(vec![value; cpus]))
    }

    /// The total over all CPUs.
    pub fn sum(&self) -> T
    where
        T: std::iter::Sum,
    {
        self.sum_by(|value| *value)
    }

    /// The total of one member over all CPUs.
    pub fn sum_by<N: std::iter::Sum>(&self, member: impl FnMut(&T) -> N) -> N {
        self.0.iter().map(member).sum()
    }
}

impl<T: Pod> Value for PerCpu<T> {
    fn decode(bytes: &[u8]) -> Self {
        Self(
            bytes
                .chunks_exact(Self::STRIDE)
                .map(|slot| T::decode(&slot[..size_of::<T>()]))
                .collect(),
        )
    }
}

impl<T: Pod> PassesFor<PerCpu<T>> for &PerCpu<T> {
    fn bytes(&self) -> Cow<'_, [u8]> {
        self.encode()
    }
}

impl<T: Pod> PassesFor<Self> for PerCpu<T> {
    fn bytes(&self) -> Cow<'_, [u8]> {
        self.encode()
    }
}

impl<T: Pod> PerCpu<T> {
    fn encode(&self) -> Cow<'_, [u8]> {
        let mut bytes = vec![0; self.0.len() * Self::STRIDE];
        for (slot, value) in bytes.chunks_exact_mut(Self::STRIDE).zip(&self.0) {
            slot[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(value));
        }
        bytes.into()
    }
}

impl<T> Deref for PerCpu<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for PerCpu<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T> IntoIterator for PerCpu<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
