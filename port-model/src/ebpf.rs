//! Programs, maps and global variables of an eBPF object.

use crate::{Location, Type};
use serde::{Deserialize, Serialize};

/// An eBPF program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    /// The function's name.
    pub name: String,
    /// Its section under today's name, without a leading `?`.
    pub section: String,
    /// What it attaches to.
    pub kind: ProgramKind,
    /// Whether the section starts with `?`: it is loaded only on request.
    pub optional: bool,
    /// Where it is defined.
    pub location: Option<Location>,
}

/// What a [`Program`] attaches to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProgramKind {
    /// A network interface, before its driver builds a packet.
    Xdp,
    /// A network interface's traffic control, in either direction.
    Tc,
    /// One socket.
    SocketFilter,
    /// A tracepoint.
    Tracepoint,
    /// A tracepoint, with its raw arguments.
    RawTracepoint,
    /// A function of the kernel, by a probe.
    Kprobe,
    /// A function of a program or a library.
    Uprobe,
    /// What BTF names when it is loaded: `fentry`, `fexit`, `tp_btf` and `lsm`.
    Trampoline,
    /// A control group.
    Cgroup,
    /// Anything else.
    Other,
}

/// An eBPF map.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Map {
    /// Its symbol: the variable's name, with its file's if other files have a `static` namesake.
    pub name: String,
    /// Whether the source asks for it to be pinned under its name.
    pub pinned: bool,
    /// Whether it gets an entry for each CPU of the machine that loads it.
    #[serde(default)]
    pub sized_by_cpus: bool,
    /// What it holds.
    pub shape: MapShape,
    /// The slots that `.values` fills: an index, and the symbol of a program or a map.
    pub slots: Vec<(u32, String)>,
    /// Where it is defined.
    pub location: Option<Location>,
}

/// The kind and the types of a [`Map`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MapShape {
    /// The kernel's `bpf_map_type`.
    pub kind: u32,
    /// The key, if the kind has one.
    pub key: Option<Type>,
    /// The value, or a ring's record if one is declared.
    pub value: Option<Type>,
    /// Its capacity; bytes for a ring buffer.
    pub max_entries: u32,
    /// The kernel's `BPF_F_*` creation flags.
    pub flags: u32,
    /// The maps inside a map of maps.
    pub inner: Option<Box<MapShape>>,
}

/// A global variable of an eBPF object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Global {
    /// Its symbol, as for a [`Map`].
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// The section that holds it.
    pub section: String,
    /// Its first byte there.
    pub offset: u64,
    /// For a `const volatile` variable, which is set before loading, the source's value.
    pub config: Option<Vec<u8>>,
    /// Where it is defined.
    pub location: Option<Location>,
}

/// A section of writable globals. The loader gives it a map that Rust can map into memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DataSection {
    /// Its name, such as `.bss`.
    pub name: String,
    /// Its size.
    pub size: u64,
    /// Where the loadable file holds its first contents; none if they are zeros.
    pub contents: Option<u64>,
    /// The places in that file that take the map's descriptor, as 32 bits.
    pub references: Vec<u64>,
}
