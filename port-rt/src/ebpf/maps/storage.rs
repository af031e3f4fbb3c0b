//! Values that the kernel keeps with a task, a socket, a file or a control group.

use super::handle::{FromHandle, Handle, plain_map};
use crate::PassesFor;
use crate::ebpf::error::Result;
use crate::ebpf::sys::commands::Command;
use crate::ebpf::sys::{self, AsFd, Fd};
use bytemuck::Pod;
use std::marker::PhantomData;

/// A value for each of the kernel's objects of one kind, which goes when its owner does.
#[derive(Debug)]
pub struct Storage<V>(Handle, PhantomData<fn() -> V>);

/// A value for each socket.
pub type SocketStorage<V> = Storage<V>;

/// A value for each file, named by any descriptor that has it open.
pub type InodeStorage<V> = Storage<V>;

/// A value for each control group, named by its open folder.
pub type CgroupStorage<V> = Storage<V>;

plain_map!(Storage<V>, PhantomData);

impl<V: Pod> Storage<V> {
    /// The value of `owner`.
    pub fn get(&self, owner: impl AsFd) -> Result<Option<V>> {
        self.0.value(Command::Lookup, &sys::number_of(&owner).to_ne_bytes())
    }

    /// Gives `owner` a value.
    pub fn insert(&self, owner: impl AsFd, value: impl PassesFor<V>) -> Result<()> {
        self.0.update("insert into", &sys::number_of(&owner).to_ne_bytes(), &value.bytes(), 0)
    }

    /// Removes the value of `owner`, and says whether it had one.
    pub fn remove(&self, owner: impl AsFd) -> Result<bool> {
        self.0.delete(&sys::number_of(&owner).to_ne_bytes())
    }
}

/// A value for each task. From here, a process's id names its first thread.
#[derive(Debug)]
pub struct TaskStorage<V>(Handle, PhantomData<fn() -> V>);

plain_map!(TaskStorage<V>, PhantomData);

impl<V: Pod> TaskStorage<V> {
    /// The value of a process.
    pub fn get(&self, process: u32) -> Result<Option<V>> {
        self.by_descriptor()?.get(self.open(process)?.borrowed())
    }

    /// Gives a process a value.
    pub fn insert(&self, process: u32, value: impl PassesFor<V>) -> Result<()> {
        self.by_descriptor()?.insert(self.open(process)?.borrowed(), value)
    }

    /// Removes the value of a process, and says whether it had one.
    pub fn remove(&self, process: u32) -> Result<bool> {
        self.by_descriptor()?.remove(self.open(process)?.borrowed())
    }

    /// The same map, in which a pidfd names the task.
    pub fn by_descriptor(&self) -> Result<Storage<V>> {
        Storage::from_handle(self.0.clone())
    }

    fn open(&self, process: u32) -> Result<Fd> {
        Fd::of_process(process).map_err(self.0.failure("find a process for"))
    }
}
