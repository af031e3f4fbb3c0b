//! Tables of operations, by which programs implement part of the kernel.

use super::handle::{Extra, Handle, plain_map};
use crate::ebpf::error::Result;
use crate::ebpf::link::{Attachment, Link};
use crate::ebpf::sys;
use crate::ebpf::sys::links::{self, Details};
use port_bpf::abi::{AttachType, map_flag};

/// A variable of `.struct_ops` or `.struct_ops.link`, such as a TCP congestion control.
#[derive(Debug)]
pub struct StructOps(Handle);

plain_map!(StructOps);

impl StructOps {
    /// Gives the table to the kernel, until the link is dropped. It can be done once.
    ///
    /// Only the link of one in `.struct_ops.link` can be pinned, and goes if the process is killed.
    pub fn register(&self) -> Result<Link> {
        let (map, failure) = (self.0.clone(), self.0.failure("register"));
        let Extra::Table(table) = &self.0.extra else {
            return Err(failure(sys::invalid("its programs are not loaded")));
        };
        map.update("register", &[0; 4], &table.0, 0)?;
        let attachment = match map.shape.flags & map_flag::LINK {
            0 => Attachment::until(move || drop(map.delete(&[0; 4]))),
            _ => Attachment::link(
                links::create_link(&map.fd, 0, AttachType::StructOps, 0, Details::None)
                    .map_err(failure)?,
            ),
        };
        Ok(Link::new(attachment, self.0.name, self.0.fd.clone(), Vec::new()))
    }
}
