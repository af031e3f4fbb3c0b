//! Loaded programs, and running them without attaching them.

use super::context::{self, Context};
use super::error::{Error, Result};
use super::spec;
use super::sys::{self, Fd, commands};
use bytemuck::Pod;
use port_bpf::plan;
use std::fmt;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// What a [`Program`] attaches to, which decides the arguments of its `attach`.
pub mod kind {
    macro_rules! kinds {
        ($($name:ident $(($cookie:ident))?: $doc:literal,)*) => {$(
            #[doc = $doc]
            #[derive(Debug)]
            pub enum $name {}
            $(impl $cookie for $name {})?
        )*};
    }

    /// The kinds whose programs can call `bpf_get_attach_cookie`.
    pub trait TakesCookie {}

    kinds! {
        Xdp: "`xdp`: a network interface, before its driver builds a packet.",
        Tc: "`tc` and `tcx`: a network interface's traffic control.",
        Netkit: "`netkit`: one end of a netkit pair.",
        Netfilter: "`netfilter`: one of netfilter's hooks.",
        Namespace: "`sk_lookup` and `flow_dissector`: a network namespace.",
        SocketFilter: "`socket`: one socket.",
        Reuseport: "`sk_reuseport`: a group of sockets with `SO_REUSEPORT`.",
        SocketMap: "`sk_msg` and `sk_skb`: the sockets of a map.",
        Cgroup: "`cgroup`, `cgroup_skb`, `sockops` and `lsm_cgroup`: a control group.",
        Tracepoint(TakesCookie): "`tracepoint` and `tp`.",
        RawTracepoint(TakesCookie): "`raw_tracepoint` and `raw_tp`.",
        Kprobe(TakesCookie): "`kprobe` and `kretprobe`: a function of the kernel.",
        KprobeMulti(TakesCookie): "`kprobe.multi` and `kprobe.session`: many functions of the kernel.",
        Ksyscall(TakesCookie): "`ksyscall` and `kretsyscall`: a system call.",
        Uprobe(TakesCookie): "`uprobe` and `uretprobe`: a function of a program or a library.",
        UprobeMulti(TakesCookie): "`uprobe.multi` and `uprobe.session`: many such functions.",
        Usdt(TakesCookie): "`usdt`: a probe that a program or a library declares.",
        Trampoline(TakesCookie): "`fentry`, `fexit`, `fmod_ret`, `fsession`, `tp_btf` and `lsm`: what was named at loading.",
        TrampolineMulti(TakesCookie): "`fentry.multi` and its kin: many functions of the kernel.",
        PerfEvent(TakesCookie): "`perf_event`: a timer or a counter.",
        Extension: "`freplace`: a function of another program.",
        Iterator: "`iter`: a walk over the kernel's objects, which the process reads.",
        Syscall: "`syscall`: nothing, since the process runs it.",
        Other: "`struct_ops`, which its table attaches; `lirc_mode2`; and `action` and `lwt_*`, which `tc` and `ip` take from a pin.",
    }
}

/// An eBPF program of some [`kind`].
///
/// The descriptor of one that is not loaded is a stand-in, which the kernel refuses as a program.
///
/// ```
/// use port_rt::ebpf::{Link, Program, Result, kind};
///
/// // From `SEC("xdp") int filter(struct xdp_md *packet)`.
/// fn try_then_attach(filter: &Program<kind::Xdp>) -> Result<Link> {
///     const XDP_PASS: u32 = 2;
///     assert_eq!(filter.test_run(&[0; 60])?.return_value, XDP_PASS);
///     filter.attach("eth0")
/// }
/// ```
pub struct Program<K> {
    pub(super) spec: &'static spec::Program,
    pub(super) context: Arc<Context>,
    /// Its place in the plan.
    index: usize,
    fd: Arc<Fd>,
    is_loaded: bool,
    pub(super) cookie: u64,
    kind: PhantomData<fn() -> K>,
}

sys::descriptor!(Program<K>, |program| program.fd);

/// The input of [`Program::test_run_with`].
#[derive(Clone, Copy, Debug, Default)]
pub struct TestOptions<'a> {
    /// The packet, from its Ethernet header on.
    pub packet: &'a [u8],
    /// The bytes of the program's context, such as a `__sk_buff` or a raw tracepoint's arguments.
    pub context: &'a [u8],
    /// How often to run it; 0 is once.
    pub repeat: u32,
}

