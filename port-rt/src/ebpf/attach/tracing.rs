//! Programs on the kernel's tracepoints and functions.

use super::binaries::with_offset;
use super::events::attach;
use crate::ebpf::error::Result;
use crate::ebpf::kernel::{self, types::KernelTypes};
use crate::ebpf::link::{Attachment, Link};
use crate::ebpf::program::{Program, kind};
use crate::ebpf::sys::events::{self, Probe};
use crate::ebpf::sys::links::{self, Details};
use crate::ebpf::sys::{self, Fd};
use port_bpf::abi::AttachType;
use port_bpf::binary::fits;
use port_bpf::btf::Kind;
use std::collections::HashMap;
use std::ffi::CString;
use std::io;

impl Program<kind::Tracepoint> {
    /// Runs it at the tracepoint that its section names, as in `tp/syscalls/sys_enter_openat`.
    pub fn attach(&self) -> Result<Link> {
        let (category, name) = self.section_target(|target| target.split_once('/'))?;
        self.attach_to(category, name)
    }

    /// Runs it at a tracepoint.
    pub fn attach_to(&self, category: &str, name: &str) -> Result<Link> {
        self.hook_named(format!("{category}/{name}"), |fd| {
            attach(fd, events::tracepoint(category, name)?, self.cookie)
        })
    }
}

impl Program<kind::RawTracepoint> {
    /// Runs it at the tracepoint that its section names, as in `raw_tp/sys_enter`.
    pub fn attach(&self) -> Result<Link> {
        self.attach_to(self.section_target(Some)?)
    }

    /// Runs it at a tracepoint.
    pub fn attach_to(&self, name: &str) -> Result<Link> {
        self.hook_named(name, |fd| {
            links::open_raw_tracepoint(fd, Some(&CString::new(name)?), self.cookie)
                .map(Attachment::link)
        })
    }
}

impl Program<kind::Kprobe> {
    /// Runs it at the function that its section names, as in `kprobe/do_unlinkat`.
    pub fn attach(&self) -> Result<Link> {
        self.attach_to(self.section_target(Some)?)
    }

    /// Runs it at a function of the kernel, or within one, as in `vfs_read+0x10`.
    pub fn attach_to(&self, function: &str) -> Result<Link> {
        self.hook_named(function, |fd| {
            let (name, offset) = with_offset(function)?;
            let (name, on_return) = (&CString::new(name)?, self.plan().section.is_return());
            let event = events::probe(&Probe {
                in_kernel: true,
                name,
                offset,
                on_return,
                semaphore: 0,
                process: None,
            })?;
            attach(fd, event, self.cookie)
        })
    }
}

impl Program<kind::Ksyscall> {
    /// Runs it at the system call that its section names, as in `ksyscall/openat`.
    pub fn attach(&self) -> Result<Link> {
        self.attach_to(self.section_target(Some)?)
    }

    /// Runs it at a system call.
    pub fn attach_to(&self, call: &str) -> Result<Link> {
        let prefix = kernel::syscall_prefix().unwrap_or_else(|| "__se_sys_".to_owned());
        self.cast::<kind::Kprobe>().attach_to(&format!("{prefix}{call}"))
    }
}

/// The functions that ftrace can hook and whose names fit `pattern`.
fn traceable(pattern: &str) -> io::Result<Vec<String>> {
    let list = sys::read_text(sys::tracefs()?.join("available_filter_functions"))?;
    let names = list.lines().filter_map(|line| line.split(' ').next());
    let names =
        names.filter(|name| fits(pattern, name) && !name.starts_with("__ftrace_invalid_address__"));
    let names: Vec<String> = names.map(str::to_owned).collect();
    if names.is_empty() {
        Err(io::Error::new(io::ErrorKind::NotFound, "no function fits it"))
    } else {
        Ok(names)
    }
}

