//! Programs' section names, which libbpf, aya and older sources spell differently.

use aya_obj::ProgramSection;
use port_model::ProgramKind;

/// Kinds whose names once took any suffix, as in `xdp_pass` and `socket1`. Longer ones first.
const LEGACY: &[(&str, &str)] = &[
    ("xdp_devmap", "xdp/devmap"),
    ("xdp_cpumap", "xdp/cpumap"),
    ("xdp.frags", "xdp.frags"),
    ("xdp", "xdp"),
    ("classifier", "tc"),
    ("tc", "tc"),
    ("socket", "socket"),
    ("sockops", "sockops"),
    ("sk_msg", "sk_msg"),
    ("perf_event", "perf_event"),
];

/// The names under those prefixes that mean something to libbpf.
const CURRENT: &[&str] = &[
    "classifier",
    "tc/egress",
    "tc/ingress",
    "tcx/egress",
    "tcx/ingress",
    "xdp.frags",
    "xdp.frags/cpumap",
    "xdp.frags/devmap",
    "xdp/cpumap",
    "xdp/devmap",
];

/// The name that libbpf knows for `section`.
pub(super) fn for_libbpf(section: &str) -> &str {
    // `tcp_retransmit` is no `tc` program.
    let fits = |prefix: &str, rest: &str| prefix != "tc" || !rest.starts_with(char::is_alphabetic);
    let legacy =
        LEGACY.iter().find(|(it, _)| section.strip_prefix(it).is_some_and(|rest| fits(it, rest)));
    legacy.filter(|_| !CURRENT.contains(&section)).map_or(section, |(_, current)| current)
}

/// The same, but an old name for `tc` keeps its suffix, from which `attach` takes the direction.
pub(super) fn for_port(section: &str) -> String {
    let suffix = ["classifier", "tc"].iter().find_map(|prefix| section.strip_prefix(prefix));
    let Some(suffix) = suffix.filter(|it| !it.is_empty() && for_libbpf(section) == "tc") else {
        return for_libbpf(section).to_owned();
    };
    let says = |word: &str| suffix.split(|c: char| !c.is_alphabetic()).any(|it| it == word);
    match (says("ingress"), says("egress")) {
        (true, false) => "tc/ingress".to_owned(),
        (false, true) => "tc/egress".to_owned(),
        _ => section.to_owned(),
    }
}

/// The name that aya knows for one that libbpf does.
pub(super) fn for_aya(section: &str) -> &str {
    match section.split('/').next() {
        Some("tc" | "tcx") => "classifier",
        _ => section,
    }
}

/// What a program in a section of aya's attaches to; none if aya cannot load it.
pub(super) fn kind(section: &str) -> Option<ProgramKind> {
    use ProgramSection as Section;
    Some(match section.parse().ok()? {
        Section::Xdp { .. } => ProgramKind::Xdp,
        Section::SchedClassifier => ProgramKind::Tc,
        Section::SocketFilter => ProgramKind::SocketFilter,
        Section::TracePoint => ProgramKind::Tracepoint,
        Section::RawTracePoint => ProgramKind::RawTracepoint,
        Section::KProbe | Section::KRetProbe => ProgramKind::Kprobe,
        Section::UProbe { .. } | Section::URetProbe { .. } => ProgramKind::Uprobe,
        Section::FEntry { .. }
        | Section::FExit { .. }
        | Section::BtfTracePoint
        | Section::Lsm { .. } => ProgramKind::Trampoline,
        Section::CgroupSkb { .. }
        | Section::CgroupSock { .. }
        | Section::CgroupSockAddr { .. }
        | Section::CgroupSockopt { .. }
        | Section::CgroupSysctl
        | Section::CgroupDevice
        | Section::SockOps => ProgramKind::Cgroup,
        _ => ProgramKind::Other,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_finds_its_kind() {
        for (source, libbpf, expected) in [
            ("xdp_pass", "xdp", Some(ProgramKind::Xdp)),
            ("xdp/stats", "xdp", Some(ProgramKind::Xdp)),
            ("xdp/devmap", "xdp/devmap", Some(ProgramKind::Xdp)),
            ("tcx/egress", "tcx/egress", Some(ProgramKind::Tc)),
            ("classifier/in", "tc", Some(ProgramKind::Tc)),
            ("socket1", "socket", Some(ProgramKind::SocketFilter)),
            ("usdt/libc.so.6:libc:setjmp", "usdt/libc.so.6:libc:setjmp", None),
        ] {
            assert_eq!(for_libbpf(source), libbpf);
            assert_eq!(kind(for_aya(libbpf)), expected);
        }
    }
}
