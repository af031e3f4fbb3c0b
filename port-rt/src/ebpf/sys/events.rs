//! Perf events: probes, tracepoints, timers and the rings of perf buffers.

use super::machine::{invalid, read_text, tracefs};
use super::platform::{self, Fd};
use std::ffi::CStr;
use std::io::{self, Result};
use std::path::Path;

pub(crate) const HARDWARE: u32 = 0;
pub(crate) const SOFTWARE: u32 = 1;
const TRACEPOINT: u32 = 2;

/// The start of `perf_event_attr`.
#[repr(C)]
#[derive(Default)]
struct Attributes {
    kind: u32,
    size: u32,
    config: u64,
    period: u64,
    sample_type: u64,
    read_format: u64,
    bits: u64,
    wakeup_events: [u32; 2],
    /// The address of a probe's function or file.
    name: u64,
    offset: u64,
}

/// One of the bitfields.
fn bit(index: u32, on: bool) -> u64 {
    let mask = u64::from(on) << index;
    if cfg!(target_endian = "big") { mask.reverse_bits() } else { mask }
}

/// Whom an event counts.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    Cpu(u32),
    /// Zero is the calling thread.
    Thread(u32),
}

impl Attributes {
    fn open(mut self, name: Option<&CStr>, scope: Scope) -> Result<Fd> {
        self.size = size_of::<Self>() as u32;
        self.name = name.map_or(0, |name| name.as_ptr().expose_provenance() as u64);
        let (thread, cpu) = match scope {
            Scope::Cpu(cpu) => (-1, cpu.cast_signed()),
            Scope::Thread(thread) => (i32::try_from(thread).map_err(io::Error::other)?, -1),
        };
        // SAFETY: it states its size, and the name is terminated and outlives the call.
        unsafe { platform::open_event(&mut self, thread, cpu) }
    }
}

/// The event whose ring takes `bpf_perf_event_output` on one CPU.
pub(crate) fn output(cpu: u32) -> Result<Fd> {
    const BPF_OUTPUT: u64 = 10;
    const RAW: u64 = 1 << 10;
    let attributes = Attributes {
        kind: SOFTWARE,
        config: BPF_OUTPUT,
        period: 1,
        sample_type: RAW,
        wakeup_events: [1, 0],
        ..Attributes::default()
    };
    attributes.open(None, Scope::Cpu(cpu))
}

/// A stopped event that fires once in `period` counts, or that often a second.
pub(crate) fn sampler(
    (kind, config): (u32, u64),
    period: u64,
    is_frequency: bool,
    scope: Scope,
) -> Result<Fd> {
    let [disabled, inherit, frequency] = [0, 1, 10];
    let bits = bit(disabled, true)
        | bit(inherit, matches!(scope, Scope::Thread(_)))
        | bit(frequency, is_frequency);
    Attributes { kind, config, period, bits, ..Attributes::default() }.open(None, scope)
}

pub(crate) fn tracepoint(category: &str, name: &str) -> Result<Fd> {
    let id = read_text(tracefs()?.join("events").join(category).join(name).join("id"))?;
    let config = id.trim().parse().map_err(io::Error::other)?;
    Attributes { kind: TRACEPOINT, config, ..Attributes::default() }.open(None, Scope::Cpu(0))
}

/// A kprobe or a uprobe.
pub(crate) struct Probe<'a> {
    pub(crate) in_kernel: bool,
    /// The kernel's function, or the file.
    pub(crate) name: &'a CStr,
    pub(crate) offset: u64,
    pub(crate) on_return: bool,
    /// The place in the file of a counter that the kernel raises meanwhile; zero for none.
    pub(crate) semaphore: u64,
    pub(crate) process: Option<u32>,
}

pub(crate) fn probe(probe: &Probe<'_>) -> Result<Fd> {
    let (source, lack) = match probe.in_kernel {
        true => ("kprobe", "this kernel has no kprobes (CONFIG_KPROBES): try `fentry`"),
        false => ("uprobe", "this kernel has no uprobes (CONFIG_UPROBES)"),
    };
    let path = Path::new("/sys/bus/event_source/devices").join(source).join("type");
    if !path.exists() {
        return Err(io::Error::new(io::ErrorKind::Unsupported, lack));
    }
    let kind = read_text(path)?.trim().parse().map_err(io::Error::other)?;
    let semaphore =
        u32::try_from(probe.semaphore).map_err(|_| invalid("its semaphore is past 4 GiB"))?;
    let config = u64::from(semaphore) << 32 | u64::from(probe.on_return);
    let attributes = Attributes { kind, config, offset: probe.offset, ..Attributes::default() };
    attributes.open(Some(probe.name), probe.process.map_or(Scope::Cpu(0), Scope::Thread))
}