/// What a test run gave.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TestRun {
    /// What the program returned.
    pub return_value: u32,
    /// The mean time of one run, as the kernel measured it.
    pub duration: Duration,
    /// The packet as the program left it.
    pub packet: Vec<u8>,
}

impl<K> Program<K> {
    pub(super) fn new(
        spec: &'static spec::Program,
        context: Arc<Context>,
        index: usize,
        fd: Arc<Fd>,
        is_loaded: bool,
    ) -> Self {
        Self { spec, context, index, fd, is_loaded, cookie: 0, kind: PhantomData }
    }

    #[doc(hidden)]
    pub fn cast<L>(&self) -> Program<L> {
        let program = Program::new(
            self.spec,
            self.context.clone(),
            self.index,
            self.fd.clone(),
            self.is_loaded,
        );
        Program { cookie: self.cookie, ..program }
    }

    /// The function's name.
    pub fn name(&self) -> &'static str {
        self.spec.name
    }

    /// False if it was skipped, or is optional and was not enabled.
    pub fn is_loaded(&self) -> bool {
        self.is_loaded
    }

    pub(super) fn fd(&self) -> Result<&Arc<Fd>> {
        if self.is_loaded { Ok(&self.fd) } else { Err(Error::NotLoaded { program: self.name() }) }
    }

    pub(super) fn plan(&self) -> &plan::Program {
        &self.context.plan.programs[self.index]
    }

    /// The program arrays that must live while it runs: all, since a tail call may lead to any.
    pub(super) fn arrays(&self) -> &[(String, Arc<Fd>)] {
        if self.plan().makes_tail_calls() { &self.context.arrays } else { &[] }
    }

    /// Runs it once in the kernel on `packet`, which starts with an Ethernet header.
    pub fn test_run(&self, packet: &[u8]) -> Result<TestRun> {
        self.test_run_with(TestOptions { packet, ..TestOptions::default() })
    }

    /// Runs it in the kernel, with a context or repeatedly.
    pub fn test_run_with(&self, options: TestOptions<'_>) -> Result<TestRun> {
        const ETHERNET_HEADER: usize = 14;
        let run = commands::test_run(
            self.fd()?,
            options.packet,
            &mut options.context.to_vec(),
            options.repeat,
        );
        let run = run.map_err(|cause| {
            let action = format!("test the program `{}`", self.name());
            match options.packet.len() {
                length @ 0..ETHERNET_HEADER
                    if options.context.is_empty()
                        && cause.kind() == std::io::ErrorKind::InvalidInput =>
                {
                    Error::invalid(
                        action,
                        format!("the packet has {length} bytes, less than an Ethernet header"),
                    )
                }
                _ => Error::during(action, cause),
            }
        });
        run.map(|(return_value, duration, packet)| TestRun { return_value, duration, packet })
    }

    /// Keeps it loaded under `path`, in a BPF file system.
    ///
    /// If it makes tail calls, each program array is pinned too, at `path` followed by `_` and its name.
    pub fn pin(&self, path: impl AsRef<Path>) -> Result<()> {
        let action =
            || format!("pin the program `{}` at `{}`", self.name(), path.as_ref().display());
        context::pin_with_arrays(self.fd()?, path.as_ref(), self.arrays())
            .map_err(|cause| Error::during(action(), cause))
    }
}

impl<K: kind::TakesCookie> Program<K> {
    /// The same program, whose attachments give `cookie` to `bpf_get_attach_cookie` or `bpf_usdt_cookie`.
    #[must_use]
    pub fn with_cookie(&self, cookie: u64) -> Self {
        Self { cookie, ..self.cast() }
    }
}

impl Program<kind::Syscall> {
    /// Runs it on `context`, which it may change, and gives what it returned. `&mut ()` is no context.
    pub fn run(&self, context: &mut impl Pod) -> Result<u32> {
        let run = commands::test_run(self.fd()?, &[], bytemuck::bytes_of_mut(context), 0);
        run.map(|it| it.0)
            .map_err(|cause| Error::during(format!("run the program `{}`", self.name()), cause))
    }
}

impl<K> fmt::Debug for Program<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, section, loaded) = (self.name(), self.spec.section, self.is_loaded());
        f.debug_struct("Program")
            .field("name", &name)
            .field("section", &section)
            .field("loaded", &loaded)
            .finish()
    }
}
