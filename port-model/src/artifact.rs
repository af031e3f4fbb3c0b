//! A built kernel.

use crate::{
    Code, Constant, CpuCode, EbpfCode, Interface, Language, OpenClCode, Platform, Target, Tunable,
    needs,
};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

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
    /// The macros that are chosen at load time. This artifact has the first value of each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tunables: Vec<Tunable>,
    /// The same kernel for each further one of their [`combinations`](Tunable::combinations).
    #[serde(skip)]
    pub variants: Vec<Artifact>,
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
    /// The portable names under which a new header would have been found.
    #[serde(default)]
    pub absent: BTreeSet<String>,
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
        Self {
            name: name.into(),
            language,
            interface,
            targets,
            origin: Origin::default(),
            tunables: vec![],
            variants: vec![],
            parts,
        }
    }

    /// The kernel with these values for some of its tunables; none if it was not built so.
    pub fn variant(&self, values: &[(&str, i32)]) -> Option<&Self> {
        let mut wanted: Vec<_> =
            self.tunables.iter().filter_map(|it| it.values.first().copied()).collect();
        for &(name, value) in values {
            *wanted.get_mut(self.tunables.iter().position(|it| it.name == name)?)? = value;
        }
        let index = Tunable::combinations(&self.tunables).iter().position(|it| *it == wanted)?;
        self.with_variants().nth(index)
    }

    /// This, and then its [`variants`](Self::variants).
    pub fn with_variants(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.variants)
    }

    /// The constants that no tunable changes, which are those that Rust gets.
    pub fn fixed_constants(&self) -> impl Iterator<Item = &Constant> {
        self.interface.constants.iter().filter(|ours| {
            let is_same = |it: &Constant| it.name == ours.name && it.value == ours.value;
            self.variants.iter().all(|it| it.interface.constants.iter().any(is_same))
        })
    }

    /// Why an HLSL entry point cannot be guarded, in this or one of its variants.
    pub fn unguarded(&self, entry_point: &str) -> Option<&str> {
        let entries = self.with_variants().flat_map(|it| &it.interface.entry_points);
        entries.filter(|it| it.name == entry_point).find_map(|it| it.unguarded.as_deref())
    }

    /// Whether an entry point can be launched with any arguments.
    pub fn is_safe(&self, entry_point: &str) -> bool {
        self.language == Language::Hlsl && self.unguarded(entry_point).is_none()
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
