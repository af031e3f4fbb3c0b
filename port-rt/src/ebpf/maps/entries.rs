//! Reads all entries of a map, in batches where it has them.

use super::handle::Handle;
use super::value::Value;
use crate::ebpf::error::Result;
use crate::ebpf::sys;
use crate::ebpf::sys::commands::{self, Command};
use bytemuck::Pod;
use port_bpf::abi::MapType;
use std::collections::HashSet;
use std::io;
use std::marker::PhantomData;

/// About how many bytes one batch reads.
const BATCH_BYTES: usize = 256 << 10;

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

impl<'a, K, V> Entries<'a, K, V> {
    pub(in crate::ebpf) fn new(handle: &'a Handle, remove: bool) -> Self {
        let batch = (BATCH_BYTES / (handle.shape.key_size as usize + handle.value_bytes).max(1))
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
            commands::read_batch(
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

    /// The bytes of the next key and value.
    #[inline]
    pub(in crate::ebpf) fn next_bytes(&mut self) -> Option<Result<(&[u8], &[u8])>> {
        loop {
            if let Some(index) = self.unread.next() {
                let (key, value) = (self.handle.shape.key_size as usize, self.handle.value_bytes);
                return Some(Ok((
                    &self.keys[index * key..][..key],
                    &self.values[index * value..][..value],
                )));
            }
            if self.finished {
                return None;
            }
            let is_whole = self.handle.shape.is(&[MapType::LpmTrie]) && !self.remove;
            if let Err(error) = if is_whole { self.read_whole() } else { self.read_some() } {
                (self.finished, self.unread) = (true, 0..0);
                return Some(Err(error));
            }
        }
    }
}

impl<K: Pod, V: Value> Iterator for Entries<'_, K, V> {
    type Item = Result<(K, V)>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.next_bytes()?.map(|(key, value)| (K::decode(key), V::decode(value))))
    }
}
