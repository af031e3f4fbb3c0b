//! Maps without keys.

use super::handle::{Handle, plain_map};
use crate::PassesFor;
use crate::ebpf::error::Result;
use crate::ebpf::sys::commands::Command;
use bytemuck::Pod;
use std::marker::PhantomData;

/// The update flag that makes room in a full queue.
const EVICT: u64 = 2;

/// A queue, which gives its oldest value first.
///
/// ```
/// fn rotate(ports: &port_rt::ebpf::Queue<u16>) -> port_rt::ebpf::Result<()> {
///     ports.pop()?.map_or(Ok(()), |oldest| ports.push(oldest))
/// }
/// ```
#[derive(Debug)]
pub struct Queue<V>(Handle, PhantomData<fn() -> V>);

/// A stack, which gives its newest value first.
pub type Stack<V> = Queue<V>;

plain_map!(Queue<V>, PhantomData);

impl<V: Pod> Queue<V> {
    /// Adds a value; an error if the map is full.
    pub fn push(&self, value: impl PassesFor<V>) -> Result<()> {
        self.0.update("push onto", &[], &value.bytes(), 0)
    }

    /// Adds a value, and drops the oldest if the map is full.
    pub fn push_evicting(&self, value: impl PassesFor<V>) -> Result<()> {
        self.0.update("push onto", &[], &value.bytes(), EVICT)
    }

    /// Removes the next value.
    pub fn pop(&self) -> Result<Option<V>> {
        self.0.value(Command::Take, &[])
    }

    /// The next value, which stays.
    pub fn peek(&self) -> Result<Option<V>> {
        self.0.value(Command::Lookup, &[])
    }
}

/// A set that may claim to hold what it does not, but never denies what it does.
#[derive(Debug)]
pub struct BloomFilter<V>(Handle, PhantomData<fn() -> V>);

plain_map!(BloomFilter<V>, PhantomData);

impl<V: Pod> BloomFilter<V> {
    /// Adds a value.
    pub fn insert(&self, value: impl PassesFor<V>) -> Result<()> {
        self.0.update("insert into", &[], &value.bytes(), 0)
    }

    /// False if the value was never added; true if it probably was.
    pub fn contains(&self, value: impl PassesFor<V>) -> Result<bool> {
        self.0.fetch(Command::Lookup, &[], &mut value.bytes().into_owned())
    }
}
