//! The commands of `bpf(2)` that aya lacks, or has only behind its own types.
//!
//! Each struct is the start of one member of the kernel's `bpf_attr`, which takes the rest as zero.

use super::super::Command;
use super::descriptor::{Fd, check};
use crate::ebpf::TestOptions;
use crate::ebpf::raw::Shape;
use aya_obj::generated::bpf_cmd::{self, *};
use std::ffi::CString;
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

/// The kernel's own code for an operation that a kind of map or program lacks.
const ENOTSUPP: i32 = 524;

/// # Safety
///
/// `attributes` has the layout that `command` takes, and each address in it is valid for what the
/// command reads and writes there.
#[inline]
unsafe fn bpf<T>(command: bpf_cmd, attributes: &mut T) -> io::Result<i32> {
    // SAFETY: the caller's.
    let result = unsafe {
        libc::syscall(libc::SYS_bpf, command as u32, &raw mut *attributes, size_of::<T>())
    };
    check(result as i32)
}

/// # Safety
///
/// As for [`bpf`], and the command returns a new descriptor.
unsafe fn bpf_descriptor<T>(command: bpf_cmd, attributes: &mut T) -> io::Result<Fd> {
    // SAFETY: the caller's; nothing else owns a descriptor that is new.
    unsafe { Ok(Fd(OwnedFd::from_raw_fd(bpf(command, attributes)?))) }
}

/// The address of a buffer; null for an empty one, as the kernel demands.
#[inline]
fn address(buffer: *const [u8]) -> u64 {
    if buffer.is_empty() { 0 } else { buffer.expose_provenance() as u64 }
}

pub(crate) fn is_unsupported(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(ENOTSUPP | libc::EOPNOTSUPP | libc::EINVAL))
}

pub(crate) fn create_map(name: &str, shape: &Shape) -> io::Result<Fd> {
    #[repr(C)]
    struct Attributes([u32; 7], [u8; 16]);
    let mut label = [0; 16];
    let allowed = name.bytes().filter(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte));
    label[..15].iter_mut().zip(allowed).for_each(|(slot, byte)| *slot = byte);
    let Shape { kind, key_size, value_size, max_entries, flags } = *shape;
    let mut attributes = Attributes([kind, key_size, value_size, max_entries, flags, 0, 0], label);
    // SAFETY: it holds no address.
    unsafe { bpf_descriptor(BPF_MAP_CREATE, &mut attributes) }
}

/// # Safety
///
/// `key` is empty or of the map's key size, and `value` is valid for what `command` does with it.
#[inline]
pub(crate) unsafe fn entry(
    map: &Fd,
    command: Command,
    key: &[u8],
    value: *mut u8,
    flags: u64,
) -> io::Result<()> {
    #[repr(C)]
    struct Attributes([i32; 2], [u64; 3]);
    let command = match command {
        Command::Lookup => BPF_MAP_LOOKUP_ELEM,
        Command::Update => BPF_MAP_UPDATE_ELEM,
        Command::Delete => BPF_MAP_DELETE_ELEM,
        Command::NextKey => BPF_MAP_GET_NEXT_KEY,
        Command::Take => BPF_MAP_LOOKUP_AND_DELETE_ELEM,
    };
    let mut attributes =
        Attributes([map.number(), 0], [address(key), value.expose_provenance() as u64, flags]);
    // SAFETY: the caller's.
    unsafe { bpf(command, &mut attributes).map(drop) }
}

/// Whether a map's values hold a spin lock: the kernel checks that before it looks for the key.
pub(crate) fn has_lock(map: &Fd) -> bool {
    // SAFETY: both addresses are null, which the kernel refuses to touch.
    let lookup =
        unsafe { entry(map, Command::Lookup, &[], std::ptr::null_mut(), super::super::LOCK) };
    lookup.is_err_and(|error| error.raw_os_error() == Some(libc::EFAULT))
}

