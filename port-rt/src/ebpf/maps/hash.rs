//! Maps with keys.

use super::{Handle, PerCpu, Value, plain_map};
use crate::ebpf::Result;
use crate::ebpf::sys::{self, Command};
use crate::{Matches, PassesFor};
use bytemuck::Pod;
use std::collections::HashSet;
use std::io;
use std::marker::PhantomData;

/// About how many bytes one batch reads.
const BATCH_BYTES: usize = 256 << 10;

/// A hash map. An LRU one evicts an old entry when it is full.
#[derive(Debug)]
pub struct HashMap<K, V>(Handle, PhantomData<fn() -> (K, V)>);

/// A hash map with a value for each CPU.
pub type PerCpuHashMap<K, V> = HashMap<K, PerCpu<V>>;

/// A trie, whose keys start with a prefix length in bits. `get` finds the longest prefix that matches.
pub type LpmTrie<K, V> = HashMap<K, V>;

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

    /// Adds or replaces an entry if `when` allows it, and says whether it did.
    pub fn update(
        &self,
        key: impl PassesFor<K>,
        value: impl PassesFor<V>,
        when: Update,
    ) -> Result<bool> {
        use io::ErrorKind::{AlreadyExists, NotFound};
        match self.0.update("update", &key.bytes(), &value.bytes(), when as u64) {
            Err(crate::ebpf::Error::System { cause, .. })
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

/// The entries of a map. Those that change meanwhile may be seen either way.
#[derive(Debug)]
pub struct Entries<'a, K, V> {
    handle: &'a Handle,
    remove: bool,
    /// Where the next batch starts, in the kernel's terms; empty at first.
    cursor: Vec<u8>,
    /// The number of entries to ask for; zero once the map has turned out to have no batches.
    batch: usize,
    finished: bool,
    keys: Vec<u8>,
    values: Vec<u8>,
    unread: std::ops::Range<usize>,
    types: PhantomData<fn() -> (K, V)>,
}

impl<'a, K: Pod, V: Value> Entries<'a, K, V> {
    pub(super) fn new(handle: &'a Handle, remove: bool) -> Self {
        let batch = (BATCH_BYTES / (size_of::<K>() + handle.value_bytes))
            .min(handle.shape.max_entries as usize)
            .max(1);
        let (cursor, keys, values) = Default::default();
        Self {
            handle,
            remove,
            cursor,
            batch,
            finished: false,
            keys,
            values,
            unread: 0..0,
            types: PhantomData,
        }
    }

    fn read_batch(&mut self) -> Result<()> {
        let handle = self.handle;
        self.keys.resize(self.batch * handle.shape.key_size as usize, 0);
        self.values.resize(self.batch * handle.value_bytes, 0);
        let buffers = (&mut self.keys[..], &mut self.values[..]);
        // SAFETY: both buffers hold `batch` entries of the sizes that the kernel reported.
        match unsafe {
            sys::batch(
                &handle.fd,
                self.remove,
                &mut self.cursor,
                buffers,
                self.batch,
                handle.shape.key_size as usize,
                handle.lock,
            )
        } {
            Ok((count, finished)) => (self.unread, self.finished) = (0..count, finished),
            // One bucket holds more than a batch.
            Err(error) if error.kind() == io::ErrorKind::StorageFull => self.batch *= 2,
            Err(error) if self.cursor.is_empty() && sys::is_unsupported(&error) => self.batch = 0,
            Err(error) => return Err(handle.failure("read")(error)),
        }
        Ok(())
    }

    /// Reads all of a trie. Its cursor is a key, and the kernel starts again if that one has gone.
    fn read_whole(&mut self) -> Result<()> {
        let (key, value) = (self.handle.shape.key_size as usize, self.handle.value_bytes);
        let (mut seen, mut keys, mut values) = (HashSet::new(), Vec::new(), Vec::new());
        while !self.finished {
            self.read_some()?;
            for index in self.unread.by_ref() {
                if seen.insert(self.keys[index * key..][..key].to_vec()) {
                    keys.extend_from_slice(&self.keys[index * key..][..key]);
                    values.extend_from_slice(&self.values[index * value..][..value]);
                }
            }
        }
        (self.keys, self.values, self.unread) = (keys, values, 0..seen.len());
        Ok(())
    }

    fn read_some(&mut self) -> Result<()> {
        if self.batch > 0 { self.read_batch() } else { self.read_one() }
    }

    fn read_one(&mut self) -> Result<()> {
        let handle = self.handle;
        self.keys.resize(handle.shape.key_size as usize, 0);
        self.values.resize(handle.value_bytes, 0);
        self.finished = !handle.fetch(Command::NextKey, &self.cursor, &mut self.keys)?;
        if !self.finished && handle.fetch(Command::Lookup, &self.keys, &mut self.values)? {
            self.unread = 0..1;
        }
        match self.remove && !self.finished {
            true => drop(handle.delete(&self.keys)?),
            false => self.cursor.clone_from(&self.keys),
        }
        Ok(())
    }
}

impl<K: Pod, V: Value> Iterator for Entries<'_, K, V> {
    type Item = Result<(K, V)>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(index) = self.unread.next() {
                let (key, value) = (size_of::<K>(), self.handle.value_bytes);
                return Some(Ok((
                    K::decode(&self.keys[index * key..][..key]),
                    V::decode(&self.values[index * value..][..value]),
                )));
            }
            if self.finished {
                return None;
            }
            let is_whole = self.handle.shape.kind == sys::TRIE && !self.remove;
            if let Err(error) = if is_whole { self.read_whole() } else { self.read_some() } {
                (self.finished, self.unread) = (true, 0..0);
                return Some(Err(error));
            }
        }
    }
}
