//! Systems without eBPF. Nothing can be loaded, so no descriptor exists to call the rest with.

use super::Command;
use crate::ebpf::attach::Hook;
use crate::ebpf::raw::Shape;
use crate::ebpf::{Error, TestOptions};
use std::collections::BTreeMap;
use std::io::{self, Result};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) enum Fd {}
pub(crate) enum Mapping {}
pub(crate) enum Object {}
pub(crate) enum Attachment {}
pub(crate) enum PerfRings {}

fn unsupported<T>() -> Result<T> {
    Err(io::Error::new(io::ErrorKind::Unsupported, Error::NeedsLinux.to_string()))
}

/// Defines functions that fail, or methods of types that have no values.
macro_rules! absent {
    (impl $ty:ty { $(fn $name:ident($($parameter:ty),*) -> $result:ty;)* }) => {
        impl $ty {
            $(pub(crate) fn $name(&self, $(_: $parameter),*) -> $result { match *self {} })*
        }
    };
    ($($($modifier:ident)? : fn $name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        $(pub(crate) $($modifier)? fn $name($(_: $parameter),*) -> Result<$result> { unsupported() })*
    };
}

absent! {
    : fn create_map(&str, &Shape) -> Fd;
    : fn map_by_id(u32) -> Fd;
    : fn map_id(&Fd) -> u32;
    : fn shape(&Fd) -> Shape;
    : fn pinned_shape(&Path) -> Shape;
    : fn value_bytes(&Shape) -> usize;
    : fn possible_cpus() -> usize;
    : fn pin(&Fd, &Path) -> ();
    : fn test_run(&Fd, &TestOptions<'_>) -> (u32, Duration, Vec<u8>);
    unsafe: fn entry(&Fd, Command, &[u8], *mut u8, u64) -> ();
    unsafe: fn batch(&Fd, bool, &mut Vec<u8>, (&mut [u8], &mut [u8]), usize, usize, u64) -> (usize, bool);
}

absent!(impl Fd {
    fn number() -> i32;
    fn wait(Duration) -> Result<()>;
});
absent!(impl Mapping { fn start() -> *mut u8; });
absent!(impl Attachment { fn pin(&Path) -> Result<()>; });
absent!(impl PerfRings { fn descriptor() -> &Fd; });
absent!(impl Object {
    fn keep(Vec<Fd>) -> ();
    fn map(&str) -> Result<Fd>;
    fn load_program(&'static str, Option<&str>, &[u8]) -> crate::ebpf::Result<Fd>;
    fn attach(&str, &Fd, &Hook<'_>) -> Result<Attachment>;
});

impl Mapping {
    absent!(: fn new(&Fd, usize, usize, bool) -> Self;);
}

impl Object {
    absent!(: fn load(&[u8], &BTreeMap<&str, Vec<u8>>, &[(&str, &u32)], &[(&str, &PathBuf)]) -> Self;);
}

impl PerfRings {
    absent!(: fn open(&Fd, u32, usize) -> Self;);

    pub(crate) fn next<R>(
        &mut self,
        _: impl Fn(std::result::Result<&[u8], u64>) -> R,
    ) -> Option<R> {
        match *self {}
    }
}

pub(crate) fn settle(_: &mut Shape, _: &Shape) {}

pub(crate) fn is_unsupported(_: &io::Error) -> bool {
    true
}

pub(crate) fn page_size() -> usize {
    4096
}

pub(crate) fn has_lock(_: &Fd) -> bool {
    false
}
