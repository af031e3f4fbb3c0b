//! A kernel's code for one kind of device, and what it needs of such a device.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// What an artifact has for one kind of device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Target {
    /// The kind of device.
    pub platform: Platform,
    /// The code, or the reason why there is none.
    pub code: Result<Code, String>,
    /// What a device of that kind must have, as far as the build can tell.
    pub needs: BTreeSet<Need>,
}

impl Target {
    /// A target that needs nothing yet.
    pub fn new(platform: Platform, code: Result<Code, String>) -> Self {
        Self { platform, code, needs: BTreeSet::new() }
    }
}

/// A kind of device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Platform {
    /// A Vulkan driver.
    Vulkan,
    /// An OpenCL driver.
    OpenCl,
    /// Port's CPU device, in a program for this target triple.
    Cpu(String),
    /// Linux's eBPF.
    Ebpf,
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vulkan => f.write_str("Vulkan"),
            Self::OpenCl => f.write_str("OpenCL"),
            Self::Cpu(triple) => write!(f, "the CPU device on {triple}"),
            Self::Ebpf => f.write_str("eBPF"),
        }
    }
}

/// Something that not every device of a [`Platform`] has.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Need {
    /// The SPIR-V capability of this number, for at least one entry point.
    Capability(u32),
    /// A SPIR-V or OpenCL extension.
    Extension(String),
    /// A version of OpenCL C, as `-cl-std` spells it.
    OpenClC(String),
    /// OpenCL's images and samplers.
    Images,
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Capability(number) => write!(f, "capability {number}"),
            Self::Extension(name) | Self::OpenClC(name) => f.write_str(name),
            Self::Images => f.write_str("images"),
        }
    }
}

/// How an artifact's parts make a program. Every string here names a part unless it says otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    /// A linked SPIR-V module for each entry point, in little-endian words, under its name.
    Spirv,
    /// OpenCL C.
    OpenCl(OpenClCode),
    /// Machine code.
    Cpu(CpuCode),
    /// eBPF.
    Ebpf(EbpfCode),
}

/// OpenCL C for a driver to build.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenClCode {
    /// The texts to compile one by one and link.
    pub sources: Vec<String>,
    /// The headers, named as the texts include them.
    pub headers: Vec<String>,
    /// The option string for the driver's compiler.
    pub options: String,
}

/// Machine code for the CPU device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CpuCode {
    /// The only symbol that it exports: the table of its entry points.
    pub symbol: String,
    /// The object files.
    pub objects: Vec<String>,
    /// The entry points that it lacks, each with the reason.
    #[serde(default)]
    pub refusals: BTreeMap<String, String>,
    /// Those that run one work-item at a time in some part, each with the reason.
    #[serde(default)]
    pub not_widened: BTreeMap<String, String>,
}

/// A linked eBPF object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EbpfCode {
    /// The ELF file as the sources describe it, for any loader.
    pub object: String,
    /// Whether `port-rt` may load it; false if only the object was asked for.
    pub loadable: bool,
    /// Whether it is for a big-endian machine.
    pub big_endian: bool,
}