/// Reads up to `count` entries from `cursor` on, and returns their number and whether they were the last.
///
/// # Safety
///
/// The buffers hold `count` of the map's keys and values, and `key_size` is the map's.
pub(crate) unsafe fn batch(
    map: &Fd,
    remove: bool,
    cursor: &mut Vec<u8>,
    (keys, values): (&mut [u8], &mut [u8]),
    count: usize,
    key_size: usize,
    flags: u64,
) -> io::Result<(usize, bool)> {
    #[repr(C)]
    struct Attributes {
        addresses: [u64; 4],
        count: u32,
        map: i32,
        flags: u64,
    }
    // A cursor is a key, or the number of a bucket.
    let mut next = vec![0; key_size.max(4)];
    let addresses = [&raw mut cursor[..], &raw mut next[..], keys, values].map(|it| address(it));
    let mut attributes = Attributes { addresses, count: count as u32, map: map.number(), flags };
    let command = if remove { BPF_MAP_LOOKUP_AND_DELETE_BATCH } else { BPF_MAP_LOOKUP_BATCH };
    // SAFETY: the caller's, and both cursors are long enough.
    let finished = match unsafe { bpf(command, &mut attributes) } {
        Err(error) if error.kind() == io::ErrorKind::NotFound => true,
        result => result.map(|_| false)?,
    };
    *cursor = next;
    Ok((attributes.count as usize, finished))
}

pub(crate) fn pin(fd: &Fd, path: &Path) -> io::Result<()> {
    #[repr(C)]
    struct Attributes(u64, [i32; 2]);
    let path = CString::new(path.as_os_str().as_bytes())?;
    let mut attributes = Attributes(address(path.as_bytes_with_nul()), [fd.number(), 0]);
    // SAFETY: the path is terminated, and outlives the call.
    unsafe { bpf(BPF_OBJ_PIN, &mut attributes) }.map(drop).map_err(|error| {
        match error.raw_os_error() {
            Some(libc::EPERM | libc::EINVAL) => {
                io::Error::other("it is not in a BPF file system: `mount -t bpf bpf /sys/fs/bpf`")
            }
            _ => error,
        }
    })
}

pub(super) fn create_link(program: &Fd, target: &Fd, attach_type: u32) -> io::Result<Fd> {
    let mut attributes = [program.number(), target.number(), attach_type.cast_signed(), 0];
    // SAFETY: it holds no address.
    unsafe { bpf_descriptor(BPF_LINK_CREATE, &mut attributes) }
}

/// The return value, the mean time, and the packet afterwards.
pub(crate) fn test_run(
    program: &Fd,
    options: &TestOptions<'_>,
) -> io::Result<(u32, Duration, Vec<u8>)> {
    #[repr(C)]
    #[derive(Default)]
    struct Attributes {
        program: i32,
        return_value: u32,
        packet_sizes: [u32; 2],
        packets: [u64; 2],
        repeat: u32,
        nanoseconds: u32,
        context_sizes: [u32; 2],
        context: u64,
    }
    // A program can grow a packet by its head room, and to the end of a page.
    let room =
        if options.packet.is_empty() { 0 } else { options.packet.len() + super::page_size() };
    let mut output = vec![0; room];
    let size = |length: usize| u32::try_from(length).map_err(io::Error::other);
    let mut attributes = Attributes {
        program: program.number(),
        packet_sizes: [size(options.packet.len())?, size(room)?],
        packets: [address(options.packet), address(&raw mut output[..])],
        repeat: options.repeat,
        context_sizes: [size(options.context.len())?, 0],
        context: address(options.context),
        ..Attributes::default()
    };
    // SAFETY: each address comes with its buffer's size.
    unsafe { bpf(BPF_PROG_TEST_RUN, &mut attributes) }.map_err(|error| {
        match error.raw_os_error() {
            Some(ENOTSUPP) => {
                io::Error::new(io::ErrorKind::Unsupported, "this kind of program has no test run")
            }
            _ => error,
        }
    })?;
    // The kinds that take no packet leave both the bytes and their number alone.
    output.truncate(attributes.packet_sizes[1] as usize);
    Ok((attributes.return_value, Duration::from_nanos(attributes.nanoseconds.into()), output))
}
