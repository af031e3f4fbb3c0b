//! Programs on network interfaces and on netfilter.

use crate::ebpf::error::Result;
use crate::ebpf::folder;
use crate::ebpf::link::{Attachment, Link};
use crate::ebpf::program::{Program, kind};
use crate::ebpf::sys::links::{self, Details};
use crate::ebpf::sys::netlink::{Filter, Socket};
use crate::ebpf::sys::{self, Fd};
use port_bpf::abi::AttachType;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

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

/// Where a program goes among those of a tcx or netkit hook.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Order<'a> {
    /// Before all.
    First,
    /// After all.
    Last,
    /// Just before another.
    Before(&'a Link),
    /// Just after another.
    After(&'a Link),
}

/// The packets that a netfilter program sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Protocol {
    /// IPv4.
    Ipv4 = 2,
    /// IPv6.
    Ipv6 = 10,
}

/// Where on their way it sees them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NetfilterHook {
    /// As they arrive.
    Prerouting,
    /// Before a local socket gets them.
    Input,
    /// As they pass through.
    Forward,
    /// After a local socket has sent them.
    Output,
    /// As they leave.
    Postrouting,
}

impl<K> Program<K> {
    /// `hook` tells this one from the interface's others. `create` also gets the interface's index.
    fn hook_interface(
        &self,
        interface: &str,
        hook: impl fmt::Debug,
        create: impl Fn(&Arc<Fd>, u32, Option<&Path>) -> io::Result<Attachment>,
    ) -> Result<Link> {
        let place = || {
            Ok(format!(
                "{hook:?} {} {}",
                sys::interface_index(interface)?,
                sys::network_namespace()?.inode()?
            ))
        };
        self.hook(interface, place, |fd, site| create(fd, sys::interface_index(interface)?, site))
    }
}

fn link_in_order(
    program: &Fd,
    interface: u32,
    hook: AttachType,
    order: Order<'_>,
) -> io::Result<Attachment> {
    const BEFORE: u32 = 1 << 3;
    const AFTER: u32 = 1 << 4;
    const OF_A_LINK: u32 = 1 << 13;
    let (flags, details) = match order {
        Order::First => (BEFORE, Details::None),
        Order::Last => (0, Details::None),
        Order::Before(link) => (BEFORE | OF_A_LINK, Details::Neighbour(link.only()?)),
        Order::After(link) => (AFTER | OF_A_LINK, Details::Neighbour(link.only()?)),
    };
    links::create_link(program, interface.cast_signed(), hook, flags, details).map(Attachment::link)
}

impl Program<kind::Xdp> {
    /// Runs it on the packets that arrive at an interface.
    pub fn attach(&self, interface: &str) -> Result<Link> {
        self.attach_with(interface, XdpMode::Auto)
    }

    /// The same, in one mode only.
    pub fn attach_with(&self, interface: &str, mode: XdpMode) -> Result<Link> {
        let flags = match mode {
            XdpMode::Auto => 0,
            XdpMode::Generic => 2,
            XdpMode::Driver => 4,
        };
        self.hook_interface(interface, (AttachType::Xdp, mode), |fd, index, _| {
            let attached = match links::create_link(
                fd,
                index.cast_signed(),
                AttachType::Xdp,
                flags,
                Details::None,
            ) {
                Err(error) if sys::is_unsupported(&error) && sys::version() < [5, 9, 0] => {
                    let socket = Socket::open()?;
                    let attached = socket.set_xdp(index, Some(fd), flags);
                    attached.map(|()| {
                        Attachment::until(move || drop(socket.set_xdp(index, None, flags)))
                    })
                }
                link => link.map(Attachment::link),
            };
            attached.map_err(|error| match error.kind() {
                io::ErrorKind::ResourceBusy | io::ErrorKind::AlreadyExists => {
                    sys::within("it has an XDP program already", error)
                }
                _ => error,
            })
        })
    }
}

