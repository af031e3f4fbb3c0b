//! What the name of a program's section means. The table has every name of libbpf 1.8.

use crate::abi::{AttachType, ProgramType};

/// The programs that attach in one way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "`port_model::ProgramKind` describes each")]
pub enum Family {
    Cgroup,
    Extension,
    Iterator,
    Kprobe,
    KprobeMulti,
    Ksyscall,
    Namespace,
    Netfilter,
    Netkit,
    Other,
    PerfEvent,
    RawTracepoint,
    Reuseport,
    SocketFilter,
    SocketMap,
    Syscall,
    Tc,
    Tracepoint,
    Trampoline,
    TrampolineMulti,
    Uprobe,
    UprobeMulti,
    Usdt,
    Xdp,
}

/// One row of the table.
#[derive(Debug, PartialEq, Eq)]
pub struct Section {
    /// The name, without any target.
    pub name: &'static str,
    /// How its programs attach.
    pub family: Family,
    /// What the kernel verifies them as.
    pub program_type: ProgramType,
    /// The hook that the kernel is told to expect.
    pub attach_type: Option<AttachType>,
    traits: u32,
}

/// `BPF_F_SLEEPABLE`.
const SLEEPS: u32 = 1 << 4;
/// `BPF_F_XDP_HAS_FRAGS`.
const FRAGMENTS: u32 = 1 << 5;
/// A `/` and a target may follow the name.
const TARGET: u32 = 1 << 30;
/// The probe is on a function's return.
const RETURNS: u32 = 1 << 31;

macro_rules! sections {
    ($($name:literal: $family:ident, $program:ident, $attach:expr $(, $traits:ident)*;)*) => {
        /// Every section that a program may be in.
        pub static SECTIONS: &[Section] = {
            use AttachType::*;
            &[$(Section {
                name: $name,
                family: Family::$family,
                program_type: ProgramType::$program,
                attach_type: $attach,
                traits: 0 $(| $traits)*,
            }),*]
        };
    };
}

