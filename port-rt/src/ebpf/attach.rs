//! Attaching each kind of program.

use super::sys::{Attachment, Object};
use super::{Error, Program, Result, kind};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

/// Where a program goes.
#[derive(Debug)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux attaches"))]
pub(super) enum Hook<'a> {
    Xdp {
        interface: &'a str,
        mode: XdpMode,
    },
    Tc {
        interface: &'a str,
        direction: Direction,
        classic: bool,
    },
    #[cfg(target_os = "linux")]
    Socket(std::os::fd::BorrowedFd<'a>),
    Tracepoint {
        category: &'a str,
        name: &'a str,
    },
    RawTracepoint(&'a str),
    Kprobe {
        function: &'a str,
        offset: u64,
    },
    Uprobe {
        binary: &'a Path,
        function: &'a str,
        offset: u64,
        process: Option<u32>,
    },
    Trampoline,
    Cgroup {
        folder: &'a Path,
        section: &'a str,
        direction: Option<Direction>,
    },
}

/// Which way packets go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Direction {
    /// In.
    Ingress,
    /// Out.
    Egress,
}

/// Who runs an XDP program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum XdpMode {
    /// The driver if it can, and otherwise the kernel's generic path.
    #[default]
    Auto,
    /// The driver.
    Driver,
    /// The generic path, which works on any interface.
    Generic,
}

/// An attached program. Dropping it detaches the program.
#[must_use = "dropping a link detaches its program"]
pub struct Link {
    attachment: Attachment,
    program: &'static str,
    /// Tail calls stop working when the last descriptor of their map closes.
    _object: Arc<Object>,
}

impl Link {
    /// Keeps the program attached after this process, until `path` in a BPF file system is removed.
    ///
    /// Socket filters and classic tc filters have no link in the kernel, and cannot be pinned.
    pub fn pin(self, path: impl AsRef<Path>) -> Result<()> {
        let action = format!("pin the link of `{}` at `{}`", self.program, path.as_ref().display());
        self.attachment.pin(path.as_ref()).map_err(|cause| Error::during(action, cause))
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Link").field(&self.program).finish()
    }
}

impl<K> Program<K> {
    fn hook(&self, place: impl fmt::Display, hook: &Hook<'_>) -> Result<Link> {
        let (program, _object) = (self.name(), self.object.clone());
        let attachment = self.object.attach(program, self.fd()?, hook);
        let failed = |cause| Error::during(format!("attach `{program}` to `{place}`"), cause);
        Ok(Link { attachment: attachment.map_err(failed)?, program, _object })
    }

    /// What `parse` makes of the target in the section's name.
    fn section_target<T>(&self, parse: impl FnOnce(&'static str) -> Option<T>) -> Result<T> {
        self.spec.target().and_then(parse).ok_or_else(|| {
            let reason =
                format!("its section `{}` names no target: call `attach_to`", self.spec.section);
            Error::invalid(format!("attach `{}`", self.name()), reason)
        })
    }
}

/// Splits `function+0x10`.
fn with_offset(target: &str) -> Option<(&str, u64)> {
    let (function, offset) = target.split_once('+').unwrap_or((target, "0"));
    let (digits, radix) = offset.strip_prefix("0x").map_or((offset, 10), |digits| (digits, 16));
    Some((function, u64::from_str_radix(digits, radix).ok()?))
}

impl Program<kind::Xdp> {
    /// Runs it on the packets that arrive at an interface.
    pub fn attach(&self, interface: &str) -> Result<Link> {
        self.attach_with(interface, XdpMode::Auto)
    }

    /// The same, in one mode only.
    pub fn attach_with(&self, interface: &str, mode: XdpMode) -> Result<Link> {
        self.hook(interface, &Hook::Xdp { interface, mode })
    }
}

impl Program<kind::Tc> {
    /// Runs it on an interface's packets in the direction that its section names. A plain `tc`
    /// stands for those that arrive.
    pub fn attach(&self, interface: &str) -> Result<Link> {
        let direction = match self.spec.section {
            "tc" | "classifier" | "tc/ingress" | "tcx/ingress" => Direction::Ingress,
            "tc/egress" | "tcx/egress" => Direction::Egress,
            section => {
                let reason =
                    format!("its section `{section}` names no direction: call `attach_to`");
                return Err(Error::invalid(format!("attach `{}`", self.name()), reason));
            }
        };
        self.attach_to(interface, direction)
    }

