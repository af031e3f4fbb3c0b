//! The commands of `bpf(2)`.
//!
//! Each struct is the start of one member of the kernel's `bpf_attr`, which takes the rest as zero.
//! None has padding, whose bytes an older kernel would find to be unknown attributes.

use super::platform::{self, Fd, bpf};
use port_bpf::abi::{ProgramType, Shape};
use port_bpf::instruction::Instruction;
use std::ffi::{CStr, CString};
use std::io::{self, Result};
use std::path::Path;
use std::time::Duration;

const MAP_CREATE: u32 = 0;
const PROG_LOAD: u32 = 5;
const OBJ_PIN: u32 = 6;
const OBJ_GET: u32 = 7;
const PROG_TEST_RUN: u32 = 10;
const OBJ_GET_INFO_BY_FD: u32 = 15;
const BTF_LOAD: u32 = 18;
const MAP_FREEZE: u32 = 22;
const BTF_GET_NEXT_ID: u32 = 23;
const MAP_LOOKUP_BATCH: u32 = 24;
const MAP_LOOKUP_AND_DELETE_BATCH: u32 = 25;
const MAP_UPDATE_BATCH: u32 = 26;
const PROG_BIND_MAP: u32 = 35;

/// `BPF_F_LOCK`.
pub(crate) const LOCK: u64 = 4;

/// What to do with one entry of a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Command {
    Lookup = 1,
    Update = 2,
    Delete = 3,
    /// Writes the key after the given one, or the first after none, in place of a value.
    NextKey = 4,
    /// Looks up and deletes.
    Take = 21,
}

/// What has an id, by the command that opens it.
#[derive(Clone, Copy)]
pub(crate) enum Object {
    Program = 13,
    Map = 14,
    Btf = 19,
}

/// # Safety
///
/// As for [`bpf`], and the command returns a new descriptor.
pub(super) unsafe fn open<T>(command: u32, attributes: &mut T) -> Result<Fd> {
    // SAFETY: the caller's; nothing else owns a descriptor that is new.
    unsafe { Fd::adopt(bpf(command, attributes)?) }
}

/// Runs one of the commands whose attributes are all numbers.
pub(super) fn plain<const N: usize>(command: u32, mut numbers: [i32; N]) -> Result<()> {
    // SAFETY: no such command takes an address.
    unsafe { bpf(command, &mut numbers).map(drop) }
}

/// The address of a buffer; null for an empty one, as the kernel demands.
#[inline]
pub(super) fn address<T>(buffer: *const [T]) -> u64 {
    if buffer.is_empty() { 0 } else { buffer.expose_provenance() as u64 }
}

fn number(fd: Option<&Fd>) -> i32 {
    fd.map_or(0, Fd::number)
}

/// As much of a name as the kernel keeps.
fn label(name: &str) -> [u8; 16] {
    let mut label = [0; 16];
    let allowed = name.bytes().filter(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte));
    label[..15].iter_mut().zip(allowed).for_each(|(slot, byte)| *slot = byte);
    label
}

fn text(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into_owned()
}

/// A map to create.
#[derive(Clone, Copy, Default)]
pub(crate) struct NewMap<'a> {
    pub(crate) name: &'a str,
    pub(crate) shape: Shape,
    pub(crate) numa_node: u32,
    /// A map like those that it will hold.
    pub(crate) inner: Option<&'a Fd>,
    pub(crate) btf: Option<&'a Fd>,
    /// The ids of its key's and its value's types there, and that of a table's in the kernel.
    pub(crate) types: [u32; 3],
    /// The BTF of the module that has the table's type.
    pub(crate) module: Option<&'a Fd>,
}

pub(crate) fn create_map(map: &NewMap<'_>) -> Result<Fd> {
    #[repr(C)]
    struct Attributes([u32; 7], [u8; 16], [i32; 2], [u32; 3], u64, [i32; 2]);
    let Shape { kind, key_size, value_size, max_entries, flags, extra } = map.shape;
    let head = [
        kind,
        key_size,
        value_size,
        max_entries,
        flags,
        number(map.inner).cast_unsigned(),
        map.numa_node,
    ];
    let mut attributes = Attributes(
        head,
        label(map.name),
        [0, number(map.btf)],
        map.types,
        extra,
        [number(map.module), 0],
    );
    // SAFETY: it holds no address that the kernel follows.
    unsafe { open(MAP_CREATE, &mut attributes) }
}

