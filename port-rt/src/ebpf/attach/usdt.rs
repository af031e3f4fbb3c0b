//! Programs on USDT probes, which read their arguments through libbpf's `<bpf/usdt.bpf.h>`.

use super::binaries::{find, label, regions};
use super::events::attach;
use crate::ebpf::error::Result;
use crate::ebpf::kernel;
use crate::ebpf::link::{Attachment, Link, Undo};
use crate::ebpf::maps::Handle;
use crate::ebpf::program::{Program, kind};
use crate::ebpf::sys::events::{self, Probe};
use crate::ebpf::sys::{self, Fd, commands};
use port_bpf::binary::{self, Binary};
use port_bpf::usdt;
use std::collections::HashMap;
use std::path::Path;
use std::sync::PoisonError;
use std::{fs, io};

impl Program<kind::Usdt> {
    /// Runs it at each site of a probe, such as `libc:setjmp`, in one process or in all.
    pub fn attach_to(
        &self,
        binary: impl AsRef<Path>,
        probe: &str,
        process: Option<u32>,
    ) -> Result<Link> {
        self.hook_named(label(binary.as_ref(), probe, process), |fd| {
            let path = find(binary.as_ref(), process)?;
            let (bytes, name) = (fs::read(&path)?, &commands::c_path(&path)?);
            let binary = Binary::parse(&bytes)?;
            let sites = binary
                .probes
                .iter()
                .filter(|it| probe.split_once(':') == Some((it.provider, it.name)));
            let (mut all, mut entries, has_cookies) =
                (Attachment::default(), HashMap::new(), kernel::has_cookies());
            for site in sites {
                let entry = match entries.get(site.arguments) {
                    Some(entry) => *entry,
                    None => self.describe(binary.machine, site.arguments, &mut all)?,
                };
                entries.insert(site.arguments, entry);
                if let Some(map) = self.own_map(usdt::BY_ADDRESS)?.filter(|_| !has_cookies) {
                    let address =
                        if binary.is_fixed { site.address } else { address(site, &path, process)? };
                    map.update("fill", &address.to_ne_bytes(), &entry.to_ne_bytes(), 0)
                        .map_err(io::Error::other)?;
                }
                let (offset, semaphore) = (site.offset, site.semaphore);
                let event = events::probe(&Probe {
                    in_kernel: false,
                    name,
                    offset,
                    on_return: false,
                    semaphore,
                    process,
                })?;
                all.join(attach(fd, event, if has_cookies { entry.into() } else { 0 })?);
            }
            if entries.is_empty() {
                Err(io::Error::new(io::ErrorKind::NotFound, "it has no such `provider:name`"))
            } else {
                Ok(all)
            }
        })
    }

    /// A map of the header, which a program that reads no argument need not include.
    fn own_map(&self, name: &'static str) -> io::Result<Option<Handle>> {
        let found = self.context.private.iter().find(|it| it.0 == name);
        found.map(|(_, fd)| Handle::new(name, fd.clone())).transpose()
    }

    /// Takes an entry of the header's array for `arguments`, until `attachment` is gone.
    fn describe(
        &self,
        machine: u16,
        arguments: &str,
        attachment: &mut Attachment,
    ) -> io::Result<u32> {
        let Some(map) = self.own_map(usdt::DESCRIPTIONS)? else { return Ok(0) };
        let description = usdt::describe(&self.context.plan.btf, machine, arguments, self.cookie)?;
        let context = self.context.clone();
        let mut taken = self.context.usdt_entries.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = (0..map.shape.max_entries).find(|entry| taken.insert(*entry));
        drop(taken);
        let entry = entry
            .ok_or_else(|| sys::invalid("there are more probes than `BPF_USDT_MAX_SPEC_CNT`"))?;
        attachment.cleanup.push(Undo::new(move || {
            context.usdt_entries.lock().unwrap_or_else(PoisonError::into_inner).remove(&entry);
        }));
        map.update("fill", &entry.to_ne_bytes(), &description, 0).map_err(io::Error::other)?;
        Ok(entry)
    }
}

/// Where a process has a site of a file that may be loaded anywhere.
fn address(site: &binary::Probe<'_>, path: &Path, process: Option<u32>) -> io::Result<u64> {
    let process = process
        .ok_or_else(|| sys::invalid("before Linux 5.15, a library's probes need a process"))?;
    let inode = Fd::open(path)?.inode()?;
    let address = regions(process)?.into_iter().filter(|it| it.inode == inode).find_map(|it| {
        Some(it.addresses.start + site.offset.checked_sub(it.offset)?)
            .filter(|address| it.addresses.contains(address))
    });
    address.ok_or_else(|| sys::invalid("the process has not loaded it"))
}
