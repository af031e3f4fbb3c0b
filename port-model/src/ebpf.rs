//! Programs, maps and global variables of an eBPF object.

use crate::{Element, Location, Scalar, Type};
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
    /// The program of another that it replaces: `freplace`.
    Extension,
    /// A walk over the kernel's objects.
    Iterator,
    /// Many functions of the kernel, by one probe.
    KprobeMulti,
    /// A system call, whatever this kernel calls its function.
    Ksyscall,
    /// A network namespace: `sk_lookup` and `flow_dissector`.
    Namespace,
    /// A hook of netfilter.
    Netfilter,
    /// A netkit interface.
    Netkit,
    /// A perf event, such as a timer.
    PerfEvent,
    /// A group of `SO_REUSEPORT` sockets.
    Reuseport,
    /// The sockets of a map: `sk_msg` and `sk_skb`.
    SocketMap,
    /// Nothing: the process runs it.
    Syscall,
    /// Many functions of the kernel, by trampolines.
    TrampolineMulti,
    /// Many functions of a program or a library, by one probe.
    UprobeMulti,
    /// A probe that a program or a library declares.
    Usdt,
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
    /// The records of a buffer that has several types of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<RecordCase>,
    /// Where it is defined.
    pub location: Option<Location>,
}

impl Map {
    /// A map of which nothing more is said.
    pub fn new(name: String, shape: MapShape, location: Option<Location>) -> Self {
        let (slots, cases) = Default::default();
        Self { name, pinned: false, sized_by_cpus: false, shape, slots, cases, location }
    }
}

/// One of the types of a buffer's records, and the tag by which it is known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordCase {
    /// The tag as the source spells it.
    pub name: String,
    /// Its value.
    pub tag: u64,
    /// The first byte of the member that holds it.
    pub offset: u64,
    /// That member's size.
    pub size: u64,
    /// The record's type.
    pub ty: Type,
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

impl MapShape {
    /// The type of a key or a value that has only a size.
    pub fn bytes(size: u32) -> Type {
        Type::Array(Box::new(Element { ty: Type::Scalar(Scalar::U8), stride: 1 }), size.into())
    }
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
