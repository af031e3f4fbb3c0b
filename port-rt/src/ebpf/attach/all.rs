//! Attaches every program whose section says where.

use crate::ebpf::error::Result;
use crate::ebpf::link::Link;
use crate::ebpf::program::{Program, kind};
use port_bpf::section::Family;

/// If one fails, the links made so far are dropped.
pub fn attach_all(programs: &[Program<kind::Other>]) -> Result<Vec<Link>> {
    let attach = |program: &Program<kind::Other>| {
        let has_target = program.plan().target.is_some();
        Some(match program.plan().section.family {
            _ if !program.is_loaded() => return None,
            Family::Trampoline => program.cast::<kind::Trampoline>().attach(),
            Family::Extension => program.cast::<kind::Extension>().attach(),
            _ if !has_target => return None,
            Family::Tracepoint => program.cast::<kind::Tracepoint>().attach(),
            Family::RawTracepoint => program.cast::<kind::RawTracepoint>().attach(),
            Family::Kprobe => program.cast::<kind::Kprobe>().attach(),
            Family::KprobeMulti => program.cast::<kind::KprobeMulti>().attach(),
            Family::Ksyscall => program.cast::<kind::Ksyscall>().attach(),
            Family::TrampolineMulti => program.cast::<kind::TrampolineMulti>().attach(),
            Family::Uprobe => program.cast::<kind::Uprobe>().attach(),
            Family::UprobeMulti => program.cast::<kind::UprobeMulti>().attach(),
            Family::Usdt => program.cast::<kind::Usdt>().attach(),
            _ => return None,
        })
    };
    programs.iter().filter_map(attach).collect()
}