/// Forbids this and every other process to change a map.
pub(crate) fn freeze(map: &Fd) -> Result<()> {
    plain(MAP_FREEZE, [map.number()])
}

/// Keeps a map alive as long as a program.
pub(crate) fn bind(program: &Fd, map: &Fd) -> Result<()> {
    plain(PROG_BIND_MAP, [program.number(), map.number()])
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
) -> Result<()> {
    #[repr(C)]
    struct Attributes([i32; 2], [u64; 3]);
    let mut attributes =
        Attributes([map.number(), 0], [address(key), value.expose_provenance() as u64, flags]);
    // SAFETY: the caller's.
    unsafe { bpf(command as u32, &mut attributes).map(drop) }
}

/// Whether a map's values hold a spin lock: the kernel checks that before it looks for the key.
pub(crate) fn has_lock(map: &Fd) -> bool {
    // SAFETY: both addresses are null, which the kernel refuses to touch.
    let lookup = unsafe { entry(map, Command::Lookup, &[], std::ptr::null_mut(), LOCK) };
    lookup.is_err_and(|error| error.raw_os_error() == Some(platform::BAD_ADDRESS))
}

#[repr(C)]
struct Batch {
    /// Of the cursor, the next cursor, the keys and the values.
    addresses: [u64; 4],
    count: u32,
    map: i32,
    flags: u64,
}

/// Reads up to `count` entries from `cursor` on, and returns their number and whether they were the last.
///
/// # Safety
///
/// The buffers hold `count` of the map's keys and values, and `key_size` is the map's.
pub(crate) unsafe fn read_batch(
    map: &Fd,
    remove: bool,
    cursor: &mut Vec<u8>,
    (keys, values): (&mut [u8], &mut [u8]),
    count: usize,
    key_size: usize,
    flags: u64,
) -> Result<(usize, bool)> {
    // A cursor is a key, or the number of a bucket.
    let mut next = vec![0; key_size.max(4)];
    let addresses = [&raw mut cursor[..], &raw mut next[..], keys, values].map(|it| address(it));
    let mut attributes = Batch { addresses, count: count as u32, map: map.number(), flags };
    let command = if remove { MAP_LOOKUP_AND_DELETE_BATCH } else { MAP_LOOKUP_BATCH };
    // SAFETY: the caller's, and both cursors have room for one.
    let finished = match unsafe { bpf(command, &mut attributes) } {
        Err(error) if error.kind() == io::ErrorKind::NotFound => true,
        result => result.map(|_| false)?,
    };
    *cursor = next;
    Ok((attributes.count as usize, finished))
}

/// # Safety
///
/// The buffers hold `count` of the map's keys and values.
pub(crate) unsafe fn write_batch(
    map: &Fd,
    keys: &[u8],
    values: &[u8],
    count: u32,
    flags: u64,
) -> Result<()> {
    let mut attributes = Batch {
        addresses: [0, 0, address(keys), address(values)],
        count,
        map: map.number(),
        flags,
    };
    // SAFETY: the caller's.
    unsafe { bpf(MAP_UPDATE_BATCH, &mut attributes).map(drop) }
}

pub(crate) fn load_btf(bytes: &[u8]) -> Result<Fd> {
    // SAFETY: the address comes with its buffer's size.
    unsafe { open(BTF_LOAD, &mut [address(bytes), 0, pair(bytes.len() as u32, 0)]) }
}

/// Two numbers that follow each other in memory.
pub(crate) fn pair(first: u32, second: u32) -> u64 {
    bytemuck::cast([first, second])
}

/// A program to verify.
#[derive(Clone, Copy)]
pub(crate) struct NewProgram<'a> {
    pub(crate) kind: ProgramType,
    pub(crate) code: &'a [Instruction],
    pub(crate) name: &'a str,
    pub(crate) licence: &'a CStr,
    pub(crate) flags: u32,
    /// An `AttachType`, or for a table's operation the index of its member.
    pub(crate) hook: u32,
    pub(crate) btf: Option<&'a Fd>,
    pub(crate) functions: &'a [[u32; 2]],
    pub(crate) lines: &'a [[u32; 4]],
    /// The id of what it attaches to, and the module's BTF or the program that has it.
    pub(crate) target: (u32, Option<&'a Fd>),
    /// The BTF of each module whose functions it calls, from index 1.
    pub(crate) modules: &'a [i32],
}

