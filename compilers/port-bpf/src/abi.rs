//! The kernel's numbers, under the names that `<linux/bpf.h>` gives them.

/// Defines an enum whose variants count from zero.
macro_rules! numbers {
    ($(#[$doc:meta])* $name:ident { $($variant:ident)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u32)]
        #[non_exhaustive]
        #[expect(missing_docs, reason = "the kernel's names")]
        pub enum $name { $($variant),* }

        impl $name {
            /// The one of this number, if Port knows it.
            pub fn from_number(number: u32) -> Option<Self> {
                [$(Self::$variant),*].get(number as usize).copied()
            }
        }
    };
}

numbers! {
    /// A kind of map: `bpf_map_type`.
    MapType {
        Unspec Hash Array ProgArray PerfEventArray PercpuHash PercpuArray StackTrace CgroupArray
        LruHash LruPercpuHash LpmTrie ArrayOfMaps HashOfMaps Devmap Sockmap Cpumap Xskmap Sockhash
        CgroupStorage ReuseportSockarray PercpuCgroupStorage Queue Stack SkStorage DevmapHash
        StructOps Ringbuf InodeStorage TaskStorage BloomFilter UserRingbuf CgrpStorage Arena
        InsnArray Rhash
    }
}

numbers! {
    /// A kind of program: `bpf_prog_type`.
    ProgramType {
        Unspec SocketFilter Kprobe SchedCls SchedAct Tracepoint Xdp PerfEvent CgroupSkb CgroupSock
        LwtIn LwtOut LwtXmit SockOps SkSkb CgroupDevice SkMsg RawTracepoint CgroupSockAddr
        LwtSeg6local LircMode2 SkReuseport FlowDissector CgroupSysctl RawTracepointWritable
        CgroupSockopt Tracing StructOps Ext Lsm SkLookup Syscall Netfilter
    }
}

numbers! {
    /// A kind of hook: `bpf_attach_type`.
    AttachType {
        CgroupInetIngress CgroupInetEgress CgroupInetSockCreate CgroupSockOps SkSkbStreamParser
        SkSkbStreamVerdict CgroupDevice SkMsgVerdict CgroupInet4Bind CgroupInet6Bind
        CgroupInet4Connect CgroupInet6Connect CgroupInet4PostBind CgroupInet6PostBind
        CgroupUdp4Sendmsg CgroupUdp6Sendmsg LircMode2 FlowDissector CgroupSysctl CgroupUdp4Recvmsg
        CgroupUdp6Recvmsg CgroupGetsockopt CgroupSetsockopt TraceRawTp TraceFentry TraceFexit
        ModifyReturn LsmMac TraceIter CgroupInet4Getpeername CgroupInet6Getpeername
        CgroupInet4Getsockname CgroupInet6Getsockname XdpDevmap CgroupInetSockRelease XdpCpumap
        SkLookup Xdp SkSkbVerdict SkReuseportSelect SkReuseportSelectOrMigrate PerfEvent
        TraceKprobeMulti LsmCgroup StructOps Netfilter TcxIngress TcxEgress TraceUprobeMulti
        CgroupUnixConnect CgroupUnixSendmsg CgroupUnixRecvmsg CgroupUnixGetpeername
        CgroupUnixGetsockname NetkitPrimary NetkitPeer TraceKprobeSession TraceUprobeSession
        TraceFsession TraceFentryMulti TraceFexitMulti TraceFsessionMulti
    }
}

/// A map's creation flags.
pub mod map_flag {
    /// `BPF_F_NO_PREALLOC`.
    pub const NO_PREALLOC: u32 = 1;
    /// `BPF_F_NUMA_NODE`, without which the kernel ignores a map's node.
    pub const NUMA_NODE: u32 = 1 << 2;
    /// `BPF_F_RDONLY` and `BPF_F_WRONLY`, which belong to a descriptor and not to its map.
    pub const ACCESS: u32 = 3 << 3;
    /// `BPF_F_RDONLY_PROG`.
    pub const READ_ONLY_FOR_PROGRAMS: u32 = 1 << 7;
    /// `BPF_F_MMAPABLE`.
    pub const MAPPABLE: u32 = 1 << 10;
    /// `BPF_F_LINK`.
    pub const LINK: u32 = 1 << 13;
    /// `BPF_F_VTYPE_BTF_OBJ_FD`.
    pub const MODULE_TYPE: u32 = 1 << 15;
}

/// What the kernel is told of a map, and tells of one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    /// The number of its [`MapType`].
    pub kind: u32,
    /// The bytes of a key.
    pub key_size: u32,
    /// The bytes of a value.
    pub value_size: u32,
    /// Its capacity: bytes for a ring, and pages for an arena.
    pub max_entries: u32,
    /// Its [`map_flag`]s.
    pub flags: u32,
    /// `map_extra`: a bloom filter's number of hashes, or an arena's address.
    pub extra: u64,
}

impl Shape {
    /// An array of one value.
    pub fn single(value_size: u32, flags: u32) -> Self {
        let kind = MapType::Array as u32;
        Self { kind, key_size: 4, value_size, max_entries: 1, flags, extra: 0 }
    }

    /// Whether it is of one of `kinds`.
    pub fn is(&self, kinds: &[MapType]) -> bool {
        kinds.iter().any(|kind| *kind as u32 == self.kind)
    }

    /// Whether it has a value for each CPU.
    pub fn is_per_cpu(&self) -> bool {
        use MapType::{LruPercpuHash, PercpuArray, PercpuCgroupStorage, PercpuHash};
        self.is(&[PercpuHash, LruPercpuHash, PercpuArray, PercpuCgroupStorage])
    }

    /// Whether its values are other maps.
    pub fn holds_maps(&self) -> bool {
        self.is(&[MapType::ArrayOfMaps, MapType::HashOfMaps])
    }
}
