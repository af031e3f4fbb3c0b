//! The manifest of format 1, which had one `code` with the CPU device's inside OpenCL's.

use crate::{
    Artifact, Code, CpuCode, EbpfCode, Interface, OpenClCode, Origin, Platform, ProgramKind, Target,
};
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Deserialize)]
pub(super) struct Manifest {
    name: String,
    interface: Interface,
    code: OneCode,
    origin: Sources,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OneCode {
    Spirv,
    OpenCl { sources: Vec<String>, headers: Vec<String>, options: String, cpu: Result<Cpu, String> },
    Ebpf { object: String, loadable: Option<String>, big_endian: bool },
}

#[derive(Deserialize)]
struct Cpu {
    target: String,
    symbol: String,
    objects: Vec<String>,
}

#[derive(Deserialize)]
struct Sources {
    settings: Vec<String>,
    files: BTreeMap<String, String>,
}

impl Manifest {
    pub(super) fn migrate(mut self, mut parts: BTreeMap<String, Vec<u8>>) -> Artifact {
        let (code, cpu) = match self.code {
            OneCode::Spirv => (Code::Spirv, None),
            OneCode::Ebpf { object, loadable, big_endian } => {
                // The second object was shaped for another loader.
                let loadable = loadable.and_then(|part| parts.remove(&part)).is_some();
                for program in &mut self.interface.programs {
                    program.kind = newer_kind(&program.section).unwrap_or(program.kind);
                }
                (Code::Ebpf(EbpfCode { object, loadable, big_endian }), None)
            }
            OneCode::OpenCl { sources, headers, options, cpu } => {
                (Code::OpenCl(OpenClCode { sources, headers, options }), Some(cpu))
            }
        };
        let mut artifact = Artifact::new(self.name, self.interface, code, parts);
        artifact.targets.extend(cpu.map(|cpu| match cpu {
            Ok(Cpu { target, symbol, objects }) => {
                let (refusals, not_widened) = Default::default();
                Target::new(
                    Platform::Cpu(target),
                    Ok(Code::Cpu(CpuCode { symbol, objects, refusals, not_widened })),
                )
            }
            // A refusal did not say which triple it was for.
            Err(reason) => Target::new(Platform::Cpu("any target".to_owned()), Err(reason)),
        }));
        if artifact.language == crate::Language::Hlsl {
            for entry in &mut artifact.interface.entry_points {
                entry.unguarded = Some("an earlier release built it".into());
            }
        }
        let Sources { mut settings, files } = self.origin;
        // That was the default front end, which goes unsaid.
        settings.retain(|setting| setting != "frontend Glslang");
        artifact.origin = Origin { settings, files, superseded: true, ..Origin::default() };
        artifact
    }
}

/// The kind of a program that format 1 knew only as `Other`.
fn newer_kind(section: &str) -> Option<ProgramKind> {
    Some(match section.split(['/', '.']).next()? {
        "flow_dissector" | "sk_lookup" => ProgramKind::Namespace,
        "freplace" => ProgramKind::Extension,
        "iter" => ProgramKind::Iterator,
        "lsm_cgroup" => ProgramKind::Cgroup,
        "perf_event" => ProgramKind::PerfEvent,
        "sk_msg" | "sk_skb" => ProgramKind::SocketMap,
        "sk_reuseport" => ProgramKind::Reuseport,
        _ => return None,
    })
}
