//! Loaded programs, and running them without attaching them.

use super::sys::{self, Fd, Object};
use super::{Error, Result, raw};
use std::fmt;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// What a [`Program`] attaches to, which decides the arguments of its `attach`.
pub mod kind {
    macro_rules! kinds {
        ($($name:ident: $doc:literal,)*) => {$(
            #[doc = $doc]
            #[derive(Debug)]
            pub enum $name {}
        )*};
    }

    kinds! {
        Xdp: "`xdp`: a network interface, before its driver builds a packet.",
        Tc: "`tc` and `tcx`: a network interface's traffic control.",
        SocketFilter: "`socket`: one socket.",
        Tracepoint: "`tracepoint` and `tp`.",
        RawTracepoint: "`raw_tracepoint` and `raw_tp`.",
        Kprobe: "`kprobe` and `kretprobe`: a function of the kernel.",
        Uprobe: "`uprobe` and `uretprobe`: a function of a program or a library.",
        Trampoline: "`fentry`, `fexit`, `tp_btf` and `lsm`: what was named at loading.",
        Cgroup: "`cgroup`, `cgroup_skb` and `sockops`: a control group.",
        Other: "Any other kind, which attaches through aya's handle.",
    }
}

/// An eBPF program of some [`kind`].
pub struct Program<K> {
    pub(super) spec: &'static raw::Program,
    pub(super) object: Arc<Object>,
    fd: Option<Arc<Fd>>,
    kind: PhantomData<fn() -> K>,
}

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
        spec: &'static raw::Program,
        object: Arc<Object>,
        fd: Option<Arc<Fd>>,
    ) -> Self {
        Self { spec, object, fd, kind: PhantomData }
    }

    /// The function's name.
    pub fn name(&self) -> &'static str {
        self.spec.name
    }

    /// False if it was skipped, or is optional and was not enabled.
    pub fn is_loaded(&self) -> bool {
        self.fd.is_some()
    }

    pub(super) fn fd(&self) -> Result<&Fd> {
        self.fd.as_deref().ok_or(Error::NotLoaded { program: self.name() })
    }

    /// Runs it once in the kernel on `packet`, which starts with an Ethernet header.
    pub fn test_run(&self, packet: &[u8]) -> Result<TestRun> {
        self.test_run_with(TestOptions { packet, ..TestOptions::default() })
    }

    /// Runs it in the kernel, with a context or repeatedly.
    pub fn test_run_with(&self, options: TestOptions<'_>) -> Result<TestRun> {
        const ETHERNET_HEADER: usize = 14;
        let run = sys::test_run(self.fd()?, &options).map_err(|cause| {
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
    pub fn pin(&self, path: impl AsRef<Path>) -> Result<()> {
        let action =
            || format!("pin the program `{}` at `{}`", self.name(), path.as_ref().display());
        sys::pin(self.fd()?, path.as_ref()).map_err(|cause| Error::during(action(), cause))
    }

    /// Lends aya's handle, for whatever Port has no method for.
    #[cfg(target_os = "linux")]
    pub fn with_aya<R>(&self, action: impl FnOnce(&mut aya::programs::Program) -> R) -> Result<R> {
        let lent = self.object.with_program(self.name(), |program| Ok(action(program)));
        lent.map_err(|cause| Error::during(format!("find the program `{}`", self.name()), cause))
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