sections! {
    "cgroup/bind4": Cgroup, CgroupSockAddr, Some(CgroupInet4Bind);
    "cgroup/bind6": Cgroup, CgroupSockAddr, Some(CgroupInet6Bind);
    "cgroup/connect4": Cgroup, CgroupSockAddr, Some(CgroupInet4Connect);
    "cgroup/connect6": Cgroup, CgroupSockAddr, Some(CgroupInet6Connect);
    "cgroup/connect_unix": Cgroup, CgroupSockAddr, Some(CgroupUnixConnect);
    "cgroup/dev": Cgroup, CgroupDevice, Some(CgroupDevice);
    "cgroup/getpeername4": Cgroup, CgroupSockAddr, Some(CgroupInet4Getpeername);
    "cgroup/getpeername6": Cgroup, CgroupSockAddr, Some(CgroupInet6Getpeername);
    "cgroup/getpeername_unix": Cgroup, CgroupSockAddr, Some(CgroupUnixGetpeername);
    "cgroup/getsockname4": Cgroup, CgroupSockAddr, Some(CgroupInet4Getsockname);
    "cgroup/getsockname6": Cgroup, CgroupSockAddr, Some(CgroupInet6Getsockname);
    "cgroup/getsockname_unix": Cgroup, CgroupSockAddr, Some(CgroupUnixGetsockname);
    "cgroup/getsockopt": Cgroup, CgroupSockopt, Some(CgroupGetsockopt);
    "cgroup/post_bind4": Cgroup, CgroupSock, Some(CgroupInet4PostBind);
    "cgroup/post_bind6": Cgroup, CgroupSock, Some(CgroupInet6PostBind);
    "cgroup/recvmsg4": Cgroup, CgroupSockAddr, Some(CgroupUdp4Recvmsg);
    "cgroup/recvmsg6": Cgroup, CgroupSockAddr, Some(CgroupUdp6Recvmsg);
    "cgroup/recvmsg_unix": Cgroup, CgroupSockAddr, Some(CgroupUnixRecvmsg);
    "cgroup/sendmsg4": Cgroup, CgroupSockAddr, Some(CgroupUdp4Sendmsg);
    "cgroup/sendmsg6": Cgroup, CgroupSockAddr, Some(CgroupUdp6Sendmsg);
    "cgroup/sendmsg_unix": Cgroup, CgroupSockAddr, Some(CgroupUnixSendmsg);
    "cgroup/setsockopt": Cgroup, CgroupSockopt, Some(CgroupSetsockopt);
    "cgroup/skb": Cgroup, CgroupSkb, None;
    "cgroup/sock": Cgroup, CgroupSock, Some(CgroupInetSockCreate);
    "cgroup/sock_create": Cgroup, CgroupSock, Some(CgroupInetSockCreate);
    "cgroup/sock_release": Cgroup, CgroupSock, Some(CgroupInetSockRelease);
    "cgroup/sysctl": Cgroup, CgroupSysctl, Some(CgroupSysctl);
    "cgroup_skb/egress": Cgroup, CgroupSkb, Some(CgroupInetEgress);
    "cgroup_skb/ingress": Cgroup, CgroupSkb, Some(CgroupInetIngress);
    "lsm_cgroup": Cgroup, Lsm, Some(LsmCgroup), TARGET;
    "sockops": Cgroup, SockOps, Some(CgroupSockOps);
    "freplace": Extension, Ext, None, TARGET;
    "iter": Iterator, Tracing, Some(TraceIter), TARGET;
    "iter.s": Iterator, Tracing, Some(TraceIter), TARGET, SLEEPS;
    "kprobe": Kprobe, Kprobe, None, TARGET;
    "kretprobe": Kprobe, Kprobe, None, TARGET, RETURNS;
    "kprobe.multi": KprobeMulti, Kprobe, Some(TraceKprobeMulti), TARGET;
    "kprobe.session": KprobeMulti, Kprobe, Some(TraceKprobeSession), TARGET;
    "kretprobe.multi": KprobeMulti, Kprobe, Some(TraceKprobeMulti), TARGET, RETURNS;
    "kretsyscall": Ksyscall, Kprobe, None, TARGET, RETURNS;
    "ksyscall": Ksyscall, Kprobe, None, TARGET;
    "flow_dissector": Namespace, FlowDissector, Some(FlowDissector);
    "sk_lookup": Namespace, SkLookup, Some(SkLookup);
    "netfilter": Netfilter, Netfilter, Some(Netfilter);
    "netkit/peer": Netkit, SchedCls, Some(NetkitPeer);
    "netkit/primary": Netkit, SchedCls, Some(NetkitPrimary);
    "action": Other, SchedAct, None;
    "lirc_mode2": Other, LircMode2, Some(LircMode2);
    "lwt_in": Other, LwtIn, None;
    "lwt_out": Other, LwtOut, None;
    "lwt_seg6local": Other, LwtSeg6local, None;
    "lwt_xmit": Other, LwtXmit, None;
    "struct_ops": Other, StructOps, None, TARGET;
    "struct_ops.s": Other, StructOps, None, TARGET, SLEEPS;
    "perf_event": PerfEvent, PerfEvent, None;
    "raw_tp": RawTracepoint, RawTracepoint, None, TARGET;
    "raw_tp.s": RawTracepoint, RawTracepoint, None, TARGET, SLEEPS;
    "raw_tp.w": RawTracepoint, RawTracepointWritable, None, TARGET;
    "raw_tracepoint": RawTracepoint, RawTracepoint, None, TARGET;
    "raw_tracepoint.s": RawTracepoint, RawTracepoint, None, TARGET, SLEEPS;
    "raw_tracepoint.w": RawTracepoint, RawTracepointWritable, None, TARGET;
    "sk_reuseport": Reuseport, SkReuseport, Some(SkReuseportSelect);
    "sk_reuseport/migrate": Reuseport, SkReuseport, Some(SkReuseportSelectOrMigrate);
    "socket": SocketFilter, SocketFilter, None;
    "sk_msg": SocketMap, SkMsg, Some(SkMsgVerdict);
    "sk_skb": SocketMap, SkSkb, None;
    "sk_skb/stream_parser": SocketMap, SkSkb, Some(SkSkbStreamParser);
    "sk_skb/stream_verdict": SocketMap, SkSkb, Some(SkSkbStreamVerdict);
    "sk_skb/verdict": SocketMap, SkSkb, Some(SkSkbVerdict);
    "syscall": Syscall, Syscall, None, SLEEPS;
    "classifier": Tc, SchedCls, None;
    "tc": Tc, SchedCls, None;
    "tc/egress": Tc, SchedCls, Some(TcxEgress);
    "tc/ingress": Tc, SchedCls, Some(TcxIngress);
    "tcx/egress": Tc, SchedCls, Some(TcxEgress);
    "tcx/ingress": Tc, SchedCls, Some(TcxIngress);
    "tp": Tracepoint, Tracepoint, None, TARGET;
    "tp.s": Tracepoint, Tracepoint, None, TARGET, SLEEPS;
    "tracepoint": Tracepoint, Tracepoint, None, TARGET;
    "tracepoint.s": Tracepoint, Tracepoint, None, TARGET, SLEEPS;
    "fentry": Trampoline, Tracing, Some(TraceFentry), TARGET;
    "fentry.s": Trampoline, Tracing, Some(TraceFentry), TARGET, SLEEPS;
    "fexit": Trampoline, Tracing, Some(TraceFexit), TARGET;
    "fexit.s": Trampoline, Tracing, Some(TraceFexit), TARGET, SLEEPS;
    "fmod_ret": Trampoline, Tracing, Some(ModifyReturn), TARGET;
    "fmod_ret.s": Trampoline, Tracing, Some(ModifyReturn), TARGET, SLEEPS;
    "fsession": Trampoline, Tracing, Some(TraceFsession), TARGET;
    "fsession.s": Trampoline, Tracing, Some(TraceFsession), TARGET, SLEEPS;
    "lsm": Trampoline, Lsm, Some(LsmMac), TARGET;
    "lsm.s": Trampoline, Lsm, Some(LsmMac), TARGET, SLEEPS;
    "tp_btf": Trampoline, Tracing, Some(TraceRawTp), TARGET;
    "tp_btf.s": Trampoline, Tracing, Some(TraceRawTp), TARGET, SLEEPS;
    "fentry.multi": TrampolineMulti, Tracing, Some(TraceFentryMulti), TARGET;
    "fentry.multi.s": TrampolineMulti, Tracing, Some(TraceFentryMulti), TARGET, SLEEPS;
    "fexit.multi": TrampolineMulti, Tracing, Some(TraceFexitMulti), TARGET;
    "fexit.multi.s": TrampolineMulti, Tracing, Some(TraceFexitMulti), TARGET, SLEEPS;
    "fsession.multi": TrampolineMulti, Tracing, Some(TraceFsessionMulti), TARGET;
    "fsession.multi.s": TrampolineMulti, Tracing, Some(TraceFsessionMulti), TARGET, SLEEPS;
    "uprobe": Uprobe, Kprobe, None, TARGET;
    "uprobe.s": Uprobe, Kprobe, None, TARGET, SLEEPS;
    "uretprobe": Uprobe, Kprobe, None, TARGET, RETURNS;
    "uretprobe.s": Uprobe, Kprobe, None, TARGET, SLEEPS, RETURNS;
    "uprobe.multi": UprobeMulti, Kprobe, Some(TraceUprobeMulti), TARGET;
    "uprobe.multi.s": UprobeMulti, Kprobe, Some(TraceUprobeMulti), TARGET, SLEEPS;
    "uprobe.session": UprobeMulti, Kprobe, Some(TraceUprobeSession), TARGET;
    "uprobe.session.s": UprobeMulti, Kprobe, Some(TraceUprobeSession), TARGET, SLEEPS;
    "uretprobe.multi": UprobeMulti, Kprobe, Some(TraceUprobeMulti), TARGET, RETURNS;
    "uretprobe.multi.s": UprobeMulti, Kprobe, Some(TraceUprobeMulti), TARGET, SLEEPS, RETURNS;
    "usdt": Usdt, Kprobe, None, TARGET;
    "usdt.s": Usdt, Kprobe, None, TARGET, SLEEPS;
    "xdp": Xdp, Xdp, Some(Xdp);
    "xdp.frags": Xdp, Xdp, Some(Xdp), FRAGMENTS;
    "xdp.frags/cpumap": Xdp, Xdp, Some(XdpCpumap), FRAGMENTS;
    "xdp.frags/devmap": Xdp, Xdp, Some(XdpDevmap), FRAGMENTS;
    "xdp/cpumap": Xdp, Xdp, Some(XdpCpumap);
    "xdp/devmap": Xdp, Xdp, Some(XdpDevmap);
}

