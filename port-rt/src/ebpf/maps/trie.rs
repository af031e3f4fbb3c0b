//! Tries of prefixes.

use super::entries::Entries;
use super::handle::{FromHandle, Handle};
use super::hash::HashMap;
use super::value::Value;
use crate::PassesFor;
use crate::ebpf::error::Result;
use crate::ebpf::sys::{self, commands::Command};
use bytemuck::Pod;
use std::net::IpAddr;

/// A trie, whose keys start with a prefix length in bits.
///
/// It dereferences to a [`HashMap`], whose `get` finds the longest prefix that matches. Its own methods
/// are for keys in which an IP address follows the length. Keys of 16 bytes hold IPv4 as `::ffff:a.b.c.d`.
///
/// ```
/// # use port_rt::ebpf::{LpmTrie, Result};
/// # #[allow(non_camel_case_types)] type prefix = [u32; 2];
/// // From `struct prefix { __u32 length; __be32 address; }`.
/// fn classify(classes: &LpmTrie<prefix, u32>) -> Result<()> {
///     classes.insert_prefix([10, 1, 0, 0], 16, 7)?;
///     assert_eq!(classes.longest_match([10, 1, 2, 3])?, Some(7));
///     Ok(())
/// }
/// ```
#[derive(Debug)]
pub struct LpmTrie<K, V>(HashMap<K, V>);

sys::descriptor!(LpmTrie<K, V>, |trie| trie.handle().fd);

impl<K, V> FromHandle for LpmTrie<K, V> {
    fn from_handle(handle: Handle) -> Result<Self> {
        HashMap::from_handle(handle).map(Self)
    }

    fn handle(&self) -> &Handle {
        self.0.handle()
    }
}

impl<K, V> std::ops::Deref for LpmTrie<K, V> {
    type Target = HashMap<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a, K: Pod, V: Value> IntoIterator for &'a LpmTrie<K, V> {
    type Item = Result<(K, V)>;
    type IntoIter = Entries<'a, K, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<K: Pod, V: Value> LpmTrie<K, V> {
    /// Adds or replaces the value for the addresses that share `length` bits with `address`.
    pub fn insert_prefix(
        &self,
        address: impl Into<IpAddr>,
        length: u32,
        value: impl PassesFor<V>,
    ) -> Result<()> {
        self.handle().update(
            "insert into",
            &self.key(address.into(), Some(length))?,
            &value.bytes(),
            0,
        )
    }

    /// Removes a prefix, and says whether it was there.
    pub fn remove_prefix(&self, address: impl Into<IpAddr>, length: u32) -> Result<bool> {
        self.handle().delete(&self.key(address.into(), Some(length))?)
    }

    /// The value of the longest prefix that holds `address`.
    pub fn longest_match(&self, address: impl Into<IpAddr>) -> Result<Option<V>> {
        self.handle().value(Command::Lookup, &self.key(address.into(), None)?)
    }

    fn key(&self, address: IpAddr, length: Option<u32>) -> Result<Vec<u8>> {
        let refusal =
            |reason: String| self.handle().failure("make a key for")(sys::invalid(reason));
        let (bytes, bits) = match (address, size_of::<K>().saturating_sub(4)) {
            (IpAddr::V4(address), 4) => (address.octets().to_vec(), 32),
            (IpAddr::V4(address), 16) => (address.to_ipv6_mapped().octets().to_vec(), 32),
            (IpAddr::V6(address), 16) => (address.octets().to_vec(), 128),
            (_, room) => {
                return Err(refusal(format!(
                    "{room} bytes follow its length, which are not for {address}"
                )));
            }
        };
        let length = length.unwrap_or(bits);
        if length > bits {
            return Err(refusal(format!("{address} has no prefix of {length} bits")));
        }
        Ok([&(8 * bytes.len() as u32 - bits + length).to_ne_bytes(), &bytes[..]].concat())
    }
}
