//! Attaching programs, and detaching them on drop.

use super::{Fd, Object, flatten, syscall};
use crate::ebpf::attach::{Direction, Hook, XdpMode};
use aya::programs::links::FdLink;
use aya::programs::tc::{self, TcAttachOptions, TcAttachType};
use aya::programs::uprobe::{UProbeAttachLocation, UProbeScope};
use aya::programs::{LinkOrder, Program, ProgramError, SocketFilter};
use aya::util::KernelVersion;
use aya_obj::ProgramSection;
use aya_obj::generated::bpf_attach_type;
use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::num::NonZeroU32;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// Something that detaches its program when it is dropped.
pub(crate) struct Attachment(Box<dyn Pin + Send + Sync>);

impl Attachment {
    pub(crate) fn pin(self, path: &Path) -> io::Result<()> {
        self.0.pin(path)
    }
}

trait Pin {
    fn pin(self: Box<Self>, _path: &Path) -> io::Result<()> {
        Err(io::Error::new(
            io::ErrorKind::Unsupported,
            "this kind of attachment has no link in the kernel",
        ))
    }
}

/// One of aya's links.
struct Aya<L>(L);

impl<L: TryInto<FdLink, Error: std::error::Error + 'static>> Pin for Aya<L> {
    fn pin(self: Box<Self>, path: &Path) -> io::Result<()> {
        self.0.try_into().map_err(flatten)?.pin(path).map(drop).map_err(flatten)
    }
}

impl Pin for Fd {
    fn pin(self: Box<Self>, path: &Path) -> io::Result<()> {
        syscall::pin(&self, path)
    }
}

impl Object {
    pub(crate) fn attach(&self, name: &str, fd: &Fd, hook: &Hook<'_>) -> io::Result<Attachment> {
        if let Hook::Cgroup { folder, section, direction } = *hook {
            // aya cannot pin three of these kinds.
            let cgroup = Fd(File::open(folder)?.into());
            let link = syscall::create_link(fd, &cgroup, cgroup_hook(section, direction)? as u32)?;
            return Ok(Attachment(Box::new(link)));
        }
        if let Hook::Xdp { interface: text, .. }
        | Hook::Tc { interface: text, .. }
        | Hook::RawTracepoint(text)
        | Hook::Kprobe { function: text, .. } = hook
        {
            // aya would panic on a zero byte.
            std::ffi::CString::new(*text)?;
        }
        self.with_program(name, |program| {
            attach(program, hook).map_err(|error| explain(flatten(error), hook))
        })
    }
}

fn attach(program: &mut Program, hook: &Hook<'_>) -> Result<Attachment, ProgramError> {
    macro_rules! link {
        ($program:ident.$method:ident($($argument:expr),*)) => {{
            let id = $program.$method($($argument),*)?;
            Box::new(Aya($program.take_link(id)?))
        }};
    }
    Ok(Attachment(match (program, hook) {
        (Program::Xdp(program), Hook::Xdp { interface, mode }) => {
            let mode = match mode {
                XdpMode::Auto => aya::programs::XdpMode::Default,
                XdpMode::Driver => aya::programs::XdpMode::Driver,
                XdpMode::Generic => aya::programs::XdpMode::Skb,
            };
            link!(program.attach(interface, mode))
        }
        (Program::SchedClassifier(program), Hook::Tc { interface, direction, classic }) => {
            let direction = match direction {
                Direction::Ingress => TcAttachType::Ingress,
                Direction::Egress => TcAttachType::Egress,
            };
            let has_tcx =
                KernelVersion::current().is_ok_and(|it| it >= KernelVersion::new(6, 6, 0));
            let options = if has_tcx && !classic {
                TcAttachOptions::TcxOrder(LinkOrder::default())
            } else {
                // It may be there already. If it is missing still, attaching says so.
                let _ = tc::qdisc_add_clsact(interface);
                TcAttachOptions::Netlink(tc::NlOptions::default())
            };
            link!(program.attach_with_options(interface, direction, options))
        }
        (Program::SocketFilter(program), Hook::Socket(socket)) => {
            Box::new(Filter::attach(program, socket.try_clone_to_owned()?.into())?)
        }
        (Program::TracePoint(program), Hook::Tracepoint { category, name }) => {
            link!(program.attach(category, name))
        }
        (Program::RawTracePoint(program), Hook::RawTracepoint(name)) => {
            link!(program.attach(name))
        }
        (Program::KProbe(program), Hook::Kprobe { function, offset }) => {
            link!(program.attach(function, *offset))
        }
        (Program::UProbe(program), Hook::Uprobe { binary, function, offset, process }) => {
            let scope = process.map_or(UProbeScope::AllProcesses, |id| {
                NonZeroU32::new(id).map_or(UProbeScope::CallingProcess, UProbeScope::OneProcess)
            });
            link!(program.attach(
                UProbeAttachLocation::SymbolOffset(function, *offset),
                binary,
                scope
            ))
        }
        (Program::FEntry(program), Hook::Trampoline) => link!(program.attach()),
        (Program::FExit(program), Hook::Trampoline) => link!(program.attach()),
        (Program::BtfTracePoint(program), Hook::Trampoline) => link!(program.attach()),
        (Program::Lsm(program), Hook::Trampoline) => link!(program.attach()),
        _ => return Err(ProgramError::UnexpectedProgramType),
    }))
}

