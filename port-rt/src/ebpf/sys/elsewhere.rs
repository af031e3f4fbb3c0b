//! Systems without eBPF. Nothing can be loaded, so no descriptor exists to call the rest with.

use std::fs::File;
use std::io::{self, Result};
use std::path::Path;
use std::time::Duration;

/// Stands for the standard library's, which only some systems have.
pub trait AsFd {}

impl<T: ?Sized> AsFd for T {}

macro_rules! descriptor {
    ($name:ident $(<$($parameter:ident),*>)?, |$this:ident| $fd:expr) => {
        const _: () = {
            fn _unused$(<$($parameter),*>)?($this: &$name$(<$($parameter),*>)?) -> i32 {
                $fd.number()
            }
        };
    };
}
pub(crate) use descriptor;

#[derive(Debug)]
pub(crate) struct Fd(());
#[derive(Debug)]
pub(crate) struct Mapping(());

pub(crate) const NOT_SUPPORTED: i32 = -1;
pub(crate) const BAD_ADDRESS: i32 = -2;
pub(crate) const UNSAFE_ACCESS: i32 = -3;

/// Defines functions that fail.
macro_rules! absent {
    ($($($modifier:ident)? : fn $name:ident $(<$generic:ident>)? ($($parameter:ty),*) -> $result:ty;)*) => {$(
        pub(crate) $($modifier)? fn $name$(<$generic>)?($(_: $parameter),*) -> Result<$result> {
            Err(io::ErrorKind::Unsupported.into())
        }
    )*};
    ($(fn $name:ident($($parameter:ty),*) -> $result:ty;)*) => {$(
        pub(crate) fn $name(&self, $(_: $parameter),*) -> $result {
            unreachable!("nothing makes one")
        }
    )*};
}

absent! {
    : fn interface_index(&str) -> u32;
    : fn symlink(String, std::path::PathBuf) -> ();
    : fn wait(&[i32], Duration) -> bool;
    unsafe: fn bpf<T>(u32, &mut T) -> i32;
    unsafe: fn open_event<T>(&mut T, i32, i32) -> Fd;
}

impl Fd {
    absent! {
        unsafe: fn adopt(i32) -> Self;
        : fn duplicate<T>(T) -> Self;
        : fn epoll() -> Self;
        : fn netlink() -> Self;
        : fn of_process(u32) -> Self;
        : fn open(&Path) -> Self;
    }
    absent! {
        fn borrowed() -> &Self;
        fn enable_event(bool) -> Result<()>;
        fn inode() -> Result<u64>;
        fn into_file() -> File;
        fn number() -> i32;
        fn set_event_program(&Self) -> Result<()>;
        fn set_socket_program(bool, Option<&Self>) -> Result<()>;
        fn watch(&Self) -> Result<()>;
    }
}

impl Mapping {
    absent! {
        : fn at(&Fd, usize, usize) -> Self;
        : fn new(&Fd, usize, usize, bool) -> Self;
        : fn private(&Fd, usize) -> Self;
    }
    absent! {
        fn length() -> usize;
        fn start() -> *mut u8;
    }
}

pub(crate) fn number_of<T: ?Sized>(_: &T) -> i32 {
    -1
}

pub(crate) fn is_unsupported(_: &io::Error) -> bool {
    true
}

pub(crate) fn release() -> [String; 2] {
    Default::default()
}

pub(crate) fn lift_memory_limit() {}

pub(crate) fn page_size() -> usize {
    4096
}

pub(crate) fn is_same_device(_: &std::fs::Metadata, _: &std::fs::Metadata) -> bool {
    false
}
