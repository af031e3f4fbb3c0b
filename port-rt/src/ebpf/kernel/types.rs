//! The kernel's BTF and its modules', each read when it is first needed.

use crate::ebpf::sys::commands::{self, Object};
use crate::ebpf::sys::{self, Fd, Mapping};
use port_bpf::binary::Binary;
use port_bpf::btf::{Btf, Kind, Type};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::{fs, io};

const SYSFS: &str = "/sys/kernel/btf/vmlinux";

#[derive(Debug, Default)]
pub(crate) struct KernelTypes {
    own: OnceLock<Arc<Btf>>,
    modules: OnceLock<Vec<Module>>,
}

#[derive(Debug)]
pub(crate) struct Module {
    pub(crate) name: String,
    pub(crate) fd: Fd,
    pub(crate) btf: Btf,
}

/// A type of the kernel or of a module.
#[derive(Clone, Copy)]
pub(crate) struct Found<'a> {
    pub(crate) btf: &'a Btf,
    pub(crate) ty: Type<'a>,
    /// The module's place in [`KernelTypes::modules`], and its descriptor.
    pub(crate) module: Option<(usize, &'a Fd)>,
}

impl KernelTypes {
    pub(crate) fn own(&self) -> io::Result<&Arc<Btf>> {
        match self.own.get() {
            Some(btf) => Ok(btf),
            None => read_own().map(|btf| self.own.get_or_init(|| Arc::new(btf))),
        }
    }

    /// None without `CAP_SYS_ADMIN`, which the kernel demands for the list.
    pub(crate) fn modules(&self) -> io::Result<&[Module]> {
        if let Some(modules) = self.modules.get() {
            return Ok(modules);
        }
        let mut modules = Vec::new();
        let ids = std::iter::successors(Some(0), |id| commands::next_btf_id(*id).ok());
        // One may go away meanwhile.
        for fd in ids.skip(1).filter_map(|id| commands::by_id(Object::Btf, id).ok()) {
            let mut name = String::new();
            let is_module = |it: &str| {
                name = it.to_owned();
                !matches!(it, "" | "vmlinux")
            };
            if let Some(bytes) = commands::btf_bytes(&fd, is_module)? {
                let btf = Btf::parse_module(bytes, self.own()?.clone());
                let btf =
                    btf.map_err(|error| sys::within(format_args!("the module `{name}`"), error))?;
                modules.push(Module { name, fd, btf });
            }
        }
        Ok(self.modules.get_or_init(|| modules))
    }

    /// The type of this kind and name in `module`, or else in the kernel or any module.
    pub(crate) fn find(
        &self,
        kind: Kind,
        module: Option<&str>,
        name: &str,
    ) -> io::Result<Option<Found<'_>>> {
        let btf = self.own()?;
        if let Some(ty) = btf.named(kind, name).filter(|_| matches!(module, None | Some("vmlinux")))
        {
            return Ok(Some(Found { btf, ty, module: None }));
        }
        let modules = self.modules()?.iter().enumerate();
        Ok(modules.filter(|(_, it)| module.is_none_or(|name| name == it.name)).find_map(
            |(index, it)| {
                Some(Found {
                    btf: &it.btf,
                    ty: it.btf.named(kind, name)?,
                    module: Some((index, &it.fd)),
                })
            },
        ))
    }
}

/// The kernel's own pages of BTF, which it lends from 6.16 on.
struct Lent(Mapping);

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: the pages are mapped while this lives, and they are the kernel's read-only data.
        unsafe { std::slice::from_raw_parts(self.0.start(), self.0.length()) }
    }
}

fn read_own() -> io::Result<Btf> {
    let path = Path::new(SYSFS);
    let Ok(metadata) = path.metadata() else {
        let [release, _] = sys::release();
        let images = [
            format!("/boot/vmlinux-{release}"),
            format!("/usr/lib/debug/boot/vmlinux-{release}"),
            format!("/lib/modules/{release}/build/vmlinux"),
            format!("/usr/lib/debug/lib/modules/{release}/vmlinux"),
        ];
        let Some(image) = images.iter().find(|it| Path::new(it).exists()) else {
            let lack = format!(
                "this kernel has no `{SYSFS}`; for CO-RE, name a file of its types with `kernel_btf`"
            );
            return Err(io::Error::new(io::ErrorKind::NotFound, lack));
        };
        return read_file(image.as_ref());
    };
    // An ordinary file that is mounted there could change while it is mapped.
    let is_in_sysfs = sys::is_same_device(&metadata, &Path::new("/sys/kernel").metadata()?);
    match Fd::open(path).and_then(|fd| Mapping::private(&fd, metadata.len() as usize)) {
        Ok(mapping) if is_in_sysfs => {
            Btf::parse(Lent(mapping)).map_err(|it| sys::within(format_args!("`{SYSFS}`"), it))
        }
        _ => read_file(path),
    }
}

/// A kernel's types, from a file of BTF or from the kernel's ELF image.
pub(crate) fn read_file(path: &Path) -> io::Result<Btf> {
    let read = || {
        let mut bytes = fs::read(path)?;
        if bytes.starts_with(b"\x7fELF") {
            bytes =
                Binary::parse(&bytes)?.btf.ok_or_else(|| sys::invalid("it has no BTF"))?.to_vec();
        }
        let btf = Btf::parse(bytes)?;
        if btf.ids().is_empty() { Err(sys::invalid("its BTF has no types")) } else { Ok(btf) }
    };
    read().map_err(|error| sys::within(format_args!("`{}`", path.display()), error))
}
