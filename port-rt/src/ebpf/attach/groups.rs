//! Programs on what a descriptor names: a control group, a namespace, a socket or a map of sockets.

use super::network::Direction;
use crate::ebpf::error::{Error, Result};
use crate::ebpf::link::{Attachment, Link};
use crate::ebpf::maps::{FromHandle, SocketMap};
use crate::ebpf::program::{Program, kind};
use crate::ebpf::sys::commands;
use crate::ebpf::sys::links::{self, Details};
use crate::ebpf::sys::{self, AsFd, Fd};
use port_bpf::abi::{AttachType, ProgramType};
use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// Makes a link or, in a kernel that has none for this hook, attaches with `flags`.
fn link_or_attach(
    program: &Arc<Fd>,
    target: Arc<Fd>,
    hook: AttachType,
    flags: i32,
) -> io::Result<Attachment> {
    match links::create_link(program, target.number(), hook, 0, Details::None) {
        Err(error) if sys::is_unsupported(&error) => {
            let program = program.clone();
            links::attach(&program, &target, hook, flags)?;
            Ok(Attachment::until(move || drop(links::detach(&program, &target, hook))))
        }
        link => link.map(Attachment::link),
    }
}

impl<K> Program<K> {
    fn own_hook(&self) -> Result<AttachType> {
        self.plan().section.attach_type.ok_or_else(|| {
            Error::invalid(
                format!("attach `{}`", self.name()),
                format!("its section `{}` names no hook", self.spec.section),
            )
        })
    }

    /// `open` gives the target, which its inode tells from others.
    fn hook_file(
        &self,
        label: impl std::fmt::Display,
        open: impl Fn() -> io::Result<Fd>,
        hook: AttachType,
        flags: i32,
    ) -> Result<Link> {
        let place = || Ok(format!("{hook:?} {}", open()?.inode()?));
        self.hook(label, place, |fd, _| link_or_attach(fd, Arc::new(open()?), hook, flags))
    }
}

impl Program<kind::Cgroup> {
    /// Runs it for the processes of a control group, which is a folder of the cgroup2 file system.
    pub fn attach(&self, cgroup: impl AsRef<Path>) -> Result<Link> {
        let hook = self.plan().section.attach_type.ok_or_else(|| self.undirected("direction"))?;
        self.attach_in(cgroup.as_ref(), hook)
    }

    /// The same for a `cgroup/skb` program, whose section names no direction.
    pub fn attach_to(&self, cgroup: impl AsRef<Path>, direction: Direction) -> Result<Link> {
        if self.plan().section.program_type != ProgramType::CgroupSkb {
            let reason = "this kind of program has no direction: call `attach`";
            return Err(Error::invalid(format!("attach `{}`", self.name()), reason));
        }
        let is_egress = direction == Direction::Egress;
        self.attach_in(
            cgroup.as_ref(),
            if is_egress { AttachType::CgroupInetEgress } else { AttachType::CgroupInetIngress },
        )
    }

    fn attach_in(&self, folder: &Path, hook: AttachType) -> Result<Link> {
        const BESIDE_OTHERS: i32 = 2;
        self.hook_file(folder.display(), || Fd::open(folder), hook, BESIDE_OTHERS)
    }
}

impl Program<kind::Namespace> {
    /// Runs it in the network namespace of the calling thread.
    pub fn attach(&self) -> Result<Link> {
        self.hook_file("this network namespace", sys::network_namespace, self.own_hook()?, 0)
    }

    /// Runs it in a network namespace, such as an open `/run/netns/NAME`.
    pub fn attach_to(&self, namespace: impl AsFd) -> Result<Link> {
        self.hook_file("the network namespace", || Fd::duplicate(&namespace), self.own_hook()?, 0)
    }
}

impl Program<kind::Other> {
    /// Runs a `lirc_mode2` program on an open infrared device.
    pub fn attach_to(&self, device: impl AsFd) -> Result<Link> {
        self.hook_file("the device", || Fd::duplicate(&device), self.own_hook()?, 0)
    }
}

impl Program<kind::SocketMap> {
    /// Runs it on the sockets that are put into a map from now on.
    pub fn attach<K>(&self, map: &SocketMap<K>) -> Result<Link> {
        let (map, hook) = (map.handle(), self.own_hook()?);
        let place = || Ok(format!("{hook:?} {}", commands::map_info(&map.fd)?.id));
        self.hook(map.name, place, |fd, _| link_or_attach(fd, map.fd.clone(), hook, 0))
    }
}

/// Each socket's newest program: dropping the link of one that was replaced must not remove the new one.
static NEWEST: Mutex<BTreeMap<(u64, bool), Weak<Fd>>> = Mutex::new(BTreeMap::new());

fn set_socket_program(program: &Fd, socket: impl AsFd, for_group: bool) -> io::Result<Attachment> {
    let socket = Arc::new(Fd::duplicate(socket)?);
    let key = (socket.inode()?, for_group);
    let mut newest = NEWEST.lock().unwrap_or_else(PoisonError::into_inner);
    socket.set_socket_program(for_group, Some(program))?;
    newest.insert(key, Arc::downgrade(&socket));
    Ok(Attachment::until(move || {
        let mut newest = NEWEST.lock().unwrap_or_else(PoisonError::into_inner);
        if newest.get(&key).is_some_and(|it| it.as_ptr() == Arc::as_ptr(&socket)) {
            newest.remove(&key);
            let _ = socket.set_socket_program(for_group, None);
        }
    }))
}

impl Program<kind::SocketFilter> {
    /// Filters what a socket receives, in place of any earlier filter. The link holds the socket open.
    pub fn attach(&self, socket: impl AsFd) -> Result<Link> {
        self.hook_briefly("the socket", |fd| set_socket_program(fd, &socket, false))
    }
}

impl Program<kind::Reuseport> {
    /// Chooses among the sockets that share a port with `socket`. The link holds the socket open.
    pub fn attach(&self, socket: impl AsFd) -> Result<Link> {
        self.hook_briefly("the socket", |fd| set_socket_program(fd, &socket, true))
    }
}