impl Section {
    /// The row for a section's whole name, and the target that follows its own.
    pub fn find(name: &str) -> Option<(&'static Self, Option<&str>)> {
        SECTIONS.iter().find_map(|row| match name.strip_prefix(row.name)? {
            "" => Some((row, None)),
            rest => {
                let target = rest.strip_prefix('/').filter(|_| row.traits & TARGET != 0)?;
                Some((row, Some(target).filter(|target| !target.is_empty())))
            }
        })
    }

    /// The flags that its programs are loaded with.
    pub fn load_flags(&self) -> u32 {
        self.traits & (SLEEPS | FRAGMENTS)
    }

    /// Whether its probes are on a function's return.
    pub fn is_return(&self) -> bool {
        self.traits & RETURNS != 0
    }
}

/// Kinds whose names once took any suffix, as in `xdp_pass` and `socket1`. Longer ones first.
const LEGACY: &[(&str, &str)] = &[
    ("xdp_devmap", "xdp/devmap"),
    ("xdp_cpumap", "xdp/cpumap"),
    ("xdp.frags", "xdp.frags"),
    ("xdp", "xdp"),
    ("classifier", "tc"),
    ("tc", "tc"),
    ("socket", "socket"),
    ("sockops", "sockops"),
    ("sk_msg", "sk_msg"),
    ("perf_event", "perf_event"),
];

