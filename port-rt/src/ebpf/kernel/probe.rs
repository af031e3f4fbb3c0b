//! Asks the kernel what it offers, by trying.

use super::types::KernelTypes;
use crate::ebpf::error::{Error, Result};
use crate::ebpf::sys::commands::{self, NewMap, NewProgram};
use crate::ebpf::sys::{self, Fd, links};
use port_bpf::abi::{AttachType, MapType, ProgramType, Shape, map_flag};
use port_bpf::btf::{Draft, Feature, Kind};
use port_bpf::instruction::Instruction;
use std::io;
use std::sync::Once;

const RETURN: [Instruction; 2] = [Instruction::set(0, 0), Instruction::EXIT];

/// The running kernel, to ask what it offers this process before choosing programs.
///
/// ```no_run
/// use port_rt::ebpf::{Kernel, MapType};
///
/// let kernel = Kernel::current()?;
/// let is_recent = kernel.has_map_type(MapType::Ringbuf) && kernel.can_fentry("vfs_read");
/// # Ok::<(), port_rt::ebpf::Error>(())
/// ```
#[derive(Debug)]
pub struct Kernel(KernelTypes);

impl Kernel {
    /// Fails if this process may not load programs, when every answer would be no.
    pub fn current() -> Result<Self> {
        prepare_process()?;
        let program =
            commands::load_program(&NewProgram::bare(ProgramType::SchedCls, &RETURN), &mut []);
        let program = program.or_else(|_| {
            commands::load_program(&NewProgram::bare(ProgramType::Tracepoint, &RETURN), &mut [])
        });
        program
            .map(|_| Self(KernelTypes::default()))
            .map_err(|cause| Error::during("load a program".into(), cause))
    }

    /// Its upstream version, such as `[6, 1, 140]`. Distributions add features without changing it.
    pub fn version(&self) -> [u32; 3] {
        sys::version()
    }

    /// Whether it loads programs of this kind.
    pub fn has_program_type(&self, kind: ProgramType) -> bool {
        match kind {
            // These load only against something else.
            ProgramType::Ext => self.enumerator("bpf_prog_type", "BPF_PROG_TYPE_EXT").is_some(),
            ProgramType::StructOps => self.has_map_type(MapType::StructOps),
            _ => self.load(kind, &RETURN).is_ok(),
        }
    }

    /// Whether it creates maps of this kind.
    pub fn has_map_type(&self, kind: MapType) -> bool {
        use MapType::*;
        let plain = Shape { kind: kind as u32, ..Shape::single(4, 0) };
        let keyless = Shape { key_size: 0, ..plain };
        let inner =
            commands::create_map(&NewMap { shape: Shape::single(4, 0), ..NewMap::default() });
        let btf = commands::load_btf(&Feature::Variables.sample());
        let mut map = NewMap {
            inner: inner.as_ref().ok().filter(|_| plain.holds_maps()),
            ..NewMap::default()
        };
        map.shape = match kind {
            StructOps => {
                return self.enumerator("bpf_map_type", "BPF_MAP_TYPE_STRUCT_OPS").is_some();
            }
            StackTrace => Shape { value_size: 8, ..plain },
            InsnArray => Shape { value_size: 16, ..plain },
            LpmTrie | Rhash => Shape { key_size: 8, flags: map_flag::NO_PREALLOC, ..plain },
            CgroupStorage | PercpuCgroupStorage => Shape { key_size: 16, max_entries: 0, ..plain },
            Queue | Stack | BloomFilter => keyless,
            Ringbuf | UserRingbuf => {
                Shape { value_size: 0, max_entries: sys::page_size() as u32, ..keyless }
            }
            Arena => Shape { value_size: 0, flags: map_flag::MAPPABLE, ..keyless },
            SkStorage | InodeStorage | TaskStorage | CgrpStorage => {
                (map.btf, map.types) = (btf.as_ref().ok(), [1, 1, 0]);
                Shape { max_entries: 0, flags: map_flag::NO_PREALLOC, ..plain }
            }
            _ => plain,
        };
        commands::create_map(&map).is_ok()
    }

    /// Whether programs of a kind may call a helper, such as `bpf_loop`. This needs the kernel's BTF.
    pub fn has_helper(&self, kind: ProgramType, name: &str) -> bool {
        let name = format!("BPF_FUNC_{}", name.strip_prefix("bpf_").unwrap_or(name));
        self.enumerator("bpf_func_id", &name)
            .is_some_and(|number| self.has_helper_number(kind, number))
    }

    /// The same by the helper's number, for a kernel without BTF.
    pub fn has_helper_number(&self, kind: ProgramType, number: u32) -> bool {
        // The first call, of `bpf_ktime_get_ns`, leaves no argument to read. A helper that is known
        // and takes one is then refused as an unsafe access, and an unknown one as invalid.
        let code =
            [Instruction::call(5), Instruction::call(number.cast_signed()), RETURN[0], RETURN[1]];
        self.load(kind, &code)
            .err()
            .is_none_or(|error| error.raw_os_error() == Some(sys::UNSAFE_ACCESS))
            && self.has_program_type(kind)
    }

    /// Whether it or a module has the function `name` for programs to call.
    ///
    /// Kernels before 6.8 do not mark those functions, and for them any of that name counts.
    pub fn has_kfunc(&self, name: &str) -> bool {
        let Ok(Some(found)) = self.0.find(Kind::Function, None, name) else { return false };
        let tags = found
            .btf
            .types()
            .filter(|it| it.kind() == Kind::DeclarationTag && it.name() == Ok("bpf_kfunc"));
        let marked: Vec<u32> = tags.filter_map(|tag| Some(tag.inner().ok()?.id)).collect();
        marked.is_empty() || marked.contains(&found.ty.id)
    }

