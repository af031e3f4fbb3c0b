//! Maps of maps.

use super::handle::{Extra, Handle, plain_map};
use super::untyped::Map;
use crate::PassesFor;
use crate::ebpf::blueprint::Blueprint;
use crate::ebpf::error::Result;
use crate::ebpf::sys::commands::{self, Command, Object};
use crate::ebpf::sys::{self, Fd};
use bytemuck::Pod;
use std::io;
use std::marker::PhantomData;
use std::sync::Arc;

/// Maps of the type `M`, by key or by index. Replacing one is atomic for programs.
///
/// ```
/// use port_rt::ebpf::{HashMap, MapOfMaps, Result};
///
/// // Programs see the old list or the new one, and never a part of either.
/// fn block(lists: &MapOfMaps<u32, HashMap<u16, u8>>, ports: &[u16]) -> Result<()> {
///     let list = lists.create()?;
///     ports.iter().try_for_each(|port| list.insert(port, 1))?;
///     lists.insert(0, &list)
/// }
/// ```
#[derive(Debug)]
pub struct MapOfMaps<K, M>(Handle, PhantomData<fn() -> (K, M)>);

plain_map!(MapOfMaps<K, M>, PhantomData);

impl<K: Pod, M: Map> MapOfMaps<K, M> {
    /// A new, empty map that fits in this one.
    pub fn create(&self) -> Result<M> {
        self.inner(self.blueprint().and_then(|it| it.create(None)))
    }

    fn blueprint(&self) -> io::Result<&Blueprint> {
        match &self.0.extra {
            Extra::Inner(blueprint) => Ok(blueprint),
            _ => Err(sys::invalid("the source does not describe its maps")),
        }
    }

    /// The map for `key`. This needs `CAP_SYS_ADMIN`.
    pub fn get(&self, key: impl PassesFor<K>) -> Result<Option<M>> {
        let id: Option<u32> = self.0.value(Command::Lookup, &key.bytes())?;
        id.map(|id| self.inner(commands::by_id(Object::Map, id))).transpose()
    }

    /// Adds or replaces a map. It returns when no program uses the old one any more.
    pub fn insert(&self, key: impl PassesFor<K>, map: &M) -> Result<()> {
        self.0.update("insert into", &key.bytes(), &map.handle().fd.number().to_ne_bytes(), 0)
    }

    /// Puts a new, empty map at `key`, and returns the old one once no program uses it any more.
    ///
    /// Every update is in one map or the other, so counters add up exactly. This needs
    /// `CAP_SYS_ADMIN`, as `get` does.
    pub fn take(&self, key: impl PassesFor<K>) -> Result<Option<M>> {
        let key: K = bytemuck::pod_read_unaligned(&key.bytes());
        let old = self.get(key)?;
        self.insert(key, &self.create()?)?;
        Ok(old)
    }

    /// Removes a map, and says whether there was one.
    pub fn remove(&self, key: impl PassesFor<K>) -> Result<bool> {
        self.0.delete(&key.bytes())
    }

    fn inner(&self, fd: io::Result<Fd>) -> Result<M> {
        let handle = fd.and_then(|fd| Handle::new(self.0.name, Arc::new(fd)));
        // A pinned map may hold those of another build.
        let handle = handle.and_then(|handle| {
            let source = self.blueprint()?.shape;
            let [wanted, found] =
                [source, handle.shape].map(|it| (it.kind, it.key_size, it.value_size));
            let message =
                || format!("its kind, key size and value size are {found:?}, not {wanted:?}");
            if found == wanted { Ok(handle) } else { Err(io::Error::other(message())) }
        });
        M::from_handle(handle.map_err(self.0.failure("open a map in"))?)
    }
}
