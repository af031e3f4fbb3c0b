//! An object that aya has loaded.

use super::{Fd, flatten, lines};
use crate::ebpf::{Error, Rejection, Result};
use aya::maps::Map;
use aya::programs::{Program, ProgramError};
use aya::{Btf, Ebpf, EbpfLoader};
use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

const KERNEL_TYPES: &str = "/sys/kernel/btf/vmlinux";

/// Owns the maps and programs. Handles hold copies of their descriptors.
pub(crate) struct Object(Mutex<State>);

struct State {
    ebpf: Ebpf,
    /// Read when a program first needs it.
    kernel_types: Option<Btf>,
    kept: Vec<Fd>,
}

impl Object {
    /// Creates the maps and relocates the programs.
    pub(crate) fn load(
        elf: &[u8],
        config: &BTreeMap<&str, Vec<u8>>,
        sizes: &[(&str, &u32)],
        pins: &[(&str, &PathBuf)],
    ) -> io::Result<Self> {
        // aya would keep the offsets that the source declares.
        if let Err(error) = std::fs::File::open(KERNEL_TYPES)
            && aya_obj::Object::parse(elf).is_ok_and(|object| object.has_btf_relocations())
        {
            return Err(io::Error::other(format!("CO-RE needs `{KERNEL_TYPES}`: {error}")));
        }
        let mut loader = EbpfLoader::new();
        loader.allow_unsupported_maps();
        for (name, value) in config {
            loader.override_global(name, value.as_slice(), true);
        }
        for (name, size) in sizes {
            loader.map_max_entries(name, **size);
        }
        for (name, path) in pins {
            loader.map_pin_path(name, *path);
        }
        let mut ebpf = loader.load(elf).map_err(flatten)?;
        // No instruction refers to aya's maps for the writable sections.
        let names = ebpf.maps().map(|(name, _)| name.to_owned());
        for name in names
            .filter(|name| name.starts_with(".bss") || name.starts_with(".data"))
            .collect::<Vec<_>>()
        {
            ebpf.take_map(&name);
        }
        Ok(Self(Mutex::new(State { ebpf, kernel_types: None, kept: Vec::new() })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Holds descriptors open as long as the object.
    pub(crate) fn keep(&self, descriptors: Vec<Fd>) {
        self.state().kept.extend(descriptors);
    }

    pub(crate) fn map(&self, name: &str) -> io::Result<Fd> {
        use Map::*;
        match self.state().ebpf.map(name).ok_or(io::ErrorKind::NotFound)? {
            Array(data)
            | ArrayOfMaps(data)
            | BloomFilter(data)
            | CgroupArray(data)
            | CgroupStorage(data)
            | CgrpStorage(data)
            | CpuMap(data)
            | DevMap(data)
            | DevMapHash(data)
            | HashMap(data)
            | HashOfMaps(data)
            | InodeStorage(data)
            | LpmTrie(data)
            | LruHashMap(data)
            | PerCpuArray(data)
            | PerCpuCgroupStorage(data)
            | PerCpuHashMap(data)
            | PerCpuLruHashMap(data)
            | PerfEventArray(data)
            | ProgramArray(data)
            | Queue(data)
            | ReusePortSockArray(data)
            | RingBuf(data)
            | SkStorage(data)
            | SockHash(data)
            | SockMap(data)
            | Stack(data)
            | StackTraceMap(data)
            | Unsupported(data)
            | XskMap(data) => Fd::duplicate(data.fd()),
        }
    }

    pub(crate) fn with_program<R>(
        &self,
        name: &str,
        action: impl FnOnce(&mut Program) -> io::Result<R>,
    ) -> io::Result<R> {
        action(self.state().ebpf.program_mut(name).ok_or(io::ErrorKind::NotFound)?)
    }

    /// Has the kernel verify a program. `target` is the function or hook of those that need one.
    pub(crate) fn load_program(
        &self,
        name: &'static str,
        target: Option<&str>,
        elf: &[u8],
    ) -> Result<Fd> {
        let failed = |cause| Error::during(format!("load the program `{name}`"), cause);
        let State { ebpf, kernel_types, .. } = &mut *self.state();
        let program =
            ebpf.program_mut(name).ok_or_else(|| failed(io::ErrorKind::NotFound.into()))?;
        match verify(program, target, kernel_types) {
            Ok(()) => program.fd().map_err(flatten).and_then(Fd::duplicate).map_err(failed),
            Err(ProgramError::LoadError { io_error, verifier_log }) => {
                match verifier_log.to_string() {
                    log if log.is_empty() => Err(failed(io_error)),
                    log => {
                        let mut rejection =
                            Rejection::new(name, log, |index| lines::find(elf, name, index));
                        if rejection.reason.is_empty() {
                            rejection.reason = io_error.to_string();
                        }
                        Err(Error::Rejected(Box::new(rejection)))
                    }
                }
            }
            Err(error) => Err(failed(flatten(error))),
        }
    }
}

fn verify(
    program: &mut Program,
    target: Option<&str>,
    types: &mut Option<Btf>,
) -> Result<(), ProgramError> {
    let no_target =
        |reason: &str| ProgramError::IOError(io::Error::new(io::ErrorKind::InvalidInput, reason));
    macro_rules! load {
        (alone: $($plain:ident)*; at a target: $($targeted:ident)*) => {
            match program {
                $(Program::$plain(program) => program.load(),)*
                $(Program::$targeted(program) => {
                    let target = target.ok_or_else(|| no_target("its section names no target: call the builder's `target`"))?;
                    let types = match types {
                        Some(types) => types,
                        None => types.insert(Btf::from_sys_fs()?),
                    };
                    program.load(target, types)
                })*
                Program::Extension(_) => Err(no_target("an extension is loaded through `with_aya`")),
            }
        };
    }
    load! {
        alone: CgroupDevice CgroupSkb CgroupSock CgroupSockAddr CgroupSockopt CgroupSysctl
            FlowDissector KProbe LircMode2 PerfEvent RawTracePoint ReusePortSocketFilter
            SchedClassifier SkLookup SkMsg SkReuseport SkSkb SockOps SocketFilter TracePoint UProbe Xdp;
        at a target: BtfTracePoint FEntry FExit Iter Lsm LsmCgroup
    }
}
