//! Programs on the functions of programs and libraries.

use super::binaries::{find, label, with_offset};
use super::events::attach;
use super::tracing::listed;
use crate::ebpf::error::Result;
use crate::ebpf::link::{Attachment, Link};
use crate::ebpf::program::{Program, kind};
use crate::ebpf::sys::commands;
use crate::ebpf::sys::events::{self, Probe};
use crate::ebpf::sys::links::{self, Details};
use port_bpf::abi::AttachType;
use port_bpf::binary::Binary;
use std::path::Path;
use std::{fs, io};

/// The place in the file of `function`, `function@VERSION`, `function+0x10` or `0x1234`.
fn offset(binary: &Binary<'_>, target: &str) -> io::Result<u64> {
    match with_offset(target)? {
        ("", offset) => Ok(offset),
        (function, offset) => Ok(binary.function(function)?.saturating_add(offset)),
    }
}

/// The ways to attach by a section's name, through `attach_to`.
macro_rules! by_section {
    ($kind:ident, $split:ident, $example:literal) => {
        impl Program<kind::$kind> {
            #[doc = concat!("Runs it in every process at what its section names, as in `", $example, "`.")]
            pub fn attach(&self) -> Result<Link> {
                let (binary, what) = self.section_target(|target| target.$split(':'))?;
                self.attach_to(binary, what, None)
            }

            /// The same, in one process.
            pub fn attach_in(&self, process: u32) -> Result<Link> {
                let (binary, what) = self.section_target(|target| target.$split(':'))?;
                self.attach_to(binary, what, Some(process))
            }
        }
    };
}

by_section!(Uprobe, rsplit_once, "uprobe/libc.so.6:malloc");
by_section!(UprobeMulti, rsplit_once, "uprobe.multi/libc.so.6:pthread_*");
by_section!(Usdt, split_once, "usdt/libc.so.6:libc:setjmp");

impl Program<kind::Uprobe> {
    /// Runs it at a function of a program or a library, in one process or in all.
    ///
    /// `function` is a name, which stands for its default version; `name@VERSION`; either with
    /// `+offset`; or an offset in the file, such as `0x1a40`.
    pub fn attach_to(
        &self,
        binary: impl AsRef<Path>,
        function: &str,
        process: Option<u32>,
    ) -> Result<Link> {
        self.hook_named(label(binary.as_ref(), function, process), |fd| {
            let path = find(binary.as_ref(), process)?;
            let offset = offset(&Binary::parse(&fs::read(&path)?)?, function)?;
            let (name, on_return) = (&commands::c_path(&path)?, self.plan().section.is_return());
            let event = events::probe(&Probe {
                in_kernel: false,
                name,
                offset,
                on_return,
                semaphore: 0,
                process,
            })?;
            attach(fd, event, self.cookie)
        })
    }
}

impl Program<kind::UprobeMulti> {
    /// Runs it at the functions that fit a pattern with `*` and `?`, in one process or in all.
    pub fn attach_to(
        &self,
        binary: impl AsRef<Path>,
        pattern: &str,
        process: Option<u32>,
    ) -> Result<Link> {
        self.link_all(binary.as_ref(), pattern, process, |binary| {
            match pattern.contains(['*', '?']) {
                true => Ok(binary
                    .matching(pattern)
                    .iter()
                    .map(|&(offset, _)| (offset, self.cookie))
                    .collect()),
                false => Ok(vec![(offset(binary, pattern)?, self.cookie)]),
            }
        })
    }

    /// Runs it at each of these functions, named as for one uprobe, with the cookie beside it.
    pub fn attach_each(
        &self,
        binary: impl AsRef<Path>,
        functions: &[(impl AsRef<str>, u64)],
        process: Option<u32>,
    ) -> Result<Link> {
        self.link_all(binary.as_ref(), &listed(functions), process, |binary| {
            functions
                .iter()
                .map(|(name, cookie)| Ok((offset(binary, name.as_ref())?, *cookie)))
                .collect()
        })
    }

    fn link_all(
        &self,
        binary: &Path,
        what: &str,
        process: Option<u32>,
        choose: impl Fn(&Binary<'_>) -> io::Result<Vec<(u64, u64)>>,
    ) -> Result<Link> {
        self.hook_named(label(binary, what, process), |fd| {
            let (path, section) = (find(binary, process)?, self.plan().section);
            let offsets = &choose(&Binary::parse(&fs::read(&path)?)?)?;
            if offsets.is_empty() {
                return Err(io::Error::new(io::ErrorKind::NotFound, "no function fits it"));
            }
            // To this kind of link, zero is every process.
            let process = process.map_or(0, |id| if id == 0 { std::process::id() } else { id });
            let details = Details::Uprobes {
                path: &commands::c_path(&path)?,
                offsets,
                on_return: section.is_return(),
                process,
            };
            let hook = section.attach_type.unwrap_or(AttachType::TraceUprobeMulti);
            links::create_link(fd, 0, hook, 0, details).map(Attachment::link)
        })
    }
}