impl Direction {
    fn tcx(self) -> AttachType {
        if self == Self::Egress { AttachType::TcxEgress } else { AttachType::TcxIngress }
    }
}

impl Program<kind::Tc> {
    /// Runs it on an interface's packets in the direction that its section names. A plain `tc`
    /// stands for those that arrive.
    pub fn attach(&self, interface: &str) -> Result<Link> {
        let direction = match self.spec.section {
            "tc" | "classifier" | "tc/ingress" | "tcx/ingress" => Direction::Ingress,
            "tc/egress" | "tcx/egress" => Direction::Egress,
            _ => return Err(self.undirected("direction")),
        };
        self.attach_to(interface, direction)
    }

    /// Runs it on an interface's packets, through tcx from Linux 6.6 and as a classic filter before.
    pub fn attach_to(&self, interface: &str, direction: Direction) -> Result<Link> {
        self.hook_interface(interface, direction.tcx(), |fd, index, site| {
            match link_in_order(fd, index, direction.tcx(), Order::Last) {
                Err(error) if sys::is_unsupported(&error) => {
                    self.add_filter(fd, index, direction, site)
                }
                link => link,
            }
        })
    }

    /// The same through tcx only, at a place among the interface's other programs.
    pub fn attach_ordered(
        &self,
        interface: &str,
        direction: Direction,
        order: Order<'_>,
    ) -> Result<Link> {
        self.hook_interface(interface, direction.tcx(), |fd, index, _| {
            link_in_order(fd, index, direction.tcx(), order)
        })
    }

    /// Adds it as a classic filter, which `tc filter` lists, and the `clsact` qdisc if need be.
    pub fn attach_classic(&self, interface: &str, direction: Direction) -> Result<Link> {
        self.hook_interface(interface, direction, |fd, index, site| {
            self.add_filter(fd, index, direction, site)
        })
    }

    fn add_filter(
        &self,
        program: &Fd,
        interface: u32,
        direction: Direction,
        site: Option<&Path>,
    ) -> io::Result<Attachment> {
        let (socket, egress) = (Socket::open()?, direction == Direction::Egress);
        if let Some(site) = site {
            socket.set_filter(folder::filter(site, interface, egress)?, program, self.name())?;
            return Ok(Attachment::default());
        }
        let filter = socket.set_filter(
            Filter { interface, egress, priority: 0, handle: 0 },
            program,
            self.name(),
        )?;
        Ok(Attachment::until(move || drop(socket.remove_filter(filter))))
    }
}

impl Program<kind::Netkit> {
    /// Runs it on what the end that its section names sends. `interface` is the pair's primary.
    pub fn attach(&self, interface: &str) -> Result<Link> {
        self.attach_ordered(interface, Order::Last)
    }

    /// The same, at a place among that end's other programs.
    pub fn attach_ordered(&self, interface: &str, order: Order<'_>) -> Result<Link> {
        let hook = self.plan().section.attach_type.unwrap_or(AttachType::NetkitPrimary);
        self.hook_interface(interface, hook, |fd, index, _| link_in_order(fd, index, hook, order))
    }
}

impl Program<kind::Netfilter> {
    /// Runs it in the calling thread's network namespace. A lower priority goes first, and no two may be equal.
    pub fn attach(&self, protocol: Protocol, hook: NetfilterHook, priority: i32) -> Result<Link> {
        let label = format!("{protocol:?} {hook:?} {priority}");
        let place = || Ok(format!("{label} {}", sys::network_namespace()?.inode()?));
        self.hook(&label, place, |fd, site| {
            let details =
                Details::Netfilter { family: protocol as u32, hook: hook as u32, priority };
            let create = || {
                links::create_link(fd, 0, AttachType::Netfilter, 0, details).map(Attachment::link)
            };
            create().map_err(|error| match error.kind() {
                io::ErrorKind::ResourceBusy if site.is_some() => sys::within(
                    "the kernel cannot replace a netfilter program: attach at another priority",
                    error,
                ),
                _ => error,
            })
        })
    }
}
