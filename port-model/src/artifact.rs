//! A built kernel.

use crate::{Code, CpuCode, EbpfCode, Interface, Language, OpenClCode, Platform, Target, needs};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A built kernel: its code, and the interface to that code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Artifact {
    /// The name that `include_kernel!` takes.
    pub name: String,
    /// The language of its sources.
    pub language: Language,
    /// What Rust code may know about it.
    pub interface: Interface,
    /// How its [`parts`](Self::parts) make a program for each kind of device.
    pub targets: Vec<Target>,
    /// What it was built from.
    pub origin: Origin,
    /// Binaries and source texts, by the names that the [`targets`](Self::targets) give them.
    #[serde(skip)]
    pub parts: BTreeMap<String, Vec<u8>>,
}

/// What an artifact was built from, which tells whether a stored one is still fresh.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Origin {
    /// The settings of the build script that shape the output, in words.
    pub settings: Vec<String>,
    /// The digest of each source and header, by its portable name.
    pub files: BTreeMap<String, String>,
    /// Whether the release that built it had faults, since mended, that its code may hold.
    pub superseded: bool,
}

impl Artifact {
    /// An artifact of unknown origin, with the one target of its language's own `code`.
    ///
    /// # Panics
    /// If that is machine code, which is no language's own.
    pub fn new(
        name: impl Into<String>,
        interface: Interface,
        code: Code,
        parts: BTreeMap<String, Vec<u8>>,
    ) -> Self {
        let (language, platform) = match code {
            Code::Spirv => (Language::Hlsl, Platform::Vulkan),
            Code::OpenCl(_) => (Language::OpenCl, Platform::OpenCl),
            Code::Ebpf(_) => (Language::Ebpf, Platform::Ebpf),
            Code::Cpu(_) => panic!("machine code is added to an artifact as a further target"),
        };
        let needs = needs::of(&code, &interface, &parts);
        let targets = vec![Target { platform, code: Ok(code), needs }];
        Self { name: name.into(), language, interface, targets, origin: Origin::default(), parts }
    }

    /// The bytes of a part; none if there is no such part.
    pub fn part(&self, name: &str) -> &[u8] {
        self.parts.get(name).map_or(&[], Vec::as_slice)
    }

    /// The code of each target that has some.
    pub fn codes(&self) -> impl Iterator<Item = &Code> {
        self.targets.iter().flat_map(|target| &target.code)
    }

    /// The linked SPIR-V module of an HLSL entry point.
    pub fn spirv(&self, entry_point: &str) -> Option<Vec<u32>> {
        let is_spirv = self.codes().any(|code| *code == Code::Spirv);
        let bytes = self.parts.get(entry_point).filter(|_| is_spirv)?;
        Some(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
    }

    /// The texts for an OpenCL driver.
    pub fn opencl(&self) -> Option<&OpenClCode> {
        self.codes().find_map(|code| if let Code::OpenCl(code) = code { Some(code) } else { None })
    }

    /// The eBPF object.
    pub fn ebpf(&self) -> Option<&EbpfCode> {
        self.codes().find_map(|code| if let Code::Ebpf(code) = code { Some(code) } else { None })
    }

    /// The CPU device's code, or the reason why there is none.
    ///
    /// A build leaves only the code for its own target triple. Of prebuilt output, which may have
    /// several, this is the first.
    pub fn cpu(&self) -> Result<&CpuCode, &str> {
        let target = self.targets.iter().find(|it| matches!(it.platform, Platform::Cpu(_)));
        match target.map(|target| &target.code) {
            Some(Ok(Code::Cpu(code))) => Ok(code),
            Some(Err(reason)) => Err(reason),
            _ => Err("it was not built for the CPU device"),
        }
    }
}