    /// Whether it has a tracepoint, for `tp`. This needs tracefs.
    pub fn has_tracepoint(&self, category: &str, name: &str) -> Result<bool> {
        let exists = sys::tracefs()
            .and_then(|it| it.join("events").join(category).join(name).join("id").try_exists());
        exists.map_err(|cause| Error::during(format!("look for `{category}/{name}`"), cause))
    }

    /// Whether its BTF has a tracepoint, for `tp_btf`.
    pub fn has_btf_tracepoint(&self, name: &str) -> bool {
        matches!(self.0.find(Kind::Typedef, None, &format!("btf_trace_{name}")), Ok(Some(_)))
    }

    /// Whether it loads `fentry` programs at all. Nothing is attached.
    pub fn has_fentry(&self) -> bool {
        // The kernel has this function for tests of just that.
        let (hook, function) = (AttachType::TraceFentry, "bpf_fentry_test1");
        self.load_at(ProgramType::Tracing, &RETURN, hook, Kind::Function, function).is_ok()
    }

    /// Whether `fentry` works on a function. An empty program is attached there for an instant.
    pub fn can_fentry(&self, function: &str) -> bool {
        let program = self.load_at(
            ProgramType::Tracing,
            &RETURN,
            AttachType::TraceFentry,
            Kind::Function,
            function,
        );
        program.and_then(|program| links::open_raw_tracepoint(&program, None, 0)).is_ok()
    }

    fn enumerator(&self, ty: &str, name: &str) -> Option<u32> {
        let mut values = self.0.own().ok()?.named(Kind::Enum, ty)?.enumerators().flatten();
        values.find(|it| it.0 == name).map(|it| it.1 as u32)
    }

    fn load(&self, kind: ProgramType, code: &[Instruction]) -> io::Result<Fd> {
        const SLEEPABLE: u32 = 1 << 4;
        let bare = NewProgram::bare(kind, code);
        let at = |hook: AttachType| NewProgram { hook: hook as u32, ..bare };
        let program = match kind {
            ProgramType::Tracing => {
                return self.load_at(
                    kind,
                    code,
                    AttachType::TraceRawTp,
                    Kind::Typedef,
                    "btf_trace_sched_switch",
                );
            }
            ProgramType::Lsm => {
                return self.load_at(
                    kind,
                    code,
                    AttachType::LsmMac,
                    Kind::Function,
                    "bpf_lsm_file_open",
                );
            }
            ProgramType::CgroupSockAddr => at(AttachType::CgroupInet4Connect),
            ProgramType::CgroupSockopt => at(AttachType::CgroupGetsockopt),
            ProgramType::SkLookup => at(AttachType::SkLookup),
            ProgramType::Netfilter => at(AttachType::Netfilter),
            ProgramType::Syscall => NewProgram { flags: SLEEPABLE, ..bare },
            _ => bare,
        };
        commands::load_program(&program, &mut [])
    }

    fn load_at(
        &self,
        kind: ProgramType,
        code: &[Instruction],
        hook: AttachType,
        what: Kind,
        name: &str,
    ) -> io::Result<Fd> {
        let found = self.0.find(what, None, name)?.ok_or(io::ErrorKind::NotFound)?;
        let target = (found.ty.id, found.module.map(|it| it.1));
        commands::load_program(
            &NewProgram { hook: hook as u32, target, ..NewProgram::bare(kind, code) },
            &mut [],
        )
    }
}

/// Fails off Linux. Before 5.11, the kernel counts maps and programs against `RLIMIT_MEMLOCK`.
pub(crate) fn prepare_process() -> Result<()> {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        if sys::version() < [5, 11, 0] {
            sys::lift_memory_limit();
        }
    });
    if cfg!(target_os = "linux") { Ok(()) } else { Err(Error::NeedsLinux) }
}

/// Gives the kernel an object's types, without what it does not know.
pub(crate) fn load_types(draft: &Draft) -> io::Result<Fd> {
    commands::load_btf(&draft.to_bytes()).or_else(|_| {
        let lacks = Feature::ALL
            .into_iter()
            .filter(|feature| commands::load_btf(&feature.sample()).is_err());
        commands::load_btf(&draft.without(&lacks.collect::<Vec<_>>()).to_bytes())
    })
}

fn tracer_has(helper: u32) -> bool {
    Kernel(KernelTypes::default()).has_helper_number(ProgramType::Tracepoint, helper)
}

/// Whether it has `bpf_get_attach_cookie`.
pub(crate) fn has_cookies() -> bool {
    sys::version() >= [5, 15, 0] || tracer_has(174)
}

/// Whether it lacks `bpf_probe_read_kernel`.
pub(crate) fn lacks_split_probe_read() -> bool {
    sys::version() < [5, 5, 0] && !tracer_has(113)
}

/// How the functions of system calls start, if this kernel wraps their arguments in `pt_regs`.
pub(crate) fn syscall_prefix() -> Option<String> {
    let architecture = match std::env::consts::ARCH {
        "x86_64" => "x64",
        "x86" => "ia32",
        "aarch64" => "arm64",
        "riscv64" => "riscv",
        other => other,
    };
    let prefix = format!("__{architecture}_sys_");
    // Every kernel that takes Port's code wraps them on these, which spares reading a long table.
    let is_there = ["x64", "arm64", "s390x"].contains(&architecture)
        || sys::read_text("/proc/kallsyms")
            .is_ok_and(|symbols| symbols.contains(&format!(" {prefix}bpf\n")));
    is_there.then_some(prefix)
}
