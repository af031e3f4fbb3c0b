//! What `doctor` says of the running kernel's eBPF.

use port_rt::ebpf::{Kernel, MapType, ProgramType};
use std::path::Path;

/// Each subject, with what was found or what to do.
pub fn findings() -> Vec<(&'static str, Result<String, String>)> {
    let file = |subject, paths: &[&str], remedy: &str| {
        let found = paths.iter().find(|path| Path::new(path).exists());
        (subject, found.map(|path| (*path).to_owned()).ok_or_else(|| remedy.to_owned()))
    };
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let (release, mounts) = (read("/proc/sys/kernel/osrelease"), read("/proc/self/mounts"));
    let mut mounts = mounts.lines().map(|line| line.split(' ').collect::<Vec<_>>());
    let pins = mounts.find(|words| words.get(2) == Some(&"bpf")).map(|words| words[1]);
    let kernel = Kernel::current();
    let privilege = kernel.as_ref().map(|_| format!("loads a program on Linux {}", release.trim()));
    let mut findings = vec![
        ("eBPF privilege", privilege.map_err(|error| error.to_string())),
        file(
            "Kernel BTF",
            &["/sys/kernel/btf/vmlinux"],
            "fentry and kfuncs need CONFIG_DEBUG_INFO_BTF; CO-RE also takes the builder's `kernel_btf`",
        ),
        file(
            "Kernel configuration",
            &[&format!("/boot/config-{}", release.trim()), "/proc/config.gz"],
            "`__kconfig` variables need the builder's `kconfig`",
        ),
        file(
            "Tracepoints",
            &["/sys/kernel/tracing/events", "/sys/kernel/debug/tracing/events"],
            "as root, `mount -t tracefs tracefs /sys/kernel/tracing`",
        ),
        file("Pins and `persist`", pins.as_slice(), "as root, `mount -t bpf bpf /sys/fs/bpf`"),
        file(
            "Kprobes",
            &["/sys/bus/event_source/devices/kprobe"],
            "they need CONFIG_KPROBE_EVENTS",
        ),
        file(
            "Uprobes",
            &["/sys/bus/event_source/devices/uprobe"],
            "they need CONFIG_UPROBE_EVENTS",
        ),
    ];
    // Without the privilege, every answer would be no.
    let Ok(kernel) = kernel else { return findings };
    let features = [
        ("Ring buffers", kernel.has_map_type(MapType::Ringbuf), "Linux 5.8"),
        ("fentry and fexit", kernel.has_fentry(), "Linux 5.5, with BTF and ftrace"),
        ("port-vm", kernel.has_helper(ProgramType::SocketFilter, "bpf_loop"), "Linux 5.17"),
        ("Netfilter programs", kernel.has_program_type(ProgramType::Netfilter), "Linux 6.4"),
        ("Arenas", kernel.has_map_type(MapType::Arena), "Linux 6.9"),
    ];
    findings.extend(features.map(|(subject, works, need)| match works {
        true => (subject, Ok("this kernel has it".to_owned())),
        false => (subject, Err(format!("this takes {need}, and a security policy that allows it"))),
    }));
    findings
}