/// Adds the remedy where the system's error hides it.
fn explain(error: io::Error, hook: &Hook<'_>) -> io::Error {
    let remedy = match hook {
        Hook::Tracepoint { .. } if error.to_string().contains("tracefs not found") => {
            "mount it with `mount -t tracefs tracefs /sys/kernel/tracing`"
        }
        Hook::Kprobe { .. } if !Path::new("/sys/bus/event_source/devices/kprobe").exists() => {
            "this kernel has no kprobes (CONFIG_KPROBES): try `fentry`"
        }
        Hook::Xdp { .. } if error.kind() == io::ErrorKind::ResourceBusy => {
            "the interface has an XDP program already"
        }
        _ => return error,
    };
    io::Error::new(error.kind(), format!("{error}; {remedy}"))
}

fn cgroup_hook(section: &str, direction: Option<Direction>) -> io::Result<bpf_attach_type> {
    use ProgramSection as Section;
    use bpf_attach_type::*;
    let invalid = |reason: &str| io::Error::new(io::ErrorKind::InvalidInput, reason);
    Ok(match (section.parse().map_err(flatten)?, direction) {
        (Section::CgroupSkb { .. }, Some(Direction::Ingress)) => BPF_CGROUP_INET_INGRESS,
        (Section::CgroupSkb { .. }, Some(Direction::Egress)) => BPF_CGROUP_INET_EGRESS,
        (_, Some(_)) => {
            return Err(invalid("this kind of program has no direction: call `attach`"));
        }
        (Section::CgroupSkb { attach_type: Some(hook) }, _) => hook.into(),
        (Section::CgroupSock { attach_type }, _) => attach_type.into(),
        (Section::CgroupSockAddr { attach_type }, _) => attach_type.into(),
        (Section::CgroupSockopt { attach_type }, _) => attach_type.into(),
        (Section::CgroupSysctl, _) => BPF_CGROUP_SYSCTL,
        (Section::CgroupDevice, _) => BPF_CGROUP_DEVICE,
        (Section::SockOps, _) => BPF_CGROUP_SOCK_OPS,
        _ => return Err(invalid("its section names no direction: call `attach_to`")),
    })
}

/// The filter of a socket.
struct Filter {
    socket: Arc<File>,
    inode: u64,
}

/// Each socket's newest filter, by inode: dropping one that was replaced must not remove the new one.
static FILTERS: Mutex<BTreeMap<u64, Weak<File>>> = Mutex::new(BTreeMap::new());

impl Filter {
    fn attach(program: &SocketFilter, socket: File) -> Result<Self, ProgramError> {
        let filter = Self { inode: socket.metadata()?.ino(), socket: Arc::new(socket) };
        let mut filters = FILTERS.lock().unwrap_or_else(PoisonError::into_inner);
        let result = program.attach(&*filter.socket);
        if result.is_ok() {
            filters.insert(filter.inode, Arc::downgrade(&filter.socket));
        }
        drop(filters);
        result.map(|()| filter)
    }
}

impl Pin for Filter {}

impl Drop for Filter {
    fn drop(&mut self) {
        let mut filters = FILTERS.lock().unwrap_or_else(PoisonError::into_inner);
        if filters
            .get(&self.inode)
            .is_some_and(|newest| newest.as_ptr() == Arc::as_ptr(&self.socket))
        {
            filters.remove(&self.inode);
            let _ = SocketFilter::detach(&*self.socket);
        }
    }
}
