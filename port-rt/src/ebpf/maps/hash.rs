//! Maps with keys.

use super::entries::Entries;
use super::handle::{Handle, plain_map};
use super::value::{PerCpu, Value};
use crate::ebpf::error::{Error, Result};
use crate::ebpf::sys::commands::Command;
use crate::{Matches, PassesFor};
use bytemuck::Pod;
use std::io;
use std::marker::PhantomData;

/// A hash map. An LRU one evicts an old entry when it is full.
///
/// ```
/// use port_rt::ebpf::{HashMap, Result};
///
/// // From `__type(key, __u32); __type(value, __u64);`.
/// fn report(calls: &HashMap<u32, u64>) -> Result<()> {
///     calls.insert(1, 0)?;
///     assert_eq!(calls.get(1)?, Some(0));
///     for entry in calls.iter() {
///         let (process, count) = entry?;
///         println!("{process}: {count}");
///     }
///     Ok(())
/// }
/// ```
#[derive(Debug)]
pub struct HashMap<K, V>(Handle, PhantomData<fn() -> (K, V)>);

/// A hash map with a value for each CPU.
pub type PerCpuHashMap<K, V> = HashMap<K, PerCpu<V>>;

plain_map!(HashMap<K, V>, PhantomData);

/// When an update may happen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Update {
    /// Always.
    #[default]
    Any = 0,
    /// Only if the key is absent.
    IfAbsent = 1,
    /// Only if it is present.
    IfPresent = 2,
}

impl<K: Pod, V: Value> HashMap<K, V> {
    /// The value for `key`.
    pub fn get(&self, key: impl PassesFor<K>) -> Result<Option<V>> {
        self.0.value(Command::Lookup, &key.bytes())
    }

    /// Adds or replaces an entry.
    pub fn insert(&self, key: impl PassesFor<K>, value: impl PassesFor<V>) -> Result<()> {
        self.0.update("insert into", &key.bytes(), &value.bytes(), Update::Any as u64)
    }

    /// Adds or replaces many entries in one system call. If it fails, some of them may be in.
    pub fn insert_all(
        &self,
        entries: impl IntoIterator<Item = (impl PassesFor<K>, impl PassesFor<V>)>,
    ) -> Result<()> {
        let (mut keys, mut values, mut count) = (Vec::new(), Vec::new(), 0);
        for (key, value) in entries {
            keys.extend_from_slice(&key.bytes());
            values.extend_from_slice(&value.bytes());
            count += 1;
        }
        self.0.update_all(&keys, &values, count)
    }

    /// Adds or replaces an entry if `when` allows it, and says whether it did.
    pub fn update(
        &self,
        key: impl PassesFor<K>,
        value: impl PassesFor<V>,
        when: Update,
    ) -> Result<bool> {
        use io::ErrorKind::{AlreadyExists, NotFound};
        match self.0.update("update", &key.bytes(), &value.bytes(), when as u64) {
            Err(Error::System { cause, .. })
                if matches!(cause.kind(), AlreadyExists | NotFound) =>
            {
                Ok(false)
            }
            result => result.map(|()| true),
        }
    }

    /// Removes an entry, and says whether there was one.
    pub fn remove(&self, key: impl PassesFor<K>) -> Result<bool> {
        self.0.delete(&key.bytes())
    }

    /// The entries, read in batches.
    pub fn iter(&self) -> Entries<'_, K, V> {
        Entries::new(&self.0, false)
    }

    /// The keys.
    pub fn keys(&self) -> impl Iterator<Item = Result<K>> {
        self.iter().map(|entry| entry.map(|(key, _)| key))
    }

    /// All entries.
    pub fn to_vec(&self) -> Result<Vec<(K, V)>> {
        self.iter().collect()
    }

    /// Removes and returns all entries. If it fails midway, it returns those that it has removed.
    ///
    /// A running program that has looked a value up writes to it even after it has left the map. To
    /// collect counters exactly, replace the whole map with [`MapOfMaps::take`](crate::ebpf::MapOfMaps::take).
    pub fn drain(&self) -> Result<Vec<(K, V)>> {
        let mut removed = Vec::new();
        for entry in Entries::new(&self.0, true) {
            match entry {
                Ok(entry) => removed.push(entry),
                Err(error) if removed.is_empty() => return Err(error),
                Err(_) => break,
            }
        }
        Ok(removed)
    }
}

impl<K: Pod, V: Pod> HashMap<K, V> {
    /// The same map, under the user's own types.
    pub fn cast<L: Matches<K>, W: Matches<V>>(&self) -> HashMap<L, W> {
        HashMap(self.0.clone(), PhantomData)
    }
}

impl<K: Pod, V: Pod> PerCpuHashMap<K, V> {
    /// The same map, under the user's own types.
    pub fn cast<L: Matches<K>, W: Matches<V>>(&self) -> PerCpuHashMap<L, W> {
        HashMap(self.0.clone(), PhantomData)
    }
}

impl<'a, K: Pod, V: Value> IntoIterator for &'a HashMap<K, V> {
    type Item = Result<(K, V)>;
    type IntoIter = Entries<'a, K, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
