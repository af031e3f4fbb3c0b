//! The commands of `bpf(2)` that attach programs.

use super::commands::{address, open, pair, plain};
use super::platform::Fd;
use port_bpf::abi::AttachType;
use std::ffi::{CStr, CString};
use std::io::Result;

const PROG_ATTACH: u32 = 8;
const PROG_DETACH: u32 = 9;
const RAW_TRACEPOINT_OPEN: u32 = 17;
const LINK_CREATE: u32 = 28;
const LINK_UPDATE: u32 = 29;
const ITER_CREATE: u32 = 33;
const LINK_DETACH: u32 = 34;

/// What one kind of link needs besides its target.
#[derive(Clone, Copy)]
pub(crate) enum Details<'a> {
    None,
    Cookie(u64),
    Trampoline {
        cookie: u64,
    },
    /// The link that it goes beside.
    Neighbour(&'a Fd),
    Netfilter {
        family: u32,
        hook: u32,
        priority: i32,
    },
    /// A `bpf_iter_link_info`, or nothing.
    Iterator(&'a [u32]),
    Kprobes {
        names: &'a [(CString, u64)],
        on_return: bool,
    },
    Uprobes {
        path: &'a CStr,
        offsets: &'a [(u64, u64)],
        on_return: bool,
        process: u32,
    },
    Trampolines(&'a [(u32, u64)]),
}

/// `target` is a descriptor, an interface's index or zero.
pub(crate) fn create_link(
    program: &Fd,
    target: i32,
    hook: AttachType,
    flags: u32,
    details: Details<'_>,
) -> Result<Fd> {
    let (mut sites, mut ids, mut cookies): (Vec<u64>, Vec<u32>, Vec<u64>) = Default::default();
    let mut attributes = vec![
        pair(program.number().cast_unsigned(), target.cast_unsigned()),
        pair(hook as u32, flags),
    ];
    match details {
        Details::None => {}
        Details::Cookie(cookie) => attributes.push(cookie),
        Details::Trampoline { cookie } => attributes.extend([0, cookie]),
        Details::Neighbour(link) => attributes.push(pair(link.number().cast_unsigned(), 0)),
        Details::Netfilter { family, hook, priority } => {
            attributes.extend([pair(family, hook), pair(priority.cast_unsigned(), 0)])
        }
        Details::Iterator(words) => {
            attributes.extend([address(words), pair(size_of_val(words) as u32, 0)])
        }
        Details::Kprobes { names, on_return } => {
            // The kernel reads an array of the process's own pointers.
            (sites, cookies) = names
                .iter()
                .map(|(name, cookie)| (address(name.as_bytes_with_nul()), *cookie))
                .unzip();
            attributes.extend([
                pair(on_return.into(), names.len() as u32),
                address(&sites[..]),
                0,
                address(&cookies[..]),
            ]);
        }
        Details::Uprobes { path, offsets, on_return, process } => {
            (sites, cookies) = offsets.iter().copied().unzip();
            attributes.extend([
                address(path.to_bytes_with_nul()),
                address(&sites[..]),
                0,
                address(&cookies[..]),
            ]);
            attributes.extend([pair(offsets.len() as u32, on_return.into()), pair(process, 0)]);
        }
        Details::Trampolines(functions) => {
            (ids, cookies) = functions.iter().copied().unzip();
            attributes.extend([
                address(&ids[..]),
                address(&cookies[..]),
                pair(functions.len() as u32, 0),
            ]);
        }
    }
    let mut whole = [0; 8];
    whole[..attributes.len()].copy_from_slice(&attributes);
    // SAFETY: the kernel only reads, and each address comes with its count or ends in a zero.
    let link = unsafe { open(LINK_CREATE, &mut whole) };
    drop((sites, ids, cookies));
    link
}

/// Has a link run another program, in one step.
pub(crate) fn update_link(link: &Fd, program: &Fd) -> Result<()> {
    plain(LINK_UPDATE, [link.number(), program.number()])
}

/// Detaches a link now, whoever else holds it.
pub(crate) fn detach_link(link: &Fd) -> Result<()> {
    plain(LINK_DETACH, [link.number()])
}

/// Attaches without a link, as kernels did first.
pub(crate) fn attach(program: &Fd, target: &Fd, hook: AttachType, flags: i32) -> Result<()> {
    plain(PROG_ATTACH, [target.number(), program.number(), hook as i32, flags])
}

pub(crate) fn detach(program: &Fd, target: &Fd, hook: AttachType) -> Result<()> {
    plain(PROG_DETACH, [target.number(), program.number(), hook as i32])
}

/// Without a name, it attaches a program to what it was loaded for.
pub(crate) fn open_raw_tracepoint(program: &Fd, name: Option<&CStr>, cookie: u64) -> Result<Fd> {
    let name = name.map_or(0, |name| address(name.to_bytes_with_nul()));
    // SAFETY: the name is terminated, and outlives the call.
    unsafe {
        open(RAW_TRACEPOINT_OPEN, &mut [name, pair(program.number().cast_unsigned(), 0), cookie])
    }
}

pub(crate) fn start_iterator(link: &Fd) -> Result<Fd> {
    // SAFETY: it holds no address.
    unsafe { open(ITER_CREATE, &mut [link.number(), 0]) }
}