/// Today's name for `section`.
pub fn current_name(section: &str) -> &str {
    // `tcp_retransmit` is no `tc` program.
    let fits = |prefix: &str, rest: &str| prefix != "tc" || !rest.starts_with(char::is_alphabetic);
    let legacy =
        LEGACY.iter().find(|(it, _)| section.strip_prefix(it).is_some_and(|rest| fits(it, rest)));
    legacy.filter(|_| Section::find(section).is_none()).map_or(section, |(_, current)| current)
}

/// The same, but an old name for `tc` keeps its suffix, from which `attach` takes the direction.
pub fn directed_name(section: &str) -> &str {
    let suffix = ["classifier", "tc"].iter().find_map(|prefix| section.strip_prefix(prefix));
    let Some(suffix) = suffix.filter(|it| !it.is_empty() && current_name(section) == "tc") else {
        return current_name(section);
    };
    let says = |word: &str| suffix.split(|c: char| !c.is_alphabetic()).any(|it| it == word);
    match (says("ingress"), says("egress")) {
        (true, false) => "tc/ingress",
        (false, true) => "tc/egress",
        _ => section,
    }
}

/// What a section that is not code holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Definitions of maps.
    Maps,
    /// Tables of operations.
    StructOps,
    /// Variables that programs change.
    Variables,
    /// The same, with a copy for each CPU.
    PerCpu,
    /// Variables that programs only read.
    Constants,
    /// Variables in the object's arena.
    Arena,
}

/// What the section of this name holds, if it is anything that gets loaded.
pub fn storage(name: &str) -> Option<Storage> {
    let is = |start: &str| {
        name.strip_prefix(start).is_some_and(|it| it.is_empty() || it.starts_with('.'))
    };
    Some(match name.trim_start_matches('?') {
        ".maps" => Storage::Maps,
        ".struct_ops" | ".struct_ops.link" => Storage::StructOps,
        ".addr_space.1" => Storage::Arena,
        ".percpu" => Storage::PerCpu,
        _ if is(".data") || is(".bss") => Storage::Variables,
        _ if is(".rodata") => Storage::Constants,
        _ => return None,
    })
}