    /// Runs it on an interface's packets, through tcx from Linux 6.6 and as a classic filter before.
    pub fn attach_to(&self, interface: &str, direction: Direction) -> Result<Link> {
        self.hook(interface, &Hook::Tc { interface, direction, classic: false })
    }

    /// Adds it as a classic filter, which `tc filter` lists, and the `clsact` qdisc if need be.
    pub fn attach_classic(&self, interface: &str, direction: Direction) -> Result<Link> {
        self.hook(interface, &Hook::Tc { interface, direction, classic: true })
    }
}

impl Program<kind::SocketFilter> {
    /// Filters what a socket receives, in place of any earlier filter. The link holds the socket open.
    #[cfg(target_os = "linux")]
    pub fn attach(&self, socket: impl std::os::fd::AsFd) -> Result<Link> {
        self.hook("the socket", &Hook::Socket(socket.as_fd()))
    }
}

impl Program<kind::Tracepoint> {
    /// Runs it at the tracepoint that its section names, as in `tp/syscalls/sys_enter_openat`.
    pub fn attach(&self) -> Result<Link> {
        let (category, name) = self.section_target(|target| target.split_once('/'))?;
        self.attach_to(category, name)
    }

    /// Runs it at a tracepoint.
    pub fn attach_to(&self, category: &str, name: &str) -> Result<Link> {
        self.hook(format_args!("{category}/{name}"), &Hook::Tracepoint { category, name })
    }
}

impl Program<kind::RawTracepoint> {
    /// Runs it at the tracepoint that its section names, as in `raw_tp/sys_enter`.
    pub fn attach(&self) -> Result<Link> {
        self.attach_to(self.section_target(Some)?)
    }

    /// Runs it at a tracepoint.
    pub fn attach_to(&self, name: &str) -> Result<Link> {
        self.hook(name, &Hook::RawTracepoint(name))
    }
}

impl Program<kind::Kprobe> {
    /// Runs it at the function that its section names, as in `kprobe/do_unlinkat`.
    pub fn attach(&self) -> Result<Link> {
        let (function, offset) = self.section_target(with_offset)?;
        self.hook(function, &Hook::Kprobe { function, offset })
    }

    /// Runs it at a function of the kernel.
    pub fn attach_to(&self, function: &str) -> Result<Link> {
        self.hook(function, &Hook::Kprobe { function, offset: 0 })
    }
}

impl Program<kind::Uprobe> {
    /// Runs it in every process at what its section names, as in `uprobe/libc.so.6:malloc`.
    pub fn attach(&self) -> Result<Link> {
        self.attach_by_section(None)
    }

    /// The same, in one process.
    pub fn attach_in(&self, process: u32) -> Result<Link> {
        self.attach_by_section(Some(process))
    }

    /// Runs it at a function of a program or a library, in one process or in all.
    pub fn attach_to(
        &self,
        binary: impl AsRef<Path>,
        function: &str,
        process: Option<u32>,
    ) -> Result<Link> {
        self.hook(function, &Hook::Uprobe { binary: binary.as_ref(), function, offset: 0, process })
    }

    fn attach_by_section(&self, process: Option<u32>) -> Result<Link> {
        let (binary, (function, offset)) = self.section_target(|target| {
            let (binary, function) = target.rsplit_once(':')?;
            Some((Path::new(binary), with_offset(function)?))
        })?;
        self.hook(function, &Hook::Uprobe { binary, function, offset, process })
    }
}

impl Program<kind::Trampoline> {
    /// Runs it at what its section, or the builder's `target`, named.
    pub fn attach(&self) -> Result<Link> {
        self.hook(self.spec.section, &Hook::Trampoline)
    }
}

impl Program<kind::Cgroup> {
    /// Runs it for the processes of a control group, which is a folder of the cgroup2 file system.
    pub fn attach(&self, cgroup: impl AsRef<Path>) -> Result<Link> {
        self.attach_in(cgroup.as_ref(), None)
    }

    /// The same for a `cgroup/skb` program, whose section names no direction.
    pub fn attach_to(&self, cgroup: impl AsRef<Path>, direction: Direction) -> Result<Link> {
        self.attach_in(cgroup.as_ref(), Some(direction))
    }

    fn attach_in(&self, folder: &Path, direction: Option<Direction>) -> Result<Link> {
        self.hook(folder.display(), &Hook::Cgroup { folder, section: self.spec.section, direction })
    }
}