impl<'a> NewProgram<'a> {
    pub(crate) fn bare(kind: ProgramType, code: &'a [Instruction]) -> Self {
        let (flags, hook, btf, functions, lines, target, modules) = Default::default();
        Self {
            kind,
            code,
            name: "port",
            licence: c"Dual MIT/GPL",
            flags,
            hook,
            btf,
            functions,
            lines,
            target,
            modules,
        }
    }
}

/// The verifier explains itself in `log`, unless that is empty.
pub(crate) fn load_program(program: &NewProgram<'_>, log: &mut [u8]) -> Result<Fd> {
    let code: Vec<[u8; 8]> = program.code.iter().map(|it| it.encode()).collect();
    let (functions, lines) =
        if program.btf.is_some() { (program.functions, program.lines) } else { Default::default() };
    let [name, name_end]: [u64; 2] = bytemuck::cast(label(program.name));
    let mut attributes = [
        pair(program.kind as u32, code.len() as u32),
        address(&code[..]),
        address(program.licence.to_bytes_with_nul()),
        pair((!log.is_empty()).into(), log.len() as u32),
        address(&raw mut *log),
        pair(0, program.flags),
        name,
        name_end,
        pair(0, program.hook),
        pair(number(program.btf).cast_unsigned(), size_of::<[u32; 2]>() as u32),
        address(functions),
        pair(functions.len() as u32, size_of::<[u32; 4]>() as u32),
        address(lines),
        pair(lines.len() as u32, program.target.0),
        pair(number(program.target.1).cast_unsigned(), 0),
        address(program.modules),
    ];
    // A signal ends the verifier with `EAGAIN`.
    let mut tries = 0..16;
    loop {
        // SAFETY: each address comes with its buffer's size or ends in a zero. The kernel reads
        // the list of modules by a copy that fails past the end of the process's memory.
        match unsafe { open(PROG_LOAD, &mut attributes) } {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock && tries.next().is_some() => {}
            result => return result,
        }
    }
}

/// The return value, the mean time, and the packet afterwards. A `syscall` program changes `context`.
pub(crate) fn test_run(
    program: &Fd,
    packet: &[u8],
    context: &mut [u8],
    repeat: u32,
) -> Result<(u32, Duration, Vec<u8>)> {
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
    let room = if packet.is_empty() { 0 } else { packet.len() + platform::page_size() };
    let mut output = vec![0; room];
    let size = |length: usize| u32::try_from(length).map_err(io::Error::other);
    let mut attributes = Attributes {
        program: program.number(),
        packet_sizes: [size(packet.len())?, size(room)?],
        packets: [address(packet), address(&raw mut output[..])],
        repeat,
        context_sizes: [size(context.len())?, 0],
        context: address(&raw mut *context),
        ..Attributes::default()
    };
    // SAFETY: each address comes with its buffer's size.
    unsafe { bpf(PROG_TEST_RUN, &mut attributes) }.map_err(|error| match error.raw_os_error() {
        Some(platform::NOT_SUPPORTED) => {
            io::Error::new(io::ErrorKind::Unsupported, "this kind of program has no test run")
        }
        _ => error,
    })?;
    // The kinds that take no packet leave both the bytes and their number alone.
    output.truncate(attributes.packet_sizes[1] as usize);
    Ok((attributes.return_value, Duration::from_nanos(attributes.nanoseconds.into()), output))
}

pub(crate) fn c_path(path: &Path) -> Result<CString> {
    Ok(CString::new(path.as_os_str().as_encoded_bytes())?)
}

pub(crate) fn pin(fd: &Fd, path: &Path) -> Result<()> {
    let name = c_path(path)?;
    let mut attributes = [address(name.as_bytes_with_nul()), pair(fd.number().cast_unsigned(), 0)];
    // SAFETY: the path is terminated, and outlives the call.
    unsafe { bpf(OBJ_PIN, &mut attributes) }.map(drop).map_err(|error| match error.raw_os_error() {
        // `EPERM` and `EINVAL`.
        Some(1 | 22) => io::Error::other(
            "it is not in a BPF file system (`mount -t bpf bpf /sys/fs/bpf`), or its name has a dot",
        ),
        _ => error,
    })
}