/// Names the functions of a list, to the user and to a deployment.
pub(super) fn listed<S: AsRef<str>>(functions: &[(S, u64)]) -> String {
    functions.iter().map(|(name, _)| name.as_ref()).collect::<Vec<_>>().join(", ")
}

/// The three ways to attach a program to many functions of the kernel, by its `link_all`.
macro_rules! many_functions {
    ($kind:ident) => {
        impl Program<kind::$kind> {
            /// Runs it at the functions that fit the pattern in its section's name, such as `vfs_*`.
            pub fn attach(&self) -> Result<Link> {
                self.attach_to(self.section_target(Some)?)
            }

            /// Runs it at the functions that fit a pattern with `*` and `?`. This needs tracefs.
            pub fn attach_to(&self, pattern: &str) -> Result<Link> {
                self.hook_named(pattern, |fd| {
                    let names = traceable(pattern)?;
                    self.link_all(
                        fd,
                        names.iter().map(|name| (name.as_str(), self.cookie)).collect(),
                        false,
                    )
                })
            }

            /// Runs it at each of these functions, with the cookie beside it.
            pub fn attach_each(&self, functions: &[(impl AsRef<str>, u64)]) -> Result<Link> {
                let named = functions.iter().map(|(name, cookie)| (name.as_ref(), *cookie));
                self.hook_named(listed(functions), |fd| {
                    self.link_all(fd, named.clone().collect(), true)
                })
            }
        }
    };
}

many_functions!(KprobeMulti);
many_functions!(TrampolineMulti);

impl Program<kind::KprobeMulti> {
    fn link_all(
        &self,
        program: &Fd,
        functions: HashMap<&str, u64>,
        _: bool,
    ) -> io::Result<Attachment> {
        let mut names = Vec::new();
        for (name, cookie) in functions {
            names.push((CString::new(name)?, cookie));
        }
        // So that the kernel gets the same list in every run.
        names.sort_unstable();
        let (names, section) = (&names[..], self.plan().section);
        let hook = section.attach_type.unwrap_or(AttachType::TraceKprobeMulti);
        links::create_link(
            program,
            0,
            hook,
            0,
            Details::Kprobes { names, on_return: section.is_return() },
        )
        .map(Attachment::link)
    }
}

impl Program<kind::TrampolineMulti> {
    /// A function that BTF does not describe is left out, unless `all` must be there.
    fn link_all(
        &self,
        program: &Fd,
        mut functions: HashMap<&str, u64>,
        all: bool,
    ) -> io::Result<Attachment> {
        let types = KernelTypes::default();
        let described = types.own()?.types().filter(|ty| ty.kind() == Kind::Function);
        let ids: Vec<_> =
            described.filter_map(|it| Some((it.id, functions.remove(it.name().ok()?)?))).collect();
        if let Some(name) = functions.keys().min().filter(|_| all) {
            return Err(io::Error::new(
                io::ErrorKind::NotFound,
                format!("the kernel's BTF has no `{name}`"),
            ));
        }
        let hook = self.plan().section.attach_type.unwrap_or(AttachType::TraceFentryMulti);
        links::create_link(program, 0, hook, 0, Details::Trampolines(&ids)).map(Attachment::link)
    }
}

impl Program<kind::Trampoline> {
    /// Runs it at what its section, or the builder's `target`, named.
    pub fn attach(&self) -> Result<Link> {
        self.hook_named(self.plan().target.as_deref().unwrap_or_default(), |fd| {
            let link = match (self.cookie, self.plan().section.attach_type) {
                (cookie @ 1.., Some(hook)) => {
                    links::create_link(fd, 0, hook, 0, Details::Trampoline { cookie })
                }
                _ => links::open_raw_tracepoint(fd, None, 0),
            };
            link.map(Attachment::link)
        })
    }
}

impl Program<kind::Extension> {
    /// Runs it in place of the function that the builder's `target_program` named.
    pub fn attach(&self) -> Result<Link> {
        self.cast::<kind::Trampoline>().attach()
    }
}