/// What is pinned at `path`, if anything is.
pub(crate) fn pinned(path: &Path) -> Result<Option<Fd>> {
    if path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
        return Ok(None);
    }
    let name = c_path(path)?;
    // SAFETY: the path is terminated, and outlives the call.
    unsafe { open(OBJ_GET, &mut [address(name.as_bytes_with_nul()), 0]).map(Some) }
}

pub(crate) fn by_id(object: Object, id: u32) -> Result<Fd> {
    // SAFETY: it holds no address.
    unsafe { open(object as u32, &mut [id]) }
}

pub(crate) fn next_btf_id(after: u32) -> Result<u32> {
    let mut ids = [after, 0];
    // SAFETY: it holds no address.
    unsafe { bpf(BTF_GET_NEXT_ID, &mut ids).map(|_| ids[1]) }
}

/// # Safety
///
/// Each address in `words` is valid for what the kernel writes there for this kind of object.
unsafe fn info(fd: &Fd, words: &mut [u32]) -> Result<()> {
    let mut attributes =
        [pair(fd.number().cast_unsigned(), size_of_val(words) as u32), address(&raw mut *words)];
    // SAFETY: the caller's, and the address comes with its buffer's size.
    unsafe { bpf(OBJ_GET_INFO_BY_FD, &mut attributes).map(drop) }
}

fn plain_info<const N: usize>(fd: &Fd) -> Result<[u32; N]> {
    let mut words = [0; N];
    // SAFETY: every address in it is null.
    unsafe { info(fd, &mut words).map(|()| words) }
}

/// What the kernel says of a map.
pub(crate) struct MapInfo {
    pub(crate) id: u32,
    pub(crate) name: String,
    pub(crate) shape: Shape,
    /// The id of its BTF, or zero.
    pub(crate) btf: u32,
    /// The ids of its key's and its value's types there.
    pub(crate) types: [u32; 2],
}

pub(crate) fn map_info(map: &Fd) -> Result<MapInfo> {
    let words: [u32; 22] = plain_info(map)?;
    let [kind, id, key_size, value_size, max_entries, flags, ..] = words;
    let shape =
        Shape { kind, key_size, value_size, max_entries, flags, extra: pair(words[20], words[21]) };
    let name = text(bytemuck::cast_slice(&words[6..10]));
    Ok(MapInfo { id, name, shape, btf: words[16], types: [words[17], words[18]] })
}

/// The id of a program, and that of its BTF.
pub(crate) fn program_ids(program: &Fd) -> Result<(u32, u32)> {
    plain_info::<34>(program).map(|words| (words[1], words[32]))
}

/// The id of the program that a link runs.
pub(crate) fn linked_program(link: &Fd) -> Result<u32> {
    plain_info::<4>(link).map(|words| words[2])
}

/// The bytes of BTF that the kernel holds, if `wanted` takes the name of its module. A program's has none.
pub(crate) fn btf_bytes(btf: &Fd, wanted: impl FnOnce(&str) -> bool) -> Result<Option<Vec<u8>>> {
    let ask = |bytes: &mut [u8], name: &mut [u8]| {
        let (sizes, places) =
            ([bytes.len(), name.len()], [address(&raw mut *bytes), address(&raw mut *name)]);
        let mut fields = [places[0], pair(sizes[0] as u32, 0), places[1], pair(sizes[1] as u32, 0)];
        // SAFETY: it is a `bpf_btf_info`, in which each address comes with its buffer's size.
        unsafe { info(btf, bytemuck::cast_slice_mut(&mut fields)) }
            .map(|()| bytemuck::cast::<u64, [u32; 2]>(fields[1])[0])
    };
    let mut name = [0; 64];
    // Kernels before 5.11 have no names.
    let size = ask(&mut [], &mut name).or_else(|_| ask(&mut [], &mut []))?;
    if !wanted(&text(&name)) {
        return Ok(None);
    }
    let mut bytes = vec![0; size as usize];
    ask(&mut bytes, &mut []).map(|_| Some(bytes))
}
